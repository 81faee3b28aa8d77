// SPDX-License-Identifier: GPL-2.0
/*
 * An RC QP's requests, from the send queue to the wire. recovery.c has what
 * comes back.
 *
 * A request gets its PSNs when its turn comes, not when it is posted, since the
 * packet size follows the path's MTU. Local operations get none, and complete
 * in their place in the queue. Sending again is moving the cursor back.
 */

#include "qp.h"

/* Enough that the loss of one ACK stalls nothing. */
#define ACKS_PER_WINDOW	4

/* What a message's first, middle, last and only packets are. */
static const u8 opcodes[][4] = {
	[IB_WR_SEND] = { SOFTHFI_SEND_FIRST, SOFTHFI_SEND_MIDDLE,
			 SOFTHFI_SEND_LAST, SOFTHFI_SEND_ONLY },
	[IB_WR_SEND_WITH_IMM] = { SOFTHFI_SEND_FIRST, SOFTHFI_SEND_MIDDLE,
				  SOFTHFI_SEND_LAST_IMM, SOFTHFI_SEND_ONLY_IMM },
	[IB_WR_SEND_WITH_INV] = { SOFTHFI_SEND_FIRST, SOFTHFI_SEND_MIDDLE,
				  SOFTHFI_SEND_LAST_INV, SOFTHFI_SEND_ONLY_INV },
	[IB_WR_RDMA_WRITE] = { SOFTHFI_WRITE_FIRST, SOFTHFI_WRITE_MIDDLE,
			       SOFTHFI_WRITE_LAST, SOFTHFI_WRITE_ONLY },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { SOFTHFI_WRITE_FIRST, SOFTHFI_WRITE_MIDDLE,
					SOFTHFI_WRITE_LAST_IMM, SOFTHFI_WRITE_ONLY_IMM },
};

void softhfi_requester_start(struct softhfi_qp *qp, u32 psn)
{
	qp->requester = (struct softhfi_requester) {
		.acked = psn,
		.next = psn,
		.sent = psn,
		.assigned = psn,
		.asked = psn,
		.recovered = psn,
		.window = SOFTHFI_MAX_READ,
	};
}

static bool is_local(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_REG_MR || wqe->wr.opcode == IB_WR_LOCAL_INV;
}

/* Moves the cursor past the requests that end before the next PSN. */
static void catch_up(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;
	struct rvt_qp *rvt = qp->rvt;

	while (req->cursor != rvt->s_cur &&
	       softhfi_before(rvt_get_swqe_ptr(rvt, req->cursor)->lpsn, req->next))
		req->cursor = rvt_qp_swqe_incr(rvt, req->cursor);
}

/* Makes @psn, which lies from acked to sent, the next to be sent. */
void softhfi_requester_seek(struct softhfi_qp *qp, u32 psn)
{
	struct softhfi_requester *req = &qp->requester;

	req->next = psn;
	req->asked = req->acked;
	req->moved = true;
	req->cursor = qp->rvt->s_last;
	catch_up(qp);
}

/* Completes the requests that are acknowledged in full. */
void softhfi_requester_retire(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;
	struct rvt_qp *rvt = qp->rvt;

	while (rvt->s_last != rvt->s_cur &&
	       softhfi_before(softhfi_qp_oldest(qp)->lpsn, req->acked)) {
		req->fetches -= softhfi_is_fetch(softhfi_qp_oldest(qp));
		softhfi_complete_send(qp, IB_WC_SUCCESS);
	}
}

static bool is_too_large(const struct softhfi_path *path, u8 shift)
{
	return shift > SOFTHFI_MIN_SHIFT &&
	       SOFTHFI_MAX_HEADER + BIT(shift) + SOFTHFI_MAX_TRAILER > path->room;
}

/* The largest size that the path takes whole. */
static void choose_packet_size(struct softhfi_qp *qp)
{
	u8 shift = softhfi_qp_max_shift(qp);

	if (!qp->path.room)
		softhfi_path_route(qp->dev, &qp->path);
	while (is_too_large(&qp->path, shift))
		shift--;
	qp->requester.shift = shift;
}

/* rdmavt carries out a local operation at the post, unless it has to wait its turn. */
static bool is_deferred(const struct rvt_swqe *wqe)
{
	return is_local(wqe) && !(wqe->wr.send_flags & RVT_SEND_COMPLETION_ONLY);
}

static bool must_wait(const struct softhfi_qp *qp, const struct rvt_swqe *wqe)
{
	u32 fetches = qp->requester.fetches;

	/* The packet size can change only while no request is under way. */
	if (is_deferred(wqe) || is_too_large(&qp->path, qp->requester.shift))
		return qp->rvt->s_last != qp->rvt->s_cur;
	if (wqe->wr.send_flags & IB_SEND_FENCE)
		return fetches;
	return softhfi_is_fetch(wqe) && fetches && fetches >= qp->rvt->s_max_rd_atomic;
}

static bool invalidate(struct softhfi_qp *qp, const struct rvt_swqe *wqe)
{
	int error = rvt_invalidate_rkey(qp->rvt, wqe->wr.ex.invalidate_rkey);

	atomic_dec(&qp->rvt->local_ops_pending);
	if (error)
		softhfi_fail_send(qp, IB_WC_LOC_PROT_ERR);
	return !error;
}

static void assign_psns(struct softhfi_qp *qp, struct rvt_swqe *wqe)
{
	struct softhfi_requester *req = &qp->requester;

	if (qp->rvt->s_last == qp->rvt->s_cur)
		choose_packet_size(qp);
	wqe->psn = req->assigned;
	if (!is_local(wqe))
		req->assigned += softhfi_packets(softhfi_is_atomic(wqe) ? 0 : wqe->length,
						 req->shift);
	wqe->lpsn = req->assigned - 1;
	req->fetches += softhfi_is_fetch(wqe);
	qp->rvt->s_cur = rvt_qp_swqe_incr(qp->rvt, qp->rvt->s_cur);
}

/* Starts the next request in the queue, if there is one and it may start. */
static bool admit(struct softhfi_qp *qp)
{
	struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp->rvt, qp->rvt->s_cur);

	if (qp->rvt->s_cur == softhfi_qp_head(qp) || !softhfi_qp_may(qp, RVT_PROCESS_NEXT_SEND_OK))
		return false;
	if (must_wait(qp, wqe)) {
		qp->requester.impatient = true;
		return false;
	}
	if (is_deferred(wqe) && !invalidate(qp, wqe))
		return false;
	assign_psns(qp, wqe);
	if (is_local(wqe)) {
		qp->requester.impatient = true;
		catch_up(qp);
		softhfi_requester_retire(qp);
	}
	return true;
}

/* Sends @packet, which stands for the next @count PSNs. */
static void emit(struct softhfi_qp *qp, struct softhfi_packet *packet, u32 count)
{
	struct softhfi_requester *req = &qp->requester;

	packet->shift = req->shift;
	packet->header.psn = req->next & SOFTHFI_PSN_MASK;
	softhfi_burst_add(qp, packet, &req->source);

	if (req->acked == req->sent)
		softhfi_recovery_watch(qp);
	if (req->next != req->sent)
		softhfi_count(qp->dev, SOFTHFI_RETRANSMITS);
	req->next += count;
	if (softhfi_before(req->sent, req->next))
		req->sent = req->next;
	if (packet->header.ack) {
		req->asked = req->next;
		req->impatient = false;
	}
	catch_up(qp);
}

/*
 * An ACK is asked for where a completion depends on it, and a few times in each
 * window. Asking whenever the window is full would split it into ever smaller
 * parts, until each packet drew an ACK.
 */
static bool wants_ack(const struct softhfi_qp *qp, const struct rvt_swqe *wqe)
{
	const struct softhfi_requester *req = &qp->requester;
	u32 after = req->next + 1;

	if (req->next == wqe->lpsn && softhfi_is_signalled(qp, wqe))
		return true;
	return after == req->sent || after - req->asked >= req->window / ACKS_PER_WINDOW;
}

static void send_data(struct softhfi_qp *qp, struct rvt_swqe *wqe, struct softhfi_packet *packet)
{
	struct softhfi_requester *req = &qp->requester;
	u32 offset = (req->next - wqe->psn) << req->shift;
	bool first = !offset, last = req->next == wqe->lpsn;

	packet->header.opcode = opcodes[wqe->wr.opcode][last ? 2 + first : !first];
	packet->header.se = last && wqe->wr.send_flags & IB_SEND_SOLICITED;
	packet->header.ack = wants_ack(qp, wqe);
	packet->payload = min_t(u32, wqe->length - offset, BIT(req->shift));
	packet->immediate = be32_to_cpu(wqe->wr.ex.imm_data);
	packet->address = wqe->rdma_wr.remote_addr;
	packet->length = wqe->length;
	packet->rkey = wqe->wr.opcode == IB_WR_SEND_WITH_INV ? wqe->wr.ex.invalidate_rkey :
							       wqe->rdma_wr.rkey;
	if ((first || req->moved) && wqe->length)
		rvt_restart_sge(&req->source, wqe, offset);
	req->moved = false;
	emit(qp, packet, 1);
}

/*
 * Nothing acknowledges a Read's responses, so it is the requester that paces
 * them: it asks for a long Read in parts, each when the window has room for it.
 */
static bool send_read(struct softhfi_qp *qp, struct rvt_swqe *wqe, struct softhfi_packet *packet)
{
	struct softhfi_requester *req = &qp->requester;
	u32 offset = (req->next - wqe->psn) << req->shift;
	u32 count = min3(wqe->lpsn + 1 - req->next, req->window / 2, (u32)SOFTHFI_MAX_READ);

	if (req->next + count - req->acked > req->window)
		return false;
	packet->header.opcode = SOFTHFI_READ_REQUEST;
	packet->address = wqe->rdma_wr.remote_addr + offset;
	packet->rkey = wqe->rdma_wr.rkey;
	packet->length = min(wqe->length - offset, count << req->shift);
	emit(qp, packet, count);
	return true;
}

static void send_atomic(struct softhfi_qp *qp, struct rvt_swqe *wqe, struct softhfi_packet *packet)
{
	const struct ib_atomic_wr *wr = &wqe->atomic_wr;
	bool is_add = wqe->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD;

	packet->header.opcode = is_add ? SOFTHFI_FETCH_ADD : SOFTHFI_COMPARE_SWAP;
	packet->address = wr->remote_addr;
	packet->rkey = wr->rkey;
	packet->swap_add = is_add ? wr->compare_add : wr->swap;
	packet->compare = is_add ? 0 : wr->compare_add;
	emit(qp, packet, 1);
}

/* Sends the packet at the cursor, unless the window is too full. */
static bool send_next(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;
	struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp->rvt, req->cursor);
	struct softhfi_packet packet = { .header = qp->path.header };

	if (req->next - req->acked >= req->window)
		return false;
	packet.header.ack = true;
	if (wqe->wr.opcode == IB_WR_RDMA_READ)
		return send_read(qp, wqe, &packet);
	if (softhfi_is_atomic(wqe))
		send_atomic(qp, wqe, &packet);
	else
		send_data(qp, wqe, &packet);
	return true;
}

/* Asks for an ACK, with the shortest packet that is surely a duplicate. */
void softhfi_requester_nudge(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;
	struct softhfi_packet packet = { .header = qp->path.header, .shift = req->shift };

	packet.header.opcode = SOFTHFI_WRITE_ONLY;
	packet.header.psn = (req->acked - 1) & SOFTHFI_PSN_MASK;
	packet.header.ack = true;
	softhfi_burst_add(qp, &packet, NULL);
	req->asked = req->next;
}

/* Sends all that may be sent, which is at most a window's worth. */
void softhfi_requester_run(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;

	while (softhfi_qp_may(qp, RVT_PROCESS_SEND_OK) && !req->paused) {
		if (req->cursor == qp->rvt->s_cur) {
			if (admit(qp))
				continue;
		} else if (send_next(qp)) {
			continue;
		} else if (req->asked == req->acked) {
			req->impatient = true;
		}
		if (req->impatient && req->asked != req->next && req->acked != req->next)
			softhfi_requester_nudge(qp);
		req->impatient = false;
		return;
	}
}

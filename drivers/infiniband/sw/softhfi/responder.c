// SPDX-License-Identifier: GPL-2.0
/*
 * An RC QP's answers to its peer's requests.
 *
 * Each request is carried out, and a Read is answered in full, as it arrives.
 * Nothing is queued, so answers are in order, and a Read that is asked for
 * again is simply read again. Only the results of atomics are remembered.
 */

#include "qp.h"

/* What carrying out a request returns: this, or the syndrome of a NAK. */
#define DONE	SOFTHFI_KIND_ACK

/* Programs poll the end of a Write to see that all of it has arrived. */
#define POLLED_BYTES	8

static struct softhfi_packet response(const struct softhfi_qp *qp, u8 opcode, u32 psn)
{
	struct softhfi_packet packet = {
		.header = qp->path.header,
		.shift = qp->responder.shift,
		.syndrome = SOFTHFI_ACK_NO_CREDITS,
		.msn = qp->rvt->r_msn,
	};

	packet.header.opcode = opcode;
	packet.header.psn = psn & SOFTHFI_PSN_MASK;
	return packet;
}

static void send_ack(struct softhfi_qp *qp, u32 psn, u8 syndrome)
{
	struct softhfi_packet packet = response(qp, SOFTHFI_ACK, psn);

	packet.syndrome = syndrome;
	softhfi_burst_add(qp, &packet, NULL);
}

/* Any answer to the newest request acknowledges all before it. */
static void cancel_ack(struct softhfi_responder *resp)
{
	resp->ack_owed = false;
	resp->ack_asked = false;
}

void softhfi_responder_pay_ack(struct softhfi_qp *qp)
{
	if (qp->responder.ack_owed)
		send_ack(qp, qp->rvt->r_psn - 1, SOFTHFI_ACK_NO_CREDITS);
	cancel_ack(&qp->responder);
}

/* The QP is about to be unlocked. An ACK goes now if it was asked for, or can ride along. */
void softhfi_responder_settle(struct softhfi_qp *qp)
{
	struct softhfi_responder *resp = &qp->responder;

	resp->served = 0;
	if (!resp->ack_owed || !softhfi_qp_may(qp, RVT_PROCESS_RECV_OK))
		return;
	if (resp->ack_asked || qp->burst.skb)
		softhfi_responder_pay_ack(qp);
	else
		softhfi_qp_wake_by(qp, jiffies + SOFTHFI_ACK_DELAY);
}

static void owe_ack(struct softhfi_responder *resp, const struct softhfi_packet *packet)
{
	resp->ack_owed = true;
	resp->ack_asked |= packet->header.ack;
}

static u8 verdict_on_receive(const struct rvt_qp *rvt, int taken)
{
	if (taken < 0)
		return SOFTHFI_NAK_OPERATION;
	return taken ? DONE : SOFTHFI_KIND_RNR | rvt->r_min_rnr_timer;
}

static u8 accept_send(struct softhfi_qp *qp, struct softhfi_arrival *arrival, struct ib_wc *wc)
{
	const struct softhfi_packet *packet = &arrival->packet;
	struct rvt_qp *rvt = qp->rvt;

	if (packet->traits & SOFTHFI_STARTS) {
		u8 verdict = verdict_on_receive(rvt, softhfi_take_receive(qp, false));

		if (verdict != DONE)
			return verdict;
	}
	if (packet->payload > rvt->r_len - qp->responder.received) {
		wc->status = IB_WC_LOC_LEN_ERR;
		return SOFTHFI_NAK_INVALID;
	}
	softhfi_place(&rvt->r_sge, arrival, packet->payload, true);
	if (packet->traits & SOFTHFI_HAS_IETH) {
		if (!softhfi_remote_invalidate(qp, packet->rkey))
			return SOFTHFI_NAK_ACCESS;
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = packet->rkey;
	}
	wc->opcode = IB_WC_RECV;
	return DONE;
}

static void place_write(struct softhfi_qp *qp, struct rvt_sge_state *to,
			struct softhfi_arrival *arrival)
{
	u32 length = arrival->packet.payload;

	if (arrival->packet.traits & SOFTHFI_ENDS && softhfi_is_user_qp(qp->rvt) &&
	    length > POLLED_BYTES) {
		softhfi_place(to, arrival, length - POLLED_BYTES, false);
		/* Pairs with whatever the program does after it has seen the end change. */
		smp_wmb();
		length = POLLED_BYTES;
	}
	softhfi_place(to, arrival, length, false);
}

/* Every packet claims all that is left, so a Write that would overrun places nothing. */
static u8 accept_write(struct softhfi_qp *qp, struct softhfi_arrival *arrival, struct ib_wc *wc)
{
	const struct softhfi_packet *packet = &arrival->packet;
	struct softhfi_responder *resp = &qp->responder;
	struct softhfi_access access;
	u8 verdict = DONE;
	u32 left;

	if (packet->traits & SOFTHFI_STARTS) {
		resp->address = packet->address;
		resp->rkey = packet->rkey;
		resp->length = packet->length;
	}
	left = resp->length - resp->received;
	if (!(qp->rvt->qp_access_flags & IB_ACCESS_REMOTE_WRITE) ||
	    (packet->traits & SOFTHFI_ENDS ? packet->payload != left : packet->payload >= left))
		return SOFTHFI_NAK_INVALID;
	if (!softhfi_remote_begin(qp, &access, resp->rkey, resp->address + resp->received, left,
				  IB_ACCESS_REMOTE_WRITE))
		return SOFTHFI_NAK_ACCESS;
	if (packet->traits & SOFTHFI_HAS_IMM)
		verdict = verdict_on_receive(qp->rvt, softhfi_take_receive(qp, true));
	if (verdict == DONE)
		place_write(qp, &access.bytes, arrival);
	softhfi_remote_end(&access);
	wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	return verdict;
}

static u8 accept_data(struct softhfi_qp *qp, struct softhfi_arrival *arrival, struct ib_wc *wc)
{
	const struct softhfi_packet *packet = &arrival->packet;
	u16 message = packet->traits & (SOFTHFI_IS_SEND | SOFTHFI_IS_WRITE);
	struct softhfi_responder *resp = &qp->responder;
	bool ends = packet->traits & SOFTHFI_ENDS;
	u8 verdict;

	if (resp->message != (packet->traits & SOFTHFI_STARTS ? 0 : message) ||
	    (!ends && packet->payload != BIT(packet->shift)))
		return SOFTHFI_NAK_INVALID;
	verdict = message == SOFTHFI_IS_SEND ? accept_send(qp, arrival, wc) :
					       accept_write(qp, arrival, wc);
	if (verdict != DONE)
		return verdict;

	wc->byte_len = resp->received + packet->payload;
	wc->src_qp = qp->rvt->remote_qpn;
	resp->received = ends ? 0 : wc->byte_len;
	resp->message = ends ? 0 : message;
	qp->rvt->r_msn += ends;
	qp->rvt->r_psn++;
	owe_ack(resp, packet);
	if (ends && packet->traits & (SOFTHFI_IS_SEND | SOFTHFI_HAS_IMM))
		softhfi_complete_receive(qp, wc, packet);
	return DONE;
}

static bool may_fetch(const struct rvt_qp *rvt, int right)
{
	return rvt->qp_access_flags & right && rvt->r_max_rd_atomic;
}

/* Sends @count responses of @length bytes each. */
static void send_responses(struct softhfi_qp *qp, u8 opcode, u32 psn, u32 count, u32 length,
			   struct rvt_sge_state *from)
{
	struct softhfi_packet packet = response(qp, opcode, psn);

	packet.payload = length;
	softhfi_burst_add_run(qp, &packet, count, from);
}

static void answer_read(struct softhfi_qp *qp, u32 psn, struct rvt_sge_state *from, u32 length)
{
	u32 last = softhfi_packets(length, qp->responder.shift) - 1;
	u32 full = BIT(qp->responder.shift);

	if (last)
		send_responses(qp, SOFTHFI_READ_FIRST, psn, 1, full, from);
	if (last > 1)
		send_responses(qp, SOFTHFI_READ_MIDDLE, psn + 1, last - 1, full, from);
	send_responses(qp, last ? SOFTHFI_READ_LAST : SOFTHFI_READ_ONLY, psn + last, 1,
		       length - last * full, from);
}

/* After a loss the parts of a Read may be cut differently, so one can be partly new. */
static u8 serve_read(struct softhfi_qp *qp, const struct softhfi_packet *packet, u32 psn)
{
	u32 count = softhfi_packets(packet->length, packet->shift);
	bool is_new = softhfi_before(qp->rvt->r_psn, psn + count);
	struct softhfi_responder *resp = &qp->responder;
	struct softhfi_access access;

	if (!may_fetch(qp->rvt, IB_ACCESS_REMOTE_READ) || (is_new && resp->message))
		return SOFTHFI_NAK_INVALID;
	if (count > SOFTHFI_MAX_READ)
		return SOFTHFI_NAK_INVALID;
	/* One datagram can ask for far more than any window allows. */
	if (resp->served > 2 * SOFTHFI_MAX_WINDOW) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_OVERRUN);
		return DONE;
	}
	if (!softhfi_remote_begin(qp, &access, packet->rkey, packet->address, packet->length,
				  IB_ACCESS_REMOTE_READ))
		return SOFTHFI_NAK_ACCESS;
	if (is_new) {
		qp->rvt->r_psn = psn + count;
		qp->rvt->r_msn++;
		resp->gap.open = false;
		cancel_ack(resp);
	}
	resp->served += count;
	answer_read(qp, psn, &access.bytes, packet->length);
	softhfi_remote_end(&access);
	return DONE;
}

static void send_original(struct softhfi_qp *qp, const struct rvt_ack_entry *result)
{
	struct softhfi_packet packet = response(qp, SOFTHFI_ATOMIC_ACK, result->psn);

	packet.original = result->atomic_data;
	softhfi_burst_add(qp, &packet, NULL);
}

static u8 perform_atomic(struct softhfi_qp *qp, const struct softhfi_packet *packet, u64 *original)
{
	struct softhfi_access access;
	atomic64_t *value;
	u8 verdict = DONE;

	if (!may_fetch(qp->rvt, IB_ACCESS_REMOTE_ATOMIC) || qp->responder.message ||
	    !IS_ALIGNED(packet->address, sizeof(*value)))
		return SOFTHFI_NAK_INVALID;
	if (!softhfi_remote_begin(qp, &access, packet->rkey, packet->address, sizeof(*value),
				  IB_ACCESS_REMOTE_ATOMIC))
		return SOFTHFI_NAK_ACCESS;

	/* An MR's addresses need not be aligned as its memory is. */
	value = access.bytes.sge.vaddr;
	if (!IS_ALIGNED((unsigned long)value, sizeof(*value)))
		verdict = SOFTHFI_NAK_INVALID;
	else if (packet->header.opcode == SOFTHFI_FETCH_ADD)
		*original = atomic64_fetch_add(packet->swap_add, value);
	else
		*original = atomic64_cmpxchg(value, packet->compare, packet->swap_add);
	softhfi_remote_end(&access);
	return verdict;
}

/* The results go round rdmavt's s_ack_queue, which has no other use here. */
static u8 serve_atomic(struct softhfi_qp *qp, const struct softhfi_packet *packet)
{
	struct rvt_qp *rvt = qp->rvt;
	struct rvt_ack_entry *result = &rvt->s_ack_queue[rvt->r_head_ack_queue];
	u8 verdict = perform_atomic(qp, packet, &result->atomic_data);

	if (verdict != DONE)
		return verdict;
	result->psn = rvt->r_psn++;
	result->sent = true;
	rvt->r_head_ack_queue = (rvt->r_head_ack_queue + 1) % SOFTHFI_MAX_FETCHES;
	rvt->r_msn++;
	cancel_ack(&qp->responder);
	send_original(qp, result);
	return DONE;
}

/* Newest first, since an old result may bear the PSN of an earlier lap. */
static void repeat_atomic(struct softhfi_qp *qp, u32 psn)
{
	const struct rvt_qp *rvt = qp->rvt;
	u32 age;

	for (age = 1; age <= SOFTHFI_MAX_FETCHES; age++) {
		u32 index = rvt->r_head_ack_queue + SOFTHFI_MAX_FETCHES - age;
		const struct rvt_ack_entry *result = &rvt->s_ack_queue[index % SOFTHFI_MAX_FETCHES];

		if (result->sent && result->psn == psn) {
			send_original(qp, result);
			return;
		}
	}
}

static void send_nak(struct softhfi_qp *qp, u32 psn, u8 syndrome)
{
	static const u8 counters[] = {
		SOFTHFI_TX_SEQ_NAKS, SOFTHFI_TX_INVALID_NAKS,
		SOFTHFI_TX_ACCESS_NAKS, SOFTHFI_TX_OPERATION_NAKS,
	};

	softhfi_count(qp->dev, syndrome < SOFTHFI_KIND_NAK ? SOFTHFI_TX_RNR_NAKS :
			       counters[syndrome - SOFTHFI_KIND_NAK]);
	send_ack(qp, psn, syndrome);
}

/* A duplicate may be long out of date, so it changes nothing and never fails the QP. */
static void take_duplicate(struct softhfi_qp *qp, const struct softhfi_packet *packet, u32 psn)
{
	softhfi_count(qp->dev, SOFTHFI_DUPLICATES);
	if (packet->header.opcode == SOFTHFI_READ_REQUEST) {
		u8 verdict = serve_read(qp, packet, psn);

		if (verdict != DONE)
			send_nak(qp, psn, verdict);
	} else if (packet->traits & SOFTHFI_HAS_ATOMIC) {
		repeat_atomic(qp, psn);
	} else {
		owe_ack(&qp->responder, packet);
	}
}

static void take_stray(struct softhfi_qp *qp, u32 psn)
{
	softhfi_qp_drop(qp, SOFTHFI_DROP_OUT_OF_SEQUENCE);
	if (softhfi_gap_is_news(&qp->responder.gap, psn)) {
		send_nak(qp, qp->rvt->r_psn, SOFTHFI_NAK_SEQUENCE);
		cancel_ack(&qp->responder);
	}
}

/* @status is for the Receive in progress, if the fault is its own. */
static void refuse(struct softhfi_qp *qp, u8 syndrome, enum ib_wc_status status)
{
	u32 psn = qp->rvt->r_psn;

	send_nak(qp, psn, syndrome);
	cancel_ack(&qp->responder);
	if (syndrome == SOFTHFI_NAK_ACCESS)
		softhfi_fail_receive(qp, IB_WC_LOC_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR);
	else if (syndrome == SOFTHFI_NAK_INVALID)
		softhfi_fail_receive(qp, status ?: IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR);
	else if (syndrome == SOFTHFI_NAK_OPERATION)
		softhfi_fail_receive(qp, IB_WC_LOC_PROT_ERR, IB_EVENT_QP_FATAL);
	else	/* The RNR NAK stands for the packets behind this one too. */
		softhfi_gap_is_news(&qp->responder.gap, psn);
}

static void take_expected(struct softhfi_qp *qp, struct softhfi_arrival *arrival)
{
	const struct softhfi_packet *packet = &arrival->packet;
	struct rvt_qp *rvt = qp->rvt;
	struct ib_wc wc = {};
	u8 verdict;

	/* The CM's last message may have been lost, or be late. */
	if (rvt->state == IB_QPS_RTR && !(rvt->r_flags & RVT_R_COMM_EST))
		rvt_comm_est(rvt);

	qp->responder.gap.open = false;
	if (packet->shift > softhfi_qp_max_shift(qp))
		verdict = SOFTHFI_NAK_INVALID;
	else if (packet->traits & SOFTHFI_HAS_PAYLOAD)
		verdict = accept_data(qp, arrival, &wc);
	else if (packet->traits & SOFTHFI_HAS_ATOMIC)
		verdict = serve_atomic(qp, packet);
	else
		verdict = serve_read(qp, packet, rvt->r_psn);
	if (verdict != DONE)
		refuse(qp, verdict, wc.status);
}

void softhfi_responder_input(struct softhfi_qp *qp, struct softhfi_arrival *arrival)
{
	const struct softhfi_packet *packet = &arrival->packet;
	int ahead = softhfi_psn_distance(packet->header.psn, qp->rvt->r_psn);
	u32 psn = qp->rvt->r_psn + ahead;

	qp->responder.shift = packet->shift;
	if (ahead < 0)
		take_duplicate(qp, packet, psn);
	else if (ahead > 0)
		take_stray(qp, psn);
	else
		take_expected(qp, arrival);
}

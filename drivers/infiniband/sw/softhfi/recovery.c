// SPDX-License-Identifier: GPL-2.0
/*
 * What comes back to an RC requester, and what it does when nothing does.
 *
 * A loss is repaired by going back to the first PSN that is unacknowledged. A
 * NAK or a gap in the responses shows most losses at once. That of a last
 * packet shows only as silence, and the QP's timeout is typically half a
 * second: so the last packet is repeated early as a probe, which spends no
 * retry and costs little if it was not needed.
 */

#include "qp.h"
#include "trace.h"

#define MIN_WINDOW	8U
#define WINDOW_BYTES	SZ_512K
/* The window grows by one for each so many packets that arrive. */
#define GROWTH_PACKETS	4

#define FIRST_PROBE	(SOFTHFI_ACK_DELAY + 1 + msecs_to_jiffies(8))
/* Unlike an adapter, a peer may have to wait for its CPU. */
#define MIN_TIMEOUT	msecs_to_jiffies(250)
#define RNR_FOREVER	7
/* On a slow link, late answers to earlier probes can explain one such timeout. */
#define BLACK_HOLE_TIMEOUTS	2

/* Starts the wait for an answer anew. */
void softhfi_recovery_watch(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;

	req->heard_at = jiffies;
	req->patience = FIRST_PROBE;
	softhfi_qp_wake_by(qp, req->heard_at + req->patience);
}

static void resend_from(struct softhfi_qp *qp, u32 psn, const char *cause)
{
	trace_softhfi_retransmit(&qp->rvt->ibqp, psn & SOFTHFI_PSN_MASK, cause,
				 qp->requester.window);
	softhfi_requester_seek(qp, psn);
}

static void go_back(struct softhfi_qp *qp, const char *cause)
{
	struct softhfi_requester *req = &qp->requester;

	if (!softhfi_before(req->acked, req->recovered)) {
		req->window = max(req->window / 2, MIN_WINDOW);
		req->recovered = req->sent;
	}
	resend_from(qp, req->acked, cause);
}

static void grow_window(struct softhfi_requester *req, u32 packets)
{
	u32 limit = min(WINDOW_BYTES >> req->shift, SOFTHFI_MAX_WINDOW);

	req->growth += packets;
	req->window = min(req->window + req->growth / GROWTH_PACKETS, limit);
	req->growth %= GROWTH_PACKETS;
}

/* Everything below @psn is done. */
static void progress(struct softhfi_qp *qp, u32 psn)
{
	struct softhfi_requester *req = &qp->requester;

	grow_window(req, psn - req->acked);
	req->acked = psn;
	req->gap.open = false;
	req->paused = false;
	req->timeouts = 0;
	req->rnr_naks = 0;
	req->answered = false;
	req->answered_timeouts = 0;
	/* Left behind, these would one day seem to be ahead. */
	if (softhfi_before(req->recovered, psn))
		req->recovered = psn;
	if (softhfi_before(req->asked, psn))
		req->asked = psn;

	softhfi_requester_retire(qp);
	if (softhfi_before(req->next, psn))
		softhfi_requester_seek(qp, psn);
	if (psn != req->sent)
		softhfi_recovery_watch(qp);
}

/*
 * The responder has carried out all below @psn. False if that includes a fetch
 * whose data has not arrived, and so was lost.
 */
static bool acknowledge(struct softhfi_qp *qp, u32 psn)
{
	while (qp->requester.acked != psn) {
		const struct rvt_swqe *wqe = softhfi_qp_oldest(qp);

		if (softhfi_is_fetch(wqe))
			return false;
		progress(qp, softhfi_before(wqe->lpsn, psn) ? wqe->lpsn + 1 : psn);
	}
	return true;
}

static void note_gap(struct softhfi_qp *qp, u32 psn)
{
	if (softhfi_gap_is_news(&qp->requester.gap, psn))
		go_back(qp, "gap");
}

static bool place_read(struct softhfi_qp *qp, struct rvt_swqe *wqe,
		       struct softhfi_arrival *arrival)
{
	struct softhfi_requester *req = &qp->requester;
	u32 offset = (req->acked - wqe->psn) << req->shift;
	u32 length = arrival->packet.payload;

	if (wqe->wr.opcode != IB_WR_RDMA_READ ||
	    length != min_t(u32, wqe->length - offset, BIT(req->shift)))
		return false;
	if (!offset && length)
		rvt_restart_sge(&req->sink, wqe, 0);
	softhfi_place(&req->sink, arrival, length, false);
	return true;
}

/* rdmavt has checked that the first SGE holds the value. */
static bool place_original(struct softhfi_qp *qp, struct rvt_swqe *wqe, u64 original)
{
	if (!softhfi_is_atomic(wqe))
		return false;
	rvt_restart_sge(&qp->requester.sink, wqe, 0);
	rvt_copy_sge(qp->rvt, &qp->requester.sink, &original, sizeof(original), false, false);
	return true;
}

static void take_data(struct softhfi_qp *qp, struct softhfi_arrival *arrival, u32 psn)
{
	const struct softhfi_packet *packet = &arrival->packet;
	struct rvt_swqe *wqe;

	if (!acknowledge(qp, psn)) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_OUT_OF_SEQUENCE);
		note_gap(qp, psn);
		return;
	}
	wqe = softhfi_qp_oldest(qp);
	if (packet->traits & SOFTHFI_HAS_ORIGINAL ? place_original(qp, wqe, packet->original) :
						    place_read(qp, wqe, arrival))
		progress(qp, psn + 1);
	else
		softhfi_qp_drop(qp, SOFTHFI_DROP_BAD_RESPONSE);
}

static void take_rnr_nak(struct softhfi_qp *qp, u32 psn, u8 timer_code)
{
	struct softhfi_requester *req = &qp->requester;
	u8 allowed = qp->rvt->s_rnr_retry_cnt;

	softhfi_count(qp->dev, SOFTHFI_RX_RNR_NAKS);
	if (!acknowledge(qp, psn)) {
		note_gap(qp, psn);
		return;
	}
	if (req->paused)
		return;
	if (allowed != RNR_FOREVER && req->rnr_naks++ == allowed) {
		softhfi_fail_send(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	req->timeouts = 0;
	req->answered_timeouts = 0;
	req->paused = true;
	req->resume_at = jiffies + usecs_to_jiffies(rvt_rnr_tbl_to_usec(timer_code));
	softhfi_qp_wake_by(qp, req->resume_at);
	go_back(qp, "rnr");
}

static void take_nak(struct softhfi_qp *qp, u32 psn, u8 syndrome)
{
	static const enum ib_wc_status failures[] = {
		IB_WC_REM_INV_REQ_ERR, IB_WC_REM_ACCESS_ERR, IB_WC_REM_OP_ERR,
	};

	if (syndrome < SOFTHFI_NAK_SEQUENCE || syndrome > SOFTHFI_NAK_OPERATION) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_BAD_RESPONSE);
		return;
	}
	acknowledge(qp, psn);
	if (syndrome == SOFTHFI_NAK_SEQUENCE) {
		softhfi_count(qp->dev, SOFTHFI_RX_SEQ_NAKS);
		go_back(qp, "nak");
	} else {
		softhfi_count(qp->dev, SOFTHFI_RX_FATAL_NAKS);
		softhfi_fail_send(qp, failures[syndrome - SOFTHFI_NAK_INVALID]);
	}
}

void softhfi_recovery_input(struct softhfi_qp *qp, struct softhfi_arrival *arrival)
{
	const struct softhfi_packet *packet = &arrival->packet;
	struct softhfi_requester *req = &qp->requester;
	int ahead = softhfi_psn_distance(packet->header.psn, req->acked);
	u8 kind = packet->syndrome & SOFTHFI_SYNDROME_KIND;
	u32 psn = req->acked + ahead;

	req->answered = true;
	if (ahead < 0) {
		softhfi_count(qp->dev, SOFTHFI_DUPLICATES);
	} else if (!softhfi_before(psn, req->sent)) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_BAD_RESPONSE);
	} else if (packet->header.opcode != SOFTHFI_ACK) {
		take_data(qp, arrival, psn);
	} else if (kind == SOFTHFI_KIND_ACK) {
		if (!acknowledge(qp, psn + 1))
			note_gap(qp, psn);
	} else if (kind == SOFTHFI_KIND_RNR) {
		take_rnr_nak(qp, psn, packet->syndrome & SOFTHFI_SYNDROME_CODE);
	} else {
		take_nak(qp, psn, packet->syndrome);
	}
}

/* A peer that answers small packets, while nothing advances, is not getting the large ones. */
static void detect_black_hole(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;

	req->answered_timeouts = req->answered ? req->answered_timeouts + 1 : 0;
	req->answered = false;
	if (req->answered_timeouts >= BLACK_HOLE_TIMEOUTS)
		softhfi_path_fall_back(qp->dev, &qp->path);
}

static void time_out(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;

	softhfi_count(qp->dev, SOFTHFI_TIMEOUTS);
	/* A timeout of 0 means never to give up. */
	if (qp->rvt->timeout && req->timeouts++ >= qp->rvt->s_retry_cnt) {
		softhfi_fail_send(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}
	detect_black_hole(qp);
	req->window = MIN_WINDOW;
	resend_from(qp, req->acked, "timeout");
	softhfi_recovery_watch(qp);
}

/* The window may have shrunk since the last packet was sent. */
static void probe(struct softhfi_qp *qp)
{
	struct softhfi_requester *req = &qp->requester;
	u32 in_flight = min(req->next - req->acked, req->window);

	softhfi_count(qp->dev, SOFTHFI_PROBES);
	/* The first probe may have been too large. A nudge fits, and its ACK tells the MTU. */
	if (req->patience > FIRST_PROBE) {
		softhfi_requester_nudge(qp);
		softhfi_burst_send(qp);
	}
	resend_from(qp, req->acked + (in_flight ? in_flight - 1 : 0), "probe");
}

/* The QP's timer has fired, for us or not. */
void softhfi_recovery_tick(struct softhfi_qp *qp)
{
	unsigned long timeout = max(qp->rvt->timeout_jiffies, MIN_TIMEOUT);
	struct softhfi_requester *req = &qp->requester;
	unsigned long waited = jiffies - req->heard_at;

	if (req->acked == req->sent)
		return;
	if (req->paused) {
		req->paused = time_before(jiffies, req->resume_at);
		if (req->paused)
			softhfi_qp_wake_by(qp, req->resume_at);
		else
			softhfi_recovery_watch(qp);
	} else if (waited >= timeout) {
		time_out(qp);
	} else {
		if (waited >= req->patience) {
			probe(qp);
			req->patience = min(2 * waited, timeout);
		}
		softhfi_qp_wake_by(qp, req->heard_at + req->patience);
	}
}

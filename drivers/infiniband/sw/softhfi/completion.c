// SPDX-License-Identifier: GPL-2.0
/*
 * Completions, and the move to the error state. The QP is locked throughout.
 * A full CQ also moves it there, for which rdmavt needs s_lock as well.
 */

#include "qp.h"
#include "trace.h"

/*
 * rdmavt calls a CQ's handler from a work item, on a workqueue that memory
 * reclaim can stall. Where that handler only queues the core's work item, we
 * take over: disarm the CQ, add the entry, and call the handler ourselves.
 *
 * No lock is needed. Whichever arming is overwritten here, a call follows, and
 * the core polls and arms again.
 */
static bool take_over_notification(struct ib_cq *ibcq)
{
	struct rvt_cq *cq = ibcq_to_rvtcq(ibcq);

	if (ibcq->poll_ctx != IB_POLL_WORKQUEUE && ibcq->poll_ctx != IB_POLL_UNBOUND_WORKQUEUE)
		return false;
	if (READ_ONCE(cq->notify) != IB_CQ_NEXT_COMP)
		return false;
	WRITE_ONCE(cq->notify, RVT_CQ_NONE);
	return true;
}

/* Completes the oldest request. */
void softhfi_complete_send(struct softhfi_qp *qp, enum ib_wc_status status)
{
	struct rvt_swqe *wqe = softhfi_qp_oldest(qp);
	struct rvt_qp *rvt = qp->rvt;
	struct ib_cq *cq = rvt->ibqp.send_cq;
	bool notify = false;

	if (wqe->wr.opcode == IB_WR_LOCAL_INV)
		softhfi_remote_quiesce(qp);
	if (status != IB_WC_SUCCESS || softhfi_is_signalled(qp, wqe)) {
		trace_softhfi_completion(&rvt->ibqp, cq, qp->dev->rdi.wc_opcode[wqe->wr.opcode],
					 wqe->length, status);
		notify = take_over_notification(cq);
	}
	scoped_guard(spinlock_irqsave, &rvt->s_lock)
		rvt_send_complete(rvt, wqe, status);
	if (notify)
		cq->comp_handler(cq, cq->cq_context);
}

/* Completes the Receive that was taken last. @packet was its last. */
void softhfi_complete_receive(struct softhfi_qp *qp, struct ib_wc *wc,
			      const struct softhfi_packet *packet)
{
	struct rvt_qp *rvt = qp->rvt;
	struct ib_cq *cq = rvt->ibqp.recv_cq;
	bool notify;

	if (packet->traits & SOFTHFI_HAS_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(packet->immediate);
	}
	wc->wr_id = rvt->r_wr_id;
	wc->qp = &rvt->ibqp;
	wc->port_num = SOFTHFI_PORT;
	wc->sl = packet->header.sl;
	rvt_put_ss(&rvt->r_sge);
	clear_bit(RVT_R_WRID_VALID, &rvt->r_aflags);

	trace_softhfi_completion(&rvt->ibqp, cq, wc->opcode, wc->byte_len, IB_WC_SUCCESS);
	notify = take_over_notification(cq);
	if (!rvt_cq_enter(ibcq_to_rvtcq(cq), wc, packet->header.se))
		softhfi_fail_receive(qp, IB_WC_LOC_QP_OP_ERR, IB_EVENT_QP_FATAL);
	if (notify)
		cq->comp_handler(cq, cq->cq_context);
}

/* rdmavt flushes only the receive queue. */
void softhfi_flush_sends(struct softhfi_qp *qp)
{
	u32 head;

	if (!softhfi_qp_may(qp, RVT_FLUSH_SEND))
		return;
	/* Later requests are flushed by their own posts. */
	head = softhfi_qp_head(qp);
	while (qp->rvt->s_last != head)
		softhfi_complete_send(qp, IB_WC_WR_FLUSH_ERR);
}

/* Fails the oldest request, and with it the QP. */
void softhfi_fail_send(struct softhfi_qp *qp, enum ib_wc_status status)
{
	softhfi_complete_send(qp, status);
	rvt_rc_error(qp->rvt, IB_WC_WR_FLUSH_ERR);
}

/* Fails the QP. @status is for the Receive in progress, if there is one. */
void softhfi_fail_receive(struct softhfi_qp *qp, enum ib_wc_status status,
			  enum ib_event_type type)
{
	struct ib_qp *ibqp = &qp->rvt->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (test_bit(RVT_R_WRID_VALID, &qp->rvt->r_aflags))
		trace_softhfi_completion(ibqp, ibqp->recv_cq, IB_WC_RECV, 0, status);
	rvt_rc_error(qp->rvt, status);
	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

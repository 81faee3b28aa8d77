// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a connection. No memory is released until the device has stopped DMA.
 *
 * As a rule a drain shows that it has, and the queues are destroyed afterwards,
 * by a worker that nobody waits for. If the drain fails, or proves nothing on
 * this device, the queues are destroyed before the memory is released.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <compat/rdma.h>
#include <linux/delay.h>
#include <linux/irq_poll.h>
#include <linux/sched/mm.h>

#include "core.h"
#include <trace/events/rpcrdma.h>

/*
 * A working device needs milliseconds. Giving up early is safe, as the QP is then
 * destroyed, but it can end the other connections of a shared receive queue.
 */
#define DRAIN_TIMEOUT	(5 * HZ)

static void marker_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rpcrdma_conn *conn = cq->cq_context;

	complete(&conn->marker_flushed);
}

static int post_markers(struct rpcrdma_conn *conn)
{
	struct ib_rdma_wr write = {
		.wr = { .wr_cqe = &conn->marker_cqe, .opcode = IB_WR_RDMA_WRITE },
	};
	struct ib_recv_wr recv = { .wr_cqe = &conn->marker_cqe };
	int err;

	conn->marker_cqe.done = marker_done;
	err = ib_post_send(conn->qp, &write.wr, NULL);
	return err || conn->srq ? err : ib_post_recv(conn->qp, &recv, NULL);
}

/* Returns when the RDMA core will never poll @cq again. */
static void stop_polling(struct ib_cq *cq)
{
	if (cq->poll_ctx == IB_POLL_WORKQUEUE) {
		compat_cq_stop_polling(cq);
	} else if (cq->poll_ctx == IB_POLL_SOFTIRQ) {
		irq_poll_disable(&cq->iop);
		/* ib_free_cq() would disable it again, and wait for ever. */
		WRITE_ONCE(cq->poll_ctx, IB_POLL_DIRECT);
	}
}

static int drain_to_markers(struct rpcrdma_conn *conn)
{
	unsigned long left = DRAIN_TIMEOUT;
	int err = post_markers(conn);

	if (err)
		return err;
	for (int markers = conn->srq ? 1 : 2; markers; markers--) {
		left = wait_for_completion_timeout(&conn->marker_flushed, left);
		if (!left)
			return -ETIMEDOUT;
	}
	if (!conn->srq && !rpcrdma_rq_all_completed(conn->rq))
		return -ENODATA;
	return rpcrdma_sq_all_completed(conn) ? 0 : -ENODATA;
}

/*
 * A shared queue takes no marker. Instead the device tells when the QP has taken its
 * last entry, and the CQ then has all their completions.
 */
static int drain_shared_receives(struct rpcrdma_conn *conn)
{
	if (!(conn->device->quirks & RPCRDMA_QUIRK_NO_LAST_WQE) &&
	    !wait_for_completion_timeout(&conn->last_wqe, DRAIN_TIMEOUT))
		return -ETIMEDOUT;
	stop_polling(conn->recv_cq);
	ib_process_cq_direct(conn->recv_cq, -1);
	return 0;
}

/*
 * ib_drain_qp() cannot be used. It reports no error when it fails on an adapter
 * that is being reset, and it waits for ever for dead firmware.
 *
 * Return: 0 if every work request has completed, or an errno.
 */
static int drain(struct rpcrdma_conn *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	int err = ib_modify_qp(conn->qp, &attr, IB_QP_STATE);

	if (conn->srq && conn->may_receive) {
		err = err ?: drain_shared_receives(conn);
		if (err)
			rpcrdma_srq_abandon(conn);
	}
	return err ?: drain_to_markers(conn);
}

/* Return: whether the device is known to have stopped DMA. */
static bool try_to_fence(struct rpcrdma_conn *conn)
{
	int err = drain(conn);

	if (err)
		pr_notice_ratelimited("%s did not flush the queue pair for [%s]:%s (error %d); destroying it\n",
				      rpcrdma_device_name(conn->device), conn->ident.peer.host,
				      conn->ident.peer.port, err);
	return !err && !(conn->device->quirks & RPCRDMA_QUIRK_DMA_AFTER_DRAIN);
}

/* DMA has stopped, and no completion handler will run again. */
static void release_memory(struct rpcrdma_conn *conn)
{
	struct rpcrdma_recv_queue *own_rq = conn->srq ? NULL : conn->rq;

	if (own_rq)
		rpcrdma_rq_flush(own_rq, conn);
	rpcrdma_sq_retire_all(conn);
	conn->ops->stopped(conn);
	rpcrdma_stats_detach(&conn->stats);
	if (conn->rq)
		rpcrdma_pool_close(&conn->sends.pool);
	if (own_rq)
		rpcrdma_pool_close(&own_rq->buffers.pool);
}

static void destroy_cm_id(struct rpcrdma_conn *conn)
{
	if (conn->cm_id)
		rdma_destroy_id(conn->cm_id);
	conn->cm_id = NULL;
}

/* On iWARP the CM ID uses the QP, and irdma may free a QP without waiting for its CM ID. */
static void detach_qp_from_cm(struct rpcrdma_conn *conn)
{
	if (conn->device->iwarp) {
		destroy_cm_id(conn);
		return;
	}
	/* rdma_destroy_qp() would do this, but it hides the result of ib_destroy_qp(). */
	rdma_lock_handler(conn->cm_id);
	conn->cm_id->qp = NULL;
	rdma_unlock_handler(conn->cm_id);
}

/* A QP that cannot be destroyed still uses its CQs and PD, so all are leaked. */
static void abandon_queues(struct rpcrdma_conn *conn)
{
	WRITE_ONCE(conn->qp->event_handler, NULL);
	conn->cq = NULL;
	conn->recv_cq = NULL;
	conn->pd = NULL;
}

/*
 * Stalled firmware refuses to destroy a QP, and its DMA may go on, so keep trying.
 * A reset of the adapter ends the DMA, but first removes the device, and the removal
 * waits for this connection. So stop trying at a removal.
 */
static void destroy_qp(struct rpcrdma_conn *conn)
{
	int err;

	detach_qp_from_cm(conn);
	while ((err = ib_destroy_qp(conn->qp)) && conn->cm_id && !READ_ONCE(conn->device_removed)) {
		pr_warn_ratelimited("%s cannot destroy the queue pair for [%s]:%s (error %d); waiting\n",
				    rpcrdma_device_name(conn->device), conn->ident.peer.host,
				    conn->ident.peer.port, err);
		ssleep(1);
	}
	if (err)
		abandon_queues(conn);
	conn->qp = NULL;
}

/* After a failed drain, polling stops first: qedr, irdma and our handlers would use the QP. */
static void destroy_queues(struct rpcrdma_conn *conn)
{
	if (!conn->fenced) {
		stop_polling(conn->cq);
		if (conn->recv_cq != conn->cq)
			stop_polling(conn->recv_cq);
		rpcrdma_sq_leave_qp(conn);
	}
	if (conn->qp)
		destroy_qp(conn);
	if (conn->recv_cq && conn->recv_cq != conn->cq)
		ib_free_cq(conn->recv_cq);
	if (conn->cq)
		ib_free_cq(conn->cq);
}

/*
 * The second half of teardown. Its calls flush workqueues without WQ_MEM_RECLAIM, so
 * it runs on such a queue too. The CM ID goes last: rdma_destroy_id() waits until its
 * last message has been sent, which a dead adapter never does.
 */
void rpcrdma_conn_destroy(struct work_struct *work)
{
	struct rpcrdma_conn *conn = container_of(work, struct rpcrdma_conn, destroy_work);
	/* Swap-out may need the memory that this frees, so do not wait for swap-out. */
	unsigned int flags = memalloc_noio_save();

	destroy_queues(conn);
	if (!conn->fenced) {
		release_memory(conn);
		complete_all(&conn->stopped);
	}
	if (conn->srq)
		rpcrdma_srq_leave(conn);
	if (conn->pd)
		ib_dealloc_pd(conn->pd);
	destroy_cm_id(conn);
	if (conn->device)
		rpcrdma_device_detach(conn);
	complete_all(&conn->destroyed);
	rpcrdma_conn_put(conn);
	memalloc_noio_restore(flags);
}

/*
 * An unfinished handshake is ended by destroying the CM ID. An iWARP stream is
 * ended by the drain: after a graceful close, soft-iWARP's drain passes over
 * requests, and they complete later.
 */
static bool needs_disconnect(const struct rpcrdma_conn *conn)
{
	return conn->failure.stage == RPCRDMA_ESTABLISHED && !conn->device->iwarp;
}

static void trace_disconnect(const struct rpcrdma_conn *conn)
{
	enum rpcrdma_cause cause = conn->failure.cause;
	bool by_peer = cause == RPCRDMA_CAUSE_PEER_CLOSED || cause == RPCRDMA_CAUSE_REJECTED;

	trace_rpcrdma_disconnect(&conn->ident, rpcrdma_role_name(conn), &conn->failure, by_peer,
				 READ_ONCE(conn->in_flight));
}

/* The first half of teardown. Memory reclaim may wait for it. */
void rpcrdma_conn_stop(struct work_struct *work)
{
	struct rpcrdma_conn *conn = container_of(work, struct rpcrdma_conn, stop_work);
	unsigned int flags = memalloc_noio_save();
	bool fenced;

	/* rpcrdma_conn_enter() fails from here on, so nothing more is posted. */
	down_write(&conn->teardown_lock);
	up_write(&conn->teardown_lock);
	cancel_delayed_work_sync(&conn->tick_work);
	cancel_delayed_work_sync(&conn->retry_work);
	cancel_work_sync(&conn->establish_work);
	cancel_work_sync(&conn->flushed_work);
	rpcrdma_conn_unregister(conn);
	conn->ops->stopping(conn);
	conn->connect_pending = conn->failure.cause == RPCRDMA_CAUSE_NO_ANSWER &&
				conn->failure.stage == RPCRDMA_HANDSHAKE && conn->device->iwarp;

	if (needs_disconnect(conn))
		rdma_disconnect(conn->cm_id);
	if (conn->rq)
		trace_disconnect(conn);
	fenced = !conn->rq || try_to_fence(conn);
	if (fenced)
		release_memory(conn);
	conn->fenced = fenced;

	/* destroy_work drops teardown's reference, but the creator's lasts until @stopped. */
	queue_work(rpcrdma_destroy_wq, &conn->destroy_work);
	if (fenced)
		complete_all(&conn->stopped);
	memalloc_noio_restore(flags);
}

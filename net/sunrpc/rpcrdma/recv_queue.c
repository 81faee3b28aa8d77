// SPDX-License-Identifier: GPL-2.0
/*
 * Posting Receives, and handing their completions to client or server.
 */

#include <linux/slab.h>

#include "core.h"

void rpcrdma_rq_init(struct rpcrdma_recv_queue *rq, const struct rpcrdma_conn *conn,
		     const struct ib_pd *pd)
{
	rpcrdma_buffer_pool_init(&rq->buffers, conn->device, pd, DMA_FROM_DEVICE,
				 rpcrdma_recv_buffer_size(conn), conn->ops->recv_object_size);
}

/* A queue for @conn alone. Free it with kfree(), once it is closed and every buffer is back. */
struct rpcrdma_recv_queue *rpcrdma_rq_alloc(const struct rpcrdma_conn *conn)
{
	struct rpcrdma_recv_queue *rq;

	rq = kzalloc_node(sizeof(*rq), GFP_KERNEL, rpcrdma_device_node(conn->device));
	if (!rq)
		return NULL;
	rq->qp = conn->qp;
	rpcrdma_rq_init(rq, conn, conn->pd);
	return rq;
}

static void deliver(struct rpcrdma_conn *conn, struct rpcrdma_recv *recv, const struct ib_wc *wc)
{
	recv->posted = false;
	recv->conn = conn;
	recv->length = wc->status == IB_WC_SUCCESS ? wc->byte_len : 0;
	conn->ops->received(recv, wc);
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rpcrdma_recv *recv = container_of(wc->wr_cqe, struct rpcrdma_recv, cqe);
	struct rpcrdma_conn *conn = cq->cq_context;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		if (unlikely(READ_ONCE(conn->state) == RPCRDMA_HANDSHAKE))
			rpcrdma_cm_data_arrived(conn);
		rpcrdma_buffer_for_cpu(&recv->buffer, wc->byte_len);
	} else if (wc->status == IB_WC_WR_FLUSH_ERR && cq != conn->cq) {
		rpcrdma_conn_receive_flushed(conn);
	} else {
		rpcrdma_conn_fail_wc(conn, "receive", wc);
	}
	if (conn->srq)
		rpcrdma_srq_replace(conn->srq);
	deliver(conn, recv, wc);
}

/* Fills in @wr and @sge. The Receive counts as posted from here on. */
void rpcrdma_recv_prepare(struct rpcrdma_recv *recv, struct ib_recv_wr *wr, struct ib_sge *sge)
{
	*sge = rpcrdma_buffer_for_device(&recv->buffer, recv->buffer.owner->size);
	*wr = (struct ib_recv_wr) { .wr_cqe = &recv->cqe, .sg_list = sge, .num_sge = 1 };
	recv->cqe.done = recv_done;
	recv->conn = NULL;
	recv->posted = true;
}

/**
 * rpcrdma_recv_post - hand a Receive to the device
 * @conn: the connection, with a receive queue of its own; an error fails it
 * @recv: the caller no longer holds it, whatever happens
 */
void rpcrdma_recv_post(struct rpcrdma_conn *conn, struct rpcrdma_recv *recv)
{
	struct ib_recv_wr wr;
	struct ib_sge sge;
	int err;

	if (!rpcrdma_conn_enter(conn)) {
		rpcrdma_buffer_put(&recv->buffer);
		return;
	}
	rpcrdma_recv_prepare(recv, &wr, &sge);
	/* bnxt_re can report an error and yet queue the Receive, so teardown frees it. */
	err = ib_post_recv(conn->rq->qp, &wr, NULL);
	if (unlikely(err))
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "the device refused a Receive (error %d)", err);
	rpcrdma_conn_leave(conn);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_recv_post, RPCRDMA);

/* Whether every Receive has completed. Only teardown may ask, as the pool must not change. */
bool rpcrdma_rq_all_completed(struct rpcrdma_recv_queue *rq)
{
	struct rpcrdma_recv *recv;

	list_for_each_entry(recv, &rq->buffers.pool.all, buffer.item.all_link)
		if (recv->posted)
			return false;
	return true;
}

/* The device has stopped. Reports to @conn, as flushed, the Receives that never completed. */
void rpcrdma_rq_flush(struct rpcrdma_recv_queue *rq, struct rpcrdma_conn *conn)
{
	static const struct ib_wc flushed = { .status = IB_WC_WR_FLUSH_ERR };
	struct rpcrdma_recv *recv;

	list_for_each_entry(recv, &rq->buffers.pool.all, buffer.item.all_link)
		if (recv->posted)
			deliver(conn, recv, &flushed);
}

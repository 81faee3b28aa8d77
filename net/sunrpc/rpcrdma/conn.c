// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a connection: init, start, fail. queues.c, tick.c and teardown.c have the rest.
 */

#include <linux/slab.h>

#include "core.h"

static void conn_free(struct kref *ref)
{
	struct rpcrdma_conn *conn = container_of(ref, struct rpcrdma_conn, ref);

	if (conn->srq)
		rpcrdma_srq_put(conn->srq);
	else
		kfree(conn->rq);
	conn->ops->free(conn);
}

/**
 * rpcrdma_conn_put - drop a reference
 * @conn: the connection. Its creator's reference must last until it has stopped.
 */
void rpcrdma_conn_put(struct rpcrdma_conn *conn)
{
	kref_put(&conn->ref, conn_free);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_conn_put, RPCRDMA);

/**
 * rpcrdma_conn_fail - end a connection
 * @conn: the connection
 * @cause: kept only if this is the first call
 * @format: the reason, in words for an administrator
 *
 * Context: Any. Teardown follows in a worker.
 */
void rpcrdma_conn_fail(struct rpcrdma_conn *conn, enum rpcrdma_cause cause,
		       const char *format, ...)
{
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&conn->state_lock, flags);
	if (conn->state != RPCRDMA_FAILED) {
		conn->failure.cause = cause;
		conn->failure.stage = conn->state;
		va_start(args, format);
		vsnprintf(conn->failure.reason, sizeof(conn->failure.reason), format, args);
		va_end(args);
		if (cause == RPCRDMA_CAUSE_NO_ANSWER && conn->device &&
		    rpcrdma_port_is_down(conn->device, conn->port))
			strlcat(conn->failure.reason, "; the local port is down",
				sizeof(conn->failure.reason));

		WRITE_ONCE(conn->state, RPCRDMA_FAILED);
		wake_up(&conn->state_wait);
		queue_work(rpcrdma_stop_wq, &conn->stop_work);
	}
	spin_unlock_irqrestore(&conn->state_lock, flags);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_conn_fail, RPCRDMA);

static void fail_flushed(struct rpcrdma_conn *conn)
{
	if (conn->device->iwarp)
		/* iWARP flushes the queues before it reports a disconnect. */
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_PEER_CLOSED,
				  "the peer disconnected, or its TCP stream broke");
	else
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "the device put the queue pair into the error state");
}

static void flushed_worker(struct work_struct *work)
{
	struct rpcrdma_conn *conn = container_of(work, struct rpcrdma_conn, flushed_work);

	flush_work(&conn->cq->work);
	fail_flushed(conn);
}

/* A server's Receives have their own CQ, so a flush can overtake the error that explains it. */
void rpcrdma_conn_receive_flushed(struct rpcrdma_conn *conn)
{
	unsigned long flags;

	spin_lock_irqsave(&conn->state_lock, flags);
	if (conn->state != RPCRDMA_FAILED)
		queue_work(rpcrdma_stop_wq, &conn->flushed_work);
	spin_unlock_irqrestore(&conn->state_lock, flags);
}

void rpcrdma_conn_fail_wc(struct rpcrdma_conn *conn, const char *queue,
			  const struct ib_wc *wc)
{
	if (wc->status == IB_WC_RETRY_EXC_ERR)
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ANSWER,
				  "no answer: the peer stopped acknowledging packets");
	else if (wc->status != IB_WC_WR_FLUSH_ERR)
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "%s on the %s queue (vendor error 0x%x)",
				  ib_wc_status_msg(wc->status), queue, wc->vendor_err);
	else
		fail_flushed(conn);
}

void rpcrdma_conn_advance(struct rpcrdma_conn *conn, enum rpcrdma_state state)
{
	unsigned long flags;

	spin_lock_irqsave(&conn->state_lock, flags);
	if (state > conn->state) {
		/* Pairs with wait_for_stage(): publishes the results of the stage. */
		smp_store_release(&conn->state, state);
		wake_up(&conn->state_wait);
	}
	spin_unlock_irqrestore(&conn->state_lock, flags);
}

/**
 * rpcrdma_conn_init - begin a connection
 * @conn: zeroed. Set its @offer, and the requested sizes in its @limits, next.
 * @ops: the client's or the server's callbacks
 *
 * From here on there is one way to end it: rpcrdma_conn_fail(),
 * rpcrdma_conn_wait_stopped(), rpcrdma_conn_put().
 */
void rpcrdma_conn_init(struct rpcrdma_conn *conn, const struct rpcrdma_conn_ops *ops)
{
	static atomic_t last_number;

	conn->ops = ops;
	conn->tos = -1;
	conn->ident.conn = atomic_inc_return(&last_number);
	conn->limits.send_depth = READ_ONCE(rpcrdma_send_queue_depth);
	kref_init(&conn->ref);
	kref_get(&conn->ref);

	init_rwsem(&conn->teardown_lock);
	spin_lock_init(&conn->state_lock);
	init_waitqueue_head(&conn->state_wait);
	init_completion(&conn->marker_flushed);
	init_completion(&conn->last_wqe);
	init_completion(&conn->stopped);
	init_completion(&conn->destroyed);
	INIT_WORK(&conn->establish_work, rpcrdma_cm_establish);
	INIT_WORK(&conn->flushed_work, flushed_worker);
	INIT_WORK(&conn->stop_work, rpcrdma_conn_stop);
	INIT_WORK(&conn->destroy_work, rpcrdma_conn_destroy);

	rpcrdma_tick_init(conn);
	rpcrdma_sq_init(&conn->sq);
	rpcrdma_stats_init(&conn->stats);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_conn_init, RPCRDMA);

/**
 * rpcrdma_conn_start - allow buffers to be made and requests to be posted
 * @conn: entered and open, with its parameters negotiated
 * @owner: the transport or the client host whose totals are to include it
 * @send_size: bytes in each buffer of @conn->sends
 *
 * Return: false if the connection has been failed instead.
 */
bool rpcrdma_conn_start(struct rpcrdma_conn *conn, struct rpcrdma_status *owner, u32 send_size)
{
	conn->rq = conn->srq ? &conn->srq->rq : rpcrdma_rq_alloc(conn);
	if (!conn->rq) {
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_RESOURCES, "out of memory");
		return false;
	}
	rpcrdma_buffer_pool_init(&conn->sends, conn->device, conn->pd, DMA_TO_DEVICE, send_size,
				 conn->ops->send_object_size);

	conn->owner = owner;
	if (rpcrdma_conn_register(conn)) {
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_RESOURCES, "out of memory");
		return false;
	}
	rpcrdma_tick_start(conn);
	return true;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_conn_start, RPCRDMA);

/**
 * rpcrdma_conn_flush - wait until stopped connections have been destroyed
 *
 * Client and server call this as they unload, since teardown calls their @ops->free.
 */
void rpcrdma_conn_flush(void)
{
	flush_workqueue(rpcrdma_destroy_wq);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_conn_flush, RPCRDMA);

// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue. Chains are posted in the order of submission, each when
 * there is room for it. One that takes more than half of the queue goes in
 * pieces, one at a time.
 *
 * Order: a completion retires its own chain and the unsignalled ones before it.
 * On a device that completes in order, that is all before it. But soft-iWARP
 * lets a Send overtake an RDMA Read, so a chain with Reads must be signalled.
 *
 * Progress: the unsignalled tail is shorter than a quarter of the queue, and
 * all else that is posted will be retired by a completion. So the room for a
 * piece always comes, and no waiter depends on that tail.
 *
 * Errors: a chain that has failed, or was refused, retires only after the QP has
 * been drained or destroyed. Until then the device may report on any of its
 * requests, signalled or not.
 */

#include "core.h"

/* A peer can have a device retry for ever, and so pin all that a chain holds. */
#define COMPLETION_TIMEOUT	(30 * HZ)

/* At this many bytes a second, a megabyte outlasts NFS's default timeout. */
#define SLOWEST_RATE		16384

void rpcrdma_sq_init(struct rpcrdma_send_queue *sq)
{
	spin_lock_init(&sq->lock);
	INIT_LIST_HEAD(&sq->posted);
	INIT_LIST_HEAD(&sq->waiting);
	sq->timeout = COMPLETION_TIMEOUT;
}

static struct rpcrdma_op *first_op(struct list_head *list)
{
	return list_first_entry_or_null(list, struct rpcrdma_op, link);
}

static u32 next_piece(const struct rpcrdma_conn *conn, const struct rpcrdma_op *op)
{
	return min(op->remaining, conn->limits.send_depth / 2);
}

/* Detaches the next @count requests of a chain. */
static struct ib_send_wr *cut_piece(struct rpcrdma_op *op, u32 count)
{
	struct ib_send_wr *first = op->unposted, *last = first;

	for (u32 i = 1; i < count; i++)
		last = last->next;
	op->unposted = last->next;
	op->remaining -= count;
	op->posted = count;

	last->next = NULL;
	last->wr_cqe = &op->last_cqe;
	if (op->signaled)
		last->send_flags |= IB_SEND_SIGNALED;
	return first;
}

static void end_wait(struct rpcrdma_conn *conn, struct rpcrdma_op *op)
{
	if (op->wait_start)
		rpcrdma_wait_end(conn, RPCRDMA_SEND_QUEUE, op->xid, op->wait_start);
	op->wait_start = 0;
}

static int post_piece(struct rpcrdma_conn *conn, struct rpcrdma_op *op)
{
	struct ib_send_wr *piece = cut_piece(op, next_piece(conn, op));
	int err;

	if (op->posting && !op->remaining)
		op->posting(op);
	err = ib_post_send(conn->qp, piece, NULL);
	conn->sq.room -= op->posted;
	conn->sq.due += op->signaled;
	if (unlikely(err)) {
		/* Some of it may be posted: it waits for the drain like the rest. */
		op->status = IB_WC_GENERAL_ERR;
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "the device refused a work request (error %d)", err);
	} else if (!op->remaining) {
		end_wait(conn, op);
		list_move_tail(&op->link, &conn->sq.posted);
	}
	return err;
}

static int post_waiting(struct rpcrdma_conn *conn)
{
	struct rpcrdma_op *op;
	int err = 0;

	lockdep_assert_held(&conn->sq.lock);

	if (!rpcrdma_conn_enter(conn))
		return 0;
	while (!err && (op = first_op(&conn->sq.waiting)) && !op->posted &&
	       next_piece(conn, op) <= conn->sq.room)
		err = post_piece(conn, op);
	rpcrdma_conn_leave(conn);
	return err;
}

/* Moves to @done the chains that a completion of @op has shown to be over. */
static void collect(struct rpcrdma_send_queue *sq, struct rpcrdma_op *op,
		    struct list_head *done)
{
	struct rpcrdma_op *earlier, *next;

	list_for_each_entry_safe(earlier, next, &sq->posted, link) {
		if (earlier == op)
			break;
		if (earlier->signaled)
			continue;
		sq->room += earlier->posted;
		list_move_tail(&earlier->link, done);
	}
	sq->room += op->posted;
	op->posted = 0;
	if (!op->remaining)
		list_move_tail(&op->link, done);
}

static void retire(struct list_head *done)
{
	struct rpcrdma_op *op, *next;

	list_for_each_entry_safe(op, next, done, link)
		op->retire(op);
}

static void note_error(struct ib_cq *cq, struct rpcrdma_op *op,
		       const struct ib_wc *wc)
{
	struct rpcrdma_conn *conn = cq->cq_context;

	rpcrdma_conn_fail_wc(conn, "send", wc);
	spin_lock(&conn->sq.lock);
	if (op->status == IB_WC_SUCCESS) {
		op->status = wc->status;
		op->vendor_err = wc->vendor_err;
		op->failed_early = op->remaining || wc->wr_cqe == &op->early_cqe;
	}
	spin_unlock(&conn->sq.lock);
}

static void early_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status != IB_WC_SUCCESS)
		note_error(cq, container_of(wc->wr_cqe, struct rpcrdma_op, early_cqe), wc);
}

static void last_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rpcrdma_op *op = container_of(wc->wr_cqe, struct rpcrdma_op, last_cqe);
	struct rpcrdma_conn *conn = cq->cq_context;
	bool unblocked = false;
	LIST_HEAD(done);

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		note_error(cq, op, wc);
		return;
	}

	spin_lock(&conn->sq.lock);
	conn->sq.due--;
	conn->sq.stuck = 0;
	if (likely(op->status == IB_WC_SUCCESS))
		collect(&conn->sq, op, &done);
	if (rpcrdma_sq_backlogged(conn)) {
		post_waiting(conn);
		unblocked = list_empty(&conn->sq.waiting);
		WRITE_ONCE(conn->sq.backlogged, !unblocked);
	}
	spin_unlock(&conn->sq.lock);

	retire(&done);
	if (unblocked)
		conn->ops->ready(conn);
}

/**
 * rpcrdma_op_init - begin an operation
 * @conn: its connection
 * @op: the operation
 * @xid: of the RPC that it serves
 * @retire: see &struct rpcrdma_op
 */
void rpcrdma_op_init(struct rpcrdma_conn *conn, struct rpcrdma_op *op, u32 xid,
		     void (*retire)(struct rpcrdma_op *op))
{
	*op = (struct rpcrdma_op) {
		.retire = retire,
		.cid = rpcrdma_conn_next_cid(conn),
		.xid = xid,
		.last_cqe.done = last_done,
		.early_cqe.done = early_done,
	};
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_op_init, RPCRDMA);

static void take_chain(struct rpcrdma_op *op, struct ib_send_wr *chain)
{
	op->unposted = chain;
	for (struct ib_send_wr *wr = chain; wr; wr = wr->next) {
		wr->wr_cqe = &op->early_cqe;
		wr->send_flags &= ~IB_SEND_SIGNALED;
		op->remaining++;
	}
}

static void settle_signaling(struct rpcrdma_conn *conn, struct rpcrdma_op *op)
{
	conn->sq.unsignaled += op->remaining;
	if (conn->sq.unsignaled >= conn->limits.signal_interval)
		op->signaled = true;
	if (op->signaled)
		conn->sq.unsignaled = 0;
}

/**
 * rpcrdma_op_submit - post a chain now, or as soon as there is room
 * @conn: a connection that the caller has entered, or is called back from
 * @op: it retires whatever happens, perhaps before this returns
 * @chain: work requests that stay in place until then
 *
 * Return: for tracing only, the error if the device refused a request. The
 * connection has then been failed.
 */
int rpcrdma_op_submit(struct rpcrdma_conn *conn, struct rpcrdma_op *op,
		      struct ib_send_wr *chain)
{
	int err;

	take_chain(op, chain);

	spin_lock(&conn->sq.lock);
	settle_signaling(conn, op);
	list_add_tail(&op->link, &conn->sq.waiting);
	err = post_waiting(conn);
	if (unlikely(op->remaining) && !rpcrdma_conn_failed(conn))
		op->wait_start = rpcrdma_wait_start(conn, RPCRDMA_SEND_QUEUE, op->xid);
	WRITE_ONCE(conn->sq.backlogged, !list_empty(&conn->sq.waiting));
	spin_unlock(&conn->sq.lock);
	return err;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_op_submit, RPCRDMA);

/* Of the chain whose completion is due next. One that goes in pieces is still waiting. */
static u32 bytes_due(struct rpcrdma_send_queue *sq)
{
	struct rpcrdma_op *op;

	list_for_each_entry(op, &sq->posted, link)
		if (op->signaled)
			return op->bytes;
	op = first_op(&sq->waiting);
	return op ? op->bytes : 0;
}

void rpcrdma_sq_tick(struct rpcrdma_conn *conn)
{
	struct rpcrdma_send_queue *sq = &conn->sq;

	spin_lock(&sq->lock);
	if (sq->due && sq->timeout) {
		sq->stuck += RPCRDMA_TICK;
		if (sq->stuck > sq->timeout + bytes_due(sq) / SLOWEST_RATE * HZ)
			rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ANSWER,
					  "no answer: nothing that we sent has completed for %lu s",
					  (sq->stuck - RPCRDMA_TICK) / HZ);
	}
	spin_unlock(&sq->lock);
}

/* After a drain. A completion that it did not bring could yet come. */
bool rpcrdma_sq_all_reported(struct rpcrdma_conn *conn)
{
	struct rpcrdma_op *op;

	list_for_each_entry(op, &conn->sq.posted, link)
		if (op->signaled && op->status == IB_WC_SUCCESS)
			return false;
	return true;
}

/* The QP is about to be destroyed with chains in it, and is no longer polled. */
void rpcrdma_sq_leave_qp(struct rpcrdma_conn *conn)
{
	struct rpcrdma_op *op;

	list_splice_init(&conn->sq.waiting, &conn->sq.posted);
	list_for_each_entry(op, &conn->sq.posted, link)
		if (op->leave_qp)
			op->leave_qp(op);
}

/* The device has let go. An unsignalled chain that saw no error is taken to be done. */
void rpcrdma_sq_retire_all(struct rpcrdma_conn *conn)
{
	struct rpcrdma_op *op;
	LIST_HEAD(done);

	list_splice_init(&conn->sq.waiting, &done);
	list_splice_init(&conn->sq.posted, &done);
	list_for_each_entry(op, &done, link) {
		end_wait(conn, op);
		if (op->status == IB_WC_SUCCESS && (op->signaled || op->remaining)) {
			op->status = IB_WC_WR_FLUSH_ERR;
			op->failed_early = true;
		}
	}
	retire(&done);
}

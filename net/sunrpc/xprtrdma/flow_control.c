// SPDX-License-Identifier: GPL-2.0
/*
 * Credits (RFC 8166, section 3.3.1), and waiting for a credit, for an MR or for
 * entries in the send queue.
 *
 * The call at the head of sunrpc's transmit queue stalls the transport, as on a
 * full socket. No wake-up is lost: the sender tests for the shortage and stalls in
 * one hold of the connection's lock, and whoever ends the shortage takes that lock
 * afterwards.
 */

#include <linux/sunrpc/xprt.h>

#include "conn.h"
#include <trace/events/xprtrdma.h>

/* Return: true if the caller has to call xprt_write_space(), after unlocking. */
bool xprtrdma_stall_end(struct xprtrdma_conn *conn, enum rpcrdma_resource resource)
{
	struct xprtrdma_stall *stall = &conn->stall;

	lockdep_assert_held(&conn->lock);

	if (likely(!stall->start) || stall->resource != resource)
		return false;
	rpcrdma_stall_end(&conn->core, resource, stall->xid, stall->start);
	stall->start = 0;
	return true;
}

static void stall_record(struct xprtrdma_conn *conn, enum rpcrdma_resource resource, u32 xid)
{
	struct xprtrdma_stall *stall = &conn->stall;

	lockdep_assert_held(&conn->lock);

	if (stall->start && stall->resource == resource)
		return;

	xprtrdma_stall_end(conn, stall->resource);
	stall->resource = resource;
	stall->xid = xid;
	stall->start = rpcrdma_stall_start(&conn->core, resource, xid);
}

static void stall_start(struct xprtrdma_conn *conn, enum rpcrdma_resource resource, u32 xid)
{
	xprt_wait_for_buffer_space(conn->xprt);
	stall_record(conn, resource, xid);
}

static bool has_credit(const struct xprtrdma_conn *conn)
{
	return conn->core.in_flight < READ_ONCE(conn->core.credits);
}

/* Return: false, with the transport stalled, if every credit is in use or it is draining. */
bool xprtrdma_credit_get(struct xprtrdma_conn *conn, u32 xid)
{
	lockdep_assert_held(&conn->lock);

	if (unlikely(conn->steering.draining)) {
		xprt_wait_for_buffer_space(conn->xprt);
		return false;
	}
	if (!has_credit(conn)) {
		stall_start(conn, RPCRDMA_CREDIT, xid);
		return false;
	}
	WRITE_ONCE(conn->core.in_flight, conn->core.in_flight + 1);
	return true;
}

/* A flight has ended, and has released its MRs too. Return: as xprtrdma_stall_end(). */
bool xprtrdma_credit_put(struct xprtrdma_conn *conn)
{
	lockdep_assert_held(&conn->lock);

	WRITE_ONCE(conn->core.in_flight, conn->core.in_flight - 1);
	return xprtrdma_stall_end(conn, RPCRDMA_MR) ||
	       (has_credit(conn) && xprtrdma_stall_end(conn, RPCRDMA_CREDIT));
}

/*
 * A server that is quick, or far away, cannot see that its credits hold a client back.
 * So the request tells it of the load, with room to grow.
 */
u32 xprtrdma_credits_wanted(struct xprtrdma_conn *conn)
{
	struct xprtrdma_demand *demand = &conn->demand;
	u32 calls = READ_ONCE(conn->core.owner->stats.in_flight);

	calls = max(calls, READ_ONCE(demand->current_peak));
	WRITE_ONCE(demand->current_peak, calls);
	calls = max(calls, READ_ONCE(demand->last_peak));
	return min(max_t(u32, 4 * calls, RPCRDMA_MODEST_CREDITS), conn->core.limits.credits);
}

void xprtrdma_demand_tick(struct xprtrdma_demand *demand)
{
	WRITE_ONCE(demand->last_peak, READ_ONCE(demand->current_peak));
	WRITE_ONCE(demand->current_peak, 0);
}

/*
 * Takes the grant from a reply. This needs no lock and wakes nobody, because
 * xprtrdma_credit_put() follows for the reply's flight.
 *
 * Return: the credits that the connection now has.
 */
u32 xprtrdma_credits_update(struct xprtrdma_conn *conn, u32 xid, u32 granted)
{
	struct rpcrdma_conn *core = &conn->core;
	/* A grant of 0 is forbidden, and would stop the connection for ever. */
	u32 credits = clamp(granted, 1, core->limits.credits);

	if (unlikely(!granted)) {
		rpcrdma_count(core, RPCRDMA_CREDIT_ERRORS, 1);
		trace_xprtrdma_grant_err(&core->ident, xid, granted, READ_ONCE(core->in_flight));
	}
	WRITE_ONCE(core->credits, credits);
	return credits;
}

/*
 * Stalls unless an MR has come back since @in_use, the number in use, was read.
 * With none in use nothing would wake sunrpc, so the wait is only recorded.
 */
void xprtrdma_stall_for_mr(struct xprtrdma_conn *conn, u32 xid, u32 in_use)
{
	spin_lock(&conn->lock);
	if (!in_use)
		stall_record(conn, RPCRDMA_MR, xid);
	else if (READ_ONCE(conn->mrs.pool.in_use) == in_use)
		stall_start(conn, RPCRDMA_MR, xid);
	spin_unlock(&conn->lock);
}

/* Keeps messages from piling up behind a full send queue. Return: whether it stalled. */
bool xprtrdma_stall_for_send_queue(struct xprtrdma_conn *conn, u32 xid)
{
	bool backlogged;

	if (likely(!rpcrdma_sq_backlogged(&conn->core.sq)))
		return false;

	spin_lock(&conn->lock);
	backlogged = rpcrdma_sq_backlogged(&conn->core.sq);
	if (backlogged)
		stall_start(conn, RPCRDMA_SEND_QUEUE, xid);
	spin_unlock(&conn->lock);
	return backlogged;
}

/* Every Send buffer is in the send queue, and there is no memory for another. */
void xprtrdma_stall_for_buffer(struct xprtrdma_conn *conn, u32 xid)
{
	spin_lock(&conn->lock);
	stall_start(conn, RPCRDMA_SEND_QUEUE, xid);
	spin_unlock(&conn->lock);
	rpcrdma_conn_retire_sends(&conn->core);
}

/* Lets sunrpc send again, if it waits for @resource. */
void xprtrdma_resume(struct xprtrdma_conn *conn, enum rpcrdma_resource resource)
{
	bool ended;

	spin_lock(&conn->lock);
	ended = xprtrdma_stall_end(conn, resource);
	spin_unlock(&conn->lock);
	if (ended)
		xprt_write_space(conn->xprt);
}

/* While a connection drains, sunrpc can send no call on it. */
void xprtrdma_set_draining(struct xprtrdma_conn *conn, bool draining)
{
	spin_lock(&conn->lock);
	conn->steering.draining = draining;
	spin_unlock(&conn->lock);
	if (!draining)
		xprt_write_space(conn->xprt);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * What a connection's queues and buffers cost its host's budget. A new connection pays
 * for the least that it needs, and for more while it is busy.
 */

#include "budget.h"
#include "charge.h"
#include "send.h"
#include "watchdog.h"

/* The most memory that a driver takes for queue entries, and for an MR of rdma_rw's. */
#define SEND_ENTRY_BYTES(sges)	(160 + 32 * (sges))
#define OTHER_ENTRY_BYTES	80
#define RW_MR_BYTES		SZ_4K

/* The Send buffers that a connection may have in use at first. That doubles as it uses them. */
#define FIRST_SENDS		4

/* With more Sends in use than can be unsignalled, a completion is sure to free some. */
static u32 busy_sends(const struct svcrdma_conn *conn)
{
	return max_t(u32, conn->core.limits.credits, 2 * RPCRDMA_MAX_SIGNAL_INTERVAL);
}

static unsigned long recvs_cost(const struct svcrdma_conn *conn, u32 count)
{
	return count * rpcrdma_buffer_cost(conn->core.device, rpcrdma_recv_buffer_size(&conn->core),
					   sizeof(struct svcrdma_call));
}

static unsigned long sends_cost(const struct svcrdma_conn *conn, u32 count)
{
	return count * rpcrdma_buffer_cost(conn->core.device, conn->core.params.inline_send,
					   sizeof(struct svcrdma_send));
}

static unsigned long queues_cost(const struct svcrdma_conn *conn)
{
	const struct rpcrdma_limits *limits = &conn->core.limits;
	unsigned long bytes = limits->send_depth *
			      (SEND_ENTRY_BYTES(limits->send_sges) + OTHER_ENTRY_BYTES);

	if (svcrdma_reads_use_mrs(conn))
		bytes += min(limits->rw_contexts, limits->send_depth / 8) * RW_MR_BYTES;
	if (rpcrdma_conn_shares_receives(&conn->core))
		return bytes + RPCRDMA_SRQ_DEPTH * OTHER_ENTRY_BYTES +
		       recvs_cost(conn, RPCRDMA_SRQ_SHARE);
	return bytes + 2 * (limits->credits + limits->spare_recvs) * OTHER_ENTRY_BYTES;
}

static enum rpcrdma_reject_reason charge(struct svcrdma_conn *conn, unsigned long bytes)
{
	enum rpcrdma_reject_reason reason;

	reason = svcrdma_budget_charge(conn->host, SVCRDMA_CONN_BYTES, bytes);
	if (!reason)
		atomic_long_add(bytes, &conn->charge);
	return reason;
}

static bool charge_for_speed(struct svcrdma_conn *conn, unsigned long bytes)
{
	return svcrdma_budget_may_grow(conn->host, bytes) && !charge(conn, bytes);
}

static void refund(struct svcrdma_conn *conn, unsigned long bytes)
{
	atomic_long_sub(bytes, &conn->charge);
	svcrdma_budget_refund(conn->host, SVCRDMA_CONN_BYTES, bytes);
}

/* @conn is entered, as for all of these but the last. Return: why it does not fit, or 0. */
enum rpcrdma_reject_reason svcrdma_charge_conn(struct svcrdma_conn *conn)
{
	conn->max_sends = FIRST_SENDS;
	return charge(conn, sizeof(*conn) + queues_cost(conn) + sends_cost(conn, conn->max_sends) +
			    recvs_cost(conn, svcrdma_credits_first_recvs(conn)));
}

bool svcrdma_charge_recvs(struct svcrdma_conn *conn, u32 count, enum svcrdma_purpose purpose)
{
	unsigned long bytes = recvs_cost(conn, count);

	return purpose == SVCRDMA_FOR_SPEED ? charge_for_speed(conn, bytes) : !charge(conn, bytes);
}

void svcrdma_refund_recvs(struct svcrdma_conn *conn, u32 count)
{
	refund(conn, recvs_cost(conn, count));
}

/* A Send has been taken. Return: whether it was the last, and so has to ask for a completion. */
bool svcrdma_sends_run_out(struct svcrdma_conn *conn)
{
	u32 limit = READ_ONCE(conn->max_sends), more;

	if (likely(READ_ONCE(conn->core.sends.pool.in_use) < limit))
		return false;
	more = min(limit, busy_sends(conn) - limit);
	if (!more || !charge_for_speed(conn, sends_cost(conn, more)))
		return true;
	if (cmpxchg(&conn->max_sends, limit, limit + more) != limit) {
		refund(conn, sends_cost(conn, more));
		return true;
	}
	svcrdma_write_space(conn);
	return false;
}

/* Return: whether a later tick may refund more. */
bool svcrdma_sends_tick(struct svcrdma_conn *conn)
{
	struct rpcrdma_conn *core = &conn->core;
	u32 limit = READ_ONCE(conn->max_sends);
	u32 lower = svcrdma_budget_may_grow(conn->host, 0) ? 2 * READ_ONCE(core->sends.pool.peak) :
							     limit / 2;

	lower = clamp_t(u32, lower, FIRST_SENDS, limit);
	if (lower < limit && cmpxchg(&conn->max_sends, limit, lower) == limit)
		refund(conn, sends_cost(conn, limit - lower));

	/* Unsignalled Sends from before may fill a lower limit, and then no call is taken. */
	if (READ_ONCE(core->sends.pool.in_use) >= lower && READ_ONCE(core->sq.unsignaled) &&
	    svcrdma_may_probe(conn))
		rpcrdma_conn_retire_sends(core);
	return READ_ONCE(conn->max_sends) > FIRST_SENDS;
}

/* @conn has stopped. */
void svcrdma_refund_conn(struct svcrdma_conn *conn)
{
	refund(conn, atomic_long_read(&conn->charge));
}

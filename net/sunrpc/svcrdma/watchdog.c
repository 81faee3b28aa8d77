// SPDX-License-Identifier: GPL-2.0
/*
 * Notices a client that has vanished.
 *
 * On InfiniBand and RoCE, the device gives up when what we send goes
 * unacknowledged: see SERVER_RETRIES. On iWARP, TCP may try for many minutes, so
 * the send queue has a deadline. An idle connection sends nothing, so it is probed.
 *
 * A slow transfer is probed too, for the client's sake: while it sends the data
 * of one RDMA Read, it would otherwise hear nothing from us.
 */

#include <linux/sunrpc/rpcrdma_send.h>

#include "conn.h"
#include "watchdog.h"
#include <trace/events/svcrdma.h>

#define PROBE_WHEN_IDLE		(60 * HZ)
#define PROBE_WHEN_SLOW		(2 * HZ)
#define HANDSHAKE_TIMEOUT	(10 * HZ)
#define IWARP_TIMEOUT		(10 * HZ)

void svcrdma_watchdog_init(struct svcrdma_conn *conn)
{
	conn->core.sq.timeout = conn->origin.fabric == SVCRDMA_IWARP ? IWARP_TIMEOUT : 0;
}

/* Reads that begin just after this look are still at risk, if a response is then lost. */
bool svcrdma_may_probe(const struct svcrdma_conn *conn)
{
	return !(conn->core.device->quirks & RPCRDMA_QUIRK_EMPTY_SPOILS_READ) ||
	       !READ_ONCE(conn->pulling);
}

static void probe_retired(struct rpcrdma_chain *chain)
{
	kfree(container_of(chain, struct rpcrdma_probe, chain));
}

/* On iWARP, a Write may complete as soon as TCP has taken it. */
static void post_probe(struct svcrdma_conn *conn)
{
	enum ib_wr_opcode opcode = conn->core.device->iwarp ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE;
	struct rpcrdma_probe *probe;
	struct ib_send_wr *wr;

	/* Probes complete in order, so behind a slow transfer only this bounds their number. */
	if (rpcrdma_sq_backlogged(&conn->core.sq) || !svcrdma_may_probe(conn))
		return;
	probe = kmalloc(sizeof(*probe), GFP_KERNEL | __GFP_NOWARN);
	if (!probe)
		return;
	wr = rpcrdma_probe_prepare(&conn->core, probe, opcode, probe_retired);
	trace_svcrdma_probe(&conn->core.ident, probe->chain.cid, false);
	rpcrdma_chain_submit(&probe->chain, wr);
}

/* Return: how long an idle connection can do without this. */
unsigned long svcrdma_watchdog_tick(struct svcrdma_conn *conn, unsigned long idle)
{
	unsigned long limit = READ_ONCE(conn->core.sq.outstanding) ? PROBE_WHEN_SLOW :
								     PROBE_WHEN_IDLE;

	/* The connection manager's own timeout for the handshake is the client's to choose. */
	if (READ_ONCE(conn->core.state) < RPCRDMA_ESTABLISHED) {
		if (idle >= HANDSHAKE_TIMEOUT)
			rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_ANSWER,
					  "no answer: the client never finished the handshake");
		return 0;
	}
	if (idle < limit)
		return limit - idle;
	post_probe(conn);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Notices the two ways in which a connection can be dead with no error.
 *
 * A reliable connection has no keep-alive. If the server resets after it has
 * acknowledged our calls, nothing tells us. So when calls wait in silence, we
 * send something that the peer's device has to acknowledge: an RDMA Write of no
 * bytes, which needs no MR and no credit.
 *
 * And a server may drop calls. If their tasks have given up, no timeout is left
 * to recover the credits that they hold.
 */

#include "xprtrdma.h"
#include <trace/events/xprtrdma.h>

#define PROBE_AFTER		(4 * HZ)
#define GIVE_UP_AFTER		(12 * HZ)
#define STARVED_AFTER_MS	10000

static void probe_retired(struct rpcrdma_op *op)
{
	struct xprtrdma_conn *conn = container_of(op, struct xprtrdma_conn, watchdog.probe);

	trace_xprtrdma_wc_send(&conn->core.ident, op->cid, op->status, op->vendor_err, true, 0);
	WRITE_ONCE(conn->watchdog.heard, true);
	/* Pairs with check_silence(), which may now reuse the probe. */
	smp_store_release(&conn->watchdog.probing, false);
}

static void probe(struct xprtrdma_conn *conn)
{
	struct xprtrdma_watchdog *dog = &conn->watchdog;

	dog->probing = true;
	/* Any key will do but 0, to which some iWARP adapters give a meaning. */
	dog->wr = (struct ib_rdma_wr) { .rkey = 1, .remote_addr = 1 };
	dog->wr.wr.opcode = IB_WR_RDMA_WRITE;
	rpcrdma_op_init(&conn->core, &dog->probe, 0, probe_retired);
	dog->probe.signaled = true;
	trace_xprtrdma_probe(&conn->core.ident, dog->probe.cid, false);
	rpcrdma_op_submit(&conn->core, &dog->probe, &dog->wr.wr);
}

static void check_silence(struct xprtrdma_conn *conn)
{
	struct xprtrdma_watchdog *dog = &conn->watchdog;
	/* Pairs with probe_retired(). */
	bool probing = smp_load_acquire(&dog->probing);

	if (READ_ONCE(dog->heard) || !READ_ONCE(conn->core.in_flight)) {
		WRITE_ONCE(dog->heard, false);
		dog->silence = 0;
		return;
	}

	dog->silence += RPCRDMA_TICK;
	if (dog->silence >= GIVE_UP_AFTER)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_ANSWER,
				  "no answer for %lu s, not even to a probe", dog->silence / HZ);
	else if (dog->silence >= PROBE_AFTER && !probing)
		probe(conn);
}

static void check_starvation(struct xprtrdma_conn *conn)
{
	const struct xprtrdma_stall *stall = &conn->stall;

	spin_lock(&conn->owner->lock);
	if (stall->start && stall->resource == RPCRDMA_CREDIT &&
	    conn->abandoned >= conn->core.credits &&
	    ktime_ms_delta(ktime_get(), stall->start) >= STARVED_AFTER_MS)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_RESET,
				  "abandoned calls that were never answered hold every credit");
	spin_unlock(&conn->owner->lock);
}

void xprtrdma_watchdog_tick(struct xprtrdma_conn *conn)
{
	check_silence(conn);
	check_starvation(conn);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Watches a live connection: ends it at once if its path has died and another is
 * to be had, and drains it if its transport belongs on another path.
 *
 * A drain holds new calls back until the others have ended, and then closes the
 * connection. So nothing is sent twice, and any path is safe for the next one.
 */

#include <linux/sunrpc/addr.h>
#include <net/ipv6.h>

#include "replay.h"
#include "spread.h"
#include "transport.h"

#define QUICK_CHECK	(HZ / 5)
#define DRAIN_CHECK	(HZ / 100)

/* A call in flight may depend on one that the drain holds back. */
#define DRAIN_TIMEOUT	(5 * HZ)
#define DRAIN_PAUSE	(10 * HZ)

#define FIRST_RESEND_MS	2000

/* The exports are not consulted for a NULL call. */
#define LONGEST_NULL_REPLY	64

/**
 * struct outlook - what a connection's group offers it
 * @paths: how many the group has; 0 if there is no group
 * @has_spare: another path works, though it may be drained or held back
 * @should_move: the transport belongs on another path
 */
struct outlook {
	u32 paths;
	bool has_spare;
	bool should_move;
};

static void count_for_pair(struct xprtrdma_conn *conn)
{
	u64 received = atomic64_read(&conn->core.stats.count[RPCRDMA_BYTES_RECEIVED]);
	u64 sent = atomic64_read(&conn->core.stats.count[RPCRDMA_BYTES_SENT]);
	struct xprtrdma_steering *steering = &conn->steering;

	lockdep_assert_held(&xprtrdma_groups_lock);

	conn->pair->bytes_sent += sent - steering->bytes_sent;
	conn->pair->bytes_received += received - steering->bytes_received;
	if (READ_ONCE(steering->denied))
		conn->pair->admitted = false;
	else if (!conn->recognised && received - steering->bytes_received > LONGEST_NULL_REPLY)
		conn->pair->admitted = true;
	steering->bytes_sent = sent;
	steering->bytes_received = received;
}

/* Return: the best usable path but the connection's own, or NULL. */
static struct xprtrdma_pair *find_spare(struct xprtrdma_conn *conn, struct xprtrdma_group *group,
					struct outlook *outlook)
{
	u16 port = rpc_get_port((struct sockaddr *)&conn->path->destination);
	u64 usable = 0;

	for (u32 i = 0; i < group->count; i++) {
		struct xprtrdma_pair *pair = group->pairs[i];

		xprtrdma_pair_probe_if_due(pair, port);
		if (pair == conn->pair || pair->down || xprtrdma_pair_is_busy(pair))
			continue;
		outlook->has_spare = true;
		if (xprtrdma_pair_is_usable(pair))
			usable |= BIT_ULL(i);
	}
	return xprtrdma_group_best(group, &to_xprtrdma(conn->xprt)->failover.member, usable);
}

/* The group may have gained paths, or local addresses, since the connection was made. */
static bool needs_new_ticket(const struct xprtrdma_conn *conn, const struct xprtrdma_group *group)
{
	const struct xprtrdma_ticket *ticket = &to_xprtrdma(conn->xprt)->failover.ticket;

	if (conn->core.ticket_out.op != RPCRDMA_TICKET_ASK)
		return true;
	if (!ticket->uses_left || ticket->group_serial == group->serial)
		return false;
	for (u32 i = 0; i < group->count; i++) {
		const struct in6_addr *local = &group->pairs[i]->ends.local;

		if (!ipv6_addr_equal(local, &conn->pair->ends.local) &&
		    !rpcrdma_ticket_names(ticket->addresses, local->s6_addr))
			return true;
	}
	return false;
}

/* A recognised connection has another address's rights, and is only for the replays. */
static bool should_move(const struct xprtrdma_conn *conn, const struct xprtrdma_group *group,
			const struct xprtrdma_pair *spare)
{
	const struct xprtrdma_failover *failover = &to_xprtrdma(conn->xprt)->failover;
	const struct xprtrdma_pair *pair = conn->pair;

	if (!pair)
		return group || failover->identity_in_group;
	if (pair->removed || conn->recognised)
		return true;
	if (group && group->count > 1 && !failover->in_session && needs_new_ticket(conn, group))
		return true;
	return spare && (!xprtrdma_pair_is_usable(pair) ||
			 xprtrdma_teammates(spare, &failover->member) <
			 xprtrdma_teammates(pair, &failover->member));
}

/* A transport that will drain counts on the spare path now, so that no other goes for it too. */
static struct outlook look_around(struct xprtrdma_conn *conn, bool may_drain)
{
	struct xprtrdma_member *member = &to_xprtrdma(conn->xprt)->failover.member;
	struct in6_addr server = xprtrdma_host_of(&conn->xprt->addr);
	struct xprtrdma_pair *spare = NULL, *old = NULL;
	struct xprtrdma_group *group;
	struct outlook outlook = {};

	spin_lock(&xprtrdma_groups_lock);
	if (conn->pair)
		count_for_pair(conn);
	group = xprtrdma_group_find(conn->xprt->xprt_net, &server);
	if (group) {
		spare = find_spare(conn, group, &outlook);
		outlook.paths = group->count;
	}
	outlook.should_move = may_drain && should_move(conn, group, spare);
	if (!conn->steering.draining)
		old = xprtrdma_member_move(member, outlook.should_move && !conn->recognised ?
						   spare : conn->pair);
	spin_unlock(&xprtrdma_groups_lock);
	xprtrdma_pair_put(old);
	return outlook;
}

/* nfsd drops a replay whose original is still running. */
static bool replay_is_overdue(struct xprtrdma_failover *failover,
			      const struct xprtrdma_survey *survey)
{
	if (!survey->replays && !survey->unposted)
		failover->resends = 0;
	return survey->replays && ktime_ms_delta(ktime_get(), survey->oldest_replay) >=
				  (s64)FIRST_RESEND_MS << failover->resends;
}

/* Only a new connection can carry it again. The wait doubles, in case the server is just slow. */
static void resend(struct xprtrdma_conn *conn)
{
	struct xprtrdma_failover *failover = &to_xprtrdma(conn->xprt)->failover;

	failover->resends = min(failover->resends + 1, 16);
	rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_RESET,
			  "a call that was sent again has no answer, and may have been dropped");
}

static void start_drain(struct xprtrdma_conn *conn)
{
	conn->steering.drain_time = jiffies + DRAIN_TIMEOUT;
	xprtrdma_set_draining(conn, true);
}

/* A recognised connection must be gone before its ticket is, so that drain is never given up. */
static void continue_drain(struct xprtrdma_conn *conn, const struct xprtrdma_survey *survey)
{
	struct xprtrdma_steering *steering = &conn->steering;

	if (!survey->sent && xprtrdma_close_if_idle(conn, "it moves to another path"))
		return;
	if (time_before(jiffies, steering->drain_time))
		return;
	if (!conn->recognised) {
		steering->drain_time = jiffies + DRAIN_PAUSE;
		xprtrdma_set_draining(conn, false);
	} else if (!survey->risky) {
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_RESET, "its ticket has done its work");
	}
}

/* A resend first waits for the other calls, as it would make replays of them too. */
static void move_on(struct xprtrdma_conn *conn, const struct xprtrdma_survey *survey,
		    const struct outlook *outlook)
{
	struct xprtrdma_steering *steering = &conn->steering;
	bool overdue = outlook->paths &&
		       replay_is_overdue(&to_xprtrdma(conn->xprt)->failover, survey);

	if (overdue && (survey->unposted || survey->sent == survey->replays ||
			(steering->draining && time_after_eq(jiffies, steering->drain_time))))
		resend(conn);
	else if (steering->draining)
		continue_drain(conn, survey);
	else if (overdue || outlook->should_move)
		start_drain(conn);
}

/* Congestion can look like silence, so be quick only where a mistake costs little. */
static void check_path(struct xprtrdma_conn *conn, bool has_spare)
{
	struct xprtrdma_steering *steering = &conn->steering;
	struct rpcrdma_conn *core = &conn->core;
	unsigned long now = jiffies;
	/* A check that comes late has not watched the time that it missed. */
	unsigned long elapsed = min_t(unsigned long, now - steering->last_check,
				      has_spare ? 2 * QUICK_CHECK : RPCRDMA_TICK);

	if (has_spare && rpcrdma_port_is_down(core->device, core->port))
		rpcrdma_conn_fail(core, RPCRDMA_CAUSE_NO_DEVICE, "the local port is down");
	xprtrdma_watchdog_check(conn, elapsed, has_spare);
	steering->last_check = now;
}

/* @conn is entered. Outside a group it is steered only at its ticks, so that it can rest. */
void xprtrdma_steer(struct xprtrdma_conn *conn)
{
	struct xprtrdma_xprt *transport = to_xprtrdma(conn->xprt);
	struct xprtrdma_survey survey = xprtrdma_survey_calls(transport);
	struct xprtrdma_steering *steering = &conn->steering;
	bool may_drain = !steering->draining && !survey.unposted &&
			 time_after_eq(jiffies, steering->drain_time);
	struct outlook outlook;

	outlook = look_around(conn, may_drain);
	xprtrdma_spread_want(&transport->spread, outlook.paths);
	check_path(conn, outlook.has_spare);
	move_on(conn, &survey, &outlook);

	if (steering->draining)
		rpcrdma_conn_retry_in(&conn->core, DRAIN_CHECK);
	else if (outlook.paths)
		rpcrdma_conn_retry_in(&conn->core, outlook.paths > 1 ? QUICK_CHECK : RPCRDMA_TICK);
}

/* @conn is entered, and sunrpc is about to use it. */
void xprtrdma_steer_start(struct xprtrdma_conn *conn)
{
	struct xprtrdma_xprt *transport = to_xprtrdma(conn->xprt);
	u32 paths = look_around(conn, false).paths;

	conn->steering.last_check = jiffies;
	conn->steering.drain_time = jiffies;
	xprtrdma_spread_want(&transport->spread, paths);
	if (paths)
		rpcrdma_conn_retry_in(&conn->core, QUICK_CHECK);
}

/* After a drain, the transport keeps its place on the path that it is moving to. */
void xprtrdma_steer_stop(struct xprtrdma_conn *conn)
{
	struct xprtrdma_pair *old = NULL;

	if (!conn->pair)
		return;
	spin_lock(&xprtrdma_groups_lock);
	count_for_pair(conn);
	conn->pair->denials += conn->steering.denied;
	if (!conn->steering.draining)
		old = xprtrdma_member_move(&to_xprtrdma(conn->xprt)->failover.member, NULL);
	spin_unlock(&xprtrdma_groups_lock);
	xprtrdma_pair_put(old);
	xprtrdma_pair_put(conn->pair);
	conn->pair = NULL;
}

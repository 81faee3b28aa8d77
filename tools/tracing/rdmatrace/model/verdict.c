// SPDX-License-Identifier: GPL-2.0

#include "model/verdict.h"

const char *const cause_names[CAUSES] = {
	[CAUSE_NONE]		= "none",
	[CAUSE_NO_LISTENER]	= "no-listener",
	[CAUSE_REJECTED]	= "rejected",
	[CAUSE_NO_DEVICE]	= "no-device",
	[CAUSE_NO_ROUTE]	= "no-route",
	[CAUSE_NO_ANSWER]	= "no-answer",
	[CAUSE_PEER_CLOSED]	= "peer-closed",
	[CAUSE_DEVICE_REMOVED]	= "device-removed",
	[CAUSE_TRANSPORT]	= "transport-error",
	[CAUSE_UNKNOWN]		= "unknown",
};

const char *const outcome_names[OUTCOMES] = {
	"open", "closed", "failed", "pending", "dropped", "silent",
};

static const enum cause cause_of[FAULTS] = {
	[FAULT_RESET]		= CAUSE_UNKNOWN,
	[FAULT_NO_DEVICE]	= CAUSE_NO_DEVICE,
	[FAULT_NO_ROUTE]	= CAUSE_NO_ROUTE,
	[FAULT_NO_LISTENER]	= CAUSE_NO_LISTENER,
	[FAULT_REJECTED]	= CAUSE_REJECTED,
	[FAULT_NO_ANSWER]	= CAUSE_NO_ANSWER,
	[FAULT_PEER_CLOSED]	= CAUSE_PEER_CLOSED,
	[FAULT_DEVICE_REMOVED]	= CAUSE_DEVICE_REMOVED,
	[FAULT_ADDRESS_CHANGED]	= CAUSE_DEVICE_REMOVED,
	[FAULT_NO_RESOURCES]	= CAUSE_TRANSPORT,
	[FAULT_TRANSPORT]	= CAUSE_TRANSPORT,
	[FAULT_PROTOCOL]	= CAUSE_TRANSPORT,
	[FAULT_UNKNOWN]		= CAUSE_UNKNOWN,
};

static bool saw_only_the_effect(const struct conn *conn)
{
	return !conn->ended || conn->fault == FAULT_PEER_CLOSED || conn->fault == FAULT_UNKNOWN;
}

/* Whatever ends a connection, the other end is told that its peer disconnected. */
static const struct conn *best_witness(const struct conn *conn)
{
	const struct conn *other = conn->other;

	if (!other || !other->ended || conn->stage != ESTABLISHED)
		return conn;
	if (saw_only_the_effect(other))
		return conn->ended ? conn : other;
	if (saw_only_the_effect(conn))
		return other;
	if (conn->host->clock.root != other->host->clock.root || conn->fault == FAULT_CLOSED)
		return conn;
	return other->ended < conn->ended ? other : conn;
}

static void judge_attempt(struct verdict *verdict, const struct conn *conn)
{
	int64_t end = common_time(conn->host, host_end(conn->host));
	/* With stock, only rdma_cma's events show that a request went out. */
	bool waiting = conn->stage == HANDSHAKE || (conn->host->ours && conn->stage != SETUP);
	int64_t waited = end - (conn->requested ?: conn->started);

	if (conn->ended) {
		verdict->outcome = OUTCOME_FAILED;
		verdict->cause = cause_of[conn->fault] ?: CAUSE_UNKNOWN;
		/* Whatever made a server refuse, its client was rejected. */
		if (conn->role == SERVER && conn->stage <= SETUP)
			verdict->cause = CAUSE_REJECTED;
		return;
	}
	verdict->time = end;
	if (waiting && waited >= PATIENCE && !conn->host->last_loss) {
		verdict->outcome = OUTCOME_FAILED;
		verdict->cause = CAUSE_NO_ANSWER;
		verdict->reason = text_of("still waiting when the recording ends");
	} else {
		verdict->outcome = OUTCOME_PENDING;
		verdict->cause = CAUSE_UNKNOWN;
		verdict->reason = text_of("its result is not in the recording");
	}
}

/* Causes are told from the client's side: its peer is the server. */
static enum cause cause_of_end(const struct conn *witness)
{
	if (witness->role == SERVER && witness->fault == FAULT_CLOSED)
		return CAUSE_PEER_CLOSED;
	/* To a server, this is all that an unmount looks like. */
	if (witness->role == SERVER && witness->fault == FAULT_PEER_CLOSED && !witness->interrupted)
		return CAUSE_NONE;
	return cause_of[witness->fault];
}

static void judge_established(struct verdict *verdict, const struct conn *conn)
{
	const struct conn *witness = verdict->witness;
	bool gave_up = !witness->ended || witness->fault == FAULT_RESET ||
		       (witness->fault == FAULT_CLOSED && witness->role == CLIENT);

	verdict->cause = cause_of_end(witness);
	verdict->outcome = verdict->cause ? OUTCOME_DROPPED :
			   witness->ended ? OUTCOME_CLOSED : OUTCOME_OPEN;

	if (gave_up && witness->ended && conn->silence >= PATIENCE) {
		verdict->outcome = OUTCOME_DROPPED;
		verdict->cause = CAUSE_NO_ANSWER;
		verdict->reason = text_of("no reply for %s; then: %s",
					  text_duration(conn->silence).s, witness->reason);
	} else if (gave_up && (conn->overdue || conn->silence >= PATIENCE)) {
		verdict->outcome = OUTCOME_SILENT;
		verdict->cause = CAUSE_NO_ANSWER;
		verdict->time = common_time(conn->host, host_end(conn->host));
		verdict->reason =
			text_of("no reply to %s for %s", text_count(conn->overdue ?: 1, "call").s,
				text_duration(MAX(conn->longest_overdue, conn->silence)).s);
	}
}

/* @conn leads. */
struct verdict verdict_on(const struct conn *conn)
{
	const struct conn *witness = best_witness(conn);
	struct verdict verdict = {
		.conn = conn,
		.witness = witness,
		.time = witness->ended,
		.reason = text_of("%s", witness->reason ?: "established"),
	};

	if (conn->stage == ESTABLISHED)
		judge_established(&verdict, conn);
	else
		judge_attempt(&verdict, conn);
	return verdict;
}

static int64_t attempt_time(const struct verdict *verdict)
{
	return verdict->conn->started ?: verdict->conn->first_seen;
}

/* Higher is more telling. A client's own attempts count before those that a server saw. */
static int weight(const struct verdict *verdict)
{
	const struct conn *conn = verdict->conn;

	if (verdict->outcome == OUTCOME_DROPPED)
		return 6;
	if (verdict->outcome == OUTCOME_SILENT)
		return 5;
	if (verdict->outcome == OUTCOME_PENDING)
		return 2;
	if (!conn->started)
		return 1;
	return conn->role == CLIENT ? 4 : 3;
}

/*
 * What first broke an established connection, or else what became of the last
 * attempt. Return: NULL if there is no connection at all.
 */
const struct verdict *verdict_overall(const struct verdict *verdicts, unsigned int count)
{
	const struct verdict *best = NULL;

	for (const struct verdict *next = verdicts; next < verdicts + count; next++) {
		if (!best || weight(next) > weight(best))
			best = next;
		else if (weight(next) < weight(best))
			continue;
		else if (next->outcome == OUTCOME_DROPPED ? next->time < best->time :
			 attempt_time(next) >= attempt_time(best))
			best = next;
	}
	return best;
}

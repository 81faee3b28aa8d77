// SPDX-License-Identifier: GPL-2.0
/* One host's half of an RPC, from its first event to its last. */

#include "model/join.h"
#include "model/model.h"

/* On a busy connection, a call follows a reply within this time. */
#define BUSY_GAP	(100 * MSEC)

struct rpc *rpc_find(struct host *host, enum role role, uint64_t key)
{
	return table_find(&host->rpcs[role], key);
}

static void make_room(struct host *host, enum role role, uint64_t key)
{
	struct rpc *old = rpc_find(host, role, key);

	if (!old && table_size(&host->rpcs[role]) == MAX_IN_FLIGHT) {
		old = TAILQ_FIRST(&host->by_age[role]);
		host->evicted++;
	}
	if (old) {
		old->events_lost = true;
		rpc_finish(old, host->last);
	}
}

struct rpc *rpc_new(struct host *host, enum role role, uint64_t key)
{
	struct rpc *rpc = g_new0(struct rpc, 1);

	make_room(host, role, key);
	rpc->host = host;
	rpc->role = role;
	rpc->key = key;
	table_set(&host->rpcs[role], key, rpc);
	TAILQ_INSERT_TAIL(&host->by_age[role], rpc, by_age);
	return rpc;
}

void rpc_set_xid(struct rpc *rpc, uint32_t xid)
{
	join_remove(rpc);
	rpc->xid = xid;
	join_add(rpc);
}

static int64_t in_flight_since(const struct rpc *rpc)
{
	return rpc->at[rpc->role == CLIENT ? SENT : RECEIVED];
}

/* model_note_loss() takes the calls that are older than a loss out of conn->in_flight. */
static bool counts_in_flight(const struct conn *conn, int64_t since)
{
	return since > conn->host->last_loss && conn_counts_in_flight(conn);
}

static void clear_in_flight(struct rpc *rpc)
{
	struct conn *conn = rpc->conn[rpc->role];

	if (rpc->in_flight && counts_in_flight(conn, in_flight_since(rpc)))
		conn->in_flight--;
	rpc->in_flight = false;
}

static void set_in_flight(struct rpc *rpc, struct conn *conn, int64_t time)
{
	clear_in_flight(rpc);
	rpc->conn[rpc->role] = conn;
	rpc->in_flight = true;
	if (counts_in_flight(conn, time) && !conn->in_flight++)
		conn->waiting_since = time;
	conn->unconfirmed = false;
	conn->last_seen = MAX(conn->last_seen, time);
	conn_advance(conn, ESTABLISHED, conn->started ? time : 0);
}

static void record_send_delays(struct rpc *rpc, const struct conn *conn, int64_t sent)
{
	int64_t established = conn->established - conn->host->clock.offset;
	int64_t from = rpc->at[CREATED] ?: sent;

	if (conn->established)
		rpc->connecting = MAX(MIN(established, sent) - from, 0);
	for (int resource = 0; resource < RESOURCES; resource++)
		rpc->stalled[resource] = stalls_between(&conn->stalls[resource], from, sent);
}

/* The phases describe the last transmission, so the times of the earlier one are cleared. */
static void note_resend(struct rpc *rpc, struct conn *conn, int64_t time)
{
	const struct filter *filter = &rpc->host->model->filter;
	struct incident incident = { INCIDENT_RESEND, .conn = conn, .xid = rpc->xid };

	if (!filter->has_mount || filter->mount == rpc->client_id)
		model_add_incident(rpc->host, time, incident);
	/* The recording lacks the first transmission, so the time until now is not queueing. */
	rpc->at[FIRST_SENT] = rpc->at[FIRST_SENT] ?: rpc->at[CREATED];
	rpc->conn[SERVER] = NULL;
	memset(&rpc->at[REPLIED], 0, (MILESTONES - REPLIED) * sizeof(*rpc->at));
}

void rpc_sent(struct rpc *rpc, struct conn *conn, int64_t time)
{
	filter_note_call(rpc->host->model, rpc, conn);
	if (rpc->transmissions++)
		note_resend(rpc, conn, time);
	set_in_flight(rpc, conn, time);
	rpc->at[SENT] = time;
	if (!rpc->at[FIRST_SENT]) {
		rpc->at[FIRST_SENT] = time;
		record_send_delays(rpc, conn, time);
	}
}

/* Corrects the connection of @rpc, which the front end had guessed wrongly. */
void rpc_move(struct rpc *rpc, struct conn *conn)
{
	set_in_flight(rpc, conn, rpc->at[SENT]);
}

void rpc_received(struct rpc *rpc, struct conn *conn, int64_t time)
{
	set_in_flight(rpc, conn, time);
	rpc->transmissions = 1;
	rpc->at[RECEIVED] = time;
}

void rpc_replied(struct rpc *rpc, int64_t time)
{
	struct conn *conn = rpc->conn[rpc->role];

	clear_in_flight(rpc);
	rpc->at[rpc->role == CLIENT ? REPLIED : ANSWERED] = time;
	if (rpc->role == CLIENT)
		filter_note_call(rpc->host->model, rpc, conn);
	conn->last_seen = MAX(conn->last_seen, time);
	conn->last_reply = time;
	conn->waiting_since = time;
	conn->silence = 0;
}

static void unlink_rpc(struct rpc *rpc)
{
	clear_in_flight(rpc);
	table_take(&rpc->host->rpcs[rpc->role], rpc->key);
	TAILQ_REMOVE(&rpc->host->by_age[rpc->role], rpc, by_age);
}

/* Frees @rpc without reporting it: it turned out not to be a call, or was never sent. */
void rpc_discard(struct rpc *rpc)
{
	unlink_rpc(rpc);
	join_remove(rpc);
	g_free(rpc);
}

static bool reply_may_be_missed(const struct rpc *rpc, const struct conn *conn)
{
	/* To a server, the reply to a callback looks like a call until sunrpc is handed it. */
	if (rpc->role == SERVER && !conn_shows(conn, FACT_CALLBACKS) && !rpc->call_bytes)
		return true;
	return rpc->events_lost || in_flight_since(rpc) <= rpc->host->last_loss ||
	       rpc->host->some_threads_only || !conn_shows(conn, FACT_REPLIES);
}

/* A client's call outlives its connection, and waits for the next. */
static int64_t awaited_until(const struct rpc *rpc, const struct conn *conn, int64_t time)
{
	if (rpc->role == SERVER && !conn_shows_end(conn))
		return 0;
	if (!conn->ended || rpc->given_up)
		return time;
	if (rpc->role == SERVER)
		return MIN(time, conn->ended - conn->host->clock.offset);
	if (conn_shows(conn, FACT_TASKS))
		return time;
	rpc->host->maybe_given_up++;
	return MIN(time, conn_retried_until(conn));
}

static void record_unanswered(struct rpc *rpc, struct conn *conn, int64_t time)
{
	int64_t since = in_flight_since(rpc);

	rpc->reply_unknown[rpc->role] = !rpc->given_up && reply_may_be_missed(rpc, conn);
	rpc->last_seen = MAX(rpc_fate_is_known(rpc) ? awaited_until(rpc, conn, time) : 0, since);
	if (!rpc_fate_is_known(rpc) || since <= rpc->host->last_loss || conn->ended)
		return;

	if (rpc->given_up) {
		conn->silence = MAX(conn->silence, time - MAX(since, conn->waiting_since));
	} else if (time - since >= REPLY_TIMEOUT) {
		conn->overdue++;
		conn->longest_overdue = MAX(conn->longest_overdue, time - since);
	}
}

/*
 * An MR that is still mapped counts as leaked if its RPC ended REPLY_TIMEOUT ago, and
 * as in use otherwise. It does not count if its unmapping may have been missed.
 */
static void count_mrs(struct rpc *rpc, int64_t time)
{
	int64_t over = rpc->at[REPLIED] ?: rpc->at[DONE];

	if (rpc->events_lost)
		rpc->mrs_mapped = rpc->mrs_released;
	else if (over && time - over >= REPLY_TIMEOUT)
		rpc->mrs_leaked = rpc->mrs_mapped - rpc->mrs_released;
}

static bool shows_waits(const struct rpc *rpc, const struct conn *conn)
{
	for (int resource = CREDIT; resource <= SEND_QUEUE; resource++)
		if (!conn_shows_stalls(conn, resource))
			return false;
	return conn_shows(conn, FACT_CONNECTS) && rpc->at[CREATED] > rpc->host->last_loss;
}

static void note_unknowns(struct rpc *rpc, const struct conn *conn)
{
	rpc->events_lost |= rpc->host->last_loss >= (rpc->at[FIRST_SENT] ?: rpc->at[RECEIVED]);
	rpc->chunks_unknown = !conn_shows(conn, FACT_CHUNKS);
	if (rpc->role == CLIENT)
		rpc->waits_unknown |= !shows_waits(rpc, conn);
	else
		rpc->steps_unknown = rpc->events_lost || !conn_shows(conn, FACT_STEPS);
}

static void note_bind(const struct rpc *rpc, struct conn *conn)
{
	int64_t time = common_time(rpc->host, rpc->at[SENT]);

	if (!g_strcmp0(rpc->procedure, "BIND_CONN_TO_SESSION") &&
	    filter_has_time(&rpc->host->model->filter, time) && !conn->backchannel.binds++)
		conn->backchannel.first_bind = time;
}

/* @rpc will get no more events. @time is the last moment at which one could have been seen. */
void rpc_finish(struct rpc *rpc, int64_t time)
{
	struct conn *conn = rpc->conn[rpc->role];

	if (!conn || (rpc->role == SERVER && !rpc->at[PICKED_UP] && !rpc->xid)) {
		rpc_discard(rpc);
		return;
	}
	unlink_rpc(rpc);
	if (!rpc_has_reply(rpc))
		record_unanswered(rpc, conn, rpc->at[DONE] ?: time);
	note_unknowns(rpc, conn);
	count_mrs(rpc, time);
	note_bind(rpc, conn);
	join_finish(rpc);
}

/*
 * When tracing stops, a busy connection has calls in flight. If "trace-cmd extract"
 * saves the file a minute later, those calls must not look like a hang. This does not
 * apply to a call on an idle connection, which is unlikely to be in flight just as
 * tracing stops.
 */
static bool may_be_cut_off(const struct rpc *rpc)
{
	const struct conn *conn = rpc->conn[rpc->role];

	return rpc->host->extracted && conn && conn->last_reply &&
	       in_flight_since(rpc) < conn->last_reply + BUSY_GAP;
}

void rpcs_finish(struct host *host, enum role role)
{
	for (struct rpc *rpc; (rpc = TAILQ_FIRST(&host->by_age[role]));) {
		bool cut_off = may_be_cut_off(rpc);

		host->maybe_cut_off += cut_off && rpc->in_flight && !rpc->conn[role]->ended &&
				       counts_in_flight(rpc->conn[role], in_flight_since(rpc));
		rpc_finish(rpc, cut_off ? host->last : host_end(host));
	}
}

struct text rpc_name(const struct rpc *rpc)
{
	const char *program = rpc->program ?: "";

	if (!rpc->procedure)
		return text_of("unknown");
	if (!strcmp(program, "nfs") || !strcmp(program, "nfsd"))
		program = "NFS";
	return text_of("%sv%u %s", program, rpc->version, rpc->procedure);
}

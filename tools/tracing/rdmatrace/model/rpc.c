// SPDX-License-Identifier: GPL-2.0
/*
 * One host's half of an RPC, from its first event to its last. The front end
 * chooses the key by which it finds the half again.
 */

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
		old->damaged = true;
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

void rpc_identify(struct rpc *rpc, uint32_t xid)
{
	join_forget(rpc);
	rpc->xid = xid;
	join_watch(rpc);
}

static void land(struct rpc *rpc)
{
	if (rpc->in_flight)
		rpc->conn[rpc->role]->in_flight--;
	rpc->in_flight = false;
}

static void take_off(struct rpc *rpc, struct conn *conn, int64_t time)
{
	land(rpc);
	rpc->conn[rpc->role] = conn;
	rpc->in_flight = true;
	if (!conn->in_flight++)
		conn->quiet_since = time;
	conn->foreign = false;
	conn_advance(conn, ESTABLISHED, conn->started ? time : 0);
}

static void explain_wait(struct rpc *rpc, const struct conn *conn, int64_t sent)
{
	int64_t established = conn->established - conn->host->clock.offset;
	int64_t from = rpc->at[CREATED] ?: sent;

	if (conn->established)
		rpc->connecting = MAX(MIN(established, sent) - from, 0);
	for (int resource = 0; resource < RESOURCES; resource++)
		rpc->stalled[resource] = stalls_between(&conn->stalls[resource], from, sent);
}

/* Phases are those of the last transmission. */
static void note_resend(struct rpc *rpc, struct conn *conn, int64_t time)
{
	model_note(rpc->host, time, (struct incident) { .conn = conn, .xid = rpc->xid });
	rpc->conn[SERVER] = NULL;
	memset(&rpc->at[REPLIED], 0, (MARKS - REPLIED) * sizeof(*rpc->at));
}

void rpc_sent(struct rpc *rpc, struct conn *conn, int64_t time)
{
	if (rpc->transmissions++)
		note_resend(rpc, conn, time);
	take_off(rpc, conn, time);
	rpc->at[SENT] = time;
	if (!rpc->at[FIRST_SENT]) {
		rpc->at[FIRST_SENT] = time;
		explain_wait(rpc, conn, time);
	}
}

/* It turns out to have been sent on @conn. */
void rpc_move(struct rpc *rpc, struct conn *conn)
{
	take_off(rpc, conn, rpc->at[SENT]);
}

void rpc_received(struct rpc *rpc, struct conn *conn, int64_t time)
{
	take_off(rpc, conn, time);
	rpc->transmissions = 1;
	rpc->at[RECEIVED] = time;
}

void rpc_replied(struct rpc *rpc, int64_t time)
{
	struct conn *conn = rpc->conn[rpc->role];

	land(rpc);
	rpc->at[rpc->role == CLIENT ? REPLIED : ANSWERED] = time;
	conn->last_reply = time;
	conn->quiet_since = time;
	conn->silence = 0;
}

static void unlist(struct rpc *rpc)
{
	land(rpc);
	table_take(&rpc->host->rpcs[rpc->role], rpc->key);
	TAILQ_REMOVE(&rpc->host->by_age[rpc->role], rpc, by_age);
}

/* It was no call after all, or was never sent. */
void rpc_discard(struct rpc *rpc)
{
	unlist(rpc);
	join_forget(rpc);
	g_free(rpc);
}

static int64_t in_flight_since(const struct rpc *rpc)
{
	return rpc->at[rpc->role == CLIENT ? SENT : RECEIVED];
}

static void note_lack_of_reply(struct rpc *rpc, struct conn *conn, int64_t time)
{
	int64_t since = in_flight_since(rpc);

	if (conn->ended)
		time = MIN(time, MAX(conn->ended - conn->host->clock.offset, since));
	rpc->last_seen = time;
	if (rpc->damaged || rpc->host->unrecorded || conn->ended)
		return;
	/* Without sunrpc's events, the reply to a callback looks like a call. */
	if (rpc->role == SERVER && !rpc->host->ours && !rpc->host->seen[SUNRPC])
		return;

	if (rpc->given_up) {
		conn->silence = MAX(conn->silence, time - MAX(since, conn->quiet_since));
	} else if (time - since >= PATIENCE) {
		conn->overdue++;
		conn->longest_overdue = MAX(conn->longest_overdue, time - since);
	}
}

/* An MR has leaked if its RPC was plainly over, and no event can have been lost. */
static void count_mrs(const struct rpc *rpc, struct conn *conn, int64_t time)
{
	int64_t over = rpc->at[REPLIED] ?: rpc->at[DONE];

	conn->mrs_mapped += rpc->mrs_mapped;
	conn->mrs_released += rpc->mrs_released;
	if (rpc->damaged || rpc->host->unrecorded || !over || time - over < PATIENCE)
		conn->mrs_in_use += rpc->mrs_mapped - rpc->mrs_released;
}

/* No more events will come for it, after @time. */
void rpc_finish(struct rpc *rpc, int64_t time)
{
	struct conn *conn = rpc->conn[rpc->role];

	if (!conn || (rpc->role == SERVER && !rpc->at[PICKED_UP] && !rpc->xid)) {
		rpc_discard(rpc);
		return;
	}
	unlist(rpc);
	rpc->damaged |= rpc->host->last_loss > (rpc->at[FIRST_SENT] ?: rpc->at[RECEIVED]);
	if (!rpc_has_reply(rpc))
		note_lack_of_reply(rpc, conn, rpc->at[DONE] ?: time);
	count_mrs(rpc, conn, time);
	rpc->host->calls[rpc->role]++;
	join_finish(rpc);
}

/*
 * Stopping a trace leaves a busy connection with calls in flight, and to extract
 * it a minute later must not make them a hang. A quiet one is not caught so.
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

		host->cut_off += cut_off && rpc->in_flight && !rpc->conn[role]->ended &&
				 host->last_loss < in_flight_since(rpc);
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

// SPDX-License-Identifier: GPL-2.0
/* The endpoints of connections, and which two belong together. */

#include "model/model.h"

const char *const resource_names[RESOURCES] = { "credit", "mr", "send-queue", "memory" };

const char *const stage_names[STAGES] = {
	"unknown", "address", "route", "setup", "handshake", "established",
};

/* The values of cause= in the events of our modules. */
const char *const conn_cause_names[CONN_CAUSES] = {
	[CONN_NO_CAUSE]		= "none",
	[CONN_CLOSED]		= "closed",
	[CONN_RESET]		= "reset",
	[CONN_NO_DEVICE]	= "no-device",
	[CONN_NO_ROUTE]	= "no-route",
	[CONN_NO_LISTENER]	= "no-listener",
	[CONN_REJECTED]	= "rejected",
	[CONN_NO_ANSWER]	= "no-answer",
	[CONN_PEER_CLOSED]	= "peer-closed",
	[CONN_DEVICE_REMOVED]	= "device-removed",
	[CONN_ADDRESS_CHANGED]	= "address-changed",
	[CONN_NO_RESOURCES]	= "no-resources",
	[CONN_TRANSPORT_ERROR]	= "transport-error",
	[CONN_PROTOCOL_ERROR]	= "protocol-error",
	[CONN_UNKNOWN]		= "unknown",
	[CONN_UNRECORDED]	= "unknown",
};

struct conn *conn_new(struct host *host, enum role role, int64_t time)
{
	struct conn *conn = g_new0(struct conn, 1);

	conn->host = host;
	conn->role = role;
	conn->first_seen = common_time(host, time);
	conn->last_seen = time;
	g_ptr_array_add(host->model->conns, conn);
	conn->number = host->model->conns->len;
	return conn;
}

void conn_free(void *data)
{
	struct conn *conn = data;

	if (!conn)
		return;
	for (int resource = 0; resource < RESOURCES; resource++)
		stalls_clear(&conn->stalls[resource]);
	g_free(conn->front_end);
	g_free(conn->report);
	g_free(conn);
}

void address_fill(struct address *known, struct address from)
{
	known->host = known->host ?: from.host;
	known->port = known->port ?: from.port;
}

/* @time is 0 if the stage was reached before the recording began. */
void conn_advance(struct conn *conn, enum stage stage, int64_t time)
{
	int64_t when = time ? common_time(conn->host, time) : 0;

	if (conn->ended || stage <= conn->stage)
		return;
	conn->stage = stage;
	conn->last_seen = MAX(conn->last_seen, time);
	if (stage == ESTABLISHED)
		conn->established = when;
	else if (!conn->started)
		conn->started = when;
	if (stage == HANDSHAKE)
		conn->requested = when;
}

void conn_set_cause(struct conn *conn, enum conn_cause cause, const char *reason)
{
	conn->cause = cause;
	conn->reason = g_intern_string(reason ?: "no reason was recorded");
}

/* Only the first call for a connection has an effect: later errors follow from the first. */
void conn_end(struct conn *conn, int64_t time, enum conn_cause cause, const char *reason)
{
	if (conn->ended)
		return;
	conn->ended = common_time(conn->host, time);
	conn_set_cause(conn, cause, reason);
	conn->interrupted = conn->in_flight;
	conn->knows_interrupted = conn_counts_in_flight(conn) && time > conn->host->last_loss;
	if (conn->in_flight)
		conn->silence = MAX(conn->silence, time - conn->waiting_since);
	for (int resource = 0; resource < RESOURCES; resource++)
		conn_stall_end(conn, resource, 0, time);
}

/* Flushed Receives show that a connection has ended, if the events that say why are missing. */
void conn_flushed(struct conn *conn, int64_t time)
{
	if (conn->stage == ESTABLISHED && !conn_shows(conn, FACT_ENDS))
		conn_end(conn, time, CONN_UNRECORDED, "it ended; why is not in the recording");
}

/*
 * A client connects only for a call that waits. So the calls that @conn left without a
 * reply are taken to wait for as long as it tries again, and fails.
 *
 * Return: that time, on the host's clock.
 */
int64_t conn_retried_until(const struct conn *conn)
{
	const GPtrArray *conns = conn->host->model->conns;
	int64_t until = conn->ended;

	for (unsigned int i = conn->number; i < conns->len; i++) {
		const struct conn *next = conns->pdata[i];

		if (next->role != CLIENT || conn_path(next) != conn_path(conn) ||
		    next->first_seen < conn->ended || !conn_shows(conn, FACT_CONNECTS))
			continue;
		if (next->stage == ESTABLISHED)
			return conn->ended - conn->host->clock.offset;
		until = next->ended ?: common_time(conn->host, host_end(conn->host));
	}
	return until - conn->host->clock.offset;
}

static bool is_within_filter(const struct conn *conn, int64_t time)
{
	return filter_has_time(&conn->host->model->filter, common_time(conn->host, time));
}

void conn_note_credits(struct conn *conn, int64_t time, uint32_t credits)
{
	if (!is_within_filter(conn, time))
		return;
	conn->min_credits = conn->max_credits ? MIN(conn->min_credits, credits) : credits;
	conn->max_credits = MAX(conn->max_credits, credits);
}

void conn_stall_begin(struct conn *conn, enum resource resource, int64_t time)
{
	conn->stalled[resource].count += is_within_filter(conn, time);
	stalls_begin(&conn->stalls[resource], time);
}

/* @since is the start of the stall, if the event that ends it says; or else 0. */
void conn_stall_end(struct conn *conn, enum resource resource, int64_t since, int64_t time)
{
	struct stalls *stalls = &conn->stalls[resource];
	int64_t end = common_time(conn->host, time), before = stalls->total, within;

	/* Either no stall is open, or the event that ended it may have been lost. */
	if (stalls->since <= conn->host->last_loss)
		stalls->since = since;
	stalls_end(stalls, time);

	within = filter_overlap(&conn->host->model->filter, end - (stalls->total - before), end);
	if (within <= 0)
		return;
	conn->stalled[resource].total += within;
	conn->stalled[resource].count = MAX(conn->stalled[resource].count, 1);
}

/* The same for each reconnect: the client's port is left out, as it changes each time. */
uint64_t conn_path(const struct conn *conn)
{
	uint16_t port = conn->role == CLIENT ? conn->peer.port : 0;

	return key_of(g_direct_hash(conn->peer.host),
		      conn->host->index << 17 | conn->role << 16 | port);
}

static bool equal_or_unknown(uintptr_t one, uintptr_t another)
{
	return !one || !another || one == another;
}

static bool addresses_may_match(struct address one, struct address another)
{
	return equal_or_unknown((uintptr_t)one.host, (uintptr_t)another.host) &&
	       equal_or_unknown(one.port, another.port);
}

bool conns_may_match(const struct conn *client, const struct conn *server)
{
	return addresses_may_match(client->local, server->peer) &&
	       addresses_may_match(client->peer, server->local) &&
	       equal_or_unknown(client->qp, server->peer_qp) &&
	       equal_or_unknown(client->peer_qp, server->qp);
}

bool conns_surely_match(const struct conn *client, const struct conn *server)
{
	return client->other == server ||
	       (client->local.host && client->local.port && server->peer.host &&
		server->peer.port && conns_may_match(client, server));
}

void conns_link(struct conn *client, struct conn *server)
{
	if (client->other || server->other)
		return;
	client->other = server;
	server->other = client;
}

static uint64_t client_key(const struct conn *conn)
{
	struct address address = conn_address(conn, CLIENT);

	return key_of(g_direct_hash(address.host), address.port);
}

/* Links the endpoints that share no recorded RPC, such as those of a rejected attempt. */
void conns_link_by_address(struct model *model)
{
	struct table unlinked[ROLES] = {};

	for (unsigned int i = 0; i < model->conns->len; i++) {
		struct conn *conn = model->conns->pdata[i];
		struct conn *ends[ROLES];

		if (conn->other)
			continue;
		ends[conn->role] = conn;
		ends[!conn->role] = table_take(&unlinked[!conn->role], client_key(conn));
		if (ends[!conn->role] && conns_surely_match(ends[CLIENT], ends[SERVER]))
			conns_link(ends[CLIENT], ends[SERVER]);
		else
			table_set(&unlinked[conn->role], client_key(conn), conn);
	}
	table_clear(&unlinked[CLIENT], NULL);
	table_clear(&unlinked[SERVER], NULL);
}

/* The address of the endpoint with @role, from what either endpoint recorded. */
struct address conn_address(const struct conn *conn, enum role role)
{
	struct address address = role == conn->role ? conn->local : conn->peer;

	if (conn->other)
		address_fill(&address, role == conn->role ? conn->other->peer : conn->other->local);
	return address;
}

struct text address_text(struct address address)
{
	if (!address.host || !address.port)
		return text_of("%s", address.host ?: "unknown");
	if (strchr(address.host, ':'))
		return text_of("[%s]:%u", address.host, address.port);
	return text_of("%s:%u", address.host, address.port);
}

struct text conn_text(const struct conn *conn)
{
	return text_of("%s -> %s", address_text(conn_address(conn, CLIENT)).s,
		       address_text(conn_address(conn, SERVER)).s);
}

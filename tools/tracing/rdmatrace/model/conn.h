/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One endpoint of a connection, or of an attempt to make one.
 */
#ifndef _RDMATRACE_CONN_H
#define _RDMATRACE_CONN_H

#include "model/host.h"
#include "model/stalls.h"

/* A call or a connection request counts as unanswered after this long. */
#define REPLY_TIMEOUT	(2 * SECOND)

/* Only a client waits for a credit, and only a server for memory. */
enum resource { CREDIT, MR, SEND_QUEUE, MEMORY, RESOURCES };
enum stage { STAGE_UNKNOWN, ADDRESS, ROUTE, SETUP, HANDSHAKE, ESTABLISHED, STAGES };

/* Why one endpoint says that its connection ended: cause= in our events. */
enum conn_cause {
	CONN_NO_CAUSE,
	CONN_CLOSED,
	CONN_RESET,
	CONN_NO_DEVICE,
	CONN_NO_ROUTE,
	CONN_NO_LISTENER,
	CONN_REJECTED,
	CONN_NO_ANSWER,
	CONN_PEER_CLOSED,
	CONN_DEVICE_REMOVED,
	CONN_ADDRESS_CHANGED,
	CONN_NO_RESOURCES,
	CONN_TRANSPORT_ERROR,
	CONN_PROTOCOL_ERROR,
	CONN_UNKNOWN,
	CONN_UNRECORDED,	/* no event has this: it ended, maybe with an unmount */
	CONN_CAUSES
};

extern const char *const resource_names[RESOURCES];
extern const char *const stage_names[STAGES];
extern const char *const conn_cause_names[CONN_CAUSES];

struct address {
	const char *host;	/* interned, or NULL */
	uint16_t port;
};

/* nfsd's calls to an NFSv4 client. The times are on the common clock. */
struct backchannel {
	uint32_t failed;
	int64_t first_failure;
	const char *first_reason;
	int64_t closed;
	int64_t awaited_since;		/* of the callback that has no reply yet */
	uint32_t awaited_xid;
	uint32_t binds;			/* a client's BIND_CONN_TO_SESSION calls */
	int64_t first_bind;
};

/* A time of 0 is not known. */
struct conn {
	struct host *host;
	enum role role;
	unsigned int number;
	struct conn *other;		/* the other endpoint, if it was recorded */
	bool unconfirmed;		/* no event has yet shown that it is NFS's, in @role */
	bool has_chosen_rpc;		/* the filter let one of its RPCs through */

	struct address local, peer;
	uint32_t qp, peer_qp;
	uint32_t inline_send, inline_recv;
	uint32_t min_credits, max_credits;

	enum stage stage;
	/* These times are on the common clock. */
	int64_t first_seen, started, requested, established, ended;
	enum conn_cause cause;
	const char *reason;

	uint32_t in_flight;		/* of the calls since the host last lost events */
	uint32_t interrupted;		/* calls that were in flight when it ended */
	bool knows_interrupted;
	bool has_older_calls;		/* some of those are not in the recording */
	/* These three times are on the host's clock. */
	int64_t last_seen, last_reply;
	int64_t waiting_since;		/* since when calls have been in flight with no reply */
	int64_t silence;		/* the longest fruitless wait since the last reply */
	uint32_t overdue;		/* calls past REPLY_TIMEOUT when the recording ends */
	int64_t longest_overdue;

	struct stalls stalls[RESOURCES];
	struct {
		uint64_t count;
		int64_t total;
	} stalled[RESOURCES];		/* within the filter's times */
	struct backchannel backchannel;

	void *front_end, *report;	/* private data of each; freed with g_free() */
};

struct conn *conn_new(struct host *host, enum role role, int64_t time);
void conn_free(void *conn);
void address_fill(struct address *known, struct address from);
void conn_advance(struct conn *conn, enum stage stage, int64_t time);
void conn_set_cause(struct conn *conn, enum conn_cause cause, const char *reason);
void conn_end(struct conn *conn, int64_t time, enum conn_cause cause, const char *reason);
void conn_flushed(struct conn *conn, int64_t time);
int64_t conn_retried_until(const struct conn *conn);
void conn_note_credits(struct conn *conn, int64_t time, uint32_t credits);
void conn_stall_begin(struct conn *conn, enum resource resource, int64_t time);
void conn_stall_end(struct conn *conn, enum resource resource, int64_t since, int64_t time);
uint64_t conn_path(const struct conn *conn);
bool conns_may_match(const struct conn *client, const struct conn *server);
bool conns_surely_match(const struct conn *client, const struct conn *server);
void conns_link(struct conn *client, struct conn *server);
void conns_link_by_address(struct model *model);
struct text address_text(struct address address);
struct address conn_address(const struct conn *conn, enum role role);
struct text conn_text(const struct conn *conn);

/* Reports list a connection once: under the client's endpoint, or else under the server's. */
static inline bool conn_is_primary(const struct conn *conn)
{
	return conn->role == CLIENT || !conn->other;
}

static inline bool conn_shows(const struct conn *conn, enum fact fact)
{
	return host_shows(conn->host, conn->role, fact);
}

static inline bool conn_shows_stalls(const struct conn *conn, enum resource resource)
{
	return conn_shows(conn, FACT_CREDIT_STALLS + resource);
}

static inline bool role_waits_for(enum role role, enum resource resource)
{
	return resource != (role == CLIENT ? MEMORY : CREDIT);
}

static inline bool conn_shows_end(const struct conn *conn)
{
	return conn_shows(conn, FACT_ENDS) || conn_shows(conn, FACT_FLUSHES);
}

static inline bool conn_counts_in_flight(const struct conn *conn)
{
	return conn_shows(conn, FACT_CALLS) && conn_shows(conn, FACT_REPLIES);
}

#endif /* _RDMATRACE_CONN_H */

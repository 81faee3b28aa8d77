/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The front end for the kernel's own module, 5.10 and later.
 *
 * Its events name a task, a completion queue, a peer or a CM ID, but never two
 * of these at once. What ties them together is the thread that emits them.
 */
#ifndef _RDMATRACE_STOCK_H
#define _RDMATRACE_STOCK_H

#include "front_end/common.h"
#include "front_end/front_end.h"

#define MAX_PENDING_MRS	512

struct thread {
	/* State of a client thread that marshals a call, connects, or handles a reply. */
	struct chunks pending_chunks;
	GArray *pending_mrs;
	uint64_t lock_holder;
	uint32_t receive_cq;
	bool knows_receive_cq;
	struct address reply_peer;

	/* The call that an nfsd thread is working on. */
	uint64_t served;
	uint32_t served_xid;
	bool serving;
	uint32_t posted_cq;	/* the CQ of the last Receive that it posted */
	bool has_posted;

	/* The last connection for which the thread called the connection manager. */
	struct conn *conn;
	int64_t closing;	/* when the thread began to close a transport, or 0 */
};

struct stock_conn {
	uint32_t receive_cq;
	bool has_cm_id, has_receive_cq, has_send_cq;
	int64_t flushed;	/* time of the first flushed completion, or 0 */
	bool destroyed;		/* its CM ID or its queues have been freed */
};

struct stock {
	struct table threads;
	struct table tasks;
	struct table mrs;		/* for each mapped MR, the key of its RPC */
	struct table reads;		/* for each posted RDMA Read, the key of its RPC */
	struct table send_cqs[ROLES];	/* connections, by send_cq_of() */
	struct table receive_cqs[ROLES];
	struct table cm_ids;
	int64_t stalls_known_from;	/* before this time, a connection may lack some */
	struct table attempts;		/* connections, by the task that began to connect */
	GQueue open[ROLES];		/* connections, newest first */
};

static inline struct stock_conn *to_stock(const struct conn *conn)
{
	return conn->front_end;
}

/* stock.c */
struct thread *stock_thread(const struct event *event);
struct conn *stock_conn_new(const struct event *event, enum role role);
struct conn *stock_conn_at(const struct event *event, enum role role, struct address peer,
			   enum stage stage);
void stock_conn_destroyed(struct conn *conn);
struct conn *stock_conn_in(const struct table *table, uint64_t key);
struct conn *stock_conn_find(const struct event *event, enum role role, struct address peer,
			     bool (*filter)(const struct conn *conn));
void stock_bind_send_cq(struct conn *conn, uint32_t cq_id);
void stock_bind_receive_cq(struct conn *conn, uint32_t cq_id);
bool stock_is_up(const struct conn *conn);
bool stock_is_attempt(const struct conn *conn);
bool stock_is_unclaimed_attempt(const struct conn *conn);

/* stock_cause.c */
void stock_resolve_failed(struct conn *conn, const struct event *event, int error);
void stock_rejected(struct conn *conn, const struct event *event, int status);
void stock_closed_locally(struct conn *conn, const struct event *event);
void stock_completion(const struct event *event, enum role role, const struct table *by_cq);

/* stock_server.c */
void stock_callback_replied(const struct event *event);

#endif /* _RDMATRACE_STOCK_H */

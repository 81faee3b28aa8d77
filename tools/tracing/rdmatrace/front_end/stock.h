/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The front end for the kernel's own module, 5.10 and later.
 *
 * Its events name a task, a completion queue, a peer or a CM ID, but never two
 * of these at once. What ties them together is the thread that emits them.
 */
#ifndef _RDMATRACE_STOCK_H
#define _RDMATRACE_STOCK_H

#include "front_end/front_end.h"

#define MAX_DRAFT_MRS	512

struct thread {
	/* A client that marshals a call, connects, or handles a reply. */
	struct shape draft;
	GArray *draft_mrs;
	uint64_t lock_holder;
	uint32_t receive_cq;
	bool knows_receive_cq;
	struct address replier;

	/* A server that works on a call. */
	uint64_t service;
	uint32_t service_xid;
	bool serving;

	/* The last connection for which it called the connection manager. */
	struct conn *conn;
	int64_t closing;	/* when sunrpc began to close a transport in it; or 0 */
};

struct stock_conn {
	uint32_t receive_cq;
	bool has_cm_id, has_receive_cq, has_channel;
	int64_t flushed;	/* when first; or 0 */
	bool gone;		/* it has been torn down */
};

struct stock {
	struct table threads;
	struct table tasks;
	struct table mrs;		/* the keys of their calls */
	struct table reads;		/* the keys of their calls */
	struct table channels[ROLES];	/* connections, by what their Sends name */
	struct table receive_cqs[ROLES];
	struct table cm_ids;
	struct table connectors;	/* attempts, by the task that began them */
	GQueue open[ROLES];		/* connections, newest first */
	bool tasks_report;		/* rpc_stats_latency is recorded */
};

static inline struct stock_conn *to_stock(const struct conn *conn)
{
	return conn->front_end;
}

static inline uint64_t task_key(const struct event *event)
{
	return key_of(event_u32(event, F_CLIENT_ID), event_u32(event, F_TASK_ID));
}

/* stock.c */
struct thread *stock_thread(const struct event *event);
struct conn *stock_conn_new(const struct event *event, enum role role);
void stock_conn_gone(struct conn *conn);
struct conn *stock_conn_in(const struct table *table, uint64_t key);
struct conn *stock_conn_find(const struct event *event, enum role role, struct address peer,
			     bool (*suits)(const struct conn *conn));
void stock_bind_receive_cq(struct conn *conn, uint32_t cq_id);
bool stock_is_up(const struct conn *conn);

/* stock_cm.c */
void stock_completion(const struct event *event, enum role role, const struct table *by_cq);

/* stock_server.c */
void stock_callback_replied(const struct event *event);

#endif /* _RDMATRACE_STOCK_H */

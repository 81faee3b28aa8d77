// SPDX-License-Identifier: GPL-2.0
/*
 * The RPCs of a stock client.
 */

#include <errno.h>

#include "front_end/stock.h"

/*
 * A connection's send and receive CQs get consecutive IDs, unless other CQs are
 * created at the same time.
 */
#define MAX_CQ_DISTANCE 16

/* What is known of an RPC task before it is sent. sunrpc's events include tasks that use TCP. */
struct task {
	const char *program, *procedure;
	uint32_t version;
	int64_t created;
	int64_t stalled_since[RESOURCES], stalled_until[RESOURCES];
	uint64_t call;
};

static struct task *task_of(const struct event *event)
{
	return table_obtain(&event->host->stock->tasks, task_key(event), sizeof(struct task));
}

static struct task *find_task(const struct event *event)
{
	return table_find(&event->host->stock->tasks, task_key(event));
}

static void on_request(const struct event *event, int unused)
{
	*task_of(event) = (struct task) {
		.program = event_string(event, F_PROGNAME),
		.procedure = event_string(event, F_PROCNAME),
		.version = event_u32(event, F_VERSION),
		.created = event->time,
	};
}

static void on_task_end(const struct event *event, int unused)
{
	g_free(table_take(&event->host->stock->tasks, task_key(event)));
}

static void end_stall(struct task *task, int64_t time)
{
	for (int resource = 0; resource < RESOURCES; resource++)
		if (task->stalled_since[resource] && !task->stalled_until[resource])
			task->stalled_until[resource] = time;
}

static void on_stall(const struct event *event, int resource)
{
	struct task *task = task_of(event);

	end_stall(task, event->time);
	task->stalled_since[resource] = task->stalled_since[resource] ?: event->time;
	task->stalled_until[resource] = 0;
}

static void on_transmit(const struct event *event, int unused)
{
	if (event_number(event, F_STATUS) == -EBADSLT)
		on_stall(event, CREDIT);
}

static void on_chunk(const struct event *event, int chunk)
{
	chunks_add(&stock_thread(event)->pending_chunks, chunk, event_u32(event, F_LENGTH));
}

static uint64_t mr_key(const struct event *event)
{
	return key_of(event_u32(event, F_MR_ID), event_u32(event, F_HANDLE));
}

/* A connection's write pad is an MR that belongs to no task and is never unmapped. */
static void on_mr_map(const struct event *event, int unused)
{
	struct thread *thread = stock_thread(event);
	uint64_t key = mr_key(event);

	if (event_u32(event, F_CLIENT_ID) == UINT32_MAX ||
	    !host_records(event->host, CLIENT, FACT_MRS))
		return;
	if (!thread->pending_mrs)
		thread->pending_mrs = g_array_new(FALSE, FALSE, sizeof(key));
	if (thread->pending_mrs->len < MAX_PENDING_MRS)
		g_array_append_val(thread->pending_mrs, key);
}

static void on_marshal_failed(const struct event *event, int unused)
{
	struct thread *thread = stock_thread(event);

	thread->pending_chunks = (struct chunks) {};
	g_clear_pointer(&thread->pending_mrs, g_array_unref);
}

static void adopt_mrs(struct rpc *rpc, GArray *mrs)
{
	for (unsigned int i = 0; mrs && i < mrs->len; i++) {
		uint64_t *owner = table_obtain(&rpc->host->stock->mrs,
					       g_array_index(mrs, uint64_t, i), sizeof(*owner));

		*owner = rpc->key;
		rpc->mrs_mapped++;
	}
	if (mrs)
		g_array_set_size(mrs, 0);
}

static void on_marshal(const struct event *event, int unused)
{
	struct rpc *rpc = call_of(event);
	struct thread *thread = stock_thread(event);
	struct task *task = task_of(event);

	note_marshal(rpc, event, &thread->pending_chunks);
	adopt_mrs(rpc, thread->pending_mrs);
	end_stall(task, event->time);
	task->call = rpc->key;
	if (!rpc->procedure) {
		rpc->program = task->program;
		rpc->procedure = task->procedure;
		rpc->version = task->version;
		rpc->at[CREATED] = task->created;
	}
}

/* The ID of the send CQ. Before Linux 5.11 a Send names none, and the RPC client's ID is used. */
static uint32_t send_cq_of(const struct event *event)
{
	return event_u32(event, event_has(event, F_CQ_ID) ? F_CQ_ID : F_CLIENT_ID);
}

/* Guesses the connection of a send CQ that is new to us. on_reply() corrects a wrong guess. */
static struct conn *likely_conn(const struct event *event)
{
	uint32_t least = MAX_CQ_DISTANCE;
	struct conn *best = NULL;

	for (GList *link = event->host->stock->open[CLIENT].head; link; link = link->next) {
		struct conn *conn = link->data;
		const struct stock_conn *state = to_stock(conn);
		uint32_t distance = state->receive_cq - send_cq_of(event);

		if (stock_is_up(conn) && !event_has(event, F_CQ_ID))
			return conn;
		if (stock_is_up(conn) && !state->has_send_cq && distance <= least) {
			best = conn;
			least = distance;
		}
	}
	return best ?: stock_conn_new(event, CLIENT);
}

/*
 * A task's stalls are charged to a connection at the Send, the first event that identifies
 * one. The time before that connection was established is no stall of its own.
 */
static void report_stalls(struct task *task, struct conn *conn)
{
	int64_t established = conn->established ? conn->established - conn->host->clock.offset : 0;

	for (int resource = 0; resource < RESOURCES; resource++) {
		int64_t since = MAX(task->stalled_since[resource], established);

		if (!task->stalled_since[resource])
			continue;
		conn_stall_begin(conn, resource, since);
		conn_stall_end(conn, resource, since, task->stalled_until[resource]);
		task->stalled_since[resource] = 0;
	}
}

/*
 * Only the start of a stall has an event. So a call whose beginning is not in the
 * recording may have been stalled until its Send, and the calls behind it too.
 */
static void note_unseen_stalls(struct rpc *rpc, int64_t sent)
{
	struct stock *stock = rpc->host->stock;

	if (rpc->at[CREATED] <= rpc->host->last_loss)
		stock->stalls_known_from = sent;
	rpc->waits_unknown = rpc->at[CREATED] < stock->stalls_known_from;
}

/* The reply to a callback is posted without being marshalled, so it has no RPC here. */
static void on_post_send(const struct event *event, int unused)
{
	struct stock *stock = event->host->stock;
	struct task *task = find_task(event);
	struct rpc *rpc = task ? rpc_find(event->host, CLIENT, task->call) : NULL;
	struct conn *conn;

	if (!rpc)
		return;
	rpc->send_cq = send_cq_of(event);
	conn = stock_conn_in(&stock->send_cqs[CLIENT], rpc->send_cq);
	if (!conn) {
		conn = likely_conn(event);
		stock_bind_send_cq(conn, rpc->send_cq);
	}
	report_stalls(task, conn);
	if (!rpc->at[FIRST_SENT])
		note_unseen_stalls(rpc, event->time);
	rpc_sent(rpc, conn, event->time);
	on_task_end(event, 0);
}

static void on_retransmit(const struct event *event, int unused)
{
	struct rpc *rpc = find_call(event);

	if (rpc)
		rpc->transmissions = MAX(rpc->transmissions, event_u32(event, F_NTRANS));
}

static void on_completion(const struct event *event, int unused)
{
	struct table *send_cqs = &event->host->stock->send_cqs[CLIENT];

	if (event_number(event, F_STATUS))
		stock_completion(event, CLIENT, send_cqs);
}

static void on_receive(const struct event *event, int unused)
{
	struct thread *thread = stock_thread(event);

	thread->reply_peer = (struct address) {};
	thread->receive_cq = event_u32(event, F_CQ_ID);
	thread->knows_receive_cq = event_has(event, F_CQ_ID);
	if (event_number(event, F_STATUS))
		stock_completion(event, CLIENT, &event->host->stock->receive_cqs[CLIENT]);
}

static void on_lookup(const struct event *event, int unused)
{
	struct thread *thread = stock_thread(event);

	if (!thread->knows_receive_cq)
		thread->reply_peer = event_address(event, F_ADDR, F_PORT);
	stock_callback_replied(event);
}

static struct conn *replying_conn(const struct event *event, struct conn *assumed)
{
	struct thread *thread = stock_thread(event);
	struct address peer = thread->reply_peer;
	struct conn *conn;

	if (thread->knows_receive_cq) {
		conn = stock_conn_in(&event->host->stock->receive_cqs[CLIENT], thread->receive_cq);
		if (conn)
			return conn;
		conn = to_stock(assumed)->has_receive_cq ? stock_conn_new(event, CLIENT) : assumed;
		stock_bind_receive_cq(conn, thread->receive_cq);
		return conn;
	}

	conn = assumed;
	if (peer.host && conn->peer.host && conn->peer.host != peer.host)
		conn = stock_conn_find(event, CLIENT, peer, stock_is_up) ?:
		       stock_conn_new(event, CLIENT);
	address_fill(&conn->peer, peer);
	return conn;
}

static void finish_if_complete(struct rpc *rpc, int64_t time)
{
	if (rpc_holds_mrs(rpc))
		return;
	if (rpc->at[REPLIED] && !host_records(rpc->host, CLIENT, FACT_TASKS))
		rpc->at[DONE] = time;
	if (rpc->at[DONE])
		rpc_finish(rpc, time);
}

static void on_reply(const struct event *event, int unused)
{
	struct rpc *rpc = find_call(event);

	if (rpc && rpc->in_flight) {
		struct conn *conn = replying_conn(event, rpc->conn[CLIENT]);

		if (conn != rpc->conn[CLIENT]) {
			stock_bind_send_cq(conn, rpc->send_cq);
			rpc_move(rpc, conn);
			/* The stalls so far stay with the connection that was guessed. */
			event->host->stock->stalls_known_from = event->time;
		}
	}
	if (!note_reply(event, rpc))
		return;
	if (host_records(event->host, CLIENT, FACT_TASKS))
		task_of(event)->call = rpc->key;
	finish_if_complete(rpc, event->time);
}

static void on_decode(const struct event *event, int unused)
{
	struct task *task = find_task(event);
	struct rpc *rpc = task ? rpc_find(event->host, CLIENT, task->call) : NULL;

	if (rpc)
		rpc->reply_bytes = event_u32(event, F_MSG_LEN);
}

static void on_mr_unmap(const struct event *event, int unused)
{
	g_autofree uint64_t *owner = table_take(&event->host->stock->mrs, mr_key(event));
	struct rpc *rpc = owner ? rpc_find(event->host, CLIENT, *owner) : NULL;

	if (!rpc || !rpc_holds_mrs(rpc))
		return;
	rpc->mrs_released++;
	finish_if_complete(rpc, event->time);
}

static void on_task_stats(const struct event *event, int unused)
{
	struct rpc *rpc = find_call(event);

	on_task_end(event, 0);
	if (!rpc)
		return;
	rpc->program = event_string(event, F_PROGNAME);
	rpc->procedure = event_string(event, F_PROCNAME);
	rpc->version = event_u32(event, F_VERSION);
	rpc->at[CREATED] = event_time_before(event, F_EXECUTE) ?: rpc->at[CREATED];
	note_task_end(rpc, event);
	finish_if_complete(rpc, event->time);
}

const struct handler stock_client_handlers[] = {
	{ "rpc_request",		on_request },
	{ "xprt_transmit",		on_transmit },
	{ "xprtrdma_nomrs",		on_stall, MR },
	{ "xprtrdma_nomrs_err",		on_stall, MR },
	{ "xprtrdma_prepsend_failed",	on_stall, SEND_QUEUE },
	{ "xprtrdma_mr_map",		on_mr_map },
	{ "xprtrdma_chunk_read",	on_chunk, READ_CHUNK },
	{ "xprtrdma_chunk_write",	on_chunk, WRITE_CHUNK },
	{ "xprtrdma_chunk_reply",	on_chunk, REPLY_CHUNK },
	{ "xprtrdma_marshal_failed",	on_marshal_failed },
	{ "xprtrdma_marshal",		on_marshal },
	{ "xprtrdma_post_send",		on_post_send },
	{ "xprt_retransmit",		on_retransmit },
	{ "xprtrdma_wc_send",		on_completion },
	{ "xprtrdma_wc_fastreg",	on_completion },
	{ "xprtrdma_wc_li",		on_completion },
	{ "xprtrdma_wc_li_wake",	on_completion },
	{ "xprtrdma_wc_li_done",	on_completion },
	{ "xprtrdma_wc_receive",	on_receive },
	{ "xprt_lookup_rqst",		on_lookup },
	{ "xprtrdma_reply",		on_reply },
	{ "xprtrdma_mr_unmap",		on_mr_unmap },
	{ "rpc_xdr_recvfrom",		on_decode },
	{ "rpc_task_end",		on_task_end },
	{ "rpc_stats_latency",		on_task_stats },
	{}
};

// SPDX-License-Identifier: GPL-2.0
/*
 * Works out why a connection of the stock module ended. Its events give no cause, only
 * the status of a completion, of a CM event or of a call.
 */

#include <errno.h>

#include "front_end/cm.h"
#include "front_end/stock.h"

#define QP_FAILED "the queue pair went into the error state"

static struct text status_text(const char *const *names, size_t count, int64_t number)
{
	bool known = number >= 0 && (size_t)number < count && names[number];

	return text_of("%s (%d)", known ? names[number] : "status", (int)number);
}

static struct text rejection_text(int64_t status)
{
	static const char *const names[] = {
		[1] = "no QP available", [3] = "no resources", [4] = "timeout",
		[5] = "unsupported request", [8] = "invalid service ID", [10] = "stale connection",
		[12] = "invalid GID", [13] = "invalid LID", [26] = "invalid path MTU",
		[27] = "too few responder resources", [28] = "consumer defined",
	};

	return status_text(names, G_N_ELEMENTS(names), status);
}

static struct text completion_text(int64_t status)
{
	static const char *const names[] = {
		[1] = "local length error", [2] = "local QP operation error",
		[4] = "local protection error", [6] = "memory management error",
		[7] = "bad response", [8] = "local access error", [9] = "remote invalid request",
		[10] = "remote access error", [11] = "remote operation error",
		[12] = "transport retries exceeded", [13] = "receiver-not-ready retries exceeded",
		[16] = "remote abort", [19] = "fatal error", [20] = "response timeout",
	};

	return status_text(names, G_N_ELEMENTS(names), status);
}

/*
 * The fallback for a completion whose CQ is not in @by_cq, if only one connection is
 * open. Before Linux 5.11 a client's completions name no CQ. If the connection's CQ is
 * known and the event names another, the event is left over from a destroyed
 * connection.
 */
static struct conn *sole_open_conn(const struct event *event, enum role role,
				   const struct table *by_cq)
{
	struct stock *stock = event->host->stock;
	struct conn *conn = stock->open[role].length == 1 ? stock->open[role].head->data : NULL;

	if (!conn || !event_has(event, F_CQ_ID))
		return conn;
	if (by_cq == &stock->receive_cqs[role])
		return to_stock(conn)->has_receive_cq ? NULL : conn;
	return to_stock(conn)->has_send_cq ? NULL : conn;
}

void stock_completion(const struct event *event, enum role role, const struct table *by_cq)
{
	struct conn *conn = event_has(event, F_CQ_ID) ?
			    stock_conn_in(by_cq, event_u32(event, F_CQ_ID)) : NULL;
	int64_t status = event_number(event, F_STATUS);

	conn = conn ?: sole_open_conn(event, role, by_cq);
	if (!conn && status != WC_FLUSHED) {
		conn = stock_conn_new(event, role);
		conn_advance(conn, ESTABLISHED, 0);
	}
	if (!conn || conn->stage != ESTABLISHED)
		return;

	if (status != WC_FLUSHED)
		conn_end(conn, event->time,
			 status == WC_RETRIES_EXCEEDED ? CONN_NO_ANSWER : CONN_TRANSPORT_ERROR,
			 text_of("%s in %s", completion_text(status).s, event->type->name).s);
	else if (!conn->ended && !to_stock(conn)->flushed)
		to_stock(conn)->flushed = event->time;
	conn_flushed(conn, event->time);
	/* No later event will say so, and the next connection may get the same CQs. */
	if (conn->ended && !conn_shows(conn, FACT_ENDS))
		stock_conn_destroyed(conn);
}

void stock_resolve_failed(struct conn *conn, const struct event *event, int error)
{
	if (error == -ENODEV || error == -EADDRNOTAVAIL)
		conn_end(conn, event->time, CONN_NO_DEVICE,
			 "no RDMA device on the route to that address");
	else if (error == -ETIMEDOUT || error == -ENODATA)
		conn_end(conn, event->time, CONN_NO_ANSWER,
			 "its link address or path was not found in time");
	else
		conn_end(conn, event->time, CONN_NO_ROUTE,
			 text_of("no route to that address (error %d)", error).s);
}

/* iWARP reports an errno, where InfiniBand and RoCE give the peer's reason. */
void stock_rejected(struct conn *conn, const struct event *event, int status)
{
	bool no_listener = status == REJECT_INVALID_SERVICE_ID || status == -ECONNREFUSED;

	conn_end(conn, event->time, no_listener ? CONN_NO_LISTENER : CONN_REJECTED,
		 rejection_text(status).s);
}

/* A host also closes a connection that its peer has closed, or that has failed. */
static bool cause_may_be_lost(const struct conn *conn, int64_t time)
{
	int64_t loss = conn->host->last_loss;

	return loss && conn->last_reply <= loss && time - loss < REPLY_TIMEOUT;
}

/*
 * Closing a connection flushes its queues too. So a flushed completion shows that the
 * QP failed only if it came before the host began to close the connection.
 *
 * The peer may have seen that failure, and disconnected first. Its disconnect flushes
 * nothing, except on iWARP, where rdma_cma has no event for a local close.
 */
void stock_closed_locally(struct conn *conn, const struct event *event)
{
	struct thread *thread = stock_thread(event);
	int64_t since = to_stock(conn)->flushed;
	bool flushed = since && since < (thread->closing ?: INT64_MAX);
	bool failed = flushed && event->type->system == RDMA_CMA;

	thread->closing = 0;
	if (failed && conn->ended && conn->cause == CONN_PEER_CLOSED)
		conn_set_cause(conn, CONN_TRANSPORT_ERROR, QP_FAILED);
	else if (cause_may_be_lost(conn, event->time))
		conn_end(conn, event->time, CONN_UNRECORDED, "it ended while events were lost");
	else if (failed)
		conn_end(conn, event->time, CONN_TRANSPORT_ERROR, QP_FAILED);
	else if (conn->role == SERVER)
		conn_end(conn, event->time, CONN_CLOSED, "closed by the RPC server");
	else if (!conn_counts_in_flight(conn))
		conn_end(conn, event->time, CONN_UNRECORDED, "closed by the client");
	else if (!conn->in_flight)
		conn_end(conn, event->time, CONN_CLOSED, "unmounted or idle");
	else
		conn_end(conn, event->time, flushed ? CONN_UNKNOWN : CONN_RESET,
			 "dropped by the client, with calls in flight");
}

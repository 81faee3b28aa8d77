// SPDX-License-Identifier: GPL-2.0
/*
 * sunrpc's send_request operation: take a credit and buffers, marshal, post.
 *
 * sunrpc's send lock serialises all this. The task that holds it often sends
 * another task's request, and is the one that gets our return value. So only
 * "try again" is returned; a final error goes straight to the request's owner.
 */

#include "call.h"
#include "marshal.h"
#include "send.h"
#include "transport.h"
#include <trace/events/xprtrdma.h>

static void post_call(struct xprtrdma_flight *flight, struct rpc_rqst *rqst,
		      struct xprtrdma_send *send, u32 length, struct rpcrdma_recv *reply)
{
	struct xprtrdma_conn *conn = flight->conn;
	struct ib_send_wr *wrs;

	trace_xprtrdma_call(&flight->tag, &conn->core.ident, rqst->rq_task);
	wrs = xprtrdma_mrs_register(flight, rpcrdma_send_prepare(&send->core, length));
	to_call(rqst)->deadline = jiffies + READ_ONCE(rqst->rq_timeout);
	WRITE_ONCE(to_call(rqst)->answered, false);
	WRITE_ONCE(to_call(rqst)->transmissions, to_call(rqst)->transmissions ? 2 : 1);
	rqst->rq_xtime = ktime_get();
	rqst->rq_xmit_bytes_sent += rqst->rq_snd_buf.len;
	rpcrdma_count(&conn->core, RPCRDMA_BYTES_SENT, rqst->rq_snd_buf.len);

	xprtrdma_post_recv(conn, reply);
	send->flight = flight;
	xprtrdma_flight_attach(flight, &to_call(rqst)->ref);
	xprtrdma_send_post(send, wrs);
}

/* Return: 0 if the call was submitted, or an errno as from xprtrdma_marshal(). */
static int marshal_and_post(struct xprtrdma_flight *flight, struct rpc_rqst *rqst)
{
	struct xprtrdma_conn *conn = flight->conn;
	struct xprtrdma_send *send;
	struct rpcrdma_recv *reply;
	int result = -ENOBUFS;

	send = xprtrdma_send_get(conn, &flight->tag, rqst->rq_snd_buf.len);
	if (!send)
		return -ENOBUFS;
	reply = rpcrdma_recv_get(conn->core.rq, XPRTRDMA_GFP_GROW);
	if (!reply) {
		trace_xprtrdma_prepsend_failed(&flight->tag, result);
		goto out_send;
	}

	result = xprtrdma_marshal(flight, rqst, &send->core.buffer);
	if (result >= 0) {
		post_call(flight, rqst, send, result, reply);
		return 0;
	}

	rpcrdma_buffer_put(&reply->buffer);
out_send:
	rpcrdma_buffer_put(&send->core.buffer);
	return result;
}

static void fail_request(struct rpc_rqst *rqst, int err)
{
	spin_lock(&rqst->rq_xprt->queue_lock);
	xprtrdma_call_complete(rqst, err);
	spin_unlock(&rqst->rq_xprt->queue_lock);
}

/* The connection has failed. Sleeping frees the send lock, which xprtrdma_close() needs. */
static int wait_for_close(struct rpc_xprt *xprt)
{
	xprt_wait_for_buffer_space(xprt);
	return -EAGAIN;
}

static int send_call(struct xprtrdma_conn *conn, struct rpc_rqst *rqst)
{
	struct rpcrdma_tag tag = xprtrdma_rqst_tag(conn, rqst);
	u32 mrs_in_use = READ_ONCE(conn->mrs.pool.in_use);
	struct xprtrdma_flight *flight;
	int err;

	if (rqst->rq_connect_cookie == rqst->rq_xprt->connect_cookie) {
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_RESET,
				  "the call with XID 0x%08x has to be sent again", tag.xid);
		return wait_for_close(rqst->rq_xprt);
	}

	flight = xprtrdma_flight_alloc(conn, &tag);
	if (!flight)
		return -EAGAIN;
	err = marshal_and_post(flight, rqst);
	if (likely(!err))
		return 0;

	/* Nothing has been posted, so no MR is valid. */
	xprtrdma_mrs_release(flight);
	xprtrdma_flight_end(flight);
	if (err == -EAGAIN) {
		xprtrdma_stall_for_mr(conn, tag.xid, mrs_in_use);
		/* If no other flight has an MR to give back, sunrpc has to poll. */
		return mrs_in_use ? -EAGAIN : -ENOBUFS;
	}
	rpcrdma_count(&conn->core, RPCRDMA_MARSHAL_FAILURES, 1);
	trace_xprtrdma_marshal_failed(&tag, err);
	if (err == -ENOBUFS)
		return err;
	fail_request(rqst, err);
	return 0;
}

int xprtrdma_send_request(struct rpc_rqst *rqst)
{
	struct xprtrdma_conn *conn = to_xprtrdma(rqst->rq_xprt)->conn;
	u32 xid = be32_to_cpu(rqst->rq_xid);
	int err;

	if (!conn)
		return -ENOTCONN;
	if (!rpcrdma_conn_enter(&conn->core))
		return wait_for_close(rqst->rq_xprt);

	if (xprtrdma_stall_for_send_queue(conn, xid))
		err = -EAGAIN;
	else if (rqst->rq_buffer)
		err = send_call(conn, rqst);
	else
		err = xprtrdma_bc_reply(conn, rqst);

	if (unlikely(err == -ENOBUFS) && !READ_ONCE(conn->core.sends.pool.idle)) {
		xprtrdma_stall_for_buffer(conn, xid);
		err = -EAGAIN;
	}
	rpcrdma_conn_leave(&conn->core);
	return err;
}

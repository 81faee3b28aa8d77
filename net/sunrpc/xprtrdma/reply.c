// SPDX-License-Identifier: GPL-2.0
/*
 * What the server sends: finding the flight, checking the reply against what
 * was offered, and putting it where sunrpc will decode it.
 */

#include "xprtrdma.h"
#include <trace/events/xprtrdma.h>

static void report_fault(struct xprtrdma_conn *conn, const struct rpcrdma_header *header,
			 enum rpcrdma_fault fault)
{
	const struct rpcrdma_ident *ident = &conn->core.ident;
	const char *reason = rpcrdma_fault_text(fault);

	conn->owner->stats.bad_replies++;
	switch (fault) {
	case RPCRDMA_FAULT_RUNT:
		trace_xprtrdma_reply_short_err(ident, header, reason);
		break;
	case RPCRDMA_FAULT_VERSION:
		trace_xprtrdma_reply_vers_err(ident, header, reason);
		break;
	case RPCRDMA_FAULT_NO_CALL:
		trace_xprtrdma_reply_rqst_err(ident, header, reason);
		break;
	default:
		trace_xprtrdma_reply_hdr_err(ident, header, reason);
	}
}

static void report_rdma_error(struct xprtrdma_flight *flight, const struct rpcrdma_header *header)
{
	flight->conn->owner->stats.bad_replies++;
	if (header->error == ERR_VERS)
		trace_xprtrdma_err_vers(&flight->tag, header->min_version, header->max_version);
	else if (header->error == ERR_CHUNK)
		trace_xprtrdma_err_chunk(&flight->tag);
	else
		trace_xprtrdma_err_unrecognized(&flight->tag, header->error);
}

/* An old server counts a chunk's pad, even where it had no room to write it. */
static enum rpcrdma_fault check_chunks(struct xprtrdma_flight *flight,
				       const struct rpcrdma_header *header)
{
	struct xprtrdma_outcome *outcome = &flight->outcome;

	if (header->read_count || header->write_count > !!flight->write_room ||
	    (header->has_reply && !flight->reply_room))
		return RPCRDMA_FAULT_NOT_OFFERED;

	outcome->written = header->write_count ? header->writes->length : 0;
	outcome->long_length = header->has_reply ? header->reply.length : 0;
	if (outcome->written > xdr_align_size(flight->write_room) ||
	    outcome->long_length > flight->reply_room)
		return RPCRDMA_FAULT_NOT_OFFERED;
	return RPCRDMA_FAULT_NONE;
}

static enum rpcrdma_fault check_reply(struct xprtrdma_flight *flight,
				      const struct rpcrdma_header *header,
				      const struct rpcrdma_recv *recv)
{
	struct xprtrdma_outcome *outcome = &flight->outcome;
	enum rpcrdma_fault fault = check_chunks(flight, header);

	if (fault)
		return fault;
	if (header->proc == RDMA_NOMSG)
		return outcome->long_length ? RPCRDMA_FAULT_NONE : RPCRDMA_FAULT_NO_MESSAGE;
	if (outcome->long_length)
		return RPCRDMA_FAULT_TWO_MESSAGES;

	outcome->inline_start = rpcrdma_header_size(header);
	return rpcrdma_check_rpc(header, recv->buffer.data + outcome->inline_start,
				 recv->length - outcome->inline_start, RPC_REPLY);
}

/* RFC 8166, section 3.3.1: a grant of 0 would stop us for ever. */
static u32 take_grant(struct xprtrdma_flight *flight, u32 granted)
{
	struct rpcrdma_conn *core = &flight->conn->core;
	u32 credits = clamp(granted, 1, core->limits.credits);

	if (unlikely(!granted)) {
		core->credit_errors++;
		trace_xprtrdma_grant_err(&core->ident, flight->tag.xid, granted,
					 READ_ONCE(core->in_flight));
	}
	return credits;
}

/* Of the RPC message, wherever its parts went. An error has none. */
static u32 reply_length(const struct xprtrdma_outcome *outcome, const struct rpcrdma_recv *recv)
{
	u32 in_chunks = outcome->written + outcome->long_length;

	return in_chunks + (outcome->inline_start ? recv->length - outcome->inline_start : 0);
}

static void take_reply(struct xprtrdma_flight *flight, const struct rpcrdma_header *header,
		       enum rpcrdma_fault fault, struct rpcrdma_recv *recv,
		       struct xprtrdma_mr *invalidated)
{
	struct xprtrdma_conn *conn = flight->conn;
	u32 credits = conn->core.credits;

	flight->outcome = (struct xprtrdma_outcome) { .error = -EIO };
	if (!fault && header->proc != RDMA_ERROR)
		fault = check_reply(flight, header, recv);

	if (unlikely(fault)) {
		report_fault(conn, header, fault);
	} else {
		credits = take_grant(flight, header->credits);
		trace_xprtrdma_reply(&flight->tag, credits, header->credits,
				     reply_length(&flight->outcome, recv));
		xprtrdma_connect_proven(conn->owner);
		if (unlikely(header->proc == RDMA_ERROR))
			report_rdma_error(flight, header);
		else
			flight->outcome.error = 0;
	}
	xprtrdma_flight_answered(flight, recv, invalidated, credits);
}

/*
 * After these, we no longer know which MRs are valid. Return: false if the
 * connection has been failed.
 */
static bool check_keys(struct xprtrdma_conn *conn, struct xprtrdma_flight *flight,
		       const struct ib_wc *wc, struct xprtrdma_mr **invalidated)
{
	*invalidated = NULL;
	if (!(wc->wc_flags & IB_WC_WITH_INVALIDATE))
		return true;

	if (flight)
		*invalidated = xprtrdma_mr_find(flight, wc->ex.invalidate_rkey);
	if (!*invalidated)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_PROTOCOL,
				  "the server invalidated key 0x%08x, which is not its call's",
				  wc->ex.invalidate_rkey);
	return *invalidated;
}

static void dispatch(struct xprtrdma_conn *conn, struct rpcrdma_recv *recv,
		     const struct ib_wc *wc)
{
	struct xprtrdma_flight *flight = NULL;
	struct xprtrdma_mr *invalidated;
	struct rpcrdma_header header;
	enum rpcrdma_fault fault;
	bool callback;

	fault = rpcrdma_header_decode(&header, recv->buffer.data, recv->length,
				      conn->core.terms.version);
	/* XIDs do not tell a callback from a reply: each direction has its own. */
	callback = !fault && rpcrdma_recv_is_plain(recv, &header, RPC_CALL) &&
		   xprtrdma_bc_receive(conn, recv);
	if (!callback && recv->length >= sizeof(header.xid))
		flight = xprtrdma_flight_find(conn, header.xid);

	if (!check_keys(conn, flight, wc, &invalidated)) {
		rpcrdma_buffer_put(&recv->buffer);
	} else if (flight) {
		take_reply(flight, &header, fault, recv, invalidated);
	} else {
		if (!callback)
			report_fault(conn, &header, fault ?: RPCRDMA_FAULT_NO_CALL);
		/* No call has posted a Receive for this message. */
		xprtrdma_post_recv(conn, recv);
	}
}

void xprtrdma_received(struct rpcrdma_recv *recv, const struct ib_wc *wc)
{
	struct xprtrdma_conn *conn = to_conn(recv->buffer.home->conn);

	trace_xprtrdma_wc_receive(&conn->core.ident, recv->cid, wc->status, wc->vendor_err,
				  recv->length, rpcrdma_recv_xid(recv));
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		rpcrdma_buffer_put(&recv->buffer);
		return;
	}
	WRITE_ONCE(conn->watchdog.heard, true);
	dispatch(conn, recv, wc);
}

/*
 * The payload is in the pages, and all that came inline goes before it. The
 * head's length was only an estimate, and XDR would shift the pages to make up
 * for the error. Head and tail are one buffer, so move the line between them.
 */
static int deliver_beside_chunk(struct rpc_rqst *rqst, const void *message, u32 length,
				u32 written)
{
	struct xdr_buf *buf = &rqst->rq_rcv_buf;
	u32 room = buf->head->iov_len + buf->tail->iov_len;

	if (length > room)
		return -EIO;
	memcpy(buf->head->iov_base, message, length);
	buf->head->iov_len = length;
	buf->tail->iov_base = buf->head->iov_base + length;
	buf->tail->iov_len = room - length;

	/* sunrpc checks that its two copies agree. */
	rqst->rq_private_buf.head[0] = buf->head[0];
	rqst->rq_private_buf.tail[0] = buf->tail[0];
	return length + xdr_align_size(min(written, buf->page_len));
}

/* As from a socket: what does not fit is cut off, for the decoder to miss. */
static int deliver_inline(const struct xprtrdma_flight *flight, struct xdr_buf *buf,
			  const void *message, u32 length)
{
	u32 in_pages = rpcrdma_cursor(buf, 0, length).remaining;

	in_pages = min(in_pages - min_t(u32, in_pages, buf->head->iov_len), buf->page_len);
	if (in_pages) {
		flight->conn->owner->stats.bytes_fixed_up += in_pages;
		trace_xprtrdma_fixup(&flight->tag, buf, in_pages);
	}
	return rpcrdma_cursor_write(rpcrdma_cursor(buf, 0, length), message);
}

/* The MRs have been unmapped. Return: the length of the reply, or an errno. */
int xprtrdma_reply_deliver(const struct xprtrdma_flight *flight, struct rpc_rqst *rqst)
{
	const struct xprtrdma_outcome *outcome = &flight->outcome;
	const void *message = flight->reply->buffer.data + outcome->inline_start;
	u32 length = flight->reply->length - outcome->inline_start;

	if (outcome->error)
		return outcome->error;

	flight->conn->owner->stats.bytes_placed += outcome->written + outcome->long_length;
	if (outcome->long_length)
		return outcome->long_length;
	if (outcome->written)
		return deliver_beside_chunk(rqst, message, length, outcome->written);
	return deliver_inline(flight, &rqst->rq_rcv_buf, message, length);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event classes that both xprtrdma and svcrdma use.
 *
 * Like the headers that include it, this one is read several times, so it has
 * no guard.
 */

#include <trace/misc/rdma.h>
#include <trace/misc/rpcrdma_keys.h>

/* @unsignaled: the chain asked for no completion, and a later one retired it. */
DECLARE_EVENT_CLASS(rpcrdma_cid_class,
	TP_PROTO(const struct rpcrdma_ident *ident, int cid, bool unsignaled),
	TP_ARGS(ident, cid, unsignaled),
	TP_STRUCT__entry(
		RPCRDMA_CID_FIELDS
		__field(bool, unsignaled)
	),
	TP_fast_assign(
		RPCRDMA_CID_ASSIGN();
		__entry->unsignaled = unsignaled;
	),
	TP_printk(RPCRDMA_CID_FORMAT "%s" RPCRDMA_CONN_FORMAT,
		  RPCRDMA_CID_ARGS, __entry->unsignaled ? " unsignaled" : "", __entry->conn)
);

#define DEFINE_RPCRDMA_CID_EVENT(name)						\
DEFINE_EVENT(rpcrdma_cid_class, name,						\
	TP_PROTO(const struct rpcrdma_ident *ident, int cid, bool unsignaled),	\
	TP_ARGS(ident, cid, unsignaled))

/* @cid is the Receive that brought the message, or the Send that takes it. */
DECLARE_EVENT_CLASS(rpcrdma_message_class,
	TP_PROTO(const struct rpcrdma_ident *ident, int cid, u32 xid),
	TP_ARGS(ident, cid, xid),
	TP_STRUCT__entry(
		RPCRDMA_CID_FIELDS
		RPCRDMA_PEER_FIELDS
		__field(u32, xid)
	),
	TP_fast_assign(
		RPCRDMA_CID_ASSIGN();
		RPCRDMA_PEER_ASSIGN();
		__entry->xid = xid;
	),
	TP_printk(RPCRDMA_PEER_FORMAT RPCRDMA_XID_FORMAT " " RPCRDMA_CID_FORMAT
		  RPCRDMA_CONN_FORMAT,
		  RPCRDMA_PEER_ARGS, __entry->xid, RPCRDMA_CID_ARGS, __entry->conn)
);

#define DEFINE_RPCRDMA_MESSAGE_EVENT(name)					\
DEFINE_EVENT(rpcrdma_message_class, name,					\
	TP_PROTO(const struct rpcrdma_ident *ident, int cid, u32 xid),		\
	TP_ARGS(ident, cid, xid))

/* The peer has broken the rules on credits. */
DECLARE_EVENT_CLASS(rpcrdma_credit_class,
	TP_PROTO(const struct rpcrdma_ident *ident, u32 xid, u32 credits, u32 in_flight),
	TP_ARGS(ident, xid, credits, in_flight),
	TP_STRUCT__entry(
		RPCRDMA_PEER_FIELDS
		__field(u32, xid)
		__field(u32, credits)
		__field(u32, in_flight)
		__field(u32, conn)
	),
	TP_fast_assign(
		RPCRDMA_PEER_ASSIGN();
		__entry->xid = xid;
		__entry->credits = credits;
		__entry->in_flight = in_flight;
		__entry->conn = ident->conn;
	),
	TP_printk(RPCRDMA_PEER_FORMAT RPCRDMA_XID_FORMAT " credits=%u in_flight=%u"
		  RPCRDMA_CONN_FORMAT,
		  RPCRDMA_PEER_ARGS, __entry->xid, __entry->credits, __entry->in_flight,
		  __entry->conn)
);

#define DEFINE_RPCRDMA_CREDIT_EVENT(name)					\
DEFINE_EVENT(rpcrdma_credit_class, name,					\
	TP_PROTO(const struct rpcrdma_ident *ident, u32 xid, u32 credits,	\
		 u32 in_flight),						\
	TP_ARGS(ident, xid, credits, in_flight))

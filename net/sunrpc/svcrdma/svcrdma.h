/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RPC-over-RDMA server has these objects:
 *
 *   listener	takes connection requests, and hands connections to nfsd
 *   conn	one connection; also a transport, which may long outlive it
 *   call	a Receive, from its arrival until its reply has been built
 *   pull	the memory into which a call's Read chunks go
 *   send	a Send, with the RDMA Writes before it, until they have completed
 *
 * No nfsd thread ever waits for the fabric. A call that needs RDMA Reads, and a
 * reply that lacks room in the send queue, wait on the connection.
 */
#ifndef _SVCRDMA_H
#define _SVCRDMA_H

#include <compat/sunrpc.h>
#include <linux/percpu_counter.h>
#include <linux/sunrpc/rpcrdma_conn.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>

#include "layout.h"

/**
 * struct svcrdma_conn - a server's connection
 * @xprt: what sunrpc sees; holds the side's reference to @core
 * @core: its @in_flight counts the calls that we hold, under @lock; its @credits
 *	is the highest grant so far
 * @accept_link: on the listener's list, until nfsd takes it
 * @answer_work: accepts or rejects the request
 * @crowded: it is to be rejected, as too many others wait for nfsd
 * @pulls: lends &struct svcrdma_pull
 * @pull_pages: in all of @pulls
 * @last_fault: of the last call that was refused
 * @lock: guards the rest
 * @ready: calls for an nfsd thread to look at
 * @starved: calls whose pull waits for an MR
 * @pulling: calls whose pull may hold MRs
 */
struct svcrdma_conn {
	struct svc_xprt xprt;
	struct rpcrdma_conn core;
	struct list_head accept_link;
	struct work_struct answer_work;
	bool crowded;
	struct rpcrdma_pool pulls;
	atomic_long_t pull_pages;
	enum rpcrdma_fault last_fault;

	spinlock_t lock;	/* see above */
	struct list_head ready;
	struct list_head starved;
	u32 pulling;
};

/* References to the pages in a thread's reply slots; @few serve an inline reply. */
struct svcrdma_held_pages {
	u32 count;
	struct page **pages;
	struct page *few[DIV_ROUND_UP(RPCRDMA_INLINE_DEFAULT, PAGE_SIZE)];
};

/**
 * struct svcrdma_call - a message from the client
 * @recv: holds it
 * @link: on one of the connection's lists, when no thread has the call
 * @header: its chunks point into @recv
 * @header_size: where the inline part of the RPC message starts
 * @layout: of the RPC message
 * @pull: if the call has Read chunks
 * @held: while nfsd works on the call
 * @payload_count: results that have been matched with Write chunks
 * @payload_too_long: one did not fit its chunk
 * @reply: those results so far, and then the whole reply's layout
 *
 * This is rq_xprt_ctxt, so it survives a deferral.
 */
struct svcrdma_call {
	struct rpcrdma_recv recv;
	struct list_head link;
	struct rpcrdma_header header;
	u32 header_size;
	struct svcrdma_call_layout layout;
	struct svcrdma_pull *pull;
	struct svcrdma_held_pages held;
	u32 payload_count;
	bool payload_too_long;
	struct svcrdma_reply_layout reply;
};

/**
 * struct svcrdma_transfer - RDMA Reads or Writes that go in one chain
 * @pieces: the last one first
 * @direction: of their mappings
 * @end: where in the RPC message the last piece ends
 * @bytes: in all pieces
 * @requests: work requests for all pieces
 */
struct svcrdma_transfer {
	struct list_head pieces;
	enum dma_data_direction direction;
	u32 end;
	u32 bytes;
	u32 requests;
};

struct svcrdma_send {
	struct rpcrdma_send core;
	struct svcrdma_transfer writes;
};

static inline struct svcrdma_conn *to_conn(struct rpcrdma_conn *core)
{
	return container_of(core, struct svcrdma_conn, core);
}

static inline struct svcrdma_conn *xprt_to_conn(struct svc_xprt *xprt)
{
	return container_of(xprt, struct svcrdma_conn, xprt);
}

static inline struct svcrdma_conn *call_conn(const struct svcrdma_call *call)
{
	return to_conn(call->recv.buffer.home->conn);
}

static inline void *call_inline(const struct svcrdma_call *call)
{
	return call->recv.buffer.data + call->header_size;
}

static inline u32 call_inline_length(const struct svcrdma_call *call)
{
	return call->recv.length - call->header_size;
}

/* settings.c */
enum svcrdma_counter {
	SVCRDMA_READS,
	SVCRDMA_RECVS,
	SVCRDMA_WRITES,
	SVCRDMA_SQ_STARVED,
	SVCRDMA_COUNTERS,
};

extern struct percpu_counter svcrdma_counters[SVCRDMA_COUNTERS];
extern unsigned int svcrdma_max_requests;
extern unsigned int svcrdma_max_req_size;
int svcrdma_settings_init(void);
void svcrdma_settings_exit(void);

/* Never under the counter's lock, which all connections would share. */
static inline void svcrdma_count(enum svcrdma_counter counter)
{
	percpu_counter_add_local(&svcrdma_counters[counter], 1);
}

/* transport.c */
extern struct svc_xprt_class svcrdma_class;

/* listener.c */
struct svc_xprt *svcrdma_listener_create(struct svc_serv *serv, struct net *net,
					 struct sockaddr *address, int length, int flags);
struct svc_xprt *svcrdma_listener_accept(struct svc_xprt *xprt);
void svcrdma_listener_detach(struct svc_xprt *xprt);
void svcrdma_listener_free(struct svc_xprt *xprt);

/* conn.c */
struct svcrdma_conn *svcrdma_conn_create(struct svc_xprt *listener, struct rdma_cm_id *cm_id,
					 const struct rdma_conn_param *request, bool crowded);
void svcrdma_conn_detach(struct svcrdma_conn *conn);

/* receive.c */
void svcrdma_post_recv(struct svcrdma_conn *conn, struct rpcrdma_recv *recv);
void svcrdma_received(struct rpcrdma_recv *recv, const struct ib_wc *wc);
void svcrdma_announce_calls(struct svcrdma_conn *conn) __releases(&conn->lock);
int svcrdma_recvfrom(struct svc_rqst *rqstp);
void svcrdma_call_release(struct svcrdma_call *call);

/* decode.c */
bool svcrdma_call_decode(struct svcrdma_call *call, u32 max_length);
bool svcrdma_call_verify(struct svcrdma_call *call, const struct xdr_buf *arg);
bool svcrdma_is_long_gss_setup(const struct kvec *head);

/* pull.c */
void svcrdma_pulls_init(struct svcrdma_conn *conn);
bool svcrdma_pull(struct svcrdma_call *call, struct xdr_buf *arg);
void svcrdma_pull_put(struct svcrdma_pull *pull);

/* pages.c */
void svcrdma_pages_hold(struct svcrdma_held_pages *held, struct svc_rqst *rqstp, u32 bytes);
void svcrdma_pages_keep(struct svcrdma_held_pages *held, struct svc_rqst *rqstp, bool head_too);
void svcrdma_pages_drop(struct svcrdma_held_pages *held);

/* transfer.c */
void svcrdma_transfer_init(struct svcrdma_transfer *transfer, enum dma_data_direction direction);
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, struct svcrdma_extent extent);
struct ib_send_wr *svcrdma_transfer_chain(struct svcrdma_transfer *transfer,
					  struct rpcrdma_conn *conn, struct ib_send_wr *next);
void svcrdma_transfer_release(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn);

/* send.c */
struct svcrdma_send *svcrdma_send_get(struct svcrdma_conn *conn, u32 xid);
void svcrdma_send_put(struct svcrdma_send *send);
void svcrdma_send_post(struct svcrdma_send *send, u32 length, const u32 *invalidate);
void svcrdma_submit(struct svcrdma_conn *conn, struct rpcrdma_op *op, struct ib_send_wr *chain);

/* reply.c */
int svcrdma_result_payload(struct svc_rqst *rqstp, unsigned int start, unsigned int length);
int svcrdma_sendto(struct svc_rqst *rqstp);
void svcrdma_refuse(struct svcrdma_call *call, enum rpcrdma_errcode error);

/* backchannel.c */
extern struct xprt_class svcrdma_bc_class;
bool svcrdma_bc_receive(struct svcrdma_call *call);

#endif /* _SVCRDMA_H */

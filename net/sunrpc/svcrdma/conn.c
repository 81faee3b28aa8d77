// SPDX-License-Identifier: GPL-2.0
/*
 * What the server adds to a connection, from the request to the teardown.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/seq_file.h>
#include <linux/sunrpc/addr.h>
#include <rdma/ib_cm.h>

#include "svcrdma.h"
#include <trace/events/svcrdma.h>

/*
 * For the reply to a callback, and for clients that take a credit back when a
 * caller gives up. Beyond these, InfiniBand and RoCE make the client wait, and
 * iWARP ends the connection.
 */
#define SPARE_RECVS	8

/* More would save few work requests, and make each entry of the queue larger. */
#define MAX_SEND_SGES	32

static void conn_ready(struct rpcrdma_conn *core)
{
	/* Pairs with svc_xprt_ready(), which asks svcrdma_has_wspace(). */
	smp_mb();
	svc_xprt_enqueue(&to_conn(core)->xprt);
}

static void conn_tick(struct rpcrdma_conn *core)
{
	rpcrdma_pool_trim(&to_conn(core)->pulls);
}

static void log_end(const struct rpcrdma_conn *core)
{
	enum rpcrdma_cause cause = core->failure.cause;

	if (cause != RPCRDMA_CAUSE_CLOSED && cause != RPCRDMA_CAUSE_PEER_CLOSED)
		pr_notice_ratelimited("%s [%s]:%s: %s\n",
				      core->failure.stage == RPCRDMA_ESTABLISHED ?
				      "lost connection from" : "cannot accept",
				      core->ident.peer.host, core->ident.peer.port,
				      core->failure.reason);
}

static void conn_stopped(struct rpcrdma_conn *core)
{
	struct svcrdma_conn *conn = to_conn(core);
	struct svcrdma_call *call, *next;
	LIST_HEAD(calls);

	spin_lock(&conn->lock);
	list_splice_init(&conn->ready, &calls);
	list_splice_init(&conn->starved, &calls);
	spin_unlock(&conn->lock);
	list_for_each_entry_safe(call, next, &calls, link)
		svcrdma_call_release(call);
	rpcrdma_pool_close(&conn->pulls);

	log_end(core);
	svc_xprt_deferred_close(&conn->xprt);
}

static void conn_free(struct rpcrdma_conn *core)
{
	kfree(to_conn(core));
}

static void conn_show(struct rpcrdma_conn *core, struct seq_file *seq)
{
	struct svcrdma_conn *conn = to_conn(core);

	seq_printf(seq, "page_bytes: %lu\n", atomic_long_read(&conn->pull_pages) * PAGE_SIZE);
	seq_printf(seq, "last_failure: %s\n", rpcrdma_fault_text(READ_ONCE(conn->last_fault)));
}

static const struct rpcrdma_conn_ops conn_ops = {
	.role			= "server",
	.recv_object_size	= sizeof(struct svcrdma_call),
	.send_object_size	= sizeof(struct svcrdma_send),
	.received		= svcrdma_received,
	.ready			= conn_ready,
	.tick			= conn_tick,
	.stopped		= conn_stopped,
	.free			= conn_free,
	.show			= conn_show,
};

/* It stays XPT_BUSY, and so out of sunrpc's queues, until nfsd takes it. */
static void init_xprt(struct svc_xprt *xprt, struct svc_xprt *listener,
		      struct rdma_addr *addresses)
{
	struct sockaddr *local = (struct sockaddr *)&addresses->src_addr;
	struct sockaddr *peer = (struct sockaddr *)&addresses->dst_addr;

	svc_xprt_init(listener->xpt_net, &svcrdma_class, xprt, listener->xpt_server);
	set_bit(XPT_CONG_CTRL, &xprt->xpt_flags);
	set_bit(XPT_CACHE_AUTH, &xprt->xpt_flags);
	svc_xprt_set_local(xprt, local, svc_addr_len(local));
	svc_xprt_set_remote(xprt, peer, svc_addr_len(peer));

	/* The reply cache must know the client again after it has reconnected. */
	rpc_set_port((struct sockaddr *)&xprt->xpt_remote, 0);
}

static void init_core(struct rpcrdma_conn *core, const struct ib_device *device)
{
	rpcrdma_conn_init(core, &conn_ops);
	core->limits.credits = READ_ONCE(svcrdma_max_requests);
	core->limits.spare_recvs = SPARE_RECVS;
	core->limits.send_sges = MAX_SEND_SGES;
	core->limits.rw_contexts = core->limits.credits;
	core->offer.send_size = READ_ONCE(svcrdma_max_req_size);
	core->offer.recv_size = core->offer.send_size;
	core->offer.remote_invalidate =
		device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS;
}

static bool post_receives(struct svcrdma_conn *conn)
{
	struct rpcrdma_conn *core = &conn->core;

	for (u32 i = 0; i < core->limits.credits + SPARE_RECVS; i++) {
		struct rpcrdma_recv *recv = rpcrdma_recv_get(core, GFP_KERNEL);

		if (!recv) {
			rpcrdma_conn_fail(core, RPCRDMA_CAUSE_NO_RESOURCES,
					  "out of memory for Receives");
			break;
		}
		svcrdma_post_recv(conn, recv);
	}
	return !rpcrdma_conn_failed(core);
}

static bool set_up(struct svcrdma_conn *conn)
{
	struct rpcrdma_conn *core = &conn->core;

	if (conn->crowded) {
		rpcrdma_conn_fail(core, RPCRDMA_CAUSE_NO_RESOURCES,
				  "too many connections wait for an nfsd thread");
		return false;
	}
	if (!rpcrdma_conn_open(core))
		return false;
	rpcrdma_conn_start(core);
	return post_receives(conn);
}

/* In the listener's handler, this would hold up every other client's request. */
static void answer_request(struct work_struct *work)
{
	struct svcrdma_conn *conn = container_of(work, struct svcrdma_conn, answer_work);
	struct rpcrdma_conn *core = &conn->core;

	if (!rpcrdma_conn_enter(core))
		return;
	if (set_up(conn) && rpcrdma_cm_accept(core)) {
		trace_svcrdma_accept(&core->ident, &core->terms, core->limits.credits);
	} else {
		rdma_reject(core->cm_id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
		trace_svcrdma_reject(&core->ident, &core->terms, &core->failure);
	}
	rpcrdma_conn_leave(core);
}

/*
 * Whether the request is then accepted or rejected, the connection owns @cm_id
 * and goes to nfsd, which frees it in the end.
 */
struct svcrdma_conn *svcrdma_conn_create(struct svc_xprt *listener, struct rdma_cm_id *cm_id,
					 const struct rdma_conn_param *request, bool crowded)
{
	struct svcrdma_conn *conn;

	conn = kzalloc_node(sizeof(*conn), GFP_KERNEL, ibdev_to_node(cm_id->device));
	if (!conn)
		return NULL;
	conn->crowded = crowded;
	spin_lock_init(&conn->lock);
	INIT_LIST_HEAD(&conn->ready);
	INIT_LIST_HEAD(&conn->starved);
	svcrdma_pulls_init(conn);
	init_xprt(&conn->xprt, listener, &cm_id->route.addr);
	init_core(&conn->core, cm_id->device);
	rpcrdma_cm_adopt(&conn->core, cm_id, request);

	INIT_WORK(&conn->answer_work, answer_request);
	queue_work(system_unbound_wq, &conn->answer_work);
	return conn;
}

/* Threads and deferrals may still hold calls, but the device has let go. */
void svcrdma_conn_detach(struct svcrdma_conn *conn)
{
	rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_CLOSED, "closed by the RPC server");
	cancel_work_sync(&conn->answer_work);
	rpcrdma_conn_wait_stopped(&conn->core);
}

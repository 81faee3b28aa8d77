/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of a connection that client and server share. A connection is built
 * once and never repaired.
 *
 * Anyone may end it, from any context, with rpcrdma_conn_fail(). A worker then
 * stops posting, disconnects, drains, and unmaps all memory. Teardown depends
 * neither on an nfsd thread nor on the RPC client's send lock.
 *
 * Code may use the device in two places, both of which teardown waits for: in
 * a callback, and between rpcrdma_conn_enter() and rpcrdma_conn_leave().
 * Completion callbacks never wait. They run one at a time, in process context, but
 * for a server's Receives: on a device with interrupts, those complete in a softirq,
 * which wakes nfsd directly.
 */
#ifndef _LINUX_SUNRPC_RPCRDMA_CONN_H
#define _LINUX_SUNRPC_RPCRDMA_CONN_H

#include <linux/completion.h>
#include <linux/kref.h>
#include <linux/rwsem.h>
#include <linux/sunrpc/rpcrdma_failure.h>
#include <linux/sunrpc/rpcrdma_ident.h>
#include <linux/sunrpc/rpcrdma_limits.h>
#include <linux/sunrpc/rpcrdma_private_data.h>
#include <linux/sunrpc/rpcrdma_send.h>
#include <linux/sunrpc/rpcrdma_srq.h>
#include <linux/sunrpc/rpcrdma_status.h>
#include <linux/workqueue.h>
#include <rdma/rdma_cm.h>

/* The period of a connection's housekeeping. */
#define RPCRDMA_TICK	(2 * HZ)
#define RPCRDMA_REST_FOR_EVER	ULONG_MAX

struct seq_file;

enum rpcrdma_role { RPCRDMA_CLIENT, RPCRDMA_SERVER };

/**
 * struct rpcrdma_conn_ops - what makes a connection a client's or a server's
 * @role: which of the two it is
 * @is_probe: the connection only tries a path, so traces leave it out
 * @recv_object_size: the size of a structure that begins with a &struct rpcrdma_recv
 * @send_object_size: the size of a structure that begins with a &struct rpcrdma_send
 * @received: a Receive has completed, with any status; the callee now holds it
 * @ready: the connection is established, its send queue's backlog has cleared, or
 *	rpcrdma_conn_retire_sends() has done its work
 * @tick: called every %RPCRDMA_TICK, with the jiffies since the last activity. Returns
 *	for how long it need not be called if there is none: 0, up to %RPCRDMA_REST_FOR_EVER.
 * @retry: optional; see rpcrdma_conn_retry_in()
 * @stopping: teardown has begun, which a broken device can hold up for long
 * @stopped: the device has stopped all DMA, and every chain has retired. No
 *	callback but @free follows.
 * @free: the last reference is gone
 * @show: add lines to the connection's block in debugfs
 */
struct rpcrdma_conn_ops {
	enum rpcrdma_role role;
	bool is_probe;
	u32 recv_object_size;
	u32 send_object_size;
	void (*received)(struct rpcrdma_recv *recv, const struct ib_wc *wc);
	void (*ready)(struct rpcrdma_conn *conn);
	unsigned long (*tick)(struct rpcrdma_conn *conn, unsigned long idle);
	void (*retry)(struct rpcrdma_conn *conn);
	void (*stopping)(struct rpcrdma_conn *conn);
	void (*stopped)(struct rpcrdma_conn *conn);
	void (*free)(struct rpcrdma_conn *conn);
	void (*show)(struct rpcrdma_conn *conn, struct seq_file *seq);
};

/**
 * struct rpcrdma_conn - one RDMA connection
 * @ops: the client's or the server's callbacks
 * @state: changes under @state_lock
 * @teardown_lock: held for reading while the device is used outside a callback
 * @cm_id: NULL until the connection starts to connect, or takes a request
 * @device: NULL until the CM ID is bound to a device; must not be used after @stopped
 * @device_removed: the removal of @device waits for this connection
 * @port: the port of @device
 * @pd: private to the connection, so that an rkey means nothing to another peer
 * @cq: for the send queue
 * @recv_cq: for the receive queue; on a client, the same as @cq
 * @qp: the queue pair
 * @manages_qp_state: we, and not the connection manager, take @qp through its states
 * @may_receive: we have taken it to a state in which it can use a Receive
 * @sq: the send queue
 * @sends: of &struct rpcrdma_send
 * @rq: the receive queue; NULL until rpcrdma_conn_start() has allowed posting
 * @srq: what @rq is part of, if that is shared
 * @last_cid: the last number given to a Receive or a chain; a change shows activity
 * @tail_probe: for rpcrdma_conn_retire_sends()
 * @tail_probing: bit 0 is set while @tail_probe is in use
 * @limits: the sizes of the queues
 * @offer: our private data
 * @ticket_out: goes behind @offer
 * @ticket_in: came behind the peer's
 * @tos: the traffic class that a client asks for, or -1 for the default
 * @params: what was negotiated
 * @peer_read_depth: RDMA Reads that the client can serve at once
 * @credits: the current grant. The client or the server maintains it.
 * @in_flight: calls that hold a credit. The client or the server maintains it.
 * @stats: the connection's counters
 * @owner: its transport or its client host, from rpcrdma_conn_start() until @ops->stopping
 * @started_at: the time of rpcrdma_conn_start()
 * @ident: identifies the connection in traces
 * @failure: the first cause; constant once @state is %RPCRDMA_FAILED
 * @state_lock: guards @state and @failure; may be taken in any context
 * @state_wait: woken when @state changes
 * @ref: teardown holds one, and the caller of rpcrdma_conn_init() gets one
 * @marker_cqe: for the last request of each queue, which ends the drain
 * @marker_flushed: completed once for each of those requests
 * @last_wqe: completed when the QP will take no more from @srq
 * @fenced: the drain has shown that DMA has stopped, before the QP is destroyed
 * @connect_pending: it has stopped, but the adapter may still be connecting
 * @stopped: completed after @ops->stopped
 * @destroyed: completed when all of the RDMA core's objects are freed
 * @tick_work: housekeeping
 * @tick_cid: @last_cid, as that last saw it
 * @active_at: when it last saw a change, in jiffies
 * @resting: it is not due for long, so activity has to wake it; set under @state_lock
 * @retry_work: calls @ops->retry
 * @establish_work: ends a handshake that data has overtaken
 * @flushed_work: fails a server's connection whose Receives have been flushed
 * @stop_work: the half of teardown that memory reclaim may wait for
 * @destroy_work: the other half
 * @device_link: on @device->conns
 */
struct rpcrdma_conn {
	const struct rpcrdma_conn_ops *ops;
	enum rpcrdma_state state;
	struct rw_semaphore teardown_lock;
	struct rdma_cm_id *cm_id;
	struct rpcrdma_device *device;
	bool device_removed;
	u32 port;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;
	bool manages_qp_state;
	bool may_receive;
	struct rpcrdma_send_queue sq;
	struct rpcrdma_buffer_pool sends;
	struct rpcrdma_recv_queue *rq;
	struct rpcrdma_srq *srq;
	atomic_t last_cid;
	struct rpcrdma_probe tail_probe;
	unsigned long tail_probing;

	struct rpcrdma_limits limits;
	struct rpcrdma_offer offer;
	struct rpcrdma_ticket_msg ticket_out;
	struct rpcrdma_ticket_msg ticket_in;
	int tos;
	struct rpcrdma_params params;
	u8 peer_read_depth;
	u32 credits;
	u32 in_flight;
	struct rpcrdma_stats stats;
	struct rpcrdma_status *owner;
	ktime_t started_at;
	struct rpcrdma_ident ident;

	struct rpcrdma_failure failure;
	spinlock_t state_lock;	/* guards @state and @failure */
	wait_queue_head_t state_wait;
	struct kref ref;
	struct ib_cqe marker_cqe;
	struct completion marker_flushed;
	struct completion last_wqe;
	bool fenced;
	bool connect_pending;
	struct completion stopped;
	struct completion destroyed;
	struct delayed_work tick_work;
	int tick_cid;
	unsigned long active_at;
	bool resting;
	struct delayed_work retry_work;
	struct work_struct establish_work;
	struct work_struct flushed_work;
	struct work_struct stop_work;
	struct work_struct destroy_work;
	struct list_head device_link;
};

void rpcrdma_conn_init(struct rpcrdma_conn *conn, const struct rpcrdma_conn_ops *ops);
bool rpcrdma_conn_open(struct rpcrdma_conn *conn);
bool rpcrdma_conn_start(struct rpcrdma_conn *conn, struct rpcrdma_status *owner, u32 send_size);
__printf(3, 4)
void rpcrdma_conn_fail(struct rpcrdma_conn *conn, enum rpcrdma_cause cause,
		       const char *format, ...);
void rpcrdma_conn_retry_in(struct rpcrdma_conn *conn, unsigned long delay);
void rpcrdma_conn_wake(struct rpcrdma_conn *conn);
void rpcrdma_conns_wake(void);
void rpcrdma_conn_retire_sends(struct rpcrdma_conn *conn);
void rpcrdma_conn_put(struct rpcrdma_conn *conn);
void rpcrdma_conn_flush(void);
bool rpcrdma_port_is_down(const struct rpcrdma_device *device, u32 port);

ktime_t rpcrdma_stall_start(struct rpcrdma_conn *conn, enum rpcrdma_resource resource, u32 xid);
void rpcrdma_stall_end(struct rpcrdma_conn *conn, enum rpcrdma_resource resource, u32 xid,
		       ktime_t start);

/* For a shortage that ends with no notification, such as of DMA mappings. */
static inline void rpcrdma_conn_retry_soon(struct rpcrdma_conn *conn)
{
	rpcrdma_conn_retry_in(conn, HZ / 100);
}

static inline void rpcrdma_conn_get(struct rpcrdma_conn *conn)
{
	kref_get(&conn->ref);
}

static inline bool rpcrdma_conn_failed(const struct rpcrdma_conn *conn)
{
	return READ_ONCE(conn->state) == RPCRDMA_FAILED;
}

static inline void rpcrdma_conn_leave(struct rpcrdma_conn *conn)
{
	up_read(&conn->teardown_lock);
}

/*
 * Holds off teardown until rpcrdma_conn_leave(). Calls may nest. The caller may
 * allocate memory, but must not wait for the fabric. The one exception is the
 * handshake on iWARP, which waits inside rdma_connect() and rdma_accept().
 *
 * Return: false if the connection has failed, and has not been entered.
 */
static inline bool rpcrdma_conn_enter(struct rpcrdma_conn *conn)
{
	if (!down_read_trylock(&conn->teardown_lock))
		return false;
	if (likely(!rpcrdma_conn_failed(conn)))
		return true;
	rpcrdma_conn_leave(conn);
	return false;
}

/* Returns when the device can no longer touch any of the caller's memory. */
static inline void rpcrdma_conn_wait_stopped(struct rpcrdma_conn *conn)
{
	wait_for_completion(&conn->stopped);
}

/* Taking a number counts as activity, and wakes a connection that rests. */
static inline int rpcrdma_conn_next_cid(struct rpcrdma_conn *conn)
{
	/* This is a full barrier, which pairs with schedule_tick(). */
	int cid = atomic_inc_return(&conn->last_cid);

	if (unlikely(READ_ONCE(conn->resting)))
		rpcrdma_conn_wake(conn);
	return cid & INT_MAX;
}

/* Whether @conn, which is bound to a device, has a shared receive queue or is to get one. */
static inline bool rpcrdma_conn_shares_receives(const struct rpcrdma_conn *conn)
{
	return conn->ops->role == RPCRDMA_SERVER && conn->device->can_share_receives;
}

/* A shared buffer must hold the longest message of any peer. */
static inline u32 rpcrdma_recv_buffer_size(const struct rpcrdma_conn *conn)
{
	return rpcrdma_conn_shares_receives(conn) ? conn->offer.recv_size : conn->params.recv_size;
}

/* Count only in an entered connection or in a callback: later counts miss the totals. */
static inline void rpcrdma_count(struct rpcrdma_conn *conn, enum rpcrdma_counter counter,
				 u32 amount)
{
	rpcrdma_stats_add(&conn->stats, counter, amount);
}

#endif /* _LINUX_SUNRPC_RPCRDMA_CONN_H */

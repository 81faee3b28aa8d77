/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that are internal to rpcrdma.ko.
 */
#ifndef _RPCRDMA_CORE_H
#define _RPCRDMA_CORE_H

#include <linux/sunrpc/rpcrdma_conn.h>

static inline const char *rpcrdma_role_name(const struct rpcrdma_conn *conn)
{
	return conn->ops->role == RPCRDMA_CLIENT ? "client" : "server";
}

/* A completion handler may run beside @conn->ops->stopping, which @ready must not. */
static inline void rpcrdma_conn_ready(struct rpcrdma_conn *conn)
{
	if (!rpcrdma_conn_enter(conn))
		return;
	conn->ops->ready(conn);
	rpcrdma_conn_leave(conn);
}

/* main.c */
extern unsigned int rpcrdma_send_queue_depth;
extern struct workqueue_struct *rpcrdma_stop_wq;
extern struct workqueue_struct *rpcrdma_destroy_wq;

/* conn.c */
void rpcrdma_conn_advance(struct rpcrdma_conn *conn, enum rpcrdma_state state);
void rpcrdma_conn_receive_flushed(struct rpcrdma_conn *conn);
void rpcrdma_conn_fail_wc(struct rpcrdma_conn *conn, const char *queue,
			  const struct ib_wc *wc);

/* tick.c */
void rpcrdma_tick_init(struct rpcrdma_conn *conn);
void rpcrdma_tick_start(struct rpcrdma_conn *conn);

/* teardown.c */
void rpcrdma_conn_stop(struct work_struct *work);
void rpcrdma_conn_destroy(struct work_struct *work);

/* device.c */
int rpcrdma_devices_init(void);
void rpcrdma_devices_exit(void);
bool rpcrdma_device_attach(struct rpcrdma_conn *conn, const struct rdma_cm_id *cm_id);
void rpcrdma_device_detach(struct rpcrdma_conn *conn);
bool rpcrdma_no_device_since(ktime_t *since);

/* cm.c */
int rpcrdma_cm_init_qp(struct rpcrdma_conn *conn);
void rpcrdma_cm_data_arrived(struct rpcrdma_conn *conn);
void rpcrdma_cm_establish(struct work_struct *work);

/* buffer.c */
void rpcrdma_buffer_for_cpu(struct rpcrdma_buffer *buffer, u32 length);

/* recv_queue.c */
void rpcrdma_rq_init(struct rpcrdma_recv_queue *rq, const struct rpcrdma_conn *conn,
		     const struct ib_pd *pd);
struct rpcrdma_recv_queue *rpcrdma_rq_alloc(const struct rpcrdma_conn *conn);
void rpcrdma_recv_prepare(struct rpcrdma_recv *recv, struct ib_recv_wr *wr, struct ib_sge *sge);
bool rpcrdma_rq_all_completed(struct rpcrdma_recv_queue *rq);
void rpcrdma_rq_flush(struct rpcrdma_recv_queue *rq, struct rpcrdma_conn *conn);

/* srq.c */
int rpcrdma_srq_join(struct rpcrdma_conn *conn, u32 vector);
void rpcrdma_srq_replace(struct rpcrdma_srq *srq);
void rpcrdma_srq_abandon(struct rpcrdma_conn *conn);
void rpcrdma_srq_leave(struct rpcrdma_conn *conn);
void rpcrdma_srq_put(struct rpcrdma_srq *srq);

/* send_queue.c */
void rpcrdma_sq_init(struct rpcrdma_send_queue *sq);
void rpcrdma_sq_tick(struct rpcrdma_conn *conn);
bool rpcrdma_sq_all_completed(struct rpcrdma_conn *conn);
void rpcrdma_sq_leave_qp(struct rpcrdma_conn *conn);
void rpcrdma_sq_retire_all(struct rpcrdma_conn *conn);

/* stats.c */

/**
 * struct rpcrdma_counter_info - where a counter is shown
 * @name: its key in debugfs; NULL if only totals show it, and no connection
 * @attribute: its number in netlink
 * @roles: BIT() of each &enum rpcrdma_role that counts it
 */
struct rpcrdma_counter_info {
	const char *name;
	u8 attribute;
	u8 roles;
};

extern const struct rpcrdma_counter_info rpcrdma_counters[RPCRDMA_FIRST_BUCKET];
void rpcrdma_stats_attach(struct rpcrdma_stats *stats, struct rpcrdma_stats *parent);
void rpcrdma_stats_detach(struct rpcrdma_stats *stats);
void rpcrdma_stats_sum_locked(const struct rpcrdma_stats *stats, struct rpcrdma_totals *totals);

/* status.c */
extern struct mutex rpcrdma_registry_mutex;
extern struct xarray rpcrdma_statuses;
extern struct xarray rpcrdma_conns;
long rpcrdma_registry_read(long (*reader)(void *context), void *context);
int rpcrdma_conn_register(struct rpcrdma_conn *conn);
void rpcrdma_conn_unregister(struct rpcrdma_conn *conn);
void rpcrdma_status_check_oldest(const struct rpcrdma_status *status,
				 const struct rpcrdma_stats *stats);

/* netlink.c */
int rpcrdma_netlink_init(void);
void rpcrdma_netlink_exit(void);
void rpcrdma_notify_if_slow(const struct rpcrdma_status *status, u64 latency, const u32 *xid);
void rpcrdma_notify_lost(const struct rpcrdma_status *status,
			 const struct rpcrdma_failure *failure);

/* debugfs.c */
void rpcrdma_debugfs_init(void);
void rpcrdma_debugfs_exit(void);

#endif /* _RPCRDMA_CORE_H */

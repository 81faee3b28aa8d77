/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SVCRDMA_PULL_H
#define _SVCRDMA_PULL_H

#include "call.h"
#include "transfer.h"

/**
 * struct svcrdma_pull - a call's RDMA Reads, and the memory that they fill
 * @item: in the connection's pool, where the pull keeps its pages for the next call
 * @conn: its connection
 * @call: its call
 * @chain: the Reads of the current round
 * @reads: their mappings
 * @status_read: follows the Reads on a device that can misreport them
 * @posted: when the Reads were submitted
 * @stall_start: when the pull began to wait; 0 if it does not
 * @stall_resource: what it waits for
 * @next: where in the RPC message the next round starts
 * @all_posted: there is no next round
 * @buf: the whole RPC message
 * @charge: bytes that the budget has granted the pull
 * @page_count: entries in @pages
 * @pages: the pages of @buf; whole folios, with one reference to each
 */
struct svcrdma_pull {
	struct rpcrdma_item item;
	struct svcrdma_conn *conn;
	struct svcrdma_call *call;
	struct rpcrdma_chain chain;
	struct svcrdma_transfer reads;
	struct svcrdma_reread status_read;
	ktime_t posted;
	ktime_t stall_start;
	enum rpcrdma_resource stall_resource;
	u32 next;
	bool all_posted;
	struct xdr_buf buf;
	u32 charge;
	u32 page_count;
	struct page *pages[];
};

/* pull_pool.c */
void svcrdma_pull_pool_init(struct svcrdma_conn *conn);
u32 svcrdma_pull_cost(const struct svcrdma_call *call);
struct svcrdma_pull *svcrdma_pull_get(struct svcrdma_conn *conn, struct svcrdma_call *call);
void svcrdma_pull_put(struct svcrdma_pull *pull);

/* pull.c */
bool svcrdma_pull(struct svcrdma_call *call, struct xdr_buf *arg);
void svcrdma_pulls_retry(struct svcrdma_conn *conn);

#endif /* _SVCRDMA_PULL_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SVCRDMA_TRANSFER_H
#define _SVCRDMA_TRANSFER_H

#include <linux/sunrpc/rpcrdma_conn.h>
#include <linux/sunrpc/rpcrdma_cursor.h>

#include "layout.h"

/**
 * struct svcrdma_transfer - RDMA Reads or Writes that go in one chain
 * @contexts: their rdma_rw contexts, the last one first
 * @direction: the direction of their mappings
 * @end: where in the RPC message the last context ends
 * @bytes: in all contexts
 * @requests: work requests for all contexts
 * @deferred: no context is mapped yet
 */
struct svcrdma_transfer {
	struct list_head contexts;
	enum dma_data_direction direction;
	u32 end;
	u32 bytes;
	u32 requests;
	bool deferred;
};

/* A Read that fetches one byte of a transfer a second time. */
struct svcrdma_reread {
	struct ib_rdma_wr wr;
	struct ib_sge sge;
};

void svcrdma_transfer_init(struct svcrdma_transfer *transfer, enum dma_data_direction direction);
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, struct svcrdma_extent extent);
int svcrdma_transfer_map(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn);
struct ib_send_wr *svcrdma_transfer_wrs(struct svcrdma_transfer *transfer,
					struct rpcrdma_conn *conn, struct ib_send_wr *next);
struct ib_send_wr *svcrdma_transfer_reread(struct svcrdma_transfer *transfer,
					   struct rpcrdma_conn *conn,
					   struct svcrdma_reread *reread);
void svcrdma_transfer_leave_qp(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn);
void svcrdma_transfer_release(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn);

/* Whether a transfer's error will pass: no MR, no room in swiotlb or the IOMMU, no memory. */
static inline bool svcrdma_is_shortage(int err)
{
	return err == -EAGAIN || err == -EIO || err == -ENOMEM;
}

#endif /* _SVCRDMA_TRANSFER_H */

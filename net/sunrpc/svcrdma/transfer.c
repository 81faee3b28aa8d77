// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA Reads and Writes between an xdr_buf and the client's memory. The RDMA
 * core makes the work requests, and registers memory where the device needs it.
 */

#include <rdma/rw.h>

#include "transfer.h"

enum rw_ctx_state {
	RW_CTX_UNMAPPED,		/* a Write that waits for mappings */
	RW_CTX_READY,		/* mapped, with work requests */
	RW_CTX_MAPPED,		/* mapped, but the QP and the work requests are gone */
};

/* An rdma_rw context. A Write holds a reference to each page, so nfsd may put them at once. */
struct rw_ctx {
	struct list_head link;
	struct rdma_rw_ctx rw;
	enum rw_ctx_state state;
	u32 handle;
	u64 offset;
	u32 entries;
	struct scatterlist sg[];
};

/* So that a context is never a high-order allocation. */
#define MAX_ENTRIES	((SZ_4K - sizeof(struct rw_ctx)) / sizeof(struct scatterlist))

/* The RDMA core makes no deeper MR, and assumes that a context's entries fit one. */
#define MAX_MR_PAGES	256U

/* How large a context may be. Without @folio_pages, each entry is one page. */
struct rw_ctx_limits {
	u32 entries;
	u32 folio_pages;
};

void svcrdma_transfer_init(struct svcrdma_transfer *transfer, enum dma_data_direction direction)
{
	*transfer = (struct svcrdma_transfer) { .direction = direction };
	INIT_LIST_HEAD(&transfer->contexts);
}

static struct rw_ctx *rw_ctx_create(struct rpcrdma_cursor *cursor, struct rw_ctx_limits limits)
{
	u32 entries = min_t(u32, limits.entries, cursor->remaining / PAGE_SIZE + 2);
	struct rw_ctx *ctx = kmalloc(struct_size(ctx, sg, entries), GFP_KERNEL);

	if (!ctx)
		return NULL;
	ctx->state = RW_CTX_UNMAPPED;
	sg_init_table(ctx->sg, entries);
	ctx->entries = rpcrdma_cursor_to_folios(cursor, ctx->sg, entries, limits.folio_pages) ?:
			 rpcrdma_cursor_to_sg(cursor, ctx->sg, entries);
	sg_mark_end(&ctx->sg[ctx->entries - 1]);
	return ctx;
}

static int rw_ctx_map(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
		      struct rw_ctx *ctx)
{
	int requests = rdma_rw_ctx_init(&ctx->rw, conn->qp, conn->port, ctx->sg, ctx->entries,
					0, ctx->offset, ctx->handle, transfer->direction);

	if (requests < 0)
		return requests;
	ctx->state = RW_CTX_READY;
	transfer->requests += requests;
	return 0;
}

static void rw_ctx_unmap(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 struct rw_ctx *ctx)
{
	if (likely(ctx->state == RW_CTX_READY))
		rdma_rw_ctx_destroy(&ctx->rw, conn->qp, conn->port, ctx->sg, ctx->entries,
				    transfer->direction);
	else if (ctx->state == RW_CTX_MAPPED)
		ib_dma_unmap_sg(conn->device->ib, ctx->sg, ctx->entries, transfer->direction);
	ctx->state = RW_CTX_UNMAPPED;
}

/* Unmaps everything: replies that each kept some mappings could wait for each other for ever. */
static void defer_mapping(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct rw_ctx *ctx;

	list_for_each_entry(ctx, &transfer->contexts, link)
		rw_ctx_unmap(transfer, conn, ctx);
	transfer->requests = 0;
	transfer->deferred = true;
}

/*
 * CONFIG_DMA_API_DEBUG warns of two mappings for the device to write that start in one
 * cache line. They would after a tiny Read segment, as a client whose DMA bounces sends.
 */
static bool starts_in_mapped_line(struct svcrdma_transfer *transfer, struct rw_ctx *ctx)
{
	struct rw_ctx *last = list_first_entry_or_null(&transfer->contexts, struct rw_ctx, link);

	return transfer->direction == DMA_FROM_DEVICE && last &&
	       (sg_phys(&last->sg[last->entries - 1]) ^ sg_phys(ctx->sg)) < L1_CACHE_BYTES;
}

/* Adds a context from the front of @rest, which moves past it. */
static int add_rw_ctx(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
		      const struct xdr_buf *buf, struct svcrdma_extent *rest,
		      struct rw_ctx_limits limits)
{
	struct rpcrdma_cursor cursor = rpcrdma_cursor(buf, rest->start, rest->length);
	struct rw_ctx *ctx = rw_ctx_create(&cursor, limits);
	int err;

	if (!ctx)
		return -ENOMEM;
	if (unlikely(starts_in_mapped_line(transfer, ctx))) {
		kfree(ctx);
		return -EAGAIN;
	}
	ctx->handle = rest->handle;
	ctx->offset = rest->offset;
	err = transfer->deferred ? 0 : rw_ctx_map(transfer, conn, ctx);
	if (unlikely(svcrdma_is_shortage(err)) && transfer->direction == DMA_TO_DEVICE) {
		defer_mapping(transfer, conn);
	} else if (unlikely(err)) {
		kfree(ctx);
		return err;
	}

	for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < ctx->entries; i++)
		get_page(sg_page(&ctx->sg[i]));
	list_add(&ctx->link, &transfer->contexts);
	transfer->bytes += cursor.offset - rest->start;
	transfer->end = cursor.offset;
	svcrdma_extent_skip(rest, cursor.offset - rest->start);
	return 0;
}

/*
 * Adds the movement of one remote extent of @buf, in an entered connection.
 *
 * Writes that lack mappings or MRs are added all the same, and @transfer->deferred
 * is set. Reads go as far as those last.
 *
 * Return: 0 or an errno; -EAGAIN if the rest must wait for Reads to end, and free an
 * MR or a cache line. The contexts that were made stay either way.
 */
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, struct svcrdma_extent extent)
{
	u32 mr_pages = conn->device->ib->attrs.max_fast_reg_page_list_len;
	int err = 0;

	while (extent.length && !err) {
		struct rw_ctx_limits limits = {
			/* A multiple of send_sges, so that only the last request is short. */
			.entries = rounddown(MAX_ENTRIES, conn->limits.send_sges),
			.folio_pages = min_not_zero(mr_pages, MAX_MR_PAGES),
		};

		/*
		 * An MR refuses the gap that bounce buffers may put beside a partial
		 * page (-EINVAL), and swiotlb may be nearly full (-EIO). So try smaller.
		 */
		do {
			err = add_rw_ctx(transfer, conn, buf, &extent, limits);
			limits = (struct rw_ctx_limits) { .entries = limits.entries / 2 };
		} while ((err == -EINVAL || err == -EIO) && limits.entries);
	}
	return err;
}

/* Tries again for a deferred transfer. Return: 0, or an errno with nothing mapped. */
int svcrdma_transfer_map(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct rw_ctx *ctx;

	list_for_each_entry(ctx, &transfer->contexts, link) {
		int err = rw_ctx_map(transfer, conn, ctx);

		if (err) {
			defer_mapping(transfer, conn);
			return err;
		}
	}
	transfer->deferred = false;
	return 0;
}

/* Return: all the work requests, followed by @next. */
struct ib_send_wr *svcrdma_transfer_wrs(struct svcrdma_transfer *transfer,
					struct rpcrdma_conn *conn, struct ib_send_wr *next)
{
	struct rw_ctx *ctx;

	list_for_each_entry(ctx, &transfer->contexts, link)
		next = rdma_rw_ctx_wrs(&ctx->rw, conn->qp, conn->port, NULL, next);
	return next;
}

/* @transfer has Reads, and is not on iWARP. Return: the work request in @reread. */
struct ib_send_wr *svcrdma_transfer_reread(struct svcrdma_transfer *transfer,
					   struct rpcrdma_conn *conn,
					   struct svcrdma_reread *reread)
{
	struct rw_ctx *ctx = list_first_entry(&transfer->contexts, struct rw_ctx, link);

	reread->sge = (struct ib_sge) {
		.addr = sg_dma_address(ctx->sg),
		.length = 1,
		.lkey = conn->qp->pd->local_dma_lkey,
	};
	reread->wr = (struct ib_rdma_wr) {
		.wr = { .opcode = IB_WR_RDMA_READ, .sg_list = &reread->sge, .num_sge = 1 },
		.rkey = ctx->handle,
		.remote_addr = ctx->offset,
	};
	return &reread->wr.wr;
}

/*
 * The RDMA core needs the QP to end a context, but the device may use the pages
 * until the QP has gone. So the core is given no entries to unmap.
 */
void svcrdma_transfer_leave_qp(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct rw_ctx *ctx;

	list_for_each_entry(ctx, &transfer->contexts, link) {
		rdma_rw_ctx_destroy(&ctx->rw, conn->qp, conn->port, ctx->sg, 0,
				    transfer->direction);
		ctx->state = RW_CTX_MAPPED;
	}
}

/* The chain has retired, or was never submitted. */
void svcrdma_transfer_release(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct rw_ctx *ctx, *next;

	list_for_each_entry_safe(ctx, next, &transfer->contexts, link) {
		rw_ctx_unmap(transfer, conn, ctx);
		for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < ctx->entries; i++)
			put_page(sg_page(&ctx->sg[i]));
		kfree(ctx);
	}
	svcrdma_transfer_init(transfer, transfer->direction);
}

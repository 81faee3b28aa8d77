// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA Reads and Writes between an xdr_buf and the client's memory. The RDMA
 * core makes the work requests, and registers memory where the device needs it.
 */

#include <rdma/rw.h>

#include "svcrdma.h"

/* A Write holds a reference to each page, so nfsd may let go of them at once. */
struct piece {
	struct list_head link;
	struct rdma_rw_ctx rw;
	u32 entries;
	struct scatterlist sg[];
};

/* So that a piece is never a high-order allocation. */
#define MAX_ENTRIES	((SZ_4K - sizeof(struct piece)) / sizeof(struct scatterlist))

/* The RDMA core makes no deeper MR, and counts on a piece's entries to fit one. */
#define MAX_MR_PAGES	256U

/* How large a piece may be. Without @folio_pages, each entry is one page. */
struct piece_limits {
	u32 entries;
	u32 folio_pages;
};

void svcrdma_transfer_init(struct svcrdma_transfer *transfer, enum dma_data_direction direction)
{
	*transfer = (struct svcrdma_transfer) { .direction = direction };
	INIT_LIST_HEAD(&transfer->pieces);
}

static struct piece *piece_create(struct rpcrdma_cursor *cursor, struct piece_limits most)
{
	u32 entries = min_t(u32, most.entries, cursor->remaining / PAGE_SIZE + 2);
	struct piece *piece = kmalloc(struct_size(piece, sg, entries), GFP_KERNEL);

	if (!piece)
		return NULL;
	sg_init_table(piece->sg, entries);
	piece->entries = rpcrdma_cursor_to_folios(cursor, piece->sg, entries, most.folio_pages) ?:
			 rpcrdma_cursor_to_sg(cursor, piece->sg, entries);
	sg_mark_end(&piece->sg[piece->entries - 1]);
	return piece;
}

/* Adds a piece from the front of @rest, which moves past it. */
static int add_piece(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
		     const struct xdr_buf *buf, struct svcrdma_extent *rest,
		     struct piece_limits most)
{
	struct rpcrdma_cursor cursor = rpcrdma_cursor(buf, rest->start, rest->length);
	struct piece *piece = piece_create(&cursor, most);
	int requests;

	if (!piece)
		return -ENOMEM;
	requests = rdma_rw_ctx_init(&piece->rw, conn->qp, conn->cm_id->port_num, piece->sg,
				    piece->entries, 0, rest->offset, rest->handle,
				    transfer->direction);
	if (requests < 0) {
		kfree(piece);
		return requests;
	}

	for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < piece->entries; i++)
		get_page(sg_page(&piece->sg[i]));
	list_add(&piece->link, &transfer->pieces);
	transfer->requests += requests;
	transfer->bytes += cursor.offset - rest->start;
	transfer->end = cursor.offset;
	svcrdma_extent_skip(rest, cursor.offset - rest->start);
	return 0;
}

/*
 * Adds the movement of one remote extent of @buf, in an entered connection.
 *
 * Return: 0 or an errno; -EAGAIN if the QP has no MR to spare. The pieces that
 * were made stay either way.
 */
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, struct svcrdma_extent extent)
{
	u32 mr_pages = conn->pd->device->attrs.max_fast_reg_page_list_len;
	int err = 0;

	while (extent.length && !err) {
		struct piece_limits most = {
			/* Whole work requests, with none left half empty in mid-transfer. */
			.entries = rounddown(MAX_ENTRIES, conn->limits.send_sges),
			.folio_pages = min_not_zero(mr_pages, MAX_MR_PAGES),
		};

		/* An MR refuses the gap that bounce buffers may put beside a partial page. */
		do {
			err = add_piece(transfer, conn, buf, &extent, most);
			most = (struct piece_limits) { .entries = most.entries / 2 };
		} while (err == -EINVAL && most.entries);
	}
	return err;
}

/* Return: a chain of all the work requests, which goes on with @next. */
struct ib_send_wr *svcrdma_transfer_chain(struct svcrdma_transfer *transfer,
					  struct rpcrdma_conn *conn, struct ib_send_wr *next)
{
	struct piece *piece;

	list_for_each_entry(piece, &transfer->pieces, link)
		next = rdma_rw_ctx_wrs(&piece->rw, conn->qp, conn->cm_id->port_num, NULL, next);
	return next;
}

/* The chain has retired, or was never submitted. */
void svcrdma_transfer_release(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct piece *piece, *next;

	list_for_each_entry_safe(piece, next, &transfer->pieces, link) {
		rdma_rw_ctx_destroy(&piece->rw, conn->qp, conn->cm_id->port_num, piece->sg,
				    piece->entries, transfer->direction);
		for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < piece->entries; i++)
			put_page(sg_page(&piece->sg[i]));
		kfree(piece);
	}
	svcrdma_transfer_init(transfer, transfer->direction);
}

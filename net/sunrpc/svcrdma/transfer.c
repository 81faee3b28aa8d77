// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA Reads and Writes between an xdr_buf and the client's memory. The RDMA
 * core makes the work requests, and registers memory where the device needs it.
 */

#include <rdma/rw.h>

#include "svcrdma.h"

/* It holds a reference to each page, so the owner may let go of them at once. */
struct piece {
	struct list_head link;
	struct rdma_rw_ctx rw;
	u32 entries;
	struct scatterlist sg[];
};

/* So that a piece is never a high-order allocation, and always fits one MR. */
#define MAX_ENTRIES	((SZ_4K - sizeof(struct piece)) / sizeof(struct scatterlist))

void svcrdma_transfer_init(struct svcrdma_transfer *transfer, enum dma_data_direction direction)
{
	*transfer = (struct svcrdma_transfer) { .direction = direction };
	INIT_LIST_HEAD(&transfer->pieces);
}

static struct piece *piece_create(struct rpcrdma_conn *conn, struct rpcrdma_cursor *cursor)
{
	/* Whole work requests, with none left half empty in mid-transfer. */
	u32 most = rounddown(MAX_ENTRIES, conn->limits.send_sges);
	u32 entries = min_t(u32, most, cursor->remaining / PAGE_SIZE + 2);
	struct piece *piece = kmalloc(struct_size(piece, sg, entries), GFP_KERNEL);

	if (!piece)
		return NULL;
	sg_init_table(piece->sg, entries);
	piece->entries = rpcrdma_cursor_to_sg(cursor, piece->sg, entries);
	sg_mark_end(&piece->sg[piece->entries - 1]);
	return piece;
}

/*
 * Adds the movement of one remote extent of @buf, in an entered connection.
 *
 * Return: 0 or an errno; -EAGAIN if the QP has no MR to spare. The pieces that
 * were made stay either way.
 */
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, const struct svcrdma_extent *extent)
{
	struct rpcrdma_cursor cursor = rpcrdma_cursor(buf, extent->start, extent->length);

	while (cursor.remaining) {
		u32 start = cursor.offset;
		struct piece *piece = piece_create(conn, &cursor);
		int requests;

		if (!piece)
			return -ENOMEM;
		requests = rdma_rw_ctx_init(&piece->rw, conn->qp, conn->cm_id->port_num,
					    piece->sg, piece->entries, 0,
					    extent->offset + (start - extent->start),
					    extent->handle, transfer->direction);
		if (requests < 0) {
			kfree(piece);
			return requests;
		}

		for (u32 i = 0; i < piece->entries; i++)
			get_page(sg_page(&piece->sg[i]));
		list_add(&piece->link, &transfer->pieces);
		transfer->requests += requests;
		transfer->bytes += cursor.offset - start;
		transfer->end = cursor.offset;
	}
	return 0;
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
		for (u32 i = 0; i < piece->entries; i++)
			put_page(sg_page(&piece->sg[i]));
		kfree(piece);
	}
	svcrdma_transfer_init(transfer, transfer->direction);
}

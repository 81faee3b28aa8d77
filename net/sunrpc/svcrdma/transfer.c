// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA Reads and Writes between an xdr_buf and the client's memory. The RDMA
 * core makes the work requests, and registers memory where the device needs it.
 */

#include <rdma/rw.h>

#include "svcrdma.h"

enum piece_state {
	PIECE_UNMAPPED,		/* a Write that waits for mappings */
	PIECE_READY,		/* it has a mapping and work requests */
	PIECE_MAPPED,		/* the work requests have gone with the QP */
};

/* A Write holds a reference to each page, so nfsd may let go of them at once. */
struct piece {
	struct list_head link;
	struct rdma_rw_ctx rw;
	enum piece_state state;
	u32 handle;
	u64 offset;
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
	piece->state = PIECE_UNMAPPED;
	sg_init_table(piece->sg, entries);
	piece->entries = rpcrdma_cursor_to_folios(cursor, piece->sg, entries, most.folio_pages) ?:
			 rpcrdma_cursor_to_sg(cursor, piece->sg, entries);
	sg_mark_end(&piece->sg[piece->entries - 1]);
	return piece;
}

static int map_piece(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
		     struct piece *piece)
{
	int requests = rdma_rw_ctx_init(&piece->rw, conn->qp, conn->port, piece->sg, piece->entries,
					0, piece->offset, piece->handle, transfer->direction);

	if (requests < 0)
		return requests;
	piece->state = PIECE_READY;
	transfer->requests += requests;
	return 0;
}

static void unmap_piece(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			struct piece *piece)
{
	if (likely(piece->state == PIECE_READY))
		rdma_rw_ctx_destroy(&piece->rw, conn->qp, conn->port, piece->sg, piece->entries,
				    transfer->direction);
	else if (piece->state == PIECE_MAPPED)
		ib_dma_unmap_sg(conn->device, piece->sg, piece->entries, transfer->direction);
	piece->state = PIECE_UNMAPPED;
}

/* Writes that each kept what they had could wait for one another for ever. */
static void defer_mapping(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct piece *piece;

	list_for_each_entry(piece, &transfer->pieces, link)
		unmap_piece(transfer, conn, piece);
	transfer->requests = 0;
	transfer->deferred = true;
}

/* Adds a piece from the front of @rest, which moves past it. */
static int add_piece(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
		     const struct xdr_buf *buf, struct svcrdma_extent *rest,
		     struct piece_limits most)
{
	struct rpcrdma_cursor cursor = rpcrdma_cursor(buf, rest->start, rest->length);
	struct piece *piece = piece_create(&cursor, most);
	int err;

	if (!piece)
		return -ENOMEM;
	piece->handle = rest->handle;
	piece->offset = rest->offset;
	err = transfer->deferred ? 0 : map_piece(transfer, conn, piece);
	if (unlikely(svcrdma_is_shortage(err)) && transfer->direction == DMA_TO_DEVICE) {
		defer_mapping(transfer, conn);
	} else if (unlikely(err)) {
		kfree(piece);
		return err;
	}

	for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < piece->entries; i++)
		get_page(sg_page(&piece->sg[i]));
	list_add(&piece->link, &transfer->pieces);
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
 * Return: 0 or an errno; -EAGAIN if the QP has no MR to spare. The pieces that
 * were made stay either way.
 */
int svcrdma_transfer_add(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn,
			 const struct xdr_buf *buf, struct svcrdma_extent extent)
{
	u32 mr_pages = conn->device->attrs.max_fast_reg_page_list_len;
	int err = 0;

	while (extent.length && !err) {
		struct piece_limits most = {
			/* Whole work requests, with none left half empty in mid-transfer. */
			.entries = rounddown(MAX_ENTRIES, conn->limits.send_sges),
			.folio_pages = min_not_zero(mr_pages, MAX_MR_PAGES),
		};

		/*
		 * An MR refuses the gap that bounce buffers may put beside a partial
		 * page (-EINVAL), and there may be only a few of those left (-EIO).
		 */
		do {
			err = add_piece(transfer, conn, buf, &extent, most);
			most = (struct piece_limits) { .entries = most.entries / 2 };
		} while ((err == -EINVAL || err == -EIO) && most.entries);
	}
	return err;
}

/* Tries again for a deferred transfer. Return: 0, or an errno with nothing mapped. */
int svcrdma_transfer_map(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct piece *piece;

	list_for_each_entry(piece, &transfer->pieces, link) {
		int err = map_piece(transfer, conn, piece);

		if (err) {
			defer_mapping(transfer, conn);
			return err;
		}
	}
	transfer->deferred = false;
	return 0;
}

/* Return: a chain of all the work requests, which goes on with @next. */
struct ib_send_wr *svcrdma_transfer_chain(struct svcrdma_transfer *transfer,
					  struct rpcrdma_conn *conn, struct ib_send_wr *next)
{
	struct piece *piece;

	list_for_each_entry(piece, &transfer->pieces, link)
		next = rdma_rw_ctx_wrs(&piece->rw, conn->qp, conn->port, NULL, next);
	return next;
}

/*
 * The RDMA core needs the QP to end a context, but the device may use the pages
 * until the QP has gone. So the core is given no entries to unmap.
 */
void svcrdma_transfer_leave_qp(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct piece *piece;

	list_for_each_entry(piece, &transfer->pieces, link) {
		rdma_rw_ctx_destroy(&piece->rw, conn->qp, conn->port, piece->sg, 0,
				    transfer->direction);
		piece->state = PIECE_MAPPED;
	}
}

/* The chain has retired, or was never submitted. */
void svcrdma_transfer_release(struct svcrdma_transfer *transfer, struct rpcrdma_conn *conn)
{
	struct piece *piece, *next;

	list_for_each_entry_safe(piece, next, &transfer->pieces, link) {
		unmap_piece(transfer, conn, piece);
		for (u32 i = 0; transfer->direction == DMA_TO_DEVICE && i < piece->entries; i++)
			put_page(sg_page(&piece->sg[i]));
		kfree(piece);
	}
	svcrdma_transfer_init(transfer, transfer->direction);
}

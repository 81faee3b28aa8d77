// SPDX-License-Identifier: GPL-2.0
/*
 * The one place that knows how bytes are spread over an xdr_buf.
 */

#include <linux/export.h>
#include <linux/highmem.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sunrpc/rpcrdma_cursor.h>

/* Bytes that lie in one page. */
struct piece {
	struct page *page;
	u32 offset;
	u32 length;
};

/**
 * rpcrdma_cursor - select a range of an xdr_buf
 * @buf: its head and tail must be in the kernel's linear mapping
 * @offset: of the first byte
 * @length: of the range
 *
 * Return: a cursor over as much of the range as @buf has.
 */
struct rpcrdma_cursor rpcrdma_cursor(const struct xdr_buf *buf, u32 offset,
				     u32 length)
{
	u32 size = buf->head->iov_len + buf->page_len + buf->tail->iov_len;

	return (struct rpcrdma_cursor) {
		.buf = buf,
		.offset = offset,
		.remaining = offset < size ? min(length, size - offset) : 0,
	};
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cursor, RPCRDMA);

static struct piece kvec_piece(const struct kvec *kvec, u32 offset)
{
	const void *start = kvec->iov_base + offset;

	return (struct piece) {
		.page = virt_to_page(start),
		.offset = offset_in_page(start),
		.length = kvec->iov_len - offset,
	};
}

static struct piece pages_piece(const struct xdr_buf *buf, u32 offset)
{
	u32 start = buf->page_base + offset;

	return (struct piece) {
		.page = buf->pages[start >> PAGE_SHIFT],
		.offset = offset_in_page(start),
		.length = buf->page_len - offset,
	};
}

static __always_inline struct piece peek(const struct rpcrdma_cursor *cursor)
{
	const struct xdr_buf *buf = cursor->buf;
	u32 pages_start = buf->head->iov_len;
	u32 tail_start = pages_start + buf->page_len;
	struct piece piece;

	if (cursor->offset < pages_start)
		piece = kvec_piece(buf->head, cursor->offset);
	else if (cursor->offset < tail_start)
		piece = pages_piece(buf, cursor->offset - pages_start);
	else
		piece = kvec_piece(buf->tail, cursor->offset - tail_start);

	piece.length = min(piece.length, cursor->remaining);
	piece.length = min_t(u32, piece.length, PAGE_SIZE - piece.offset);
	return piece;
}

static void advance(struct rpcrdma_cursor *cursor, u32 length)
{
	cursor->offset += length;
	cursor->remaining -= length;
}

/**
 * rpcrdma_cursor_read - copy a range out of its xdr_buf
 * @cursor: the range
 * @to: where its bytes go
 *
 * Return: the bytes copied.
 */
u32 rpcrdma_cursor_read(struct rpcrdma_cursor cursor, void *to)
{
	u32 done = 0;

	while (cursor.remaining) {
		struct piece piece = peek(&cursor);

		memcpy_from_page(to + done, piece.page, piece.offset, piece.length);
		advance(&cursor, piece.length);
		done += piece.length;
	}
	return done;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cursor_read, RPCRDMA);

/**
 * rpcrdma_cursor_write - fill a range of an xdr_buf
 * @cursor: the range
 * @from: its new bytes
 *
 * Return: the bytes copied.
 */
u32 rpcrdma_cursor_write(struct rpcrdma_cursor cursor, const void *from)
{
	u32 done = 0;

	while (cursor.remaining) {
		struct piece piece = peek(&cursor);

		memcpy_to_page(piece.page, piece.offset, from + done, piece.length);
		advance(&cursor, piece.length);
		done += piece.length;
	}
	return done;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cursor_write, RPCRDMA);

/* sg_next() is a function call on some kernels, and chains are rare. */
static struct scatterlist *next_entry(struct scatterlist *sg)
{
	return unlikely(sg_is_chain(sg + 1)) ? sg_next(sg) : sg + 1;
}

/* Adds after *@sg the whole pages that follow in the page array: most of any payload. */
static u32 add_whole_pages(struct rpcrdma_cursor *cursor, struct scatterlist **sg, u32 most)
{
	const struct xdr_buf *buf = cursor->buf;
	u32 offset = cursor->offset - buf->head->iov_len;
	u32 start = buf->page_base + offset;
	struct scatterlist *last = *sg;
	u32 count;

	if (cursor->offset < buf->head->iov_len || offset >= buf->page_len || offset_in_page(start))
		return 0;
	count = min_t(u32, most, min(cursor->remaining, buf->page_len - offset) / PAGE_SIZE);
	for (u32 i = 0; i < count; i++) {
		last = next_entry(last);
		sg_set_page(last, buf->pages[start / PAGE_SIZE + i], PAGE_SIZE, 0);
	}
	advance(cursor, count * PAGE_SIZE);
	*sg = last;
	return count;
}

/**
 * rpcrdma_cursor_to_sg - describe the next gap-free run of a range
 * @cursor: moved past the run
 * @sg: an initialised scatterlist; its end mark is left alone
 * @max_entries: how much of @sg may be used
 *
 * Only the start and the end of a gap-free run lie inside a page. That is what
 * one MR can cover.
 *
 * Return: the entries used, one for each page.
 */
u32 rpcrdma_cursor_to_sg(struct rpcrdma_cursor *cursor, struct scatterlist *sg,
			 u32 max_entries)
{
	u32 entries = 0;

	while (cursor->remaining && entries < max_entries) {
		struct piece piece = peek(cursor);

		if (entries && piece.offset)
			break;
		if (entries++)
			sg = sg_next(sg);
		sg_set_page(sg, piece.page, piece.length, piece.offset);
		advance(cursor, piece.length);
		if (piece.offset + piece.length < PAGE_SIZE)
			break;
		entries += add_whole_pages(cursor, &sg, max_entries - entries);
	}
	return entries;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cursor_to_sg, RPCRDMA);

// SPDX-License-Identifier: GPL-2.0

#include <linux/sunrpc/rpcrdma_cursor.h>

#include "property.h"

#define MAX_PAGES	6

/* An xdr_buf of any shape, and the same bytes in one array. */
static struct xdr_buf buf;
static struct page *pages[MAX_PAGES];
static u8 *flat;

static u8 *byte_at(u32 offset)
{
	if (offset < buf.head[0].iov_len)
		return buf.head->iov_base + offset;
	offset -= buf.head[0].iov_len;
	if (offset >= buf.page_len)
		return buf.tail->iov_base + offset - buf.page_len;
	offset += buf.page_base;
	return (u8 *)pages[offset / PAGE_SIZE] + offset % PAGE_SIZE;
}

static void draw_kvec(struct kvec *kvec)
{
	free(kvec->iov_base);
	kvec->iov_len = draw(0, one_in(4) ? 2 * PAGE_SIZE : 200);
	kvec->iov_base = malloc(kvec->iov_len);
}

static void draw_buf(void)
{
	for (int i = 0; i < MAX_PAGES; i++)
		pages[i] = pages[i] ?: aligned_alloc(PAGE_SIZE, PAGE_SIZE);
	draw_kvec(buf.head);
	draw_kvec(buf.tail);
	buf.pages = pages;
	buf.page_base = draw(0, 2 * PAGE_SIZE);
	buf.page_len = draw(0, MAX_PAGES * PAGE_SIZE - buf.page_base);
	buf.len = buf.head[0].iov_len + buf.page_len + buf.tail->iov_len;

	free(flat);
	flat = draw_bytes(buf.len);
	for (u32 i = 0; i < buf.len; i++)
		*byte_at(i) = flat[i];
}

static struct rpcrdma_cursor draw_range(void)
{
	u32 offset;

	draw_buf();
	offset = draw(0, buf.len);
	return rpcrdma_cursor(&buf, offset, draw(0, buf.len - offset));
}

static void a_range_is_cut_to_the_buffer(void **state)
{
	const struct xdr_buf shape = {
		.head[0].iov_len = 10, .page_len = 20, .tail[0].iov_len = 5
	};

	assert_int_equal(rpcrdma_cursor(&shape, 0, U32_MAX).remaining, 35);
	assert_int_equal(rpcrdma_cursor(&shape, 30, 4).remaining, 4);
	assert_int_equal(rpcrdma_cursor(&shape, 30, 6).remaining, 5);
	assert_int_equal(rpcrdma_cursor(&shape, U32_MAX, U32_MAX).remaining, 0);
}

static void reading_gives_the_range(void)
{
	struct rpcrdma_cursor range = draw_range();
	u8 *copy = malloc(range.remaining);

	assert_int_equal(rpcrdma_cursor_read(range, copy), range.remaining);
	assert_false(memcmp(copy, flat + range.offset, range.remaining));
	free(copy);
}

static void writing_changes_the_range_alone(void)
{
	struct rpcrdma_cursor range = draw_range();
	u8 *fresh = draw_bytes(range.remaining);
	u32 same = 0;

	assert_int_equal(rpcrdma_cursor_write(range, fresh), range.remaining);
	memcpy(flat + range.offset, fresh, range.remaining);
	while (same < buf.len && *byte_at(same) == flat[same])
		same++;
	assert_int_equal(same, buf.len);
	free(fresh);
}

static void runs_cover_the_range_without_gaps(void)
{
	struct rpcrdma_cursor range = draw_range();
	u32 offset = range.offset, end = offset + range.remaining;
	u32 most = draw(1, MAX_PAGES);
	struct scatterlist *sg = malloc(most * sizeof(*sg));

	while (range.remaining) {
		u32 entries = rpcrdma_cursor_to_sg(&range, sg, most);

		assert_in_range(entries, 1, most);
		for (u32 i = 0; i < entries; offset += sg[i++].length) {
			assert_true(i == 0 || sg[i].offset == 0);
			assert_true(i == entries - 1 || sg[i].offset + sg[i].length == PAGE_SIZE);
			assert_false(memcmp(page_bytes(sg[i].page, sg[i].offset, sg[i].length),
					    flat + offset, sg[i].length));
		}
	}
	assert_int_equal(offset, end);
	free(sg);
}

static void the_pages_are_one_run(void)
{
	struct scatterlist sg[MAX_PAGES];
	struct rpcrdma_cursor range;

	draw_buf();
	range = rpcrdma_cursor(&buf, buf.head[0].iov_len, buf.page_len);
	rpcrdma_cursor_to_sg(&range, sg, MAX_PAGES);
	assert_int_equal(range.remaining, 0);
}

#define MANY_PAGES	80

/* Pages that mostly follow one another, in folios of any size. Nothing reads them. */
static struct rpcrdma_cursor draw_folios(u32 jump_once_in)
{
	static struct page *many[MANY_PAGES];
	static struct xdr_buf shape = { .pages = many };
	struct page *next = (struct page *)(1024 * PAGE_SIZE);

	for (int i = 0; i < MANY_PAGES; i++) {
		if (jump_once_in && one_in(jump_once_in))
			next += draw(1, 40);
		many[i] = next++;
	}
	shape.page_len = draw(1, MANY_PAGES * PAGE_SIZE);
	return rpcrdma_cursor(&shape, 0, shape.page_len);
}

static void an_entry_stays_in_one_folio_and_keeps_the_order(void)
{
	struct rpcrdma_cursor range = draw_folios(10);
	u32 max_entries = draw(1, MANY_PAGES), max_pages = draw(1, MANY_PAGES);
	struct scatterlist *sg = malloc(max_entries * sizeof(*sg));
	u32 entries, bytes = 0;

	shim_folio_pages = 1 << draw(1, 6);
	entries = rpcrdma_cursor_to_folios(&range, sg, max_entries, max_pages);
	assert_in_range(entries, 1, max_entries);
	for (u32 i = 0; i < entries; bytes += sg[i++].length) {
		assert_int_equal(offset_in_page(bytes) + sg[i].offset, 0);
		assert_in_range(sg[i].length, 1, SZ_64K);
		for (u32 n = 0; n * PAGE_SIZE < sg[i].length; n++) {
			assert_ptr_equal(sg[i].page + n, range.buf->pages[bytes / PAGE_SIZE + n]);
			assert_ptr_equal(page_folio(sg[i].page + n), page_folio(sg[i].page));
		}
	}
	assert_int_equal(range.offset, bytes);
	assert_in_range(bytes, 1, min(max_pages * PAGE_SIZE, range.buf->page_len));
	free(sg);
}

static void a_whole_folio_is_one_entry(void)
{
	struct rpcrdma_cursor range = draw_folios(0);
	struct scatterlist sg[MANY_PAGES];

	shim_folio_pages = 8;
	assert_int_equal(rpcrdma_cursor_to_folios(&range, sg, MANY_PAGES, MANY_PAGES),
			 DIV_ROUND_UP(range.buf->page_len, 8 * PAGE_SIZE));
	assert_int_equal(range.remaining, 0);
}

static void small_folios_and_partial_pages_are_left_alone(void)
{
	struct rpcrdma_cursor range = draw_folios(0);
	struct rpcrdma_cursor partial = rpcrdma_cursor(range.buf, 1, U32_MAX);
	struct scatterlist sg[MANY_PAGES];

	shim_folio_pages = 8;
	assert_int_equal(rpcrdma_cursor_to_folios(&partial, sg, MANY_PAGES, MANY_PAGES), 0);
	assert_int_equal(rpcrdma_cursor_to_folios(&range, sg, MANY_PAGES, 0), 0);
	shim_folio_pages = 1;
	assert_int_equal(rpcrdma_cursor_to_folios(&range, sg, MANY_PAGES, MANY_PAGES), 0);
	assert_int_equal(range.offset, 0);
}

int main(void)
{
	const struct CMUnitTest cursor_tests[] = {
		cmocka_unit_test(a_range_is_cut_to_the_buffer),
		property(reading_gives_the_range),
		property(writing_changes_the_range_alone),
		property(runs_cover_the_range_without_gaps),
		property(the_pages_are_one_run),
		property(an_entry_stays_in_one_folio_and_keeps_the_order),
		property(a_whole_folio_is_one_entry),
		property(small_folios_and_partial_pages_are_left_alone),
	};

	return cmocka_run_group_tests(cursor_tests, NULL, NULL);
}

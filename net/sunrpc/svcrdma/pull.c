// SPDX-License-Identifier: GPL-2.0
/*
 * Pulling a call's Read chunks.
 *
 * The thread that first sees the call gives up pages for it, posts the RDMA
 * Reads and goes on to other work. Their completion makes the call ready again,
 * and whichever thread takes it then gets the pages in place of its own.
 *
 * On iWARP each Read needs an MR, and a QP has few. So a pull goes as far as the
 * MRs last, and round again for the rest.
 */

#include "svcrdma.h"
#include <trace/events/svcrdma.h>

/**
 * struct svcrdma_pull - a call that is being put together
 * @call: its call
 * @op: the Reads of the current round
 * @reads: their mappings
 * @posted: when they were submitted
 * @starved_since: when the pull began to wait for an MR; 0 if it does not
 * @next: where in the RPC message the next round starts
 * @all_posted: there is no next round
 * @buf: the whole RPC message
 * @page_count: of @pages that are still ours
 * @pages: of @buf
 */
struct svcrdma_pull {
	struct svcrdma_call *call;
	struct rpcrdma_op op;
	struct svcrdma_transfer reads;
	ktime_t posted;
	ktime_t starved_since;
	u32 next;
	bool all_posted;
	struct xdr_buf buf;
	u32 page_count;
	struct page *pages[];
};

/* The head is one page, unless the call has several data items. */
static struct svcrdma_pull *pull_create(struct svcrdma_call *call, struct svc_rqst *rqstp)
{
	const struct svcrdma_call_layout *layout = &call->layout;
	u32 page_len = layout->length - layout->head_length;
	u32 page_count = DIV_ROUND_UP(page_len, PAGE_SIZE);
	struct svcrdma_pull *pull = kvzalloc(struct_size(pull, pages, page_count), GFP_KERNEL);
	struct page *head;

	if (!pull)
		return NULL;
	head = alloc_pages(GFP_KERNEL | __GFP_COMP | __GFP_NOWARN, get_order(layout->head_length));
	if (!head) {
		kvfree(pull);
		return NULL;
	}

	pull->call = call;
	svcrdma_transfer_init(&pull->reads, DMA_FROM_DEVICE);
	xdr_buf_init(&pull->buf, page_address(head), layout->head_length);
	pull->buf.pages = pull->pages;
	pull->buf.page_len = page_len;

	/* sunrpc refills the slots before this thread takes another call. */
	pull->page_count = page_count;
	for (u32 i = 0; i < page_count; i++)
		swap(pull->pages[i], rqstp->rq_pages[i]);
	compat_svc_pages_taken(rqstp, page_count);
	return pull;
}

void svcrdma_pull_free(struct svcrdma_pull *pull)
{
	release_pages(pull->pages, pull->page_count);
	put_page(virt_to_page(pull->buf.head->iov_base));
	kvfree(pull);
}

/* Any MRs that it held are back, so every starved pull may try again. */
static void end_round(struct svcrdma_pull *pull, bool starved)
{
	struct svcrdma_conn *conn = call_conn(pull->call);

	spin_lock(&conn->lock);
	conn->pulling--;
	list_add_tail(&pull->call->link, &conn->starved);
	if (!starved || !conn->pulling)
		list_splice_init(&conn->starved, &conn->ready);
	svcrdma_announce_calls(conn);
}

/* After an error the connection has failed, and teardown releases the call. */
static void reads_retired(struct rpcrdma_op *op)
{
	struct svcrdma_pull *pull = container_of(op, struct svcrdma_pull, op);
	struct rpcrdma_conn *core = &call_conn(pull->call)->core;

	if (likely(op->status == IB_WC_SUCCESS)) {
		trace_svcrdma_wc_read(&core->ident, op->cid, op->xid, pull->reads.bytes,
				      pull->posted);
	} else if (op->status == IB_WC_WR_FLUSH_ERR) {
		trace_svcrdma_wc_read_flush(&core->ident, op->cid, op->status, op->vendor_err);
	} else {
		trace_svcrdma_wc_read_err(&core->ident, op->cid, op->status, op->vendor_err);
	}
	pull->all_posted &= op->status == IB_WC_SUCCESS;
	svcrdma_transfer_release(&pull->reads, core);
	end_round(pull, false);
}

static int add_read(const struct svcrdma_extent *extent, void *context)
{
	struct svcrdma_pull *pull = context;
	struct svcrdma_extent rest = *extent;
	u32 skip = pull->next - min(pull->next, extent->start);

	if (!extent->remote || skip >= extent->length)
		return 0;
	if (!skip)
		svcrdma_count(SVCRDMA_READS);
	svcrdma_extent_skip(&rest, skip);
	return svcrdma_transfer_add(&pull->reads, &call_conn(pull->call)->core, &pull->buf, rest);
}

static void post_round(struct svcrdma_conn *conn, struct svcrdma_pull *pull)
{
	struct rpcrdma_conn *core = &conn->core;
	u32 xid = pull->call->header.xid;

	if (pull->starved_since)
		rpcrdma_wait_end(core, RPCRDMA_MR, xid, pull->starved_since);
	pull->starved_since = 0;
	pull->next = pull->reads.end;
	pull->posted = ktime_get();

	rpcrdma_op_init(core, &pull->op, xid, reads_retired);
	pull->op.signaled = true;
	trace_svcrdma_post_read_chunk(&core->ident, pull->op.cid, xid, pull->reads.requests);
	svcrdma_submit(conn, &pull->op, svcrdma_transfer_chain(&pull->reads, core, NULL));
}

/* In an entered connection. The call will come back on the ready list. */
static void start_round(struct svcrdma_conn *conn, struct svcrdma_pull *pull)
{
	struct svcrdma_call *call = pull->call;
	int err;

	spin_lock(&conn->lock);
	conn->pulling++;
	spin_unlock(&conn->lock);

	err = svcrdma_walk_call(&call->header, call_inline_length(call), add_read, pull);
	pull->all_posted = !err;
	if (pull->reads.bytes) {
		post_round(conn, pull);
		return;
	}

	if (err == -EAGAIN && !pull->starved_since)
		pull->starved_since = rpcrdma_wait_start(&conn->core, RPCRDMA_MR, call->header.xid);
	else if (err && err != -EAGAIN)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_RESOURCES,
				  "cannot map memory for an RDMA Read (error %d)", err);
	end_round(pull, err);
}

static int copy_inline(const struct svcrdma_extent *extent, void *context)
{
	struct svcrdma_pull *pull = context;

	if (!extent->remote)
		rpcrdma_cursor_write(rpcrdma_cursor(&pull->buf, extent->start, extent->length),
				     call_inline(pull->call) + extent->offset);
	return 0;
}

/* The CPU writes only now: it may share cache lines with what the device wrote. */
static void fill_gaps(struct svcrdma_pull *pull)
{
	const struct rpcrdma_header *header = &pull->call->header;
	static const u8 zeroes[XDR_UNIT];

	svcrdma_walk_call(header, call_inline_length(pull->call), copy_inline, pull);
	for (u32 i = 0; i < header->read_count; i++) {
		const struct rpcrdma_chunk *item = &header->reads[i];
		u32 end = item->position + item->length;

		if (item->position)
			rpcrdma_cursor_write(rpcrdma_cursor(&pull->buf, end, xdr_pad_size(end)),
					     zeroes);
	}
}

static void present(struct svcrdma_pull *pull, struct svc_rqst *rqstp)
{
	struct xdr_buf *arg = &rqstp->rq_arg;

	fill_gaps(pull);
	release_pages(rqstp->rq_pages, pull->page_count);
	memcpy(rqstp->rq_pages, pull->pages, pull->page_count * sizeof(*pull->pages));
	pull->page_count = 0;

	arg->head[0] = pull->buf.head[0];
	arg->pages = rqstp->rq_pages;
	arg->page_len = pull->buf.page_len;
}

/* Return: true if the call is now whole in rq_arg; false if it has been passed on. */
bool svcrdma_pull(struct svcrdma_call *call, struct svc_rqst *rqstp)
{
	struct svcrdma_conn *conn = call_conn(call);

	if (call->pull && call->pull->all_posted) {
		present(call->pull, rqstp);
		return true;
	}

	if (!call->pull)
		call->pull = pull_create(call, rqstp);
	if (!call->pull)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_RESOURCES,
				  "out of memory for a call of %u bytes", call->layout.length);

	if (rpcrdma_conn_enter(&conn->core)) {
		start_round(conn, call->pull);
		rpcrdma_conn_leave(&conn->core);
	} else {
		svcrdma_call_release(call);
	}
	return false;
}

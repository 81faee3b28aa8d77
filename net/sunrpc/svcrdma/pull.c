// SPDX-License-Identifier: GPL-2.0
/*
 * Pulls a call's Read chunks with RDMA Reads.
 *
 * The thread that first sees the call posts the Reads and goes on to other work.
 * Their completion makes the call ready again, for any thread.
 *
 * On iWARP each Read needs an MR, and a QP has few. DMA mappings can run out too.
 * So the Reads go in rounds, each as far as MRs and mappings last.
 */

#include "budget.h"
#include "pull.h"
#include <trace/events/svcrdma.h>

/*
 * A round that has run has given its MRs back, so every waiting pull may try again.
 * A round that got no MR (-EAGAIN) waits for another pull's round to end, and one
 * that got no DMA mapping waits for svcrdma_pulls_retry().
 */
static void end_round(struct svcrdma_pull *pull, int err)
{
	struct svcrdma_conn *conn = pull->conn;

	spin_lock_bh(&conn->lock);
	conn->pulling--;
	list_add_tail(&pull->call->link, &conn->wait_mapping);
	if (!err || (err == -EAGAIN && !conn->pulling))
		list_splice_init(&conn->wait_mapping, &conn->ready);
	svcrdma_wake_and_unlock(conn);
}

void svcrdma_pulls_retry(struct svcrdma_conn *conn)
{
	spin_lock_bh(&conn->lock);
	list_splice_init(&conn->wait_mapping, &conn->ready);
	svcrdma_wake_and_unlock(conn);
}

static void reads_leave_qp(struct rpcrdma_chain *chain)
{
	struct svcrdma_pull *pull = container_of(chain, struct svcrdma_pull, chain);

	svcrdma_transfer_leave_qp(&pull->reads, &pull->conn->core);
}

/* After an error the connection has failed, and teardown releases the call. */
static void reads_retired(struct rpcrdma_chain *chain)
{
	struct svcrdma_pull *pull = container_of(chain, struct svcrdma_pull, chain);
	const struct rpcrdma_ident *ident = &chain->conn->ident;

	if (likely(chain->status == IB_WC_SUCCESS))
		trace_svcrdma_wc_read(ident, chain->cid, chain->xid, pull->reads.bytes,
				      pull->posted);
	else if (chain->status == IB_WC_WR_FLUSH_ERR)
		trace_svcrdma_wc_read_flush(ident, chain->cid, chain->status, chain->vendor_err);
	else
		trace_svcrdma_wc_read_err(ident, chain->cid, chain->status, chain->vendor_err);
	pull->all_posted &= chain->status == IB_WC_SUCCESS;
	svcrdma_transfer_release(&pull->reads, chain->conn);
	end_round(pull, 0);
}

static int add_read(const struct svcrdma_extent *extent, void *context)
{
	struct svcrdma_pull *pull = context;
	struct svcrdma_extent rest = *extent;
	u32 skip = pull->next - min(pull->next, extent->start);
	int err;

	if (!extent->remote || skip >= extent->length)
		return 0;
	svcrdma_extent_skip(&rest, skip);
	err = svcrdma_transfer_add(&pull->reads, &pull->conn->core, &pull->buf, rest);
	if (!err)
		rpcrdma_count(&pull->conn->core, RPCRDMA_READ_SEGMENTS, 1);
	return err;
}

/*
 * Where a Read's own status cannot be trusted, the chain ends in one that nothing depends
 * on. It must not be empty: see RPCRDMA_QUIRK_EMPTY_SPOILS_READ.
 */
static struct ib_send_wr *status_read(struct svcrdma_pull *pull)
{
	if (!(pull->conn->core.device->quirks & RPCRDMA_QUIRK_FALSE_READ_SUCCESS))
		return NULL;
	return svcrdma_transfer_reread(&pull->reads, &pull->conn->core, &pull->status_read);
}

static void post_round(struct svcrdma_conn *conn, struct svcrdma_pull *pull)
{
	struct rpcrdma_conn *core = &conn->core;
	u32 xid = pull->call->header.xid;

	if (pull->stall_start)
		rpcrdma_stall_end(core, pull->stall_resource, xid, pull->stall_start);
	pull->stall_start = 0;
	pull->next = pull->reads.end;
	pull->posted = ktime_get();

	rpcrdma_chain_init(core, &pull->chain, xid, reads_retired);
	pull->chain.signaled = true;
	pull->chain.leave_qp = reads_leave_qp;
	pull->chain.bytes = pull->reads.bytes;
	trace_svcrdma_post_read_chunk(&core->ident, pull->chain.cid, xid, pull->reads.requests);
	rpcrdma_chain_submit(&pull->chain,
			     svcrdma_transfer_wrs(&pull->reads, core, status_read(pull)));
}

static void start_stall(struct svcrdma_pull *pull, enum rpcrdma_resource resource)
{
	if (pull->stall_start)
		return;
	pull->stall_resource = resource;
	pull->stall_start = rpcrdma_stall_start(&pull->conn->core, resource,
						pull->call->header.xid);
}

/* Enter the connection first. The call will come back on the ready list. */
static void start_round(struct svcrdma_conn *conn, struct svcrdma_pull *pull)
{
	struct svcrdma_call *call = pull->call;
	int err;

	spin_lock_bh(&conn->lock);
	conn->pulling++;
	spin_unlock_bh(&conn->lock);

	err = svcrdma_walk_call(&call->header, call_inline_length(call), add_read, pull);
	pull->all_posted = !err;
	if (pull->reads.bytes) {
		post_round(conn, pull);
		return;
	}

	if (svcrdma_is_shortage(err))
		start_stall(pull, err == -EAGAIN ? RPCRDMA_MR : RPCRDMA_MEMORY);
	else if (err)
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_RESOURCES,
				  "cannot map memory for an RDMA Read (error %d)", err);
	end_round(pull, err);
	if (err && err != -EAGAIN)
		rpcrdma_conn_retry_soon(&conn->core);
}

static int copy_inline(const struct svcrdma_extent *extent, void *context)
{
	struct svcrdma_pull *pull = context;

	if (!extent->remote)
		rpcrdma_cursor_write(rpcrdma_cursor(&pull->buf, extent->start, extent->length),
				     call_inline(pull->call) + extent->offset);
	return 0;
}

/* The inline bytes and pads are copied after the Reads, whose cache lines they may share. */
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

static void set_args(struct svcrdma_pull *pull, struct xdr_buf *arg)
{
	fill_gaps(pull);
	arg->head[0] = pull->buf.head[0];
	arg->page_len = pull->buf.page_len;
	/* nfsd may look at the first page even if there is none. */
	if (arg->page_len)
		arg->pages = pull->pages;
}

/* Enter the connection first. */
static void start_pull(struct svcrdma_conn *conn, struct svcrdma_call *call)
{
	struct svcrdma_pull *pull = call->pull ?: svcrdma_pull_get(conn, call);

	if (!IS_ERR(pull)) {
		call->pull = pull;
		start_round(conn, pull);
	} else if (PTR_ERR(pull) == -EAGAIN) {
		svcrdma_budget_wait(call);
	} else {
		rpcrdma_conn_fail(&conn->core, RPCRDMA_CAUSE_NO_RESOURCES,
				  "out of memory for a call of %u bytes", call->layout.length);
		svcrdma_call_release(call);
	}
}

/* Return: true if the call is now whole in @arg; false if it waits, or has been dropped. */
bool svcrdma_pull(struct svcrdma_call *call, struct xdr_buf *arg)
{
	struct svcrdma_conn *conn = call_conn(call);

	if (call->pull && call->pull->all_posted) {
		set_args(call->pull, arg);
		return true;
	}

	if (rpcrdma_conn_enter(&conn->core)) {
		start_pull(conn, call);
		rpcrdma_conn_leave(&conn->core);
	} else {
		svcrdma_call_release(call);
	}
	return false;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * An RPC as its task sees it: buffers, encoding, timeout and completion.
 */

#include <linux/mempool.h>

#include "xprtrdma.h"

/* For writeback when no memory can be had. READ, WRITE and COMMIT fit. */
#define RESERVE_CALLS	8
#define RESERVE_SIZE	SZ_4K

static mempool_t *reserve;

int xprtrdma_calls_init(void)
{
	reserve = mempool_create_kmalloc_pool(RESERVE_CALLS, RESERVE_SIZE);
	return reserve ? 0 : -ENOMEM;
}

void xprtrdma_calls_exit(void)
{
	mempool_destroy(reserve);
}

int xprtrdma_call_alloc(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	size_t call_size = ALIGN(rqst->rq_callsize, ARCH_DMA_MINALIGN);
	struct xprtrdma_call *call;
	size_t size = struct_size(call, buffers, call_size + rqst->rq_rcvsize);
	bool from_reserve;

	call = kmalloc(ALIGN(size, ARCH_DMA_MINALIGN), rpc_task_gfp_mask());
	from_reserve = !call && RPC_IS_ASYNC(task) && size <= RESERVE_SIZE;
	if (from_reserve)
		call = mempool_alloc(reserve, GFP_NOWAIT);
	if (!call)
		return -ENOMEM;

	call->flight = NULL;
	call->from_reserve = from_reserve;
	rqst->rq_buffer = call->buffers;
	rqst->rq_rbuffer = call->buffers + call_size;
	return 0;
}

static void withdraw(struct rpc_rqst *rqst)
{
	struct xprtrdma_call *call = to_call(rqst);

	/* Pairs with detach_call(): the flight is done with our memory. */
	if (unlikely(smp_load_acquire(&call->flight)))
		xprtrdma_flight_withdraw(to_xprtrdma(rqst->rq_xprt), call);
}

/* The task's pages go away next, whether or not there was a reply. */
void xprtrdma_call_free(struct rpc_task *task)
{
	struct xprtrdma_call *call = to_call(task->tk_rqstp);

	withdraw(task->tk_rqstp);
	if (call->from_reserve)
		mempool_free(call, reserve);
	else
		kfree(call);
}

/* NFS leaves these to the transport, and frees them. */
static int fill_sparse_pages(struct xdr_buf *buf)
{
	for (u32 i = 0; i < DIV_ROUND_UP(buf->page_base + buf->page_len, PAGE_SIZE); i++) {
		if (!buf->pages[i])
			buf->pages[i] = alloc_page(rpc_task_gfp_mask());
		if (!buf->pages[i])
			return -ENOMEM;
	}
	return 0;
}

/* The call has been encoded, perhaps not for the first time. */
int xprtrdma_call_prepare(struct rpc_rqst *rqst, struct xdr_buf *buf)
{
	/* This is the reply to a callback. An error ends its task, quietly. */
	if (!rqst->rq_buffer)
		return xprtrdma_send_ahead(rqst) ? -EALREADY : 0;

	withdraw(rqst);
	return buf->flags & XDRBUF_SPARSE_PAGES ? fill_sparse_pages(buf) : 0;
}

/*
 * The call will be encoded and sent again, which takes a new connection: on
 * this one it would hold two credits, and might be answered only once.
 */
void xprtrdma_call_timed_out(struct rpc_xprt *xprt, struct rpc_task *task)
{
	struct xprtrdma_call *call = to_call(task->tk_rqstp);
	struct xprtrdma_xprt *owner = to_xprtrdma(xprt);

	spin_lock(&owner->lock);
	if (call->flight)
		rpcrdma_conn_fail(&call->flight->conn->core, RPCRDMA_CAUSE_NO_ANSWER,
				  "no answer to the call with XID 0x%08x before its timeout",
				  call->flight->tag.xid);
	spin_unlock(&owner->lock);

	/* Pairs with detach_call(). Encoding may free pages that were exposed. */
	wait_event(owner->detached, !smp_load_acquire(&call->flight));
}

/*
 * Ends a pinned request with a reply of @result bytes, or with an errno.
 *
 * The errno goes in tk_rpc_status, which ends the task at its next step.
 * tk_status would be lost on a task that has yet to notice that it was sent.
 */
void xprtrdma_call_complete(struct rpc_rqst *rqst, int result)
{
	lockdep_assert_held(&rqst->rq_xprt->queue_lock);

	if (unlikely(result < 0))
		cmpxchg(&rqst->rq_task->tk_rpc_status, 0, result);
	xprt_complete_rqst(rqst->rq_task, max(result, 0));
}

// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdma.ko: what the RPC-over-RDMA client and server have in common.
 * Its exports are in a namespace of their own, and are for those two alone.
 */

#include <linux/module.h>
#include <linux/sunrpc/rpcrdma_param.h>

#include "core.h"

unsigned int rpcrdma_send_queue_depth = RPCRDMA_DEFAULT_SEND_DEPTH;
RPCRDMA_PARAM(send_queue_depth, rpcrdma_send_queue_depth, RPCRDMA_MIN_SEND_DEPTH, 16384);
MODULE_PARM_DESC(send_queue_depth, "Entries in a new connection's send queue");

/* Writeback may wait for the first of these, and for the second only if a drain will not do. */
struct workqueue_struct *rpcrdma_stop_wq;
struct workqueue_struct *rpcrdma_destroy_wq;

static int __init rpcrdma_init(void)
{
	rpcrdma_stop_wq = alloc_workqueue("rpcrdma", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!rpcrdma_stop_wq)
		return -ENOMEM;
	rpcrdma_destroy_wq = alloc_workqueue("rpcrdma_destroy", WQ_UNBOUND, 0);
	if (!rpcrdma_destroy_wq) {
		destroy_workqueue(rpcrdma_stop_wq);
		return -ENOMEM;
	}
	rpcrdma_debugfs_init();
	return 0;
}
module_init(rpcrdma_init);

static void __exit rpcrdma_exit(void)
{
	rpcrdma_debugfs_exit();
	destroy_workqueue(rpcrdma_stop_wq);
	destroy_workqueue(rpcrdma_destroy_wq);
}
module_exit(rpcrdma_exit);

MODULE_DESCRIPTION("RPC-over-RDMA core");
MODULE_LICENSE("GPL");
/* sunrpc asks for this module by name when it wants the client. */
MODULE_SOFTDEP("post: xprtrdma svcrdma");

// SPDX-License-Identifier: GPL-2.0
/*
 * Device attributes in, queue sizes out.
 */

#include <linux/minmax.h>
#include <linux/sunrpc/rpcrdma_limits.h>
#include <rdma/ib_verbs.h>

/**
 * rpcrdma_limits_fit - fit a connection's wishes to a device
 * @limits: the wishes, and the result
 * @device: what the device can do
 *
 * Return: false if the device cannot hold even the smallest connection.
 */
bool rpcrdma_limits_fit(struct rpcrdma_limits *limits,
			const struct ib_device_attr *device)
{
	u32 uncredited = limits->spare_recvs + RPCRDMA_DRAIN_ENTRIES;
	/* Every request can flush, so the CQ must hold both queues at once. */
	int deepest = min(device->max_qp_wr, device->max_cqe / 2);

	if (deepest < RPCRDMA_MIN_SEND_DEPTH || (u32)deepest <= uncredited ||
	    device->max_send_sge < 1)
		return false;

	limits->credits = min(limits->credits, deepest - uncredited);
	limits->recv_depth = limits->credits + uncredited;
	limits->send_depth = min_t(u32, limits->send_depth, deepest);
	limits->cq_depth = limits->send_depth + limits->recv_depth;
	limits->send_sges = min_t(u32, limits->send_sges, device->max_send_sge);
	limits->rw_contexts = min(limits->rw_contexts, limits->send_depth / 4);

	/* See the proof of progress in send_queue.c. */
	limits->signal_interval = min_t(u32, limits->send_depth / 4,
					RPCRDMA_MAX_SIGNAL_INTERVAL);
	return true;
}

/**
 * rpcrdma_limits_lower - ask for less, after a device has refused a send queue
 * @limits: to be fitted again
 *
 * Return: false if its size cannot be why.
 */
bool rpcrdma_limits_lower(struct rpcrdma_limits *limits)
{
	if (limits->send_depth > RPCRDMA_DEFAULT_SEND_DEPTH * 2)
		limits->send_depth /= 2;
	else if (limits->send_sges > 1)
		limits->send_sges /= 2;
	else
		return false;
	return true;
}

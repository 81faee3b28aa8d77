/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_SUNRPC_RPCRDMA_DEVICE_H
#define _LINUX_SUNRPC_RPCRDMA_DEVICE_H

#include <linux/kref.h>
#include <rdma/ib_verbs.h>

/**
 * enum rpcrdma_quirk - a way in which a driver promises less than the verbs do
 * @RPCRDMA_QUIRK_DMA_AFTER_DRAIN: DMA may go on until the QP is destroyed
 * @RPCRDMA_QUIRK_KEY_CHECKED_ONCE: a peer's Read or Write that has begun goes on
 *	after its key has been invalidated
 * @RPCRDMA_QUIRK_SENDS_BY_REFERENCE: an unsignalled Send of a page or more is
 *	still read, by TCP, after a later request has completed
 * @RPCRDMA_QUIRK_FALSE_READ_SUCCESS: a Read that fails the QP may be reported as a
 *	success; the requests after it are flushed
 * @RPCRDMA_QUIRK_SWAPPED_REJECTS: "no listener" is reported with the status that
 *	iWARP adapters use for a rejection, and the other way round
 * @RPCRDMA_QUIRK_NO_LAST_WQE: a QP that fails may not report its last entry of an SRQ;
 *	but that entry has completed by the time that the QP is in the error state
 * @RPCRDMA_QUIRK_NO_INTERRUPTS: a thread reports its completions, so a softirq would
 *	only wake ksoftirqd
 * @RPCRDMA_QUIRK_EMPTY_SPOILS_READ: its peer, if alike, fails a Read that is asked for
 *	again after a later request of no bytes
 */
enum rpcrdma_quirk {
	RPCRDMA_QUIRK_DMA_AFTER_DRAIN		= BIT(0),
	RPCRDMA_QUIRK_KEY_CHECKED_ONCE		= BIT(1),
	RPCRDMA_QUIRK_SENDS_BY_REFERENCE	= BIT(2),
	RPCRDMA_QUIRK_FALSE_READ_SUCCESS	= BIT(3),
	RPCRDMA_QUIRK_SWAPPED_REJECTS		= BIT(4),
	RPCRDMA_QUIRK_NO_LAST_WQE		= BIT(5),
	RPCRDMA_QUIRK_NO_INTERRUPTS		= BIT(6),
	RPCRDMA_QUIRK_EMPTY_SPOILS_READ		= BIT(7),
};

/**
 * struct rpcrdma_device - what all connections on one RDMA device share
 * @ib: the device; its removal waits for the last reference to this structure
 * @quirks: see &enum rpcrdma_quirk
 * @mr_page_size: the page size to register memory in; see rpcrdma_mr_page_size()
 * @iwarp: the device speaks iWARP, rather than InfiniBand or RoCE
 * @bounces: its DMA mappings may go through swiotlb
 * @can_share_receives: it has SRQs that the server can rely on
 * @ref: one until the removal of @ib begins, and one for each of @conns
 * @link: on the list of devices, until the removal of @ib begins
 * @event_handler: receives the events of the device's ports
 * @lock: guards @conns, and which shared receive queue each has
 * @conns: the connections that use the device
 * @srq_mutex: guards @srqs, and how many connections use each
 * @srqs: its shared receive queues
 */
struct rpcrdma_device {
	struct ib_device *ib;
	u32 quirks;
	u32 mr_page_size;
	bool iwarp;
	bool bounces;
	bool can_share_receives;

	struct kref ref;
	struct list_head link;
	struct ib_event_handler event_handler;
	spinlock_t lock;	/* guards @conns */
	struct list_head conns;
	struct mutex srq_mutex;	/* guards @srqs */
	struct list_head srqs;
};

static inline const char *rpcrdma_device_name(const struct rpcrdma_device *device)
{
	return dev_name(&device->ib->dev);
}

static inline int rpcrdma_device_node(const struct rpcrdma_device *device)
{
	return ibdev_to_node(device->ib);
}

#endif /* _LINUX_SUNRPC_RPCRDMA_DEVICE_H */

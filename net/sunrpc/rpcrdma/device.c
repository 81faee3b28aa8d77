// SPDX-License-Identifier: GPL-2.0
/*
 * One counted object for each RDMA device. It is made when the device appears,
 * so a reconnect that memory reclaim waits for has nothing to allocate here.
 *
 * Connections learn of a device's removal from their CM IDs, and drop their
 * references at the end of teardown.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dma-mapping.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "core.h"
#include <trace/events/rpcrdma.h>

static DEFINE_SPINLOCK(devices_lock);
static LIST_HEAD(devices);
static ktime_t last_removal;
static struct ib_client client;

/* The verbs have no attribute for these quirks, so they are looked up by driver. */
static u32 find_quirks(const struct ib_device *ib)
{
	switch (ib->ops.driver_id) {
	case RDMA_DRIVER_CXGB4:
		/* c4iw_modify_qp() flushes in software, and only then asks for the abort. */
		return RPCRDMA_QUIRK_DMA_AFTER_DRAIN;
	case RDMA_DRIVER_HFI1:
		/* softhfi has this driver ID too, so that rdma-core's hfi1 provider loads. */
		if (rdma_protocol_roce(ib, rdma_start_port(ib)))
			return 0;
		/* Only a reset of the QP ends a TID RDMA transfer. */
		return RPCRDMA_QUIRK_DMA_AFTER_DRAIN | RPCRDMA_QUIRK_KEY_CHECKED_ONCE |
		       RPCRDMA_QUIRK_NO_LAST_WQE;
	case RDMA_DRIVER_QIB:
		/* Like hfi1, it ignores the result of rvt_error_qp() on the requester's side. */
		return RPCRDMA_QUIRK_KEY_CHECKED_ONCE | RPCRDMA_QUIRK_NO_LAST_WQE;
	case RDMA_DRIVER_RXE:
		/*
		 * rxe_completer() sets no status for a response with the wrong opcode, and
		 * read_reply() takes the latest request's length for that of a repeated Read.
		 */
		return RPCRDMA_QUIRK_FALSE_READ_SUCCESS | RPCRDMA_QUIRK_EMPTY_SPOILS_READ |
		       RPCRDMA_QUIRK_NO_INTERRUPTS;
	case RDMA_DRIVER_SIW:
		return RPCRDMA_QUIRK_SENDS_BY_REFERENCE | RPCRDMA_QUIRK_SWAPPED_REJECTS;
	default:
		return 0;
	}
}

/*
 * An SRQ needs a driver that lets us know when a QP has taken its last entry, completes an
 * entry that an error left half filled, and checks buffers against the SRQ's own PD. On
 * iWARP an empty queue ends the connection. These are the drivers known to qualify.
 */
static bool has_reliable_srqs(const struct ib_device *ib)
{
	switch (ib->ops.driver_id) {
	case RDMA_DRIVER_HFI1:
	case RDMA_DRIVER_MLX4:
	case RDMA_DRIVER_MLX5:
	case RDMA_DRIVER_QIB:
		return ib->attrs.max_srq > 0 &&
		       min(ib->attrs.max_srq_wr, ib->attrs.max_cqe) >= RPCRDMA_SRQ_DEPTH;
	default:
		return false;
	}
}

/* A port that goes down ends no connection: retransmission rides out a short outage. */
static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct rpcrdma_device *device = container_of(handler, struct rpcrdma_device, event_handler);
	bool active = event->event == IB_EVENT_PORT_ACTIVE;
	struct rpcrdma_conn *conn;

	if (!active && event->event != IB_EVENT_PORT_ERR)
		return;

	spin_lock(&device->lock);
	list_for_each_entry(conn, &device->conns, device_link)
		if (conn->port == event->element.port_num)
			trace_rpcrdma_port_event(&conn->ident, rpcrdma_device_name(device),
						 conn->port, active);
	spin_unlock(&device->lock);
}

/**
 * rpcrdma_port_is_down - test a local port
 * @device: the port's device
 * @port: its number
 *
 * Return: true if it is known to have no link.
 */
bool rpcrdma_port_is_down(const struct rpcrdma_device *device, u32 port)
{
	enum ib_port_state state;

	return !ib_get_cached_port_state(device->ib, port, &state) && state == IB_PORT_DOWN;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_port_is_down, RPCRDMA);

static int device_add_one(struct ib_device *ib)
{
	struct rpcrdma_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (!device)
		return -ENOMEM;
	if (!ib_device_try_get(ib)) {
		kfree(device);
		return -ENODEV;
	}
	device->ib = ib;
	device->quirks = find_quirks(ib);
	device->mr_page_size = rpcrdma_mr_page_size(ib->attrs.page_size_cap);
	device->iwarp = rdma_protocol_iwarp(ib, rdma_start_port(ib));
	/* Only swiotlb sets a low limit on the size of a mapping. */
	device->bounces = !ib_uses_virt_dma(ib) && dma_max_mapping_size(ib->dma_device) != SIZE_MAX;
	device->can_share_receives = has_reliable_srqs(ib);
	kref_init(&device->ref);
	spin_lock_init(&device->lock);
	INIT_LIST_HEAD(&device->conns);
	mutex_init(&device->srq_mutex);
	INIT_LIST_HEAD(&device->srqs);

	INIT_IB_EVENT_HANDLER(&device->event_handler, ib, port_event);
	ib_register_event_handler(&device->event_handler);
	ib_set_client_data(ib, &client, device);
	spin_lock(&devices_lock);
	list_add(&device->link, &devices);
	spin_unlock(&devices_lock);
	return 0;
}

static void device_release(struct kref *ref)
{
	struct rpcrdma_device *device = container_of(ref, struct rpcrdma_device, ref);

	ib_device_put(device->ib);
	kfree(device);
}

static void device_remove_one(struct ib_device *ib, void *data)
{
	struct rpcrdma_device *device = data;

	spin_lock(&devices_lock);
	list_del(&device->link);
	last_removal = ktime_get();
	spin_unlock(&devices_lock);
	ib_unregister_event_handler(&device->event_handler);
	kref_put(&device->ref, device_release);
}

static struct ib_client client = {
	.name	= KBUILD_MODNAME,
	.add	= device_add_one,
	.remove	= device_remove_one,
};

/* Return: whether this host has no device. @since is then when the last one went, or 0. */
bool rpcrdma_no_device_since(ktime_t *since)
{
	bool none;

	spin_lock(&devices_lock);
	none = list_empty(&devices);
	*since = last_removal;
	spin_unlock(&devices_lock);
	return none;
}

static struct rpcrdma_device *device_get(const struct ib_device *ib)
{
	struct rpcrdma_device *device, *found = NULL;

	spin_lock(&devices_lock);
	list_for_each_entry(device, &devices, link)
		if (device->ib == ib)
			found = device;
	if (found)
		kref_get(&found->ref);
	spin_unlock(&devices_lock);
	return found;
}

/*
 * Takes a reference to the device that @cm_id has been bound to. The CM ID's own
 * reference would not do: on iWARP, teardown destroys the ID before the QP.
 *
 * The connection manager sees a device slightly earlier and longer than we do. A
 * connect in that window fails, and the client tries again.
 *
 * Return: false if the connection has been failed instead.
 */
bool rpcrdma_device_attach(struct rpcrdma_conn *conn, const struct rdma_cm_id *cm_id)
{
	struct rpcrdma_device *device = device_get(cm_id->device);

	if (!device) {
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_DEVICE_REMOVED, "device %s is not available",
				  dev_name(&cm_id->device->dev));
		return false;
	}
	conn->port = cm_id->port_num;
	spin_lock(&device->lock);
	list_add(&conn->device_link, &device->conns);
	spin_unlock(&device->lock);

	/* rpcrdma_conn_fail() may look at the device and the port at any time. */
	spin_lock_irq(&conn->state_lock);
	conn->device = device;
	spin_unlock_irq(&conn->state_lock);
	return true;
}

/* Teardown has freed all that @conn had on its device. */
void rpcrdma_device_detach(struct rpcrdma_conn *conn)
{
	struct rpcrdma_device *device = conn->device;

	spin_lock(&device->lock);
	list_del(&conn->device_link);
	spin_unlock(&device->lock);
	kref_put(&device->ref, device_release);
}

int rpcrdma_devices_init(void)
{
	return ib_register_client(&client);
}

void rpcrdma_devices_exit(void)
{
	ib_unregister_client(&client);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers that stay mapped for as long as their connection lives.
 */

#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "core.h"

static struct rpcrdma_buffer *to_buffer(struct rpcrdma_item *item)
{
	return container_of(item, struct rpcrdma_buffer, item);
}

/*
 * A lent Receive buffer belongs to the CPU already, and nfsd may be decrypting
 * it in place. Another sync would put the bytes from the wire back.
 */
static void buffer_unmap(struct rpcrdma_item *item)
{
	struct rpcrdma_buffer *buffer = to_buffer(item);
	struct rpcrdma_buffers *home = buffer->home;
	struct ib_device *device = home->conn->pd->device;

	if (!ib_uses_virt_dma(device))
		dma_unmap_single_attrs(device->dma_device, buffer->dma, home->size,
				       home->direction, DMA_ATTR_SKIP_CPU_SYNC);
}

static void buffer_free(struct rpcrdma_item *item)
{
	struct rpcrdma_buffer *buffer = to_buffer(item);

	kfree(buffer->data);
	kfree(buffer);
}

static const struct rpcrdma_item_ops buffer_ops = {
	.revoke	= buffer_unmap,
	.free	= buffer_free,
};

void rpcrdma_buffers_init(struct rpcrdma_buffers *buffers,
			  struct rpcrdma_conn *conn,
			  enum dma_data_direction direction, u32 object_size)
{
	rpcrdma_pool_init(&buffers->pool, &buffer_ops);
	buffers->conn = conn;
	buffers->direction = direction;
	buffers->object_size = object_size;
}

static struct rpcrdma_buffer *buffer_create(struct rpcrdma_buffers *home, gfp_t gfp)
{
	struct ib_device *device = home->conn->pd->device;
	int node = ibdev_to_node(device);
	struct rpcrdma_buffer *buffer = kzalloc_node(home->object_size, gfp, node);

	if (!buffer)
		return NULL;
	buffer->home = home;
	buffer->data = kmalloc_node(home->size, gfp, node);
	if (!buffer->data)
		goto out_free;
	buffer->dma = ib_dma_map_single(device, buffer->data, home->size,
					home->direction);
	if (ib_dma_mapping_error(device, buffer->dma))
		goto out_free;

	rpcrdma_pool_adopt(&home->pool, &buffer->item);
	return buffer;

out_free:
	buffer_free(&buffer->item);
	return NULL;
}

/**
 * rpcrdma_buffer_get - borrow a buffer, making one if none is idle
 * @buffers: of a connection that the caller has entered
 * @gfp: for making one
 *
 * Return: NULL for lack of memory. Give the buffer back with
 * rpcrdma_buffer_put(), at any time while the connection is referenced.
 */
struct rpcrdma_buffer *rpcrdma_buffer_get(struct rpcrdma_buffers *buffers,
					  gfp_t gfp)
{
	struct rpcrdma_item *item = rpcrdma_pool_take(&buffers->pool);
	struct rpcrdma_buffer *buffer;

	buffer = item ? to_buffer(item) : buffer_create(buffers, gfp);
	if (buffer && buffers->direction == DMA_TO_DEVICE)
		ib_dma_sync_single_for_cpu(buffers->conn->pd->device, buffer->dma,
					   buffers->size, DMA_TO_DEVICE);
	return buffer;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_buffer_get, RPCRDMA);

/**
 * rpcrdma_buffers_reserve - make buffers that trimming will leave alone
 * @buffers: an empty pool, of a connection that the caller has entered
 * @count: how many
 *
 * Return: false for lack of memory.
 */
bool rpcrdma_buffers_reserve(struct rpcrdma_buffers *buffers, u32 count)
{
	buffers->pool.floor = count;
	while (count--) {
		struct rpcrdma_buffer *buffer = buffer_create(buffers, GFP_KERNEL);

		if (!buffer)
			return false;
		rpcrdma_buffer_put(buffer);
	}
	return true;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_buffers_reserve, RPCRDMA);

// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers that stay mapped for as long as their connection lives, and the
 * Receives and Sends that use them.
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

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rpcrdma_recv *recv = container_of(wc->wr_cqe, struct rpcrdma_recv, cqe);
	struct rpcrdma_conn *conn = cq->cq_context;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		/* Data has overtaken the last message of the handshake, which may be lost. */
		if (unlikely(READ_ONCE(conn->state) == RPCRDMA_HANDSHAKE))
			rdma_notify(conn->cm_id, IB_EVENT_COMM_EST);
		recv->length = wc->byte_len;
		ib_dma_sync_single_for_cpu(cq->device, recv->buffer.dma,
					   conn->recvs.size, DMA_FROM_DEVICE);
	} else {
		recv->length = 0;
		rpcrdma_conn_fail_wc(conn, "receive", wc);
	}
	conn->ops->received(recv, wc);
}

static int post_recv(struct rpcrdma_conn *conn, struct rpcrdma_recv *recv)
{
	struct ib_sge sge = {
		.addr = recv->buffer.dma,
		.length = conn->recvs.size,
		.lkey = conn->pd->local_dma_lkey,
	};
	struct ib_recv_wr wr = { .wr_cqe = &recv->cqe, .sg_list = &sge, .num_sge = 1 };

	recv->cqe.done = recv_done;
	ib_dma_sync_single_for_device(conn->pd->device, sge.addr, sge.length,
				      DMA_FROM_DEVICE);
	return ib_post_recv(conn->qp, &wr, NULL);
}

/**
 * rpcrdma_recv_post - hand a Receive to the device
 * @recv: the caller no longer holds it, whatever happens
 *
 * An error fails the connection.
 */
void rpcrdma_recv_post(struct rpcrdma_recv *recv)
{
	struct rpcrdma_conn *conn = recv->buffer.home->conn;
	int err = -ENOTCONN;

	if (rpcrdma_conn_enter(conn)) {
		err = post_recv(conn, recv);
		rpcrdma_conn_leave(conn);
	}
	if (likely(!err))
		return;

	rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
			  "the device refused a Receive (error %d)", err);
	rpcrdma_buffer_put(&recv->buffer);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_recv_post, RPCRDMA);

/**
 * rpcrdma_send_fill - write a message with no chunks, as the backchannel sends
 * @send: gets the message
 * @xid: of the RPC
 * @credits: to ask for or to grant
 * @rpc: the RPC message
 *
 * Return: the length of the message, or 0 if it does not fit.
 */
u32 rpcrdma_send_fill(struct rpcrdma_send *send, u32 xid, u32 credits,
		      struct rpcrdma_cursor rpc)
{
	const struct rpcrdma_buffers *home = send->buffer.home;
	struct rpcrdma_header header;
	u32 size;

	rpcrdma_header_init(&header, xid, home->conn->terms.version, credits, RDMA_MSG);
	size = rpcrdma_header_encode(&header, send->buffer.data, home->size);
	if (rpc.remaining > home->size - size)
		return 0;
	return size + rpcrdma_cursor_read(rpc, send->buffer.data + size);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_send_fill, RPCRDMA);

/**
 * rpcrdma_send_prepare - make the work request for a message
 * @send: holds the message, which the caller must not touch again
 * @length: of the message
 *
 * Return: an unsignalled Send.
 */
struct ib_send_wr *rpcrdma_send_prepare(struct rpcrdma_send *send, u32 length)
{
	struct ib_pd *pd = send->buffer.home->conn->pd;

	ib_dma_sync_single_for_device(pd->device, send->buffer.dma, length,
				      DMA_TO_DEVICE);
	send->sge = (struct ib_sge) {
		.addr = send->buffer.dma,
		.length = length,
		.lkey = pd->local_dma_lkey,
	};
	send->wr = (struct ib_send_wr) {
		.opcode = IB_WR_SEND,
		.sg_list = &send->sge,
		.num_sge = 1,
	};
	return &send->wr;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_send_prepare, RPCRDMA);

// SPDX-License-Identifier: GPL-2.0
/*
 * The verbs behind the peer's commands. Each work request is waited for, so
 * the send queue never holds more than one.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "link.h"

#define DEADLINE_MS	20000
#define REFUSAL_MS	1000
#define MAX_WINDOWS	64
#define READ_DEPTH	16
#define MAX_RETRIES	7

/* Soft-RoCE gives user space the kernel's bit for this flag, untranslated. */
#define KERNEL_WC_WITH_INV	4

/*
 * More and larger than the other end may use, so that a test can report an
 * excess in its own words rather than as a broken connection.
 */
#define RECEIVE_COUNT	160
#define RECEIVE_SIZE	(12 << 10)

static struct {
	uint8_t arena[LINK_ARENA_SIZE];
	uint8_t staging[LINK_STAGING_SIZE];
	uint8_t receives[RECEIVE_COUNT][RECEIVE_SIZE];
} memory;

/* Pinning the memory is slow under emulation, so this outlives connections. */
static struct {
	struct ibv_pd *pd;
	struct ibv_mr *mr;
} device;

static struct {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_mw *windows[MAX_WINDOWS];
	unsigned int window_count;
	uint8_t private[UINT8_MAX];
	size_t private_len;
	bool ended;
} conn;

static struct rdma_cm_id *listener;

struct bytes link_private_data(void)
{
	return (struct bytes){ conn.private, conn.private_len };
}

uint8_t *link_arena(uint64_t offset, uint64_t len)
{
	if (offset > LINK_ARENA_SIZE || len > LINK_ARENA_SIZE - offset)
		return NULL;
	return memory.arena + offset;
}

uint8_t *link_staging(void)
{
	return memory.staging;
}

static void keep_private_data(const struct rdma_conn_param *param)
{
	conn.private_len = param->private_data ? param->private_data_len : 0;
	if (conn.private_len)
		memcpy(conn.private, param->private_data, conn.private_len);
}

static int await_event(struct rdma_event_channel *channel, enum rdma_cm_event_type wanted,
		       int timeout_ms, struct rdma_cm_id **id)
{
	struct pollfd ready = { .fd = channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;
	int err;

	if (poll(&ready, 1, timeout_ms) < 1)
		return -ETIMEDOUT;
	if (rdma_get_cm_event(channel, &event))
		return -errno;

	err = event->event == wanted ? 0 : -ENOTCONN;
	keep_private_data(&event->param.conn);
	if (id && !err)
		*id = event->id;
	rdma_ack_cm_event(event);
	return err;
}

/* Completes an asynchronous call to the connection manager that returned @ret. */
static int cm_step(int ret, enum rdma_cm_event_type wanted)
{
	return ret ? -errno : await_event(conn.events, wanted, DEADLINE_MS, NULL);
}

static int open_device(struct ibv_context *verbs)
{
	if (device.mr)
		return 0;

	device.pd = ibv_alloc_pd(verbs);
	if (!device.pd)
		return -errno;
	device.mr = ibv_reg_mr(device.pd, &memory, sizeof(memory),
			       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	return device.mr ? 0 : -errno;
}

static int post_receive(uint64_t index)
{
	struct ibv_sge sge = {
		.addr = (uintptr_t)memory.receives[index],
		.length = RECEIVE_SIZE,
		.lkey = device.mr->lkey,
	};
	struct ibv_recv_wr wr = { .wr_id = index, .sg_list = &sge, .num_sge = 1 };
	struct ibv_recv_wr *bad;

	return -ibv_post_recv(conn.id->qp, &wr, &bad);
}

/* librdmacm adds a CQ and a completion channel for each queue. */
static int create_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = {
			.max_send_wr = 4,
			.max_recv_wr = RECEIVE_COUNT,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
	};
	int err = open_device(conn.id->verbs);

	if (err)
		return err;
	if (rdma_create_qp(conn.id, device.pd, &attr))
		return -errno;
	for (int i = 0; i < RECEIVE_COUNT && !err; i++)
		err = post_receive(i);
	return err;
}

static struct rdma_conn_param conn_param(struct bytes private)
{
	return (struct rdma_conn_param){
		.private_data = private.len ? private.data : NULL,
		.private_data_len = private.len,
		.responder_resources = READ_DEPTH,
		.initiator_depth = READ_DEPTH,
		.retry_count = MAX_RETRIES,
		/* Credits promise a Receive, so do not wait for a missing one. */
		.rnr_retry_count = 0,
	};
}

static int lookup(const char *host, const char *port, int flags, struct rdma_addrinfo **found)
{
	struct rdma_addrinfo hints = {
		.ai_flags = flags | RAI_NUMERICHOST | RAI_NOROUTE,
		.ai_port_space = RDMA_PS_TCP,
	};

	return rdma_getaddrinfo(host, port, &hints, found) ? -EINVAL : 0;
}

static int resolve(const char *host, const char *port)
{
	struct rdma_addrinfo *server;
	int err = lookup(host, port, 0, &server);

	if (err)
		return err;
	err = cm_step(rdma_resolve_addr(conn.id, NULL, server->ai_dst_addr, DEADLINE_MS),
		      RDMA_CM_EVENT_ADDR_RESOLVED);
	rdma_freeaddrinfo(server);
	return err ?: cm_step(rdma_resolve_route(conn.id, DEADLINE_MS),
			      RDMA_CM_EVENT_ROUTE_RESOLVED);
}

int link_connect(const char *host, const char *port, uint8_t rnr_retries, struct bytes private)
{
	struct rdma_conn_param param = conn_param(private);
	int err;

	param.rnr_retry_count = rnr_retries;
	link_close();
	conn.events = rdma_create_event_channel();
	if (!conn.events || rdma_create_id(conn.events, &conn.id, NULL, RDMA_PS_TCP))
		return -errno;

	err = resolve(host, port) ?: create_qp();
	return err ?: cm_step(rdma_connect(conn.id, &param), RDMA_CM_EVENT_ESTABLISHED);
}

static void close_listener(void)
{
	struct rdma_event_channel *events;

	if (!listener)
		return;
	events = listener->channel;
	rdma_destroy_id(listener);
	rdma_destroy_event_channel(events);
	listener = NULL;
}

/* Requests that were waiting for an earlier listener go with it. */
int link_listen(const char *host, const char *port)
{
	struct rdma_event_channel *events = rdma_create_event_channel();
	struct rdma_addrinfo *local;
	int err;

	close_listener();
	if (!events || rdma_create_id(events, &listener, NULL, RDMA_PS_TCP))
		return -errno;
	err = lookup(host, port, RAI_PASSIVE, &local);
	if (err)
		return err;
	if (rdma_bind_addr(listener, local->ai_src_addr) || rdma_listen(listener, 8))
		err = -errno;
	rdma_freeaddrinfo(local);
	return err;
}

int link_await_request(int timeout_ms)
{
	int err;

	if (!listener)
		return -EINVAL;

	link_close();
	err = await_event(listener->channel, RDMA_CM_EVENT_CONNECT_REQUEST, timeout_ms, &conn.id);
	if (err)
		return err;

	/* On a channel of its own, its end cannot be confused with the next request. */
	conn.events = rdma_create_event_channel();
	return !conn.events || rdma_migrate_id(conn.id, conn.events) ? -errno : 0;
}

int link_accept(struct bytes private)
{
	struct rdma_conn_param param = conn_param(private);

	if (!conn.id)
		return -ENOTCONN;

	/* An RPC-over-RDMA client never reads the server's memory. */
	param.responder_resources = 0;
	return create_qp() ?: cm_step(rdma_accept(conn.id, &param), RDMA_CM_EVENT_ESTABLISHED);
}

int link_reject(struct bytes private)
{
	if (!conn.id)
		return -ENOTCONN;
	return rdma_reject(conn.id, private.data, private.len) ? -errno : 0;
}

static bool has_qp(void)
{
	return conn.id && conn.id->qp;
}

void link_close(void)
{
	if (has_qp()) {
		rdma_disconnect(conn.id);
		while (conn.window_count)
			ibv_dealloc_mw(conn.windows[--conn.window_count]);
		rdma_destroy_qp(conn.id);
	}
	if (conn.id)
		rdma_destroy_id(conn.id);
	if (conn.events)
		rdma_destroy_event_channel(conn.events);
	memset(&conn, 0, sizeof(conn));
}

/* Sleeps until @cq may have an entry, or the connection manager speaks. */
static int sleep_on(struct ibv_cq *cq, int timeout_ms)
{
	struct pollfd ready[] = {
		{ .fd = cq->channel->fd, .events = POLLIN },
		{ .fd = conn.events->fd, .events = POLLIN },
	};
	void *context;

	if (poll(ready, 2, timeout_ms) < 1)
		return -ETIMEDOUT;
	if (ready[0].revents && !ibv_get_cq_event(cq->channel, &cq, &context))
		ibv_ack_cq_events(cq, 1);
	if (ready[1].revents && !await_event(conn.events, RDMA_CM_EVENT_DISCONNECTED, 0, NULL)) {
		/* A refusal that came first may still be on its way through the device. */
		if (cq == conn.id->send_cq && !ready[0].revents)
			poll(ready, 1, REFUSAL_MS);
		/* The flush that follows is what reports the end. */
		rdma_disconnect(conn.id);
	}
	return 0;
}

static int await_completion(struct ibv_cq *cq, int timeout_ms, struct ibv_wc *wc)
{
	int err = 0;

	while (!err) {
		ibv_req_notify_cq(cq, 0);
		if (ibv_poll_cq(cq, 1, wc) == 1)
			break;
		err = conn.ended ? -ENOTCONN : sleep_on(cq, timeout_ms);
	}
	if (err || wc->status == IBV_WC_SUCCESS)
		return err;

	conn.ended = true;
	return wc->status == IBV_WC_REM_ACCESS_ERR ? -EACCES : -ENOTCONN;
}

static int execute(struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	if (!has_qp() || conn.ended)
		return -ENOTCONN;
	return -ibv_post_send(conn.id->qp, wr, &bad) ?:
	       await_completion(conn.id->send_cq, DEADLINE_MS, &wc);
}

static int execute_staged(struct ibv_send_wr *wr, size_t len)
{
	struct ibv_sge sge = { .addr = (uintptr_t)memory.staging, .length = len };

	if (len > LINK_STAGING_SIZE)
		return -EMSGSIZE;
	if (!has_qp())
		return -ENOTCONN;

	sge.lkey = device.mr->lkey;
	wr->sg_list = &sge;
	wr->num_sge = len ? 1 : 0;
	return execute(wr);
}

/* Of what user space can register, only a type 2 window can be invalidated remotely. */
int link_expose(struct bytes range, bool writable, uint32_t *rkey)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_BIND_MW };
	struct ibv_mw *window;

	if (!has_qp())
		return -ENOTCONN;
	if (conn.window_count == MAX_WINDOWS)
		return -ENOSPC;
	window = ibv_alloc_mw(device.pd, IBV_MW_TYPE_2);
	if (!window)
		return -errno;
	conn.windows[conn.window_count++] = window;

	*rkey = ibv_inc_rkey(window->rkey);
	wr.bind_mw.mw = window;
	wr.bind_mw.rkey = *rkey;
	wr.bind_mw.bind_info = (struct ibv_mw_bind_info){
		.mr = device.mr,
		.addr = (uintptr_t)range.data,
		.length = range.len,
		.mw_access_flags = writable ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ,
	};
	return execute(&wr);
}

int link_send(size_t len, const uint32_t *invalidate)
{
	struct ibv_send_wr wr = {
		.opcode = invalidate ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND,
		.invalidate_rkey = invalidate ? *invalidate : 0,
	};

	return execute_staged(&wr, len);
}

static int transfer(enum ibv_wr_opcode opcode, uint32_t rkey, uint64_t address, size_t len)
{
	struct ibv_send_wr wr = {
		.opcode = opcode,
		.wr.rdma = { .remote_addr = address, .rkey = rkey },
	};

	return execute_staged(&wr, len);
}

int link_read(uint32_t rkey, uint64_t address, size_t len)
{
	return transfer(IBV_WR_RDMA_READ, rkey, address, len);
}

int link_write(uint32_t rkey, uint64_t address, size_t len)
{
	return transfer(IBV_WR_RDMA_WRITE, rkey, address, len);
}

int link_receive(int timeout_ms, struct link_message *message)
{
	struct ibv_wc wc;
	int err;

	if (!has_qp())
		return -ENOTCONN;
	err = await_completion(conn.id->recv_cq, timeout_ms, &wc);
	if (err)
		return err;

	memcpy(memory.staging, memory.receives[wc.wr_id], wc.byte_len);
	*message = (struct link_message){
		.bytes = { memory.staging, wc.byte_len },
		.invalidated = wc.wc_flags & (IBV_WC_WITH_INV | KERNEL_WC_WITH_INV),
		.rkey = wc.invalidated_rkey,
	};
	return post_receive(wc.wr_id);
}

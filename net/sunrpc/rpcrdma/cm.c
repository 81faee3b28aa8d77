// SPDX-License-Identifier: GPL-2.0
/*
 * The handshake of client and server, and the connection manager's events.
 */

#include <linux/sunrpc/rpcrdma_cm.h>
#include <rdma/ib_cm.h>

#include "core.h"
#include <trace/events/rpcrdma.h>

/* For the address, and again for the route. A live neighbour answers well within this. */
#define RESOLVE_TIMEOUT_MS	4000

/* The highest retry count. It can mean "for ever", so rpcrdma_sq_tick() has a timeout. */
#define MAX_RETRIES		7

/*
 * A server's device gives up on a silent client after seven tries of 1.07 s
 * (4.096 us << 18). Only the device can tell silence from a slow transfer.
 */
#define SERVER_RETRIES		6
#define SERVER_ACK_TIMEOUT	18

/* How long a peer that finds no Receive is told to wait. The default is 655 ms. */
#define RNR_TIMER		IB_RNR_TIMER_000_96

static void fail_unresolved(struct rpcrdma_conn *conn, int err)
{
	switch (err) {
	case -ENODEV:
	case -EADDRNOTAVAIL:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_DEVICE,
				  "no RDMA device on the route to that address");
		break;
	case -ETIMEDOUT:
	case -ENODATA:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ANSWER,
				  "no answer to the search for its link address or path");
		break;
	case -ENOMEM:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_RESOURCES, "out of memory");
		break;
	default:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ROUTE,
				  "no route to that address (error %d)", err);
	}
}

/* iWARP adapters report a rejection by MPA as -ECONNREFUSED. */
static int no_listener_status(const struct rpcrdma_device *device)
{
	if (!device->iwarp)
		return IB_CM_REJ_INVALID_SERVICE_ID;
	return device->quirks & RPCRDMA_QUIRK_SWAPPED_REJECTS ? -ECONNREFUSED : -ECONNRESET;
}

static void fail_rejected(struct rpcrdma_conn *conn, int status, enum rpcrdma_reject_reason reason)
{
	/* A stale connection dates from before a reboot, and the server has now dropped it. */
	conn->failure.transient = (!conn->device->iwarp && status == IB_CM_REJ_STALE_CONN) ||
				  reason == RPCRDMA_REJECT_UNRESOLVED;
	if (reason)
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_REJECTED, "rejected by the peer: %s",
				  rpcrdma_reject_text(reason));
	else if (status == no_listener_status(conn->device))
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_LISTENER,
				  "no listener for RDMA on that port");
	else
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_REJECTED, "rejected by the peer: %s (%d)",
				  rdma_reject_msg(conn->cm_id, status), status);
}

static enum rpcrdma_reject_reason reject_reason_in(struct rdma_cm_id *cm_id,
						   struct rdma_cm_event *event)
{
	u8 length;
	const u8 *data = rdma_consumer_reject_data(cm_id, event, &length);

	return rpcrdma_reject_decode(data, data ? length : 0);
}

static void fail_unanswered(struct rpcrdma_conn *conn)
{
	rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ANSWER,
			  "no answer from the peer's connection manager");
}

static void fail_handshake(struct rpcrdma_conn *conn, int status)
{
	rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT, "the handshake failed (error %d)", status);
}

static void note_local_address(struct rpcrdma_conn *conn)
{
	rpcrdma_address_format(&conn->ident.local,
			       (struct sockaddr *)&conn->cm_id->route.addr.src_addr);
}

static void note_peer_offer(struct rpcrdma_conn *conn,
			    const struct rdma_conn_param *param)
{
	size_t length = param->private_data ? param->private_data_len : 0;

	conn->ident.peer_qp = param->qp_num;
	rpcrdma_negotiate(&conn->params, &conn->offer, param->private_data, length);
	rpcrdma_ticket_decode(&conn->ticket_in, param->private_data, length);
}

static void established(struct rpcrdma_conn *conn, const struct rdma_conn_param *param)
{
	if (!rpcrdma_conn_enter(conn))
		return;
	/* The passive end has had the peer's offer since the request. */
	if (!conn->params.version)
		note_peer_offer(conn, param);
	rpcrdma_count(conn, RPCRDMA_CONNECTS, 1);
	WRITE_ONCE(conn->stats.connected, true);
	rpcrdma_conn_advance(conn, RPCRDMA_ESTABLISHED);
	conn->ops->ready(conn);
	rpcrdma_conn_leave(conn);
}

static int cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct rpcrdma_conn *conn = cm_id->context;

	if (!conn->ops->is_probe)
		trace_rpcrdma_cm_event(&conn->ident, event->event, event->status);

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		note_local_address(conn);
		if (rpcrdma_device_attach(conn, cm_id))
			rpcrdma_conn_advance(conn, RPCRDMA_ROUTE);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		rpcrdma_conn_advance(conn, RPCRDMA_SETUP);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		/* This is also how qedr reports an accept that has failed. */
		if (event->status)
			fail_handshake(conn, event->status);
		else
			established(conn, &event->param.conn);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
		fail_unresolved(conn, event->status);
		break;
	case RDMA_CM_EVENT_REJECTED:
		/* If rpcrdma_device_attach() has failed, so has the connection. */
		if (conn->device)
			fail_rejected(conn, event->status, reject_reason_in(cm_id, event));
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_NO_ANSWER,
				  "no answer: the peer is unreachable, or its link address changed");
		break;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		fail_handshake(conn, event->status);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_PEER_CLOSED, "the peer disconnected");
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		WRITE_ONCE(conn->device_removed, true);
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_DEVICE_REMOVED, "device %s was removed",
				  dev_name(&cm_id->device->dev));
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_ADDRESS_CHANGED,
				  "the local address moved to another port");
		break;
	default:
		break;
	}
	/* Teardown destroys the CM ID. Returning an error would destroy it here as well. */
	return 0;
}

static u8 read_depth(int device_limit)
{
	return clamp(device_limit, 0, U8_MAX);
}

static void resolve_address(struct rpcrdma_conn *conn, struct net *net, struct sockaddr *source,
			    struct sockaddr *destination)
{
	struct rdma_cm_id *cm_id;
	int err;

	cm_id = rdma_create_id(net, cm_event, conn, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id)) {
		fail_unresolved(conn, PTR_ERR(cm_id));
		return;
	}
	conn->cm_id = cm_id;
	if (conn->tos >= 0)
		rdma_set_service_type(cm_id, conn->tos);

	/* An event can fail the connection before this call has returned. */
	if (!rpcrdma_conn_enter(conn))
		return;
	err = rdma_resolve_addr(cm_id, source, destination, RESOLVE_TIMEOUT_MS);
	if (err)
		fail_unresolved(conn, err);
	rpcrdma_conn_leave(conn);
}

static void resolve_route(struct rpcrdma_conn *conn)
{
	int err = rdma_resolve_route(conn->cm_id, RESOLVE_TIMEOUT_MS);

	if (err)
		fail_unresolved(conn, err);
}

/* Only the server issues RDMA Reads. */
static void send_request(struct rpcrdma_conn *conn)
{
	u8 private_data[RPCRDMA_PRIVATE_MAX];
	struct rdma_conn_param param = {
		.private_data = private_data,
		.responder_resources = read_depth(conn->device->ib->attrs.max_qp_rd_atom),
		.retry_count = MAX_RETRIES,
		.rnr_retry_count = MAX_RETRIES,
	};
	int err;

	if (!rpcrdma_conn_open(conn))
		return;
	rpcrdma_offer_encode(&conn->offer, private_data);
	param.private_data_len = rpcrdma_ticket_encode(&conn->ticket_out, private_data);
	rpcrdma_conn_advance(conn, RPCRDMA_HANDSHAKE);
	err = rdma_connect(conn->cm_id, &param);
	/* Soft-iWARP makes its TCP connection within that call. */
	if (err == -ECONNREFUSED)
		fail_rejected(conn, err, RPCRDMA_REJECT_NONE);
	else if (err == -EHOSTUNREACH || err == -ETIMEDOUT)
		fail_unanswered(conn);
	else if (err)
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "cannot send the connection request (error %d)", err);
}

/* Return: true, with the connection entered, once it has reached @stage. */
static bool wait_for_stage(struct rpcrdma_conn *conn, enum rpcrdma_state stage,
			   unsigned long deadline)
{
	long left = max_t(long, deadline - jiffies, 0);

	/* Pairs with rpcrdma_conn_advance(). */
	if (!wait_event_timeout(conn->state_wait, smp_load_acquire(&conn->state) >= stage, left))
		fail_unanswered(conn);
	return rpcrdma_conn_enter(conn);
}

/**
 * rpcrdma_cm_connect - open a connection and establish it
 * @conn: fresh from rpcrdma_conn_init(), with @destination in its ident
 * @net: the namespace to connect in
 * @source: the local address to bind to; with AF_UNSPEC, the route chooses it
 * @destination: the server's address and port
 * @deadline: for all stages together, in jiffies
 *
 * Return: true, with the connection entered; false if it has failed.
 */
bool rpcrdma_cm_connect(struct rpcrdma_conn *conn, struct net *net, struct sockaddr *source,
			struct sockaddr *destination, unsigned long deadline)
{
	resolve_address(conn, net, source, destination);

	if (!wait_for_stage(conn, RPCRDMA_ROUTE, deadline))
		return false;
	resolve_route(conn);
	rpcrdma_conn_leave(conn);

	if (!wait_for_stage(conn, RPCRDMA_SETUP, deadline))
		return false;
	send_request(conn);
	rpcrdma_conn_leave(conn);

	return wait_for_stage(conn, RPCRDMA_ESTABLISHED, deadline);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cm_connect, RPCRDMA);

/**
 * rpcrdma_cm_take_request - take over a connection request, and negotiate
 * @conn: fresh from rpcrdma_conn_init()
 * @cm_id: the request's CM ID; the listener's handler must now return 0
 * @request: what the peer sent
 */
void rpcrdma_cm_take_request(struct rpcrdma_conn *conn, struct rdma_cm_id *cm_id,
			     const struct rdma_conn_param *request)
{
	conn->cm_id = cm_id;
	cm_id->context = conn;
	cm_id->event_handler = cm_event;

	note_local_address(conn);
	rpcrdma_address_format(&conn->ident.peer,
			       (struct sockaddr *)&cm_id->route.addr.dst_addr);
	note_peer_offer(conn, request);
	conn->peer_read_depth = request->initiator_depth;
	conn->manages_qp_state = rdma_cap_ib_cm(cm_id->device, cm_id->port_num);
	rpcrdma_conn_advance(conn, RPCRDMA_SETUP);
	rpcrdma_device_attach(conn, cm_id);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cm_take_request, RPCRDMA);

/* Moves the QP as rdma_accept() would, but with our retry timers rather than the client's. */
static int move_qp(struct rpcrdma_conn *conn, enum ib_qp_state state,
		   const struct rdma_conn_param *param)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask = 0;
	int err = rdma_init_qp_attr(conn->cm_id, &attr, &mask);

	if (err)
		return err;
	if (state == IB_QPS_RTR)
		attr.max_dest_rd_atomic = param->responder_resources;
	if (state == IB_QPS_RTS) {
		attr.max_rd_atomic = param->initiator_depth;
		attr.timeout = SERVER_ACK_TIMEOUT;
		attr.retry_cnt = SERVER_RETRIES;
		/* The stock client asks for none, yet posts late for a higher grant. */
		attr.rnr_retry = SERVER_RETRIES;
	}
	err = ib_modify_qp(conn->qp, &attr, mask);
	conn->may_receive |= !err && state == IB_QPS_RTR;
	return err;
}

/* Receives can be posted only to a QP that has left the reset state. */
int rpcrdma_cm_init_qp(struct rpcrdma_conn *conn)
{
	rdma_set_min_rnr_timer(conn->cm_id, RNR_TIMER);
	return conn->manages_qp_state ? move_qp(conn, IB_QPS_INIT, NULL) : 0;
}

static int send_accept(struct rpcrdma_conn *conn, struct rdma_conn_param *param)
{
	int err = 0;

	rdma_lock_handler(conn->cm_id);
	if (conn->manages_qp_state)
		err = move_qp(conn, IB_QPS_RTR, param) ?: move_qp(conn, IB_QPS_RTS, param);
	err = err ?: rdma_accept(conn->cm_id, param);
	rdma_unlock_handler(conn->cm_id);
	return err;
}

/**
 * rpcrdma_cm_accept - answer a connection request
 * @conn: entered and started, with its Receives posted
 *
 * Context: Not an event handler: some iWARP adapters wait here for the peer.
 * Return: false if the connection has been failed instead.
 */
bool rpcrdma_cm_accept(struct rpcrdma_conn *conn)
{
	const struct rpcrdma_offer agreed = {
		.send_size = conn->params.inline_send,
		.recv_size = conn->params.recv_size,
		.remote_invalidate = conn->offer.remote_invalidate,
	};
	u8 our_depth = read_depth(conn->device->ib->attrs.max_qp_init_rd_atom);
	u8 private_data[RPCRDMA_PRIVATE_MAX];
	struct rdma_conn_param param = {
		.private_data = private_data,
		/* With a depth of 0, a Read would wait for ever rather than fail. */
		.initiator_depth = min_t(u8, conn->peer_read_depth ?: 1, our_depth),
		.rnr_retry_count = MAX_RETRIES,
		.qp_num = conn->qp->qp_num,
		.srq = !!conn->srq,
	};
	int err;

	rpcrdma_offer_encode(&agreed, private_data);
	param.private_data_len = rpcrdma_ticket_encode(&conn->ticket_out, private_data);
	rpcrdma_conn_advance(conn, RPCRDMA_HANDSHAKE);
	err = send_accept(conn, &param);
	if (err)
		rpcrdma_conn_fail(conn, RPCRDMA_CAUSE_TRANSPORT,
				  "cannot answer the connection request (error %d)", err);
	return !err;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cm_accept, RPCRDMA);

/*
 * Data has overtaken the last message of the handshake, which may be lost. A worker tells
 * the connection manager: under its ID's lock it takes one that is not safe in a softirq.
 */
void rpcrdma_cm_data_arrived(struct rpcrdma_conn *conn)
{
	unsigned long flags;

	spin_lock_irqsave(&conn->state_lock, flags);
	if (conn->state == RPCRDMA_HANDSHAKE)
		queue_work(rpcrdma_stop_wq, &conn->establish_work);
	spin_unlock_irqrestore(&conn->state_lock, flags);
}

void rpcrdma_cm_establish(struct work_struct *work)
{
	struct rpcrdma_conn *conn = container_of(work, struct rpcrdma_conn, establish_work);

	rdma_notify(conn->cm_id, IB_EVENT_COMM_EST);
}

/**
 * rpcrdma_cm_reject - refuse a connection request, and tell the client why
 * @cm_id: the request's CM ID
 * @reason: why it is rejected
 */
void rpcrdma_cm_reject(struct rdma_cm_id *cm_id, enum rpcrdma_reject_reason reason)
{
	u8 private_data[RPCRDMA_PRIVATE_SIZE];

	rpcrdma_reject_encode(reason, private_data);
	rdma_reject(cm_id, private_data, sizeof(private_data), IB_CM_REJ_CONSUMER_DEFINED);
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_cm_reject, RPCRDMA);

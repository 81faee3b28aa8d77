// SPDX-License-Identifier: GPL-2.0
/*
 * Listening. A request is answered by a worker; an nfsd thread only has to put
 * the connection on sunrpc's list.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "svcrdma.h"

/* Connections that nfsd has yet to take. More are rejected. */
#define BACKLOG		1024

#define RELISTEN_DELAY	HZ

/**
 * struct svcrdma_listener - a listening address and port
 * @xprt: what sunrpc sees
 * @cm_mutex: guards @cm_id and @closed
 * @cm_id: NULL while the address has no device
 * @closed: it must not listen again
 * @relisten_work: follows the address to another device or port
 * @lock: guards the rest
 * @pending: connections for nfsd to take
 * @pending_count: how many
 */
struct svcrdma_listener {
	struct svc_xprt xprt;
	struct mutex cm_mutex;	/* see above */
	struct rdma_cm_id *cm_id;
	bool closed;
	struct delayed_work relisten_work;

	spinlock_t lock;	/* see above */
	struct list_head pending;
	u32 pending_count;
};

static struct svcrdma_listener *to_listener(struct svc_xprt *xprt)
{
	return container_of(xprt, struct svcrdma_listener, xprt);
}

/* Frees a transport that sunrpc never got, and so holds no module reference for. */
static void discard(struct svc_xprt *xprt)
{
	__module_get(THIS_MODULE);
	svc_xprt_put(xprt);
}

/* Return: not 0 to have the connection manager reject it and destroy @cm_id. */
static int take_request(struct svcrdma_listener *listener, struct rdma_cm_id *cm_id,
			const struct rdma_conn_param *request)
{
	u32 waiting = READ_ONCE(listener->pending_count);
	struct svcrdma_conn *conn;

	/* Even a rejected connection waits for nfsd, to be freed. */
	if (waiting >= 2 * BACKLOG)
		return -EBUSY;
	conn = svcrdma_conn_create(&listener->xprt, cm_id, request, waiting >= BACKLOG);
	if (!conn)
		return -ENOMEM;

	spin_lock(&listener->lock);
	list_add_tail(&conn->accept_link, &listener->pending);
	listener->pending_count++;
	set_bit(XPT_CONN, &listener->xprt.xpt_flags);
	spin_unlock(&listener->lock);
	svc_xprt_enqueue(&listener->xprt);
	return 0;
}

static int listener_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct svcrdma_listener *listener = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return take_request(listener, cm_id, &event->param.conn);
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		/* Only a listener on a given address is tied to a device. */
		mod_delayed_work(system_unbound_wq, &listener->relisten_work, 0);
		return 0;
	default:
		return 0;
	}
}

static int start_listening(struct svcrdma_listener *listener)
{
	struct svc_xprt *xprt = &listener->xprt;
	struct rdma_cm_id *cm_id;
	int err;

	cm_id = rdma_create_id(xprt->xpt_net, listener_event, listener, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);

	/* nfsd listens for IPv4 and for IPv6 separately, on one port. */
	err = rdma_set_afonly(cm_id, 1) ?:
	      rdma_bind_addr(cm_id, (struct sockaddr *)&xprt->xpt_local) ?:
	      rdma_listen(cm_id, BACKLOG);
	if (err) {
		rdma_destroy_id(cm_id);
		return err;
	}

	listener->cm_id = cm_id;
	/* The port may have been chosen for us. */
	svc_xprt_set_local(xprt, (struct sockaddr *)&cm_id->route.addr.src_addr,
			   xprt->xpt_locallen);
	return 0;
}

/* When this returns, no event handler is running. */
static void stop_listening(struct svcrdma_listener *listener)
{
	if (listener->cm_id)
		rdma_destroy_id(listener->cm_id);
	listener->cm_id = NULL;
}

static void listen_again(struct svcrdma_listener *listener)
{
	bool was_listening = listener->cm_id;

	stop_listening(listener);
	if (!start_listening(listener)) {
		pr_notice("listening on %pISpc again\n", &listener->xprt.xpt_local);
		return;
	}
	if (was_listening)
		pr_warn("no RDMA device for %pISpc; waiting for one\n", &listener->xprt.xpt_local);
	queue_delayed_work(system_unbound_wq, &listener->relisten_work, RELISTEN_DELAY);
}

static void relisten(struct work_struct *work)
{
	struct svcrdma_listener *listener =
		container_of(work, struct svcrdma_listener, relisten_work.work);

	mutex_lock(&listener->cm_mutex);
	if (!listener->closed)
		listen_again(listener);
	mutex_unlock(&listener->cm_mutex);
}

struct svc_xprt *svcrdma_listener_create(struct svc_serv *serv, struct net *net,
					 struct sockaddr *address, int length, int flags)
{
	struct svcrdma_listener *listener;
	int err;

	if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
		return ERR_PTR(-EAFNOSUPPORT);
	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);

	svc_xprt_init(net, &svcrdma_class, &listener->xprt, serv);
	set_bit(XPT_LISTENER, &listener->xprt.xpt_flags);
	svc_xprt_set_local(&listener->xprt, address, svc_addr_len(address));
	INIT_DELAYED_WORK(&listener->relisten_work, relisten);
	mutex_init(&listener->cm_mutex);
	spin_lock_init(&listener->lock);
	INIT_LIST_HEAD(&listener->pending);

	mutex_lock(&listener->cm_mutex);
	err = start_listening(listener);
	mutex_unlock(&listener->cm_mutex);
	if (!err)
		return &listener->xprt;

	svcrdma_listener_detach(&listener->xprt);
	discard(&listener->xprt);
	return ERR_PTR(err);
}

struct svc_xprt *svcrdma_listener_accept(struct svc_xprt *xprt)
{
	struct svcrdma_listener *listener = to_listener(xprt);
	struct svcrdma_conn *conn;

	spin_lock(&listener->lock);
	conn = list_first_entry_or_null(&listener->pending, struct svcrdma_conn, accept_link);
	if (conn) {
		list_del(&conn->accept_link);
		listener->pending_count--;
	}
	if (!listener->pending_count)
		clear_bit(XPT_CONN, &xprt->xpt_flags);
	spin_unlock(&listener->lock);
	return conn ? &conn->xprt : NULL;
}

void svcrdma_listener_detach(struct svc_xprt *xprt)
{
	struct svcrdma_listener *listener = to_listener(xprt);
	struct svc_xprt *untaken;

	mutex_lock(&listener->cm_mutex);
	listener->closed = true;
	stop_listening(listener);
	mutex_unlock(&listener->cm_mutex);
	cancel_delayed_work_sync(&listener->relisten_work);

	while ((untaken = svcrdma_listener_accept(xprt))) {
		svcrdma_conn_detach(xprt_to_conn(untaken));
		discard(untaken);
	}
}

void svcrdma_listener_free(struct svc_xprt *xprt)
{
	kfree(to_listener(xprt));
}

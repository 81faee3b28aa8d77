/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How connections, RPCs and failures are named in traces, logs and debugfs.
 */
#ifndef _LINUX_SUNRPC_RPCRDMA_IDENT_H
#define _LINUX_SUNRPC_RPCRDMA_IDENT_H

#include <linux/dma-direction.h>
#include <linux/inet.h>
#include <linux/sunrpc/rpcrdma_wire.h>
#include <linux/types.h>

struct rpcrdma_address {
	char host[INET6_ADDRSTRLEN];
	char port[sizeof("65535")];
};

/* @conn is unique on this host. The rest is 0 until it is known. */
struct rpcrdma_ident {
	u32 conn;
	u32 cq_id;
	u32 qp;
	u32 peer_qp;
	struct rpcrdma_address local;
	struct rpcrdma_address peer;
};

/* An RPC on the client. It is copied, so it can outlive the task. */
struct rpcrdma_tag {
	u32 task_id;
	u32 client_id;
	u32 xid;
	u32 conn;
};

/* A client's MR: its number, and the mapping of @nents pages that it exposes. */
struct rpcrdma_region {
	u32 id;
	int nents;
	enum dma_data_direction direction;
	struct rpcrdma_segment segment;
};

/* A connection only moves down this list. A server's starts at SETUP. */
enum rpcrdma_state {
	RPCRDMA_ADDRESS,
	RPCRDMA_ROUTE,
	RPCRDMA_SETUP,
	RPCRDMA_HANDSHAKE,
	RPCRDMA_ESTABLISHED,
	RPCRDMA_FAILED,
};

enum rpcrdma_cause {
	RPCRDMA_CAUSE_NONE,
	RPCRDMA_CAUSE_CLOSED,		/* no longer wanted here */
	RPCRDMA_CAUSE_RESET,		/* dropped here in order to recover */
	RPCRDMA_CAUSE_NO_DEVICE,
	RPCRDMA_CAUSE_NO_ROUTE,
	RPCRDMA_CAUSE_NO_LISTENER,
	RPCRDMA_CAUSE_REJECTED,
	RPCRDMA_CAUSE_NO_ANSWER,
	RPCRDMA_CAUSE_PEER_CLOSED,
	RPCRDMA_CAUSE_DEVICE_REMOVED,
	RPCRDMA_CAUSE_ADDRESS_CHANGED,
	RPCRDMA_CAUSE_NO_RESOURCES,
	RPCRDMA_CAUSE_TRANSPORT,
	RPCRDMA_CAUSE_PROTOCOL,
};

/* @transient: the peer rejected a request to connect, but may well take the next. */
struct rpcrdma_failure {
	enum rpcrdma_cause cause;
	enum rpcrdma_state stage;
	bool transient;
	char reason[120];
};

/* What an RPC can have to wait for. */
enum rpcrdma_resource {
	RPCRDMA_CREDIT,
	RPCRDMA_MR,
	RPCRDMA_SEND_QUEUE,
	RPCRDMA_MEMORY,
	RPCRDMA_RESOURCES,
};

const char *rpcrdma_state_name(enum rpcrdma_state state);
const char *rpcrdma_cause_name(enum rpcrdma_cause cause);

#endif /* _LINUX_SUNRPC_RPCRDMA_IDENT_H */

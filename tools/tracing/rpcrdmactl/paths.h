/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's groups of paths. Documentation/netlink/specs/rpcrdma_paths.yaml
 * describes the fields.
 */
#ifndef _RPCRDMACTL_PATHS_H
#define _RPCRDMACTL_PATHS_H

#include <linux/rpcrdma_paths.h>

#include "address.h"

struct path {
	struct in6_addr local;
	struct in6_addr remote;
	bool drained;
	bool admitted;
	enum rpcrdma_paths_health health;
	int64_t age;
	struct text cause;
	struct text reason;
	uint32_t transports;
	uint64_t bytes_sent;
	uint64_t bytes_received;
	uint64_t failures;
	uint64_t denials;
	uint64_t failovers;
	int64_t last_failover;
};

/* @tos is -1 for the default. */
struct path_group {
	struct in6_addr server;
	int tos;
	enum rpcrdma_paths_move move;
	unsigned int count;
	struct path paths[RPCRDMA_PATHS_MAX_PATHS];
};

extern const char *const move_names[RPCRDMA_PATHS_MOVE_ALWAYS + 1];

/* These take, and return, an array of struct path_group that owns them. */
GPtrArray *path_groups_get(void);
struct path_group *path_groups_find(const GPtrArray *groups, const struct in6_addr *server);
const struct path *path_groups_find_path(const GPtrArray *groups, const struct in6_addr *server,
					 const struct path *like);

void path_group_set(const struct path_group *group);
void path_group_delete(const struct in6_addr *server);

struct text path_name(const struct path *path);
const char *path_health_name(const struct path *path);

#endif /* _RPCRDMACTL_PATHS_H */

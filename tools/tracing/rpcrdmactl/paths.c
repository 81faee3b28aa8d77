// SPDX-License-Identifier: GPL-2.0

#include "modules.h"
#include "netlink.h"
#include "paths.h"

const char *const move_names[] = {
	[RPCRDMA_PATHS_MOVE_SAFE]		= "safe",
	[RPCRDMA_PATHS_MOVE_SAME_SERVER]	= "same-server",
	[RPCRDMA_PATHS_MOVE_ALWAYS]		= "always",
};

static struct in6_addr address_in(struct nlattr *attribute)
{
	struct in6_addr address = {};

	nla_memcpy(&address, attribute, sizeof(address));
	return address;
}

static struct text text_in(struct nlattr *attribute)
{
	g_autofree char *string = netlink_string(attribute);

	return text_of("%s", string ?: "");
}

static struct path parse_path(struct nlattr *nest)
{
	struct nlattr *attrs[RPCRDMA_PATHS_A_PATH_MAX + 1];

	netlink_check(nest ? nla_parse_nested(attrs, RPCRDMA_PATHS_A_PATH_MAX, nest, NULL) :
			     -NLE_MISSING_ATTR, "parse a path");
	return (struct path) {
		.local		= address_in(attrs[RPCRDMA_PATHS_A_PATH_LOCAL]),
		.remote		= address_in(attrs[RPCRDMA_PATHS_A_PATH_REMOTE]),
		.drained	= attrs[RPCRDMA_PATHS_A_PATH_DRAINED],
		.admitted	= attrs[RPCRDMA_PATHS_A_PATH_ADMITTED],
		.health		= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_HEALTH]),
		.age		= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_AGE_NS]),
		.cause		= text_in(attrs[RPCRDMA_PATHS_A_PATH_CAUSE]),
		.reason		= text_in(attrs[RPCRDMA_PATHS_A_PATH_REASON]),
		.transports	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_TRANSPORTS]),
		.bytes_sent	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_BYTES_SENT]),
		.bytes_received	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_BYTES_RECEIVED]),
		.failures	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_FAILURES]),
		.denials	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_DENIALS]),
		.failovers	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_FAILOVERS]),
		.last_failover	= netlink_number(attrs[RPCRDMA_PATHS_A_PATH_LAST_FAILOVER_NS]),
	};
}

static int add_path(struct nl_msg *message, void *groups)
{
	struct nlattr *attrs[RPCRDMA_PATHS_A_GROUP_MAX + 1];
	struct path_group *group;
	struct in6_addr server;
	struct nlattr *tos;
	struct path path;

	netlink_check(genlmsg_parse(nlmsg_hdr(message), 0, attrs, RPCRDMA_PATHS_A_GROUP_MAX, NULL),
		      "parse a group");
	server = address_in(attrs[RPCRDMA_PATHS_A_GROUP_SERVER]);
	path = parse_path(attrs[RPCRDMA_PATHS_A_GROUP_PATH]);
	group = path_groups_find(groups, &server);
	if (!group) {
		group = g_new0(struct path_group, 1);
		group->server = server;
		g_ptr_array_add(groups, group);
	}
	tos = attrs[RPCRDMA_PATHS_A_GROUP_TOS];
	group->tos = tos ? nla_get_u8(tos) : -1;
	group->move = MIN(netlink_number(attrs[RPCRDMA_PATHS_A_GROUP_MOVE]),
			  RPCRDMA_PATHS_MOVE_ALWAYS);
	/* A change during the dump can bring a path twice. */
	if (group->count < G_N_ELEMENTS(group->paths) &&
	    !path_groups_find_path(groups, &server, &path))
		group->paths[group->count++] = path;
	return NL_OK;
}

/* A host that has only the server loaded has no groups. */
GPtrArray *path_groups_get(void)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
	struct family family;

	if (module_is_loaded("xprtrdma")) {
		if (family_find(&family, RPCRDMA_PATHS_FAMILY_NAME))
			netlink_request(family.socket,
					family_request(&family, RPCRDMA_PATHS_CMD_GROUP_GET,
						       NLM_F_DUMP), add_path, groups);
		family_close(&family);
	}
	return groups;
}

struct path_group *path_groups_find(const GPtrArray *groups, const struct in6_addr *server)
{
	for (unsigned int i = groups->len; i--;)
		if (IN6_ARE_ADDR_EQUAL(&((struct path_group *)groups->pdata[i])->server, server))
			return groups->pdata[i];
	return NULL;
}

const struct path *path_groups_find_path(const GPtrArray *groups, const struct in6_addr *server,
					 const struct path *like)
{
	const struct path_group *group = path_groups_find(groups, server);

	for (unsigned int i = 0; group && i < group->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&group->paths[i].local, &like->local) &&
		    IN6_ARE_ADDR_EQUAL(&group->paths[i].remote, &like->remote))
			return &group->paths[i];
	return NULL;
}

static void put_group(struct nl_msg *request, const struct path_group *group)
{
	nla_put_u32(request, RPCRDMA_PATHS_A_GROUP_MOVE, group->move);
	if (group->tos >= 0)
		nla_put_u8(request, RPCRDMA_PATHS_A_GROUP_TOS, group->tos);
	for (const struct path *path = group->paths; path < group->paths + group->count; path++) {
		struct nlattr *nest = nla_nest_start(request,
						     RPCRDMA_PATHS_A_GROUP_PATH | NLA_F_NESTED);

		nla_put(request, RPCRDMA_PATHS_A_PATH_LOCAL, sizeof(path->local), &path->local);
		nla_put(request, RPCRDMA_PATHS_A_PATH_REMOTE, sizeof(path->remote), &path->remote);
		if (path->drained)
			nla_put_flag(request, RPCRDMA_PATHS_A_PATH_DRAINED);
		nla_nest_end(request, nest);
	}
}

/* With no @group, this deletes the server's. The largest group fits in libnl's one page. */
static void send_group(const struct in6_addr *server, const struct path_group *group)
{
	struct family family = family_open(RPCRDMA_PATHS_FAMILY_NAME);
	struct nl_msg *request = family_request(&family, group ? RPCRDMA_PATHS_CMD_GROUP_SET :
								 RPCRDMA_PATHS_CMD_GROUP_DEL, 0);
	int result;

	nla_put(request, RPCRDMA_PATHS_A_GROUP_SERVER, sizeof(*server), server);
	if (group)
		put_group(request, group);
	result = nl_send_sync(family.socket, request);
	netlink_check(result, result == -NLE_PERM ? "change a group without CAP_NET_ADMIN" :
						    "change the group");
	family_close(&family);
}

void path_group_set(const struct path_group *group)
{
	send_group(&group->server, group);
}

void path_group_delete(const struct in6_addr *server)
{
	send_group(server, NULL);
}

struct text path_name(const struct path *path)
{
	return text_of("%s -> %s", address_text(&path->local).s, address_text(&path->remote).s);
}

const char *path_health_name(const struct path *path)
{
	if (path->health == RPCRDMA_PATHS_HEALTH_UP)
		return "up";
	return path->health == RPCRDMA_PATHS_HEALTH_HELD ? "held" : "down";
}

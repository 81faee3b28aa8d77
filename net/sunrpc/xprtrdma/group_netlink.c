// SPDX-License-Identifier: GPL-2.0
/*
 * The generic netlink family that Documentation/netlink/specs/rpcrdma_paths.yaml describes.
 */

#include <net/genetlink.h>
#include <net/ipv6.h>

#include "group.h"

#define ADDRESS_POLICY	NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr))

static struct genl_family family;

static const struct nla_policy path_policy[RPCRDMA_PATHS_A_PATH_DRAINED + 1] = {
	[RPCRDMA_PATHS_A_PATH_LOCAL]	= ADDRESS_POLICY,
	[RPCRDMA_PATHS_A_PATH_REMOTE]	= ADDRESS_POLICY,
	[RPCRDMA_PATHS_A_PATH_DRAINED]	= { .type = NLA_FLAG },
};

static const struct nla_policy group_policy[RPCRDMA_PATHS_A_GROUP_MAX + 1] = {
	[RPCRDMA_PATHS_A_GROUP_SERVER]	= ADDRESS_POLICY,
	[RPCRDMA_PATHS_A_GROUP_TOS]	= { .type = NLA_U8 },
	[RPCRDMA_PATHS_A_GROUP_MOVE]	= NLA_POLICY_MAX(NLA_U32, RPCRDMA_PATHS_MOVE_ALWAYS),
	[RPCRDMA_PATHS_A_GROUP_PATH]	= NLA_POLICY_NESTED(path_policy),
};

/* A link-local address would need its interface, and a wildcard would enlist any adapter. */
static bool is_fit(const struct in6_addr *host, const struct in6_addr *server)
{
	if (ipv6_addr_v4mapped(server))
		return ipv6_addr_v4mapped(host) && host->s6_addr32[3];
	return !ipv6_addr_v4mapped(host) && !ipv6_addr_any(host) &&
	       !(ipv6_addr_type(host) & IPV6_ADDR_LINKLOCAL);
}

static const char *fault_of(const struct xprtrdma_group *group, const struct xprtrdma_ends *ends)
{
	if (group->count == RPCRDMA_PATHS_MAX_PATHS)
		return "too many paths";
	if (!is_fit(&ends->local, &group->server) || !is_fit(&ends->remote, &group->server))
		return "a path needs two routable addresses of the server's family";
	for (u32 i = 0; i < group->count; i++)
		if (xprtrdma_ends_equal(&group->pairs[i]->ends, ends))
			return "the same path twice";
	return NULL;
}

static int add_path(struct xprtrdma_group *group, const struct nlattr *nest,
		    struct genl_info *info)
{
	struct nlattr *local = nla_find_nested(nest, RPCRDMA_PATHS_A_PATH_LOCAL);
	struct nlattr *remote = nla_find_nested(nest, RPCRDMA_PATHS_A_PATH_REMOTE);
	struct nlattr *tos = info->attrs[RPCRDMA_PATHS_A_GROUP_TOS];
	struct xprtrdma_ends ends = {};
	struct xprtrdma_pair *pair;

	if (local && remote)
		ends = (struct xprtrdma_ends) { nla_get_in6_addr(local), nla_get_in6_addr(remote) };
	info->extack->_msg = fault_of(group, &ends);
	if (info->extack->_msg)
		return -EINVAL;
	pair = xprtrdma_pair_alloc(genl_info_net(info), &ends, tos ? nla_get_u8(tos) : -1);
	if (!pair)
		return -ENOMEM;
	pair->drained = nla_find_nested(nest, RPCRDMA_PATHS_A_PATH_DRAINED);
	group->pairs[group->count++] = pair;
	return 0;
}

static int group_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *move = info->attrs[RPCRDMA_PATHS_A_GROUP_MOVE];
	struct xprtrdma_group *group;
	struct nlattr *attribute;
	int left, err = 0;

	if (GENL_REQ_ATTR_CHECK(info, RPCRDMA_PATHS_A_GROUP_SERVER) ||
	    GENL_REQ_ATTR_CHECK(info, RPCRDMA_PATHS_A_GROUP_PATH))
		return -EINVAL;
	group = kzalloc(sizeof(*group), GFP_KERNEL);
	if (!group)
		return -ENOMEM;
	group->server = nla_get_in6_addr(info->attrs[RPCRDMA_PATHS_A_GROUP_SERVER]);
	group->move = move ? nla_get_u32(move) : RPCRDMA_PATHS_MOVE_SAFE;
	nlmsg_for_each_attr(attribute, info->nlhdr, GENL_HDRLEN, left)
		if (!err && nla_type(attribute) == RPCRDMA_PATHS_A_GROUP_PATH)
			err = add_path(group, attribute, info);
	if (!err)
		return xprtrdma_group_install(genl_info_net(info), group);
	xprtrdma_group_free(group);
	return err;
}

static int group_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct in6_addr server;

	if (GENL_REQ_ATTR_CHECK(info, RPCRDMA_PATHS_A_GROUP_SERVER))
		return -EINVAL;
	server = nla_get_in6_addr(info->attrs[RPCRDMA_PATHS_A_GROUP_SERVER]);
	return xprtrdma_group_delete(genl_info_net(info), &server);
}

static int put_u64(struct sk_buff *skb, int attribute, u64 value)
{
	return nla_put_u64_64bit(skb, attribute, value, RPCRDMA_PATHS_A_PATH_PAD);
}

static enum rpcrdma_paths_health health_of(const struct xprtrdma_pair *pair)
{
	if (pair->down)
		return RPCRDMA_PATHS_HEALTH_DOWN;
	return xprtrdma_pair_is_held(pair) ? RPCRDMA_PATHS_HEALTH_HELD : RPCRDMA_PATHS_HEALTH_UP;
}

static int put_path(struct sk_buff *skb, struct xprtrdma_pair *pair)
{
	const struct rpcrdma_failure *failure = &pair->last_failure;

	if (pair->drained && nla_put_flag(skb, RPCRDMA_PATHS_A_PATH_DRAINED))
		return -EMSGSIZE;
	if (pair->admitted && nla_put_flag(skb, RPCRDMA_PATHS_A_PATH_ADMITTED))
		return -EMSGSIZE;
	if (failure->cause &&
	    (nla_put_string(skb, RPCRDMA_PATHS_A_PATH_CAUSE, rpcrdma_cause_name(failure->cause)) ||
	     nla_put_string(skb, RPCRDMA_PATHS_A_PATH_REASON, failure->reason)))
		return -EMSGSIZE;
	return nla_put_in6_addr(skb, RPCRDMA_PATHS_A_PATH_LOCAL, &pair->ends.local) ?:
	       nla_put_in6_addr(skb, RPCRDMA_PATHS_A_PATH_REMOTE, &pair->ends.remote) ?:
	       nla_put_u32(skb, RPCRDMA_PATHS_A_PATH_HEALTH, health_of(pair)) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_AGE_NS, ktime_get() - pair->since) ?:
	       nla_put_u32(skb, RPCRDMA_PATHS_A_PATH_TRANSPORTS,
			   list_count_nodes(&pair->members)) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_BYTES_SENT, pair->bytes_sent) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_BYTES_RECEIVED, pair->bytes_received) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_FAILURES, pair->failures) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_DENIALS, pair->denials) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_FAILOVERS, pair->failovers) ?:
	       put_u64(skb, RPCRDMA_PATHS_A_PATH_LAST_FAILOVER_NS, pair->last_failover);
}

static int put_group(struct sk_buff *skb, const struct xprtrdma_group *group, u32 index)
{
	struct xprtrdma_pair *pair = group->pairs[index];
	struct nlattr *nest;

	if (nla_put_in6_addr(skb, RPCRDMA_PATHS_A_GROUP_SERVER, &group->server) ||
	    nla_put_u32(skb, RPCRDMA_PATHS_A_GROUP_MOVE, group->move) ||
	    (pair->tos >= 0 && nla_put_u8(skb, RPCRDMA_PATHS_A_GROUP_TOS, pair->tos)))
		return -EMSGSIZE;
	nest = nla_nest_start(skb, RPCRDMA_PATHS_A_GROUP_PATH);
	if (!nest || put_path(skb, pair))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static bool put_message(struct sk_buff *skb, struct netlink_callback *cb,
			const struct xprtrdma_group *group, u32 index)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
				   NLM_F_MULTI, RPCRDMA_PATHS_CMD_GROUP_GET);

	if (header && !put_group(skb, group, index)) {
		genlmsg_end(skb, header);
		return true;
	}
	genlmsg_cancel(skb, header);
	return false;
}

/* The next datagram resumes by counting paths, in cb->args[0]. */
static int group_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct xprtrdma_group *group;
	long skip = cb->args[0];

	spin_lock(&xprtrdma_groups_lock);
	list_for_each_entry(group, xprtrdma_groups(sock_net(skb->sk)), link) {
		for (long i = skip; i < group->count; i++, cb->args[0]++)
			if (!put_message(skb, cb, group, i))
				goto out;
		skip = max_t(long, skip - group->count, 0);
	}
out:
	spin_unlock(&xprtrdma_groups_lock);
	return skb->len;
}

static const struct genl_ops ops[] = {
	{
		.cmd		= RPCRDMA_PATHS_CMD_GROUP_GET,
		.dumpit		= group_get_dumpit,
	}, {
		.cmd		= RPCRDMA_PATHS_CMD_GROUP_SET,
		.doit		= group_set_doit,
		.policy		= group_policy,
		.maxattr	= RPCRDMA_PATHS_A_GROUP_MAX,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RPCRDMA_PATHS_CMD_GROUP_DEL,
		.doit		= group_del_doit,
		.policy		= group_policy,
		.maxattr	= RPCRDMA_PATHS_A_GROUP_SERVER,
		.flags		= GENL_ADMIN_PERM,
	},
};

static struct genl_family family __ro_after_init = {
	.name		= RPCRDMA_PATHS_FAMILY_NAME,
	.version	= RPCRDMA_PATHS_FAMILY_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.ops		= ops,
	.n_ops		= ARRAY_SIZE(ops),
};

int __init xprtrdma_netlink_init(void)
{
	return genl_register_family(&family);
}

void xprtrdma_netlink_exit(void)
{
	genl_unregister_family(&family);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Sends a datagram in IP fragments of a size that we choose. The tunnel helpers
 * clear frag_max_size, which leaves only the route's MTU, and to lower that
 * would slow all other traffic to the peer.
 */

#include <net/ip.h>
#include <net/ip6_checksum.h>

#include "tunnel.h"

static void push_udp(const struct softhfi_path *path, struct sk_buff *skb)
{
	struct udphdr *udp = skb_push(skb, sizeof(*udp));

	skb_reset_transport_header(skb);
	*udp = (struct udphdr) {
		.source = path->source_port,
		.dest = htons(SOFTHFI_UDP_PORT),
		.len = htons(skb->len),
	};
}

static void send4(const struct softhfi_path *path, struct net *net, struct sk_buff *skb)
{
	__be32 local = path->local.s6_addr32[3], remote = path->remote.s6_addr32[3];
	struct iphdr *ip;

	udp_set_csum(false, skb, local, remote, skb->len);
	ip = skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	*ip = (struct iphdr) {
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = path->traffic_class,
		.ttl = path->hop_limit,
		.protocol = IPPROTO_UDP,
		.saddr = local,
		.daddr = remote,
	};
	ip_select_ident(net, skb, NULL);
	IPCB(skb)->frag_max_size = path->mtu;
	ip_local_out(net, NULL, skb);
}

static void send6(const struct softhfi_path *path, struct net *net, struct sk_buff *skb)
{
	struct ipv6hdr *ip;

	udp6_set_csum(false, skb, &path->local, &path->remote, skb->len);
	ip = skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	ip6_flow_hdr(ip, path->traffic_class, htonl(path->flow_label));
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = path->hop_limit;
	ip->saddr = path->local;
	ip->daddr = path->remote;
	IP6CB(skb)->frag_max_size = path->mtu;
	ip6_local_out(net, NULL, skb);
}

/* @skb is one datagram's payload. The caller holds the RCU read lock. */
void softhfi_send_fragments(const struct softhfi_path *path, struct sk_buff *skb)
{
	struct net *net = dev_net(path->route->dev);

	skb_dst_set(skb, dst_clone(path->route));
	push_udp(path, skb);
	if (softhfi_path_is_ipv4(path))
		send4(path, net, skb);
	else if (IS_ENABLED(CONFIG_IPV6))
		send6(path, net, skb);
}

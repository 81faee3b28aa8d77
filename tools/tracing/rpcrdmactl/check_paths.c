// SPDX-License-Identifier: GPL-2.0
/*
 * The part of rpcrdmactl check that concerns several paths.
 */

#include <stdlib.h>

#include "finding.h"
#include "interfaces.h"
#include "paths.h"
#include "ports.h"
#include "units.h"

/* A probe brings such a path up again, but only a call can show that the exports admit it. */
static bool is_refused(const struct path *path)
{
	return path->denials && !path->admitted &&
	       (path->health != RPCRDMA_PATHS_HEALTH_DOWN || !strcmp(path->cause.s, "rejected"));
}

static void check_path(const GArray *locals, const struct path *path)
{
	const struct local *local = locals_find(locals, &path->local);
	struct text from = address_text(&path->local), to = address_text(&path->remote);
	struct text name = path_name(path);

	if (!local)
		report(PROBLEM, "rpcrdmactl multipath apply, or set it again",
		       "path %s: this host no longer has that address", name.s);
	else if (!route_exists(local, &path->remote))
		report(path->drained ? NOTE : PROBLEM,
		       text_of("ip link set %s up; or: ip route add %s dev %s metric %u",
			       shell_word(local->interface).s, to.s, shell_word(local->interface).s,
			       if_nametoindex(local->interface)).s,
		       "path %s has no route through %s", name.s, local->interface);
	else if (is_refused(path))
		report(PROBLEM, text_of("on %s, add %s to /etc/exports, and: exportfs -r", to.s,
					from.s).s,
		       "path %s: the server's exports do not admit %s", name.s, from.s);
	else if (path->health == RPCRDMA_PATHS_HEALTH_DOWN)
		report(path->drained ? NOTE : PROBLEM,
		       text_of("see what answers: ping -I %s %s", shell_word(local->interface).s,
			       to.s).s,
		       "path %s has been down for %s: %s", name.s, text_age(path->age).s,
		       path->reason.s);
	else if (path->health == RPCRDMA_PATHS_HEALTH_HELD)
		report(PROBLEM, "check its cable, and the MTU along it",
		       "path %s flaps, and is held back: %s", name.s, path->reason.s);
}

void check_paths(const GPtrArray *groups)
{
	g_autoptr(GArray) locals = locals_list();

	for (unsigned int i = 0; i < groups->len; i++) {
		const struct path_group *group = groups->pdata[i];

		for (unsigned int j = 0; j < group->count; j++)
			check_path(locals, &group->paths[j]);
	}
}

static bool carries_rdma(const struct local *local, const GPtrArray *groups, const GPtrArray *ports)
{
	for (unsigned int i = 0; i < ports->len; i++)
		if (!g_strcmp0(((struct port *)ports->pdata[i])->netdev, local->interface))
			return true;
	for (unsigned int i = 0; i < groups->len; i++) {
		const struct path_group *group = groups->pdata[i];

		for (unsigned int j = 0; j < group->count; j++)
			if (IN6_ARE_ADDR_EQUAL(&group->paths[j].local, &local->address))
				return true;
	}
	return false;
}

static long read_setting(const char *interface, const char *name)
{
	struct text path = text_of("/proc/sys/net/ipv4/conf/%s/%s", interface, name);
	g_autofree char *text = NULL;

	return g_file_get_contents(path.s, &text, NULL, NULL) ? strtol(text, NULL, 10) : 0;
}

/* For these settings the kernel takes the higher of the interface's and that of "all". */
static long setting(const char *interface, const char *name)
{
	long own = read_setting(interface, name), all = read_setting("all", name);

	return MAX(own, all);
}

static void want(GString *fix, const char *interface, const char *name, int value)
{
	struct text word = text_of("net/ipv4/conf/%s/%s=%d", interface, name, value);

	g_string_append_printf(fix, " %s", shell_word(word.s).s);
}

/* Linux answers ARP for any address on any port, and a changed MAC ends a connection. */
static void check_interface(const struct local *local, const struct local *other)
{
	g_autoptr(GString) fix = g_string_new("sysctl -w");
	const char *name = local->interface;
	size_t nothing = fix->len;

	if (!setting(name, "arp_ignore"))
		want(fix, name, "arp_ignore", 1);
	if (setting(name, "arp_announce") != 2)
		want(fix, name, "arp_announce", 2);
	if (setting(name, "rp_filter") == 1)
		want(fix, name, "rp_filter", 2);
	if (fix->len > nothing)
		report(PROBLEM, fix->str, "%s shares a subnet with %s, so peers may mix them up",
		       name, other->interface);
}

void check_shared_subnets(const GPtrArray *groups, const GPtrArray *ports)
{
	g_autoptr(GArray) locals = locals_list();
	const struct local *first = (struct local *)locals->data, *end = first + locals->len;

	for (const struct local *local = first; local < end; local++) {
		if (!is_ipv4(&local->address) || !carries_rdma(local, groups, ports))
			continue;
		for (const struct local *other = first; other < end; other++) {
			if (strcmp(other->interface, local->interface) &&
			    address_in_subnet(&local->address, &other->address, &local->mask) &&
			    carries_rdma(other, groups, ports)) {
				check_interface(local, other);
				break;
			}
		}
	}
}

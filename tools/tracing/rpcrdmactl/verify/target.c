// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "modules.h"
#include "target.h"

#define MR_PAGES	"/sys/module/xprtrdma/parameters/mr_pages"

static char *read_file(const char *path)
{
	GError *error = NULL;
	char *text;

	if (!g_file_get_contents(path, &text, NULL, &error))
		die(EXIT_FAILED, "%s", error->message);
	return text;
}

/* Takes "ID PARENT DEVICE ROOT POINT FLAGS [TAG]... - TYPE SOURCE OPTIONS". */
static void take_mount(struct target *target, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	char **type = words + g_strv_length(words) - 3;

	if (strcmp(*type, "nfs") && strcmp(*type, "nfs4"))
		die(EXIT_USAGE, "%s is not on an NFS mount, but on %s", target->path, *type);
	target->point = g_strcompress(words[4]);
	target->source = g_strcompress(type[1]);
	target->options = g_strdup(type[2]);
}

/* By its ID, since names cannot tell a mount from one that it hides. */
static void find_mount(struct target *target)
{
	g_autofree char *mountinfo = read_file("/proc/self/mountinfo");
	g_auto(GStrv) lines = g_strsplit(mountinfo, "\n", 0);
	struct statx status;

	if (statx(target->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status))
		die(EXIT_FAILED, "cannot examine %s: %s", target->path, strerror(errno));
	for (char **line = lines; *line; line++)
		if (**line && strtoull(*line, NULL, 10) == status.stx_mnt_id)
			return take_mount(target, *line);
	die(EXIT_USAGE, "%s is on no mount of this namespace", target->path);
}

/* Return: the option's value, for g_free(); empty if the mount does not have it. */
static char *option(const struct target *target, const char *name)
{
	struct text start = text_of(",%s=", name);
	const char *found = strstr(target->options, start.s);
	const char *value = found ? found + strlen(start.s) : "";

	return g_strndup(value, strcspn(value, ","));
}

static void take_options(struct target *target)
{
	g_autofree char *proto = option(target, "proto"), *sec = option(target, "sec");
	g_autofree char *rsize = option(target, "rsize"), *wsize = option(target, "wsize");

	if (!g_str_has_prefix(proto, "rdma"))
		die(EXIT_USAGE, "%s is mounted with proto=%s, not over RDMA", target->point, proto);
	target->version = option(target, "vers");
	target->rsize = strtoul(rsize, NULL, 10);
	target->wsize = strtoul(wsize, NULL, 10);
	target->whole_messages = !strcmp(sec, "krb5i") || !strcmp(sec, "krb5p");
}

enum detail { TOTALS, WITH_CONNS };

typedef void visit_fn(const struct status *transport, void *context);

/* A group of paths can add transports at any time, so they are looked up afresh. */
static void visit_transports(const struct target *target, enum detail detail, visit_fn *visit,
			     void *context)
{
	struct snapshot *snapshot = snapshot_take(&target->family);

	if (detail == WITH_CONNS)
		snapshot_add_conns(snapshot, &target->family);
	for (unsigned int i = 0; i < snapshot->statuses->len; i++) {
		const struct status *status = snapshot->statuses->pdata[i];
		bool is_ours = false;

		for (unsigned int j = 0; j < status->mounts->len; j++) {
			const struct mount *mount = status->mounts->pdata[j];

			is_ours |= !strcmp(mount->point, target->point) &&
				   !strcmp(mount->source, target->source) &&
				   !strcmp(mount->version, target->version);
		}
		if (is_ours)
			visit(status, context);
	}
	snapshot_free(snapshot);
}

static void count_transport(const struct status *transport, void *count)
{
	++*(unsigned int *)count;
}

void target_open(struct target *target, const char *path)
{
	target->path = path;
	target->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (target->fd < 0)
		die(errno == ENOENT || errno == ENOTDIR ? EXIT_USAGE : EXIT_FAILED,
		    "cannot open %s: %s", path, strerror(errno));
	find_mount(target);
	take_options(target);
	target->family = family_open(RPCRDMA_FAMILY_NAME);
	visit_transports(target, TOTALS, count_transport, &target->transports);
	if (!target->transports)
		die(EXIT_FAILED, "%s was mounted in another network namespace; run this there",
		    target->point);
}

static void add_link(struct target *target, const struct conn *conn, uint64_t most_in_mr)
{
	struct link new = {
		.device = text_of("%s", conn->device),
		.inline_send = conn->inline_send,
		.inline_recv = conn->inline_recv,
		.mr_size = MIN(conn->device_mr_size, most_in_mr),
		.remote_invalidate = conn->remote_invalidate,
		.connections = 1,
	};

	if (!conn->inline_send)
		modules_die_not_ours();
	for (unsigned int i = 0; i < target->links->len; i++) {
		struct link *link = target_link(target, i);

		if (!strcmp(link->device.s, new.device.s) && link->inline_send == new.inline_send &&
		    link->inline_recv == new.inline_recv &&
		    link->remote_invalidate == new.remote_invalidate) {
			link->connections++;
			return;
		}
	}
	g_array_append_val(target->links, new);
}

static void add_links(const struct status *transport, void *target)
{
	g_autofree char *pages = read_file(MR_PAGES);

	for (unsigned int i = 0; i < transport->conns->len; i++)
		add_link(target, transport->conns->pdata[i],
			 strtoull(pages, NULL, 10) * getpagesize());
}

/* An idle transport has no connection, so make calls first. */
void target_find_links(struct target *target)
{
	target->links = g_array_new(false, false, sizeof(struct link));
	visit_transports(target, WITH_CONNS, add_links, target);
	if (!target->links->len)
		die(EXIT_FAILED, "%s has no connection: %s", target->point,
		    target_last_failure(target).s);
}

static void add_stats(const struct status *transport, void *sum)
{
	stats_add(sum, &transport->stats);
}

struct stats target_stats(const struct target *target)
{
	struct stats sum = {};

	visit_transports(target, TOTALS, add_stats, &sum);
	return sum;
}

struct last_failure {
	int64_t age;
	struct text reason;
};

static void take_failure(const struct status *transport, void *context)
{
	struct last_failure *last = context;

	if (transport->reason && transport->failure_age < last->age)
		*last = (struct last_failure){ transport->failure_age,
					       text_of("%s", transport->reason) };
}

struct text target_last_failure(const struct target *target)
{
	struct last_failure last = { INT64_MAX, text_of("no cause is known") };

	visit_transports(target, TOTALS, take_failure, &last);
	return last.reason;
}

/* The kernel checks the right before it misses the ID. */
void target_check_may_reset(void)
{
	struct family family = family_open(RPCRDMA_FAMILY_NAME);
	int err = nl_send_sync(family.socket, family_request(&family, RPCRDMA_CMD_CONN_RESET, 0));

	family_close(&family);
	if (err == -NLE_PERM)
		die(EXIT_FAILED, "--reconnect needs root, or CAP_NET_ADMIN");
	if (err == -NLE_OPNOTSUPP)
		modules_die_not_ours();
}

static void add_conn_ids(const struct status *transport, void *ids)
{
	for (unsigned int i = 0; i < transport->conns->len; i++)
		g_array_append_val(ids, ((struct conn *)transport->conns->pdata[i])->id);
}

/* Drops the mount's connections. Return: how many there were. */
unsigned int target_reset(const struct target *target)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	struct family family = family_open(RPCRDMA_FAMILY_NAME);
	unsigned int count = 0;

	visit_transports(target, WITH_CONNS, add_conn_ids, ids);
	for (unsigned int i = 0; i < ids->len; i++) {
		struct nl_msg *request = family_request(&family, RPCRDMA_CMD_CONN_RESET, 0);
		int err;

		nla_put_u32(request, RPCRDMA_A_CONN_ID, g_array_index(ids, uint32_t, i));
		err = nl_send_sync(family.socket, request);
		if (err != -NLE_OBJ_NOTFOUND)
			netlink_check(err, "drop a connection");
		count += !err;
	}
	family_close(&family);
	return count;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * What the recordings lack, and how to record it. Every report ends with this.
 */

#include "report/report.h"

#define RECORD_OURS	"trace-cmd record -e rpcrdma"
#define RECORD_STOCK	RECORD_OURS " -e sunrpc -e rdma_cma"

struct gaps {
	json_object *json;
	bool to_stderr;
	unsigned int count;
};

static const char *record_line(const struct host *host)
{
	return host->ours ? RECORD_OURS : RECORD_STOCK;
}

static void add(struct gaps *gaps, const struct host *host, const char *kind, const char *text,
		const char *where, const char *command)
{
	const char *file = host ? host->path : "", *colon = host ? ": " : "";

	if (gaps->json) {
		json_object *gap = append_object(gaps->json);

		set_string(gap, "kind", kind);
		set_string(gap, "file", host ? host->path : NULL);
		set_string(gap, "text", text);
		set_string(gap, "record", command);
	}
	if (gaps->to_stderr) {
		complain("%s%s%s %s: %s", file, colon, text, where, command);
	} else if (!gaps->json) {
		if (!gaps->count++)
			end_line();
		put_styled(YELLOW, "Missing:");
		say(" %s%s%s", file, colon, text);
		say("  %s: %s", where, command);
	}
}

static bool has_conn(const struct host *host, bool (*test)(const struct conn *conn))
{
	const GPtrArray *conns = host->model->conns;

	for (unsigned int i = 0; i < conns->len; i++) {
		const struct conn *conn = conns->pdata[i];

		if (conn->host == host && (!test || test(conn)))
			return true;
	}
	return false;
}

static bool began_earlier(const struct conn *conn)
{
	return !conn->started;
}

/* While connections only carry RPCs, rdma_cma has nothing to say. */
static bool needs_cm_events(const struct conn *conn)
{
	return conn->started || conn->ended;
}

static void check_systems(struct gaps *gaps, const struct host *host)
{
	if (!host->seen[RPCRDMA])
		add(gaps, host, "events",
		    "no rpcrdma events: they were not recorded, or NFS over RDMA was idle.",
		    "Record with", record_line(host));
	else if (host->unrecorded)
		add(gaps, host, "events",
		    text_of("%s was not recorded, so RPCs are incomplete.", host->unrecorded).s,
		    "Record with", record_line(host));
	else if (!has_conn(host, NULL))
		add(gaps, host, "events", "none of its events shows a connection or an RPC.",
		    "Record with", record_line(host));
	if (host->ours || !host->seen[RPCRDMA])
		return;

	if (!host->seen[SUNRPC])
		add(gaps, host, "events",
		    "no sunrpc events: procedures, queueing and credit stalls are unknown.",
		    "Record with", RECORD_STOCK);
	if (!host->seen[RDMA_CMA] && has_conn(host, needs_cm_events))
		add(gaps, host, "events",
		    "no rdma_cma events: only they say why a connection failed.",
		    "Record with", RECORD_STOCK);
}

static void check_losses(struct gaps *gaps, const struct host *host)
{
	struct text bigger = text_of("%s -b 65536", record_line(host));

	if (host_lost(host))
		add(gaps, host, "lost",
		    text_of("%s%s lost, so counts are too low.",
			    host->uncounted_losses && !host->header.overruns ? "at least " : "",
			    text_count(host_lost(host), "event").s).s,
		    "Record with bigger buffers", bigger.s);
	if (host->evicted)
		add(gaps, host, "limit",
		    text_of("more than %d RPCs seemed in flight; %" PRIu64 " were cut short.",
			    MAX_IN_FLIGHT, host->evicted).s, "Record with no filter", bigger.s);
}

static void check_start(struct gaps *gaps, const struct host *host)
{
	if (host->orphans)
		add(gaps, host, "mid-flight",
		    text_of("starts in mid-flight: %s left out, as only the reply was seen.",
			    text_count(host->orphans, "RPC").s).s,
		    "Start before the mount", record_line(host));
	else if (has_conn(host, began_earlier))
		add(gaps, host, "mid-flight",
		    "starts in mid-flight: how a connection was set up is not in it.",
		    "Start before the mount", record_line(host));
}

static void check_end(struct gaps *gaps, const struct host *host)
{
	int64_t unseen = host_end(host) - host->last;

	if (host->cut_off && unseen >= PATIENCE)
		add(gaps, host, "end",
		    text_of("extracted %s after its last event, which leaves %s in flight: %s",
			    text_duration(unseen).s, text_count(host->cut_off, "call").s,
			    "a hang, unless tracing was stopped then.").s,
		    "To tell which", record_line(host));
}

static void check_form(struct gaps *gaps, const struct host *host)
{
	if (host->header.clock)
		add(gaps, host, "clock",
		    text_of("the clock \"%s\" does not count nanoseconds, so all times are wrong.",
			    host->header.clock).s, "Record without -C", record_line(host));
	if (host->repeated)
		add(gaps, host, "instances",
		    text_of("%s is in several buffers, and only the first was used.",
			    host->repeated).s, "Record each event once", record_line(host));
	if (host->index && host->clock.root == host->index)
		add(gaps, host, "clock",
		    "no RPC ties it to the first file, so their times cannot be compared.",
		    "Record on both hosts at once", record_line(host));
}

static void check_sides(struct gaps *gaps, const struct model *model)
{
	uint64_t calls[ROLES] = {};

	for (unsigned int i = 0; i < model->host_count; i++)
		for (int role = 0; role < ROLES; role++)
			calls[role] += model->hosts[i].calls[role];

	if (calls[CLIENT] && !calls[SERVER])
		add(gaps, NULL, "server",
		    "the server's side: its time is one phase with the wire's.",
		    "Also record on the server, and name both files", RECORD_STOCK);
	else if (calls[SERVER] && !calls[CLIENT])
		add(gaps, NULL, "client",
		    "the client's side: latencies are only the server's part.",
		    "Also record on the client, and name both files", RECORD_STOCK);
	else if (model->joined < calls[CLIENT])
		add(gaps, NULL, "server",
		    text_of("the server's side of %" PRIu64 " of %s.",
			    calls[CLIENT] - model->joined, text_count(calls[CLIENT], "RPC").s).s,
		    "Start first on the server, and stop it last", RECORD_STOCK);
}

void gaps_report(const struct model *model, json_object *json, bool to_stderr)
{
	struct gaps gaps = { json ? set_array(json, "missing") : NULL, to_stderr };

	for (unsigned int i = 0; i < model->host_count; i++) {
		check_systems(&gaps, &model->hosts[i]);
		check_losses(&gaps, &model->hosts[i]);
		check_start(&gaps, &model->hosts[i]);
		check_end(&gaps, &model->hosts[i]);
		check_form(&gaps, &model->hosts[i]);
	}
	check_sides(&gaps, model);
}

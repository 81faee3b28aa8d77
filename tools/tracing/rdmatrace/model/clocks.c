// SPDX-License-Identifier: GPL-2.0
/*
 * Finds how the files' clocks differ, in a first reading of each.
 *
 * A server handles a call between its sending and its reply, so each RPC that
 * two files share bounds the difference. Files are read smallest first. Every
 * RPC is tried against a sample of those in the files before.
 */

#include "model/model.h"

#define MAX_SAMPLES	16384	/* from each file */

/* For each pair of files, the earliest: from there on, joining follows the drift. */
#define MAX_ESTIMATES	31

struct sample {
	struct conn *conn;
	uint32_t xid;
	int64_t start, end;	/* 0 if it was not answered */
	struct sample *next;	/* with the same XID */
};

/* What to add to the times of one file to get those of another. */
struct estimate {
	int64_t offset;
	int64_t doubt;
};

struct survey {
	GArray **samples;	/* for each file */
	uint64_t seen, stride;	/* in the file that is being read */
	struct table by_xid;
	struct table estimates;	/* arrays, by pair of files */
};

static uint64_t pair_key(unsigned int one, unsigned int another)
{
	return key_of(MIN(one, another), MAX(one, another));
}

static void add_estimate(struct survey *survey, const struct sample *call,
			 const struct sample *service)
{
	unsigned int client = call->conn->host->index, server = service->conn->host->index;
	uint64_t pair = pair_key(client, server);
	int64_t least = call->start - service->start, most = call->end - service->end;
	struct estimate estimate = { least + (most - least) / 2, most - least };
	GArray *estimates = table_find(&survey->estimates, pair);

	/* In the recordings of a hang, the call's arrival may be all that there is to go by. */
	if (!call->end || !service->end)
		estimate = (struct estimate) { least, PATIENCE };
	if (!conns_may_match(call->conn, service->conn) || estimate.doubt < 0)
		return;
	if (!estimates) {
		estimates = g_array_new(FALSE, FALSE, sizeof(estimate));
		table_set(&survey->estimates, pair, estimates);
	}
	if (server < client)
		estimate.offset = -estimate.offset;
	if (estimates->len < MAX_ESTIMATES)
		g_array_append_val(estimates, estimate);
}

/* An even sample of a stream of unknown length. */
static void keep(struct survey *survey, const struct sample *sample)
{
	GArray *samples = survey->samples[sample->conn->host->index];

	if (survey->seen++ % survey->stride)
		return;
	g_array_append_vals(samples, sample, 1);
	if (samples->len < MAX_SAMPLES)
		return;
	for (unsigned int i = 0; i < MAX_SAMPLES / 2; i++)
		g_array_index(samples, struct sample, i) =
			g_array_index(samples, struct sample, 2 * i);
	g_array_set_size(samples, MAX_SAMPLES / 2);
	survey->stride *= 2;
}

static void survey_rpc(const struct rpc *rpc, void *context)
{
	struct survey *survey = context;
	bool call = rpc->role == CLIENT;
	struct sample sample = {
		.conn = rpc->conn[rpc->role],
		.xid = rpc->xid,
		.start = rpc->at[call ? SENT : RECEIVED],
		.end = rpc->at[call ? REPLIED : ANSWERED],
	};

	if (rpc->conn[!rpc->role] || rpc->transmissions > 1)
		return;
	for (struct sample *old = table_find(&survey->by_xid, rpc->xid); old; old = old->next)
		if (old->conn->role != rpc->role)
			add_estimate(survey, call ? &sample : old, call ? old : &sample);
	keep(survey, &sample);
}

static void survey_host(struct survey *survey, struct host *host)
{
	GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));

	survey->samples[host->index] = samples;
	survey->seen = 0;
	survey->stride = 1;
	input_read(host, 1);
	rpcs_finish(host, SERVER);
	rpcs_finish(host, CLIENT);
	join_flush(host->model);

	for (unsigned int i = 0; i < samples->len; i++) {
		struct sample *sample = &g_array_index(samples, struct sample, i);

		sample->next = table_find(&survey->by_xid, sample->xid);
		table_set(&survey->by_xid, sample->xid, sample);
	}
}

static int by_offset(const void *one, const void *another)
{
	const struct estimate *a = one, *b = another;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The median rules out XIDs that are equal by chance. Near it, the quickest is best. */
static int64_t best_offset(GArray *estimates)
{
	const struct estimate *all = (struct estimate *)estimates->data;
	const struct estimate *median = &all[estimates->len / 2], *best = median;

	g_array_sort(estimates, by_offset);
	for (unsigned int i = 0; i < estimates->len; i++)
		if (all[i].doubt < best->doubt &&
		    ABS(all[i].offset - median->offset) <= median->doubt)
			best = &all[i];
	return best->offset;
}

/* Gives the clock of @parent to each later file that shares RPCs with it. */
static void spread(struct survey *survey, struct model *model, const struct host *parent)
{
	for (unsigned int i = parent->clock.root + 1; i < model->host_count; i++) {
		struct host *host = &model->hosts[i];
		GArray *estimates = table_find(&survey->estimates, pair_key(i, parent->index));
		int64_t offset;

		if (!estimates || host->clock.root != i)
			continue;
		offset = best_offset(estimates);
		host->clock = (struct clock) {
			.offset = parent->clock.offset + (i > parent->index ? offset : -offset),
			.root = parent->clock.root,
			.parent = parent->index,
		};
		spread(survey, model, host);
	}
}

static uint64_t size_of(const struct host *host)
{
	const GArray *extents = host->header.extents;
	uint64_t bytes = 0;

	for (unsigned int i = 0; i < extents->len; i++)
		bytes += g_array_index(extents, struct extent, i).bytes;
	return bytes;
}

static int by_size(const void *one, const void *another)
{
	return (size_of(one) > size_of(another)) - (size_of(one) < size_of(another));
}

void clocks_align(struct model *model)
{
	unsigned int count = model->host_count;
	g_autofree const char **paths = g_new(const char *, count);
	struct survey survey = { .samples = g_new(GArray *, count) };
	struct model *scratch;
	GSList *order = NULL;

	for (unsigned int i = 0; i < count; i++)
		paths[i] = model->hosts[i].path;
	scratch = model_new(paths, count);
	scratch->take_rpc = survey_rpc;
	scratch->context = &survey;

	for (unsigned int i = 0; i < count; i++)
		order = g_slist_insert_sorted(order, &scratch->hosts[i], by_size);
	for (; order; order = g_slist_delete_link(order, order))
		survey_host(&survey, order->data);

	for (unsigned int i = 0; i < count; i++) {
		if (model->hosts[i].clock.root == i)
			spread(&survey, model, &model->hosts[i]);
		g_array_unref(survey.samples[i]);
	}
	g_free(survey.samples);
	table_clear(&survey.by_xid, NULL);
	table_clear(&survey.estimates, (GDestroyNotify)g_array_unref);
	model_free(scratch);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The server's sysctls: settings and counters. See Documentation/settings.rst
 * and Documentation/statistics.rst.
 */

#include <linux/sunrpc/rpcrdma_param.h>

#include "svcrdma.h"

unsigned int svcrdma_max_requests = 64;
unsigned int svcrdma_max_req_size = RPCRDMA_INLINE_DEFAULT;
struct percpu_counter svcrdma_counters[SVCRDMA_COUNTERS];

/* This does nothing, but scripts set it. */
static unsigned int max_outbound_reads = 16;

static DEFINE_MUTEX(budget_mutex);
static unsigned long budget_mb, least_budget_mb = 16, most_budget_mb = LONG_MAX / SZ_1M;

static int budget_handler(compat_ctl_table *table, int write, void *buffer, size_t *length,
			  loff_t *pos)
{
	int err;

	mutex_lock(&budget_mutex);
	err = proc_doulongvec_minmax(table, write, buffer, length, pos);
	if (!err && write)
		svcrdma_budget_set(budget_mb * SZ_1M);
	mutex_unlock(&budget_mutex);
	return err;
}

static int used_handler(compat_ctl_table *table, int write, void *buffer, size_t *length,
			loff_t *pos)
{
	unsigned long kb = svcrdma_budget_used() / SZ_1K;
	struct ctl_table snapshot = { .data = &kb, .maxlen = sizeof(kb) };

	return proc_doulongvec_minmax(&snapshot, write, buffer, length, pos);
}

/* Writing any number resets a counter. One with no data always reads 0. */
static int counter_handler(compat_ctl_table *table, int write, void *buffer,
			   size_t *length, loff_t *pos)
{
	struct percpu_counter *counter = table->data;
	unsigned long value = counter ? percpu_counter_sum_positive(counter) : 0;
	struct ctl_table snapshot = { .data = &value, .maxlen = sizeof(value) };
	int err = proc_doulongvec_minmax(&snapshot, write, buffer, length, pos);

	if (!err && write && counter)
		percpu_counter_set(counter, 0);
	return err;
}

#define COUNTER(name, counter) \
	{ .procname = name, .data = counter, .mode = 0644, .proc_handler = counter_handler }

static struct ctl_table sysctls[] = {
	RPCRDMA_SYSCTL("max_requests", svcrdma_max_requests, 4, 16384),
	RPCRDMA_SYSCTL("max_req_size", svcrdma_max_req_size, RPCRDMA_INLINE_MIN,
		       RPCRDMA_INLINE_MAX),
	RPCRDMA_SYSCTL("max_outbound_read_requests", max_outbound_reads, 1, 255),
	{
		.procname	= "memory_budget_mb",
		.data		= &budget_mb,
		.maxlen		= sizeof(budget_mb),
		.mode		= 0644,
		.proc_handler	= budget_handler,
		.extra1		= &least_budget_mb,
		.extra2		= &most_budget_mb,
	},
	{ .procname = "memory_used_kb", .mode = 0444, .proc_handler = used_handler },
	COUNTER("rdma_stat_read", &svcrdma_counters[SVCRDMA_READS]),
	COUNTER("rdma_stat_recv", &svcrdma_counters[SVCRDMA_RECVS]),
	COUNTER("rdma_stat_write", &svcrdma_counters[SVCRDMA_WRITES]),
	COUNTER("rdma_stat_sq_starve", &svcrdma_counters[SVCRDMA_SQ_STARVED]),
	COUNTER("rdma_stat_rq_starve", NULL),
	COUNTER("rdma_stat_rq_poll", NULL),
	COUNTER("rdma_stat_rq_prod", NULL),
	COUNTER("rdma_stat_sq_poll", NULL),
	COUNTER("rdma_stat_sq_prod", NULL),
	COMPAT_SYSCTL_END
};

static struct ctl_table_header *sysctl_header;

int svcrdma_settings_init(void)
{
	int err = percpu_counter_init_many(svcrdma_counters, 0, GFP_KERNEL, SVCRDMA_COUNTERS);

	if (err)
		return err;
	budget_mb = clamp(totalram_pages() / 2 / (SZ_1M / PAGE_SIZE), least_budget_mb,
			  most_budget_mb);
	svcrdma_budget_set(budget_mb * SZ_1M);

	sysctl_header = register_sysctl("sunrpc/svc_rdma", sysctls);
	if (sysctl_header || !IS_ENABLED(CONFIG_SYSCTL))
		return 0;
	percpu_counter_destroy_many(svcrdma_counters, SVCRDMA_COUNTERS);
	return -ENOMEM;
}

void svcrdma_settings_exit(void)
{
	unregister_sysctl_table(sysctl_header);
	percpu_counter_destroy_many(svcrdma_counters, SVCRDMA_COUNTERS);
}

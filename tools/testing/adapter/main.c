// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each softhfi device an adapter, and gives tests their controls.
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "adapter.h"

WRAP(softhfi_links_init);
WRAP(softhfi_links_exit);
WRAP(softhfi_wrap_verbs);

static char *profile;
module_param(profile, charp, 0444);
MODULE_PARM_DESC(profile, "The driver to imitate");

static bool iommu;
module_param(iommu, bool, 0444);
MODULE_PARM_DESC(iommu, "Sit behind the IOMMU, in place of bouncing");

const struct adapter_profile *adapter;
struct ib_device_ops driver_verbs;

/* A test breaks every QP that exists by changing this. */
atomic_t adapter_generation;

/* How often a stalled QP refuses to be destroyed. */
u32 adapter_refusals = 1;

/* The code that a QP was last given. */
u8 adapter_rnr_timer;

static const char *const counter_names[ADAPTER_COUNTERS] = {
	[BOUNCED]		= "bounced",
	[DIRECT]		= "direct",
	[TRANSLATED]		= "translated",
	[MERGED]		= "merged",
	[SMALL_PAGES]		= "small_pages",
	[REREADS]		= "rereads",
	[REFUSED_QUEUES]	= "refused_queues",
	[LATE_FLUSHES]		= "late_flushes",
	[BROKEN_QPS]		= "broken_qps",
	[UNCHECKED_PACKETS]	= "unchecked_packets",
};

static atomic_t counters[ADAPTER_COUNTERS];
static struct dentry *folder;

void adapter_count(enum adapter_counter counter)
{
	atomic_inc(&counters[counter]);
}

/* A program's memory has no DMA address here. */
static int refuse_program(struct ib_ucontext *context, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

/* The device is registered, but no client of the RDMA core has seen it yet. */
void __wrap_softhfi_wrap_verbs(struct softhfi_dev *dev)
{
	struct ib_device *ibdev = &dev->rdi.ibdev;

	__real_softhfi_wrap_verbs(dev);
	driver_verbs = ibdev->ops;

	ibdev->dma_device = adapter_dma_device;
	ibdev->attrs.max_sge_rd = adapter->max_sge_rd;
	ibdev->attrs.max_sgl_rd = adapter->max_sgl_rd;
	ibdev->attrs.page_size_cap = adapter->page_sizes;
	ibdev->ops.driver_id = adapter->driver_id;
	ibdev->ops.alloc_ucontext = refuse_program;
	adapter_wrap_queues(dev);
	adapter_wrap_regions(dev);
}

DEFINE_DEBUGFS_ATTRIBUTE(room_fops, NULL, adapter_bus_leave_room, "%llu\n");

static void add_controls(void)
{
	struct dentry *counts;

	folder = debugfs_create_dir("adapter", NULL);
	debugfs_create_atomic_t("generation", 0600, folder, &adapter_generation);
	debugfs_create_u32("refusals", 0600, folder, &adapter_refusals);
	debugfs_create_u8("rnr_timer", 0400, folder, &adapter_rnr_timer);
	debugfs_create_file_unsafe("bounce_room_kib", 0200, folder, NULL, &room_fops);
	counts = debugfs_create_dir("counters", folder);
	for (int i = 0; i < ADAPTER_COUNTERS; i++)
		debugfs_create_atomic_t(counter_names[i], 0400, counts, &counters[i]);
}

int __init __wrap_softhfi_links_init(void)
{
	int error;

	adapter = profile ? adapter_find_profile(profile) : NULL;
	if (!adapter)
		return -EINVAL;
	softhfi_settings.max_qp_wr = min_t(u32, adapter->max_qp_wr, SOFTHFI_MAX_QP_WR);
	softhfi_settings.max_sge = min_t(u32, adapter->max_send_sge, SOFTHFI_MAX_SGE);
	softhfi_settings.max_mr_pages = adapter->max_mr_pages;

	error = adapter_dma_init() ?: adapter_bus_init(iommu) ?: __real_softhfi_links_init();
	if (error) {
		adapter_bus_exit();
		adapter_dma_exit();
		return error;
	}
	add_controls();
	return 0;
}

void __exit __wrap_softhfi_links_exit(void)
{
	debugfs_remove(folder);
	__real_softhfi_links_exit();
	adapter_bus_exit();
	adapter_dma_exit();
}

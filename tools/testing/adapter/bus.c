// SPDX-License-Identifier: GPL-2.0
/*
 * The device that the DMA API sees, and what its addresses mean. It is one of two:
 *
 * - A platform device whose bus addresses equal the kernel's direct map. Under
 *   swiotlb=force, each of its mappings is a slot of the bounce pool.
 * - QEMU's "edu" PCI device, which is there only to have an IOMMU domain.
 */

#include <linux/dma-direct.h>
#include <linux/iommu.h>
#include <linux/pci.h>
#include <linux/platform_device.h>
#include <linux/swiotlb.h>

#include "adapter.h"

#define EDU_VENDOR	0x1234
#define EDU_DEVICE	0x11e8

struct device *adapter_dma_device;
static struct iommu_domain *domain;

/* Mappings that stand for other users of the bounce pool, which is of the default size. */
static dma_addr_t ballast[SZ_64M / PAGE_SIZE];
static size_t ballast_count;
static struct page *ballast_page;

static struct device *behind_iommu(void)
{
	struct pci_dev *pci = pci_get_device(EDU_VENDOR, EDU_DEVICE, NULL);

	if (!pci)
		return NULL;
	domain = iommu_get_domain_for_dev(&pci->dev);
	if (domain && iommu_is_dma_domain(domain))
		return &pci->dev;
	pci_dev_put(pci);
	return NULL;
}

static struct device *bouncing(void)
{
	const struct bus_dma_region map[2] = { {
		.dma_start = PAGE_OFFSET,
		.size = SZ_1T,
#ifdef COMPAT_REGION_OFFSET
		.offset = -PAGE_OFFSET,
#endif
	} };
	struct platform_device *platform;

	platform = platform_device_register_simple("adapter", PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(platform))
		return NULL;
	/* The driver core frees it. */
	platform->dev.dma_range_map = kmemdup(map, sizeof(map), GFP_KERNEL | __GFP_NOFAIL);
	return &platform->dev;
}

int adapter_bus_init(bool iommu)
{
	adapter_dma_device = iommu ? behind_iommu() : bouncing();
	if (!adapter_dma_device)
		return -ENODEV;
	ballast_page = alloc_page(GFP_KERNEL | __GFP_NOFAIL);
	dma_set_max_seg_size(adapter_dma_device, SZ_2G);
	return dma_set_mask_and_coherent(adapter_dma_device, DMA_BIT_MASK(64));
}

static void drop_ballast(u64 pages)
{
	while (pages-- && ballast_count)
		dma_unmap_page(adapter_dma_device, ballast[--ballast_count], PAGE_SIZE,
			       DMA_TO_DEVICE);
}

void adapter_bus_exit(void)
{
	if (!adapter_dma_device)
		return;
	drop_ballast(ballast_count);
	__free_page(ballast_page);
	if (domain)
		put_device(adapter_dma_device);
	else
		platform_device_unregister(to_platform_device(adapter_dma_device));
}

/* Fills the bounce pool until at most @kib are free. */
int adapter_bus_leave_room(void *unused, u64 kib)
{
	while (kib < SZ_64K && ballast_count < ARRAY_SIZE(ballast)) {
		dma_addr_t address = dma_map_page_attrs(adapter_dma_device, ballast_page, 0,
							PAGE_SIZE, DMA_TO_DEVICE, DMA_ATTR_NO_WARN);

		if (dma_mapping_error(adapter_dma_device, address))
			break;
		ballast[ballast_count++] = address;
	}
	drop_ballast(kib * SZ_1K / PAGE_SIZE);
	return 0;
}

/* Return: the memory at @address, up to the end of its page; NULL if it is not mapped. */
void *adapter_bus_reach(dma_addr_t address)
{
	phys_addr_t physical;

	if (!domain) {
		adapter_count(dma_need_sync(adapter_dma_device, address) ? BOUNCED : DIRECT);
		return (void *)(uintptr_t)address;
	}
	physical = iommu_iova_to_phys(domain, address);
	if (WARN_ONCE(!physical, "adapter: DMA at %pad, which is not mapped\n", &address))
		return NULL;
	adapter_count(TRANSLATED);
	return phys_to_virt(physical);
}

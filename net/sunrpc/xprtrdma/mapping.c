// SPDX-License-Identifier: GPL-2.0
/*
 * From pages to an MR's DMA addresses. Software devices map one to one, so only
 * the unit test, with its model of an IOMMU, reaches all of this.
 */

#include "mapping.h"

/*
 * Maps the next gap-free run of @cursor into @mr, and moves past it.
 *
 * An IOMMU may merge entries: the MR takes the merged count, and unmapping ours.
 * Bounce buffers may put a gap beside a partial page. The MR then stops short,
 * and we map again no more than it took.
 *
 * Return: the entries of @sg to unmap later, or an errno.
 */
int xprtrdma_map_run(struct ib_mr *mr, struct scatterlist *sg, u32 max_entries,
		     struct rpcrdma_cursor *cursor, enum dma_data_direction direction)
{
	u32 most = cursor->remaining;
	int entries;

	for (;;) {
		struct rpcrdma_cursor run = rpcrdma_cursor(cursor->buf, cursor->offset, most);
		int mapped, taken;

		/* The IOMMU code flags the first entry if it bounces, and never clears that. */
		*sg = (struct scatterlist) {};
		entries = rpcrdma_cursor_to_sg(&run, sg, max_entries);
		mapped = ib_dma_map_sg(mr->device, sg, entries, direction);
		if (!mapped)
			return -ENOBUFS;
		taken = ib_map_mr_sg(mr, sg, mapped, NULL, PAGE_SIZE);
		if (taken == mapped && mr->length == run.offset - cursor->offset)
			break;
		ib_dma_unmap_sg(mr->device, sg, entries, direction);
		if (taken < 0 || !mr->length || mr->length >= most)
			return -EIO;
		most = mr->length;
	}
	*cursor = rpcrdma_cursor(cursor->buf, cursor->offset + mr->length,
				 cursor->remaining - mr->length);
	return entries;
}

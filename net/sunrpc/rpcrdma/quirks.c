// SPDX-License-Identifier: GPL-2.0
/*
 * Where a driver promises less than the verbs do, and no attribute says so.
 */

#include "core.h"

static u32 driver_quirks(const struct ib_device *device, u32 port)
{
	switch (device->ops.driver_id) {
	case RDMA_DRIVER_CXGB4:
		/* c4iw_modify_qp() flushes in software, and only then asks for the abort. */
		return RPCRDMA_QUIRK_DMA_AFTER_DRAIN;
	case RDMA_DRIVER_HFI1:
		/* softhfi has this number too, for the sake of programs. */
		if (rdma_protocol_roce(device, port))
			return 0;
		/* Only a reset of the QP ends a TID RDMA transfer. */
		return RPCRDMA_QUIRK_DMA_AFTER_DRAIN | RPCRDMA_QUIRK_KEY_CHECKED_ONCE;
	case RDMA_DRIVER_QIB:
		return RPCRDMA_QUIRK_KEY_CHECKED_ONCE;
	case RDMA_DRIVER_RXE:
		/* rxe_completer() sets no status for a response with the wrong opcode. */
		return RPCRDMA_QUIRK_FALSE_READ_SUCCESS;
	case RDMA_DRIVER_SIW:
		return RPCRDMA_QUIRK_SENDS_BY_REFERENCE;
	default:
		return 0;
	}
}

u32 rpcrdma_device_quirks(const struct ib_device *device, u32 port)
{
	return driver_quirks(device, port) |
	       (rdma_protocol_iwarp(device, port) ? RPCRDMA_QUIRK_CONNECT_GOES_ON : 0);
}

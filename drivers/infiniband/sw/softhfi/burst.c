// SPDX-License-Identifier: GPL-2.0
/*
 * Packs a QP's outgoing packets into as few trips through the IP stack as
 * possible. Packets share a datagram while they fit the path's MTU, and
 * datagrams share an skb while they are of one size, which UDP GSO demands.
 */

#include <net/ip.h>

#include "qp.h"
#include "trace_ibhdrs.h"

#define MAX_BURST	(IP_MAX_MTU - SOFTHFI_OUTER_HEADERS)
#define MAX_SEGMENTS	64

/* Makes room for @size more bytes in the burst's skb, unless that cannot be done. */
static bool extend(struct softhfi_burst *burst, u32 room, u32 size)
{
	u32 length = burst->skb->len;

	if (length + size > MAX_BURST || !softhfi_fill_fits(burst->skb, size))
		return false;
	if (burst->segment)
		return length % burst->segment + size <= burst->segment &&
		       length < MAX_SEGMENTS * burst->segment;
	if (length + size <= room)
		return true;
	if (size > length || length > room)
		return false;
	burst->segment = length;
	return true;
}

static bool begin(struct softhfi_qp *qp)
{
	if (!qp->path.route) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_NO_ROUTE);
		return false;
	}
	qp->burst.segment = 0;
	qp->burst.gfp = softhfi_reserves_gfp(qp);
	qp->burst.skb = softhfi_path_alloc(&qp->path, qp->burst.gfp);
	if (!qp->burst.skb)
		softhfi_qp_drop(qp, SOFTHFI_DROP_NO_MEMORY);
	return qp->burst.skb;
}

void softhfi_burst_send(struct softhfi_qp *qp)
{
	struct softhfi_burst *burst = &qp->burst;

	if (!burst->skb)
		return;
	softhfi_path_transmit(&qp->path, burst->skb, burst->segment);
	burst->skb = NULL;
}

static void account(struct softhfi_qp *qp, const struct softhfi_packet *packet, const u8 *header)
{
	const struct ib_device *ibdev = &qp->dev->rdi.ibdev;

	softhfi_count(qp->dev, SOFTHFI_TX_PACKETS);
	softhfi_count_many(qp->dev, SOFTHFI_TX_BYTES, packet->size);
	if (packet->header.opcode == SOFTHFI_ACK)
		trace_ack_output_ibhdr(ibdev, packet, header);
	else if (qp->burst.posting)
		trace_pio_output_ibhdr(ibdev, packet, header);
	else
		trace_sdma_output_ibhdr(ibdev, packet, header);
}

/* A packet that cannot be sent is lost, as it could be on the wire. */
static void append(struct softhfi_qp *qp, const struct softhfi_packet *packet, const u8 *header,
		   struct rvt_sge_state *payload)
{
	struct softhfi_burst *burst = &qp->burst;

	if (burst->skb && !extend(burst, qp->path.room, packet->size))
		softhfi_burst_send(qp);
	if (!burst->skb && !begin(qp)) {
		if (packet->payload)
			rvt_skip_sge(payload, packet->payload, false);
	} else if (softhfi_fill(burst->skb, packet, header, payload, burst->gfp)) {
		account(qp, packet, header);
	} else {
		softhfi_qp_drop(qp, SOFTHFI_DROP_NO_MEMORY);
		kfree_skb(burst->skb);
		burst->skb = NULL;
	}
}

/**
 * softhfi_burst_add_run - send packets, now or when the QP is unlocked
 * @qp: locked
 * @packet: the first, not yet measured; the others differ only by their rising PSNs
 * @count: how many; at least one
 * @payload: where their payloads come from, if they have any; moved past them
 */
void softhfi_burst_add_run(struct softhfi_qp *qp, struct softhfi_packet *packet, u32 count,
			   struct rvt_sge_state *payload)
{
	u8 header[SOFTHFI_MAX_HEADER];

	if (!qp->burst.skb)
		softhfi_path_route(qp->dev, &qp->path);
	/* An older peer refuses an MTU. It must answer the CM, for us to log that it is old. */
	if (softhfi_qp_is_rc(qp))
		packet->mtu = qp->path.own_mtu;
	softhfi_wire_measure(packet);
	softhfi_wire_encode(packet, header);
	for (;;) {
		append(qp, packet, header, payload);
		if (!--count)
			return;
		softhfi_wire_next_psn(packet, header);
	}
}

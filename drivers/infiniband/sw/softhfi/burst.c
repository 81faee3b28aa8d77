// SPDX-License-Identifier: GPL-2.0
/*
 * Packs a QP's outgoing packets into as few trips through the IP stack as
 * possible. Packets share a datagram while they fit the route's MTU, and
 * datagrams share an skb while they are of one size, which UDP GSO demands.
 *
 * Payloads are copied. A packet may wait in a queue until after its request has
 * completed or its key was invalidated, and must not show later contents then.
 */

#include <linux/udp.h>
#include <net/ip.h>

#include "qp.h"
#include "trace_ibhdrs.h"

#define MAX_BURST	(IP_MAX_MTU - sizeof(struct ipv6hdr) - sizeof(struct udphdr))
#define MAX_SEGMENTS	64
/* Of 32 KiB as a rule, so that they hold a QP's full window. */
#define RING_PAGES	24

/*
 * Each CPU fills a ring of pages, with softirqs off. By the time that it comes
 * round, the network has usually let go, and the page serves again: a new one
 * would have to be allocated, and on many kernels cleared.
 */
struct page_ring {
	u32 open;
	struct page_frag pages[RING_PAGES];
};

static DEFINE_PER_CPU(struct page_ring, page_ring);

void softhfi_burst_exit(void)
{
	int cpu, index;

	for_each_possible_cpu(cpu) {
		struct page_frag *pages = per_cpu(page_ring, cpu).pages;

		for (index = 0; index < RING_PAGES; index++)
			if (pages[index].page)
				put_page(pages[index].page);
	}
}

static struct page_frag *page_with_room(void)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	struct page_frag *page = &ring->pages[ring->open];

	if (page->offset == page->size) {
		ring->open = (ring->open + 1) % RING_PAGES;
		page = &ring->pages[ring->open];
	}
	return skb_page_frag_refill(1, page, GFP_ATOMIC | __GFP_NOWARN) ? page : NULL;
}

/* Writes one packet to the end of an skb that has fragments to spare. */
struct writer {
	struct sk_buff *skb;
	u32 unclaimed;		/* of the packet's bytes */
	u32 room;		/* claimed, and not yet written */
	u8 *at;
};

/* Adds as much of the packet to the skb as one page can hold. */
static bool claim(struct writer *writer)
{
	struct page_frag *page = page_with_room();
	struct sk_buff *skb = writer->skb;
	int count = skb_shinfo(skb)->nr_frags;
	u32 part;

	if (!page)
		return false;
	part = min(writer->unclaimed, page->size - page->offset);
	if (skb_can_coalesce(skb, count, page->page, page->offset)) {
		skb_coalesce_rx_frag(skb, count - 1, part, part);
	} else {
		get_page(page->page);
		skb_add_rx_frag(skb, count, page->page, page->offset, part, part);
	}
	writer->at = page_address(page->page) + page->offset;
	writer->room = part;
	writer->unclaimed -= part;
	page->offset += part;
	return true;
}

static __always_inline bool append(struct writer *writer, const void *bytes, u32 length)
{
	while (length) {
		u32 part;

		if (!writer->room && !claim(writer))
			return false;
		part = min(length, writer->room);
		memcpy(writer->at, bytes, part);
		writer->at += part;
		writer->room -= part;
		bytes += part;
		length -= part;
	}
	return true;
}

/* Moves @payload past the packet even if it fails. */
static bool append_packet(struct sk_buff *skb, const struct softhfi_packet *packet,
			  const u8 *header, struct rvt_sge_state *payload)
{
	static const u8 zeroes[SOFTHFI_MAX_TRAILER];
	struct writer writer = { .skb = skb, .unclaimed = packet->size };
	bool ok = append(&writer, header, packet->header_size);
	u32 left, part;

	for (left = packet->payload; left; left -= part) {
		part = rvt_get_sge_length(&payload->sge, left);
		ok = ok && append(&writer, payload->sge.vaddr, part);
		rvt_update_sge(payload, part, false);
	}
	return ok && append(&writer, zeroes, packet->size - packet->header_size - packet->payload);
}

/* Makes room for @size more bytes in the burst's skb, unless that cannot be done. */
static bool extend(struct softhfi_burst *burst, u32 room, u32 size)
{
	u32 length = burst->skb->len;

	if (length + size > MAX_BURST ||
	    skb_shinfo(burst->skb)->nr_frags + DIV_ROUND_UP(size, PAGE_SIZE) + 1 > MAX_SKB_FRAGS)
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
	if (!softhfi_path_route(qp->dev, &qp->path)) {
		softhfi_qp_drop(qp, SOFTHFI_DROP_NO_ROUTE);
		return false;
	}
	qp->burst.segment = 0;
	qp->burst.skb = softhfi_path_alloc(&qp->path);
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

/**
 * softhfi_burst_add - send a packet, now or when the QP is unlocked
 * @qp: locked
 * @packet: not yet measured
 * @payload: where the packet's payload comes from, if it has one; moved past it
 *
 * A packet that cannot be sent is lost, as it could be on the wire.
 */
void softhfi_burst_add(struct softhfi_qp *qp, struct softhfi_packet *packet,
		       struct rvt_sge_state *payload)
{
	struct softhfi_burst *burst = &qp->burst;
	u8 header[SOFTHFI_MAX_HEADER];

	softhfi_wire_measure(packet);
	if (burst->skb && !extend(burst, qp->path.room, packet->size))
		softhfi_burst_send(qp);
	if (!burst->skb && !begin(qp)) {
		if (packet->payload)
			rvt_skip_sge(payload, packet->payload, false);
		return;
	}

	softhfi_wire_encode(packet, header);
	if (append_packet(burst->skb, packet, header, payload)) {
		account(qp, packet, header);
	} else {
		softhfi_qp_drop(qp, SOFTHFI_DROP_NO_MEMORY);
		kfree_skb(burst->skb);
		burst->skb = NULL;
	}
}

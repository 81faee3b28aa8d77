// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever the peer announces, the terms fit our buffers and RFC 8166's floor.
 */

#include <linux/sunrpc/rpcrdma_wire.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
	const struct rpcrdma_offer ours = { .send_size = 5000, .recv_size = 65536 };
	struct rpcrdma_terms terms;

	rpcrdma_negotiate(&terms, &ours, data, length);
	assert(terms.inline_send >= RPCRDMA_INLINE_MIN && terms.inline_send <= ours.send_size);
	assert(terms.inline_recv >= RPCRDMA_INLINE_MIN && terms.inline_recv <= terms.recv_size);
	assert(terms.recv_size <= ours.recv_size);
	assert(!terms.remote_invalidate);
	assert(terms.peer_offered || terms.inline_send == RPCRDMA_INLINE_MIN);
	assert(rpcrdma_refusal_text(rpcrdma_refusal_decode(data, length)));
	return 0;
}

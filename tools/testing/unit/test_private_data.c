// SPDX-License-Identifier: GPL-2.0

#include <linux/sunrpc/rpcrdma_wire.h>

#include "property.h"

static const struct rpcrdma_offer ours = { 8192, 16384, true };

static void an_offer_is_the_rfcs_eight_bytes(void **state)
{
	const u8 expected[] = { 0xf6, 0xab, 0x0e, 0x18, 1, 1, 7, 15 };
	u8 data[RPCRDMA_PRIVATE_SIZE];

	rpcrdma_offer_encode(&ours, data);
	assert_memory_equal(data, expected, sizeof(expected));
}

static void an_offer_is_found_behind_other_data(void **state)
{
	/* With reserved flags set, and no remote invalidation. */
	const u8 data[] = { 0xf6, 0xab, 9, 0xf6, 0xab, 0x0e, 0x18, 1, 0xfe, 255, 3 };
	struct rpcrdma_terms terms;

	rpcrdma_negotiate(&terms, &ours, data, sizeof(data));
	assert_true(terms.peer_offered);
	assert_false(terms.remote_invalidate);
	assert_int_equal(terms.inline_send, 4096);
	assert_int_equal(terms.inline_recv, 16384);
}

static void assert_counts_as_silence(const u8 *data, size_t length)
{
	struct rpcrdma_terms terms;

	rpcrdma_negotiate(&terms, &ours, data, length);
	assert_false(terms.peer_offered);
	assert_false(terms.remote_invalidate);
	assert_int_equal(terms.inline_send, 1024);
	assert_int_equal(terms.inline_recv, 1024);
	assert_int_equal(terms.recv_size, ours.recv_size);
}

static void anything_else_gives_the_defaults(void **state)
{
	assert_counts_as_silence(NULL, 0);
	assert_counts_as_silence((u8[56]) {}, 56);
	assert_counts_as_silence((u8[]){ 0xf6, 0xab, 0x0e, 0x18, 2, 1, 7, 7 }, 8);
	assert_counts_as_silence((u8[]){ 0xf6, 0xab, 0x0e, 0x18, 1, 1, 7 }, 7);
}

static struct rpcrdma_offer draw_offer(void)
{
	return (struct rpcrdma_offer) {
		.send_size = draw(RPCRDMA_INLINE_MIN, RPCRDMA_INLINE_MAX),
		.recv_size = draw(RPCRDMA_INLINE_MIN, RPCRDMA_INLINE_MAX),
		.remote_invalidate = one_in(2),
	};
}

static struct rpcrdma_terms terms_of(struct rpcrdma_offer local, struct rpcrdma_offer remote)
{
	u8 data[RPCRDMA_PRIVATE_SIZE];
	struct rpcrdma_terms terms;

	rpcrdma_offer_encode(&remote, data);
	rpcrdma_negotiate(&terms, &local, data, sizeof(data));
	return terms;
}

static void both_ends_agree(void)
{
	struct rpcrdma_offer a = draw_offer(), b = draw_offer();
	struct rpcrdma_terms at_a = terms_of(a, b), at_b = terms_of(b, a);
	u32 limit = min(a.send_size, b.recv_size);

	assert_in_range(at_a.inline_send, limit - 1023, limit);
	assert_int_equal(at_a.inline_send, at_b.inline_recv);
	assert_int_equal(at_a.inline_send, at_b.recv_size);
	assert_int_equal(at_a.remote_invalidate, a.remote_invalidate && b.remote_invalidate);
}

static void a_refusal_is_known_only_by_its_signature(void **state)
{
	u8 data[148] = {};

	assert_int_equal(rpcrdma_refusal_decode(data, sizeof(data)), RPCRDMA_REFUSAL_NONE);
	for (int refusal = RPCRDMA_REFUSAL_SETUP; refusal < RPCRDMA_REFUSALS; refusal++) {
		rpcrdma_refusal_encode(refusal, data);
		assert_int_equal(rpcrdma_refusal_decode(data, sizeof(data)), refusal);
		assert_int_equal(rpcrdma_refusal_decode(data, 7), RPCRDMA_REFUSAL_NONE);
		assert_non_null(rpcrdma_refusal_text(refusal));
	}
	assert_memory_equal(data, "refused\6", 8);

	/* A newer server may have more reasons. */
	data[7] = RPCRDMA_REFUSALS;
	assert_int_equal(rpcrdma_refusal_decode(data, sizeof(data)), RPCRDMA_REFUSAL_NONE);
}

int main(void)
{
	const struct CMUnitTest private_data_tests[] = {
		cmocka_unit_test(an_offer_is_the_rfcs_eight_bytes),
		cmocka_unit_test(an_offer_is_found_behind_other_data),
		cmocka_unit_test(anything_else_gives_the_defaults),
		cmocka_unit_test(a_refusal_is_known_only_by_its_signature),
		property(both_ends_agree),
	};

	return cmocka_run_group_tests(private_data_tests, NULL, NULL);
}

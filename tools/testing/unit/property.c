// SPDX-License-Identifier: GPL-2.0

#include "property.h"

static unsigned long from_environment(const char *name, unsigned long fallback)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : fallback;
}

void run_property(void **state)
{
	unsigned long seed = from_environment("SEED", 1);
	unsigned long rounds = from_environment("ROUNDS", 3000);
	void (*round)(void) = *state;

	print_message("             SEED=%lu ROUNDS=%lu\n", seed, rounds);
	srand48(seed);
	while (rounds--)
		round();
}

u32 draw_any(void)
{
	return mrand48();
}

u32 draw(u32 low, u32 high)
{
	if (one_in(8))
		return one_in(2) ? low : high;
	return low + draw_any() % ((u64)high - low + 1);
}

/* Exactly @length bytes, so that the sanitizer sees any access beyond them. */
void *draw_bytes(size_t length)
{
	u8 *bytes = malloc(length);
	u32 state = draw_any();

	for (size_t i = 0; i < length; i++) {
		state = state * 1664525 + 1013904223;
		bytes[i] = state >> 24;
	}
	return bytes;
}

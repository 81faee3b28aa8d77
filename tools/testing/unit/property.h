/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Property tests on cmocka. SEED and ROUNDS in the environment override the
 * defaults, which are fixed so that every run is the same.
 */
#ifndef _UNIT_PROPERTY_H
#define _UNIT_PROPERTY_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* A test that calls @round, a function of no arguments, many times. */
#define property(round) \
	{ .name = #round, .test_func = run_property, .initial_state = round }

void run_property(void **state);

/* From @low to @high inclusive, with the ends more likely than the rest. */
u32 draw(u32 low, u32 high);
u32 draw_any(void);
void *draw_bytes(size_t length);

static inline bool one_in(u32 odds)
{
	return draw_any() % odds == 0;
}

#endif /* _UNIT_PROPERTY_H */

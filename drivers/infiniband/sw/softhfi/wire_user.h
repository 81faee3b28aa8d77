/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What wire.c and wire_text.c take from the kernel, for the trace-cmd plugin
 * and the unit tests, which compile them in user space.
 */
#ifndef _SOFTHFI_WIRE_USER_H
#define _SOFTHFI_WIRE_USER_H

#include <endian.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define u8	uint8_t
#define u16	uint16_t
#define u32	uint32_t
#define u64	uint64_t

#ifndef __printf
#define __printf(...)	__attribute__((format(printf, __VA_ARGS__)))
#endif

#define BIT(bit)		(1U << (bit))
#define GENMASK(high, low)	((~0U >> (31 - (high))) & (~0U << (low)))
#define FIELD_GET(...)		field_get(__VA_ARGS__)
#define FIELD_PREP(...)		field_prep(__VA_ARGS__)

static inline u32 field_get(u32 mask, u32 word)
{
	return (word & mask) >> __builtin_ctz(mask);
}

static inline u32 field_prep(u32 mask, u32 value)
{
	return value << __builtin_ctz(mask) & mask;
}

#define DEFINE_UNALIGNED(order, bits)						\
static inline u##bits get_unaligned_##order##bits(const void *at)		\
{										\
	u##bits value;								\
										\
	memcpy(&value, at, sizeof(value));					\
	return order##bits##toh(value);						\
}										\
static inline void put_unaligned_##order##bits(u##bits value, void *at)	\
{										\
	value = hto##order##bits(value);					\
	memcpy(at, &value, sizeof(value));					\
}

DEFINE_UNALIGNED(be, 16)
DEFINE_UNALIGNED(be, 32)
DEFINE_UNALIGNED(be, 64)
DEFINE_UNALIGNED(le, 32)

#endif /* _SOFTHFI_WIRE_USER_H */

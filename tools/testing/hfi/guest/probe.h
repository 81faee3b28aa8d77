/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROBE_H
#define PROBE_H

#include <stddef.h>
#include <stdint.h>

/* All commands have one signature, and many have no results. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define MAX_NUMBERS	48
#define ARENA_SIZE	(2 << 20)

/* A command's arguments, or its results. Numbers that were not given are 0. */
struct values {
	uint64_t number[MAX_NUMBERS];
	unsigned int count;
	uint8_t *bytes;
	size_t len;
};

/* @run returns 0 or a negative errno. A table of these ends with an empty one. */
struct command {
	const char *name;
	int (*run)(const struct values *in, struct values *out);
};

extern const struct command abi_commands[], cm_commands[], udp_commands[], verbs_commands[];

/* What the command "open" has made. */
extern struct ibv_context *context;
extern struct ibv_pd *pd;
extern struct ibv_srq *srq;

static inline void put(struct values *out, uint64_t number)
{
	out->number[out->count++] = number;
}

#endif /* PROBE_H */

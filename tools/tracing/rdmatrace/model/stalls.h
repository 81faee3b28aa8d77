/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times for which a connection lacked one resource.
 *
 * Events name only the call at the head of the queue, but every call behind it
 * waits too. So each call asks, when it is sent, how much of its life so far
 * the connection spent stalled.
 */
#ifndef _RDMATRACE_STALLS_H
#define _RDMATRACE_STALLS_H

#include <glib.h>
#include <stdint.h>

/* At least this many of the latest stalls are remembered. */
#define STALLS_KEPT 4096

struct stalls {
	uint64_t count;
	int64_t total;
	int64_t since;		/* the start of one that has not ended, or 0 */
	GArray *recent;
};

void stalls_begin(struct stalls *stalls, int64_t time);
void stalls_end(struct stalls *stalls, int64_t time);
int64_t stalls_between(const struct stalls *stalls, int64_t from, int64_t to);
void stalls_clear(struct stalls *stalls);

#endif /* _RDMATRACE_STALLS_H */

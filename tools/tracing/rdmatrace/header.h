/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace.dat says about itself, and libtracecmd's public interface does
 * not pass on: how much data there should be, the clock, and when the recording
 * ended. The formats are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 */
#ifndef _RDMATRACE_HEADER_H
#define _RDMATRACE_HEADER_H

#include "text.h"

/* The events of one CPU in one buffer. */
struct extent {
	const char *buffer;	/* an instance's name, or "" */
	unsigned int cpu;
	unsigned int page_size;
	uint64_t bytes;		/* once uncompressed */
};

struct header {
	GArray *extents;
	const char *clock;	/* NULL unless it fails to count nanoseconds */
	const char *uname;
	int64_t saved_at;	/* on the events' clock, or 0 */
	uint64_t overruns;	/* the kernel's count of the events that it lost */
};

/* Ends the program, with the reason, unless @path is a whole recording. */
void header_read(struct header *header, const char *path);

#endif /* _RDMATRACE_HEADER_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libtracecmd and libtraceevent trust their input: on a damaged file they can
 * crash, or end the program. The user is then told which file it was.
 */
#ifndef _RDMATRACE_GUARD_H
#define _RDMATRACE_GUARD_H

void guard_init(void);

/* The message for a crash while @path is read. The caller frees it. */
char *guard_message(const char *path);

/* NULL while no file is being read. */
extern const char *guard_current;

#endif /* _RDMATRACE_GUARD_H */

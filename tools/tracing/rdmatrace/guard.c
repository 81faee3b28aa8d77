// SPDX-License-Identifier: GPL-2.0

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "guard.h"
#include "output.h"

const char *guard_current;

char *guard_message(const char *path)
{
	g_autofree char *name = text_for_terminal(path);

	return g_strdup_printf("rdmatrace: %s: damaged: libtracecmd gave up while reading it\n",
			       name);
}

static void blame_file(void)
{
	if (guard_current && write(STDERR_FILENO, guard_current, strlen(guard_current)))
		_exit(STATUS_BAD_FILE);
}

/* Any other crash is our own, and takes its course. */
static void crashed(int signal)
{
	blame_file();
	raise(signal);
}

void guard_init(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	static char stack[1 << 16];
	struct sigaction action = { .sa_handler = crashed, .sa_flags = SA_ONSTACK | SA_RESETHAND };

	sigaltstack(&(stack_t) { .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &action, NULL);
	atexit(blame_file);
}

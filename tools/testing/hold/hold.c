// SPDX-License-Identifier: GPL-2.0
/*
 * Puts one caller of a kernel function to sleep at its entry, so that a test can
 * act within the window of a race. lab/hold.py drives the parameters.
 *
 * The function must be called only where sleeping is allowed, with at most six
 * arguments. We call it through a pointer, so for indirect branch tracking it
 * must be exported or have its address taken.
 *
 * There is no exit function, as a caller that was held returns through our code.
 */

#include <linux/completion.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <asm/ibt.h>

static char comm[TASK_COMM_LEN];
module_param_string(comm, comm, sizeof(comm), 0600);
MODULE_PARM_DESC(comm, "Count only the calls of tasks whose name starts with this");

static int skip;
module_param(skip, int, 0600);
MODULE_PARM_DESC(skip, "Let this many calls pass first");

static bool held;
module_param(held, bool, 0400);
MODULE_PARM_DESC(held, "A caller is being held");

static char symbol[KSYM_NAME_LEN];
static struct kprobe probe;
static atomic_t calls;
static DECLARE_COMPLETION(released);

static long sleep_and_call(long a, long b, long c, long d, long e, long f)
{
	typeof(sleep_and_call) *function = (void *)probe.addr - ENDBR_INSN_SIZE;

	wait_for_completion(&released);
	WRITE_ONCE(held, false);
	return function(a, b, c, d, e, f);
}

/* A probe's handler may not sleep, so it sends the caller to a function that may. */
static int divert(struct kprobe *unused, struct pt_regs *regs)
{
	if (!strstarts(current->comm, comm) || atomic_fetch_inc(&calls) != skip)
		return 0;
	WRITE_ONCE(held, true);
	instruction_pointer_set(regs, (unsigned long)sleep_and_call);
	return 1;
}

/* A probe without this is optimised into a jump, which ignores a new instruction pointer. */
static void stay_unoptimised(struct kprobe *unused, struct pt_regs *regs, unsigned long flags)
{
}

static int set_function(const char *name, const struct kernel_param *unused)
{
	if (probe.addr)
		unregister_kprobe(&probe);
	complete_all(&released);
	while (READ_ONCE(held))
		schedule_timeout_uninterruptible(1);

	probe = (struct kprobe) {
		.symbol_name = symbol,
		.pre_handler = divert,
		.post_handler = stay_unoptimised,
	};
	if (sysfs_streq(name, "none"))
		return 0;
	strscpy(symbol, name, sizeof(symbol));
	atomic_set(&calls, 0);
	reinit_completion(&released);
	return register_kprobe(&probe);
}

module_param_call(function, set_function, NULL, NULL, 0200);
MODULE_PARM_DESC(function, "[MODULE:]FUNCTION to hold a caller at, or none to release it");

MODULE_DESCRIPTION("Holds a caller of a function, for tests of races");
MODULE_LICENSE("GPL");

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Outside a kernel tree, the rpcrdma.ko that is loaded may be the stock module.
 * The loader would then log a line for each symbol that it lacks. So client and
 * server import them weakly (weak_imports.h), and say once what to do.
 */
#ifndef _COMPAT_IMPORTS_H
#define _COMPAT_IMPORTS_H

#include <linux/printk.h>
#include <linux/sunrpc/rpcrdma_conn.h>

#ifndef COMPAT_CORE_EXPORTS
#define COMPAT_CORE_EXPORTS
#endif

/* Return: 0 if the core is ours. A module's init function calls this first. */
static inline int compat_check_imports(void)
{
	static const void *const imports[] = { COMPAT_CORE_EXPORTS };

	for (int i = 0; i < ARRAY_SIZE(imports); i++) {
		/* The compiler takes it that no function's address is NULL. */
		if (!READ_ONCE(imports[i])) {
			pr_err("%s: needs the rpcrdma.ko of its own build; if the stock one is loaded, run \"modprobe -r rpcrdma\" first\n",
			       KBUILD_MODNAME);
			return -ENOENT;
		}
	}
	return 0;
}

#endif /* _COMPAT_IMPORTS_H */

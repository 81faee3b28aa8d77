/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top Makefile lists the core's exports in COMPAT_CORE_EXPORTS, and includes
 * this in every file of client and server: one strong reference to a symbol would
 * make the module's strong. imports.h says why they are weak.
 */
#ifndef _COMPAT_WEAK_IMPORTS_H
#define _COMPAT_WEAK_IMPORTS_H

#include <linux/stringify.h>

asm(".weak " __stringify(COMPAT_CORE_EXPORTS));

#endif /* _COMPAT_WEAK_IMPORTS_H */

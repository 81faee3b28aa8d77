/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Settings with bounds. A value out of range gets -EINVAL, and the old stays.
 */
#ifndef _LINUX_SUNRPC_RPCRDMA_PARAM_H
#define _LINUX_SUNRPC_RPCRDMA_PARAM_H

#include <linux/moduleparam.h>
#include <linux/sysctl.h>

#define RPCRDMA_PARAM(name, variable, low, high)				\
static int name##_set(const char *text, const struct kernel_param *param)	\
{										\
	return param_set_uint_minmax(text, param, low, high);			\
}										\
module_param_call(name, name##_set, param_get_uint, &(variable), 0644)

#define RPCRDMA_SYSCTL(name, variable, low, high) {				\
	.procname	= name,							\
	.data		= &(variable),						\
	.maxlen		= sizeof(unsigned int),					\
	.mode		= 0644,							\
	.proc_handler	= proc_douintvec_minmax,				\
	.extra1		= &(unsigned int){ low },				\
	.extra2		= &(unsigned int){ high },				\
}

#endif /* _LINUX_SUNRPC_RPCRDMA_PARAM_H */

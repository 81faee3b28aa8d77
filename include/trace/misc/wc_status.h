/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a work request ended, for the events of the transport and of the driver.
 */
#ifndef _TRACE_MISC_WC_STATUS_H
#define _TRACE_MISC_WC_STATUS_H

#define WC_STATUS_FIELDS						\
	__field(unsigned long, status)					\
	__field(unsigned int, vendor_err)
#define WC_STATUS_ASSIGN()						\
	do {								\
		__entry->status = status;				\
		__entry->vendor_err = status ? vendor_err : 0;		\
	} while (0)
#define WC_STATUS_FORMAT	" status=%s (%lu/0x%x)"
#define WC_STATUS_ARGS							\
	rdma_show_wc_status(__entry->status), __entry->status, __entry->vendor_err

#endif /* _TRACE_MISC_WC_STATUS_H */

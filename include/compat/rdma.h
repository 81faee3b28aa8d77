/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How other kernels' RDMA cores differ from that of Linux 6.12.
 */
#ifndef _COMPAT_RDMA_H
#define _COMPAT_RDMA_H

#include <rdma/ib_verbs.h>

/* compat_cq_stop_polling() returns when an IB_POLL_WORKQUEUE CQ will never be polled again. */
#ifdef COMPAT_NO_DISABLE_WORK
static inline void compat_ignore_completions(struct ib_cq *cq, void *context)
{
}

static inline void compat_cq_stop_polling(struct ib_cq *cq)
{
	WRITE_ONCE(cq->comp_handler, compat_ignore_completions);
	/* An interrupt, or a task that was then preempted, may have read the old handler. */
	synchronize_rcu();
	synchronize_rcu_tasks();
	cancel_work_sync(&cq->work);
}
#else
static inline void compat_cq_stop_polling(struct ib_cq *cq)
{
	disable_work_sync(&cq->work);
}
#endif

#endif /* _COMPAT_RDMA_H */

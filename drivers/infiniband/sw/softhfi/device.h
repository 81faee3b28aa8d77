/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A softhfi device: one port, on one network interface.
 */
#ifndef _SOFTHFI_DEVICE_H
#define _SOFTHFI_DEVICE_H

#include <compat/net.h>
#include <linux/netdevice.h>
#include <rdma/rdmavt_qp.h>

#include "counters.h"

#define SOFTHFI_PORT		1
#define SOFTHFI_MAX_SGE		32
#define SOFTHFI_MAX_QP_WR	16384
#define SOFTHFI_MAX_MESSAGE	SZ_2G
/* Reads and atomics that one QP may have under way. */
#define SOFTHFI_MAX_FETCHES	16

/* The module's parameters. A device keeps the values that it was added with. */
struct softhfi_settings {
	unsigned int max_sge;
	unsigned int max_mr_pages;
	unsigned int max_qp_wr;
	bool sends_16b;
	bool high_psns;
};

struct softhfi_dev {
	struct rvt_dev_info rdi;
	struct rvt_ibport port;
	u16 pkey;
	struct softhfi_settings settings;
	struct softhfi_counters __percpu *counters;

	/* Those that verbs.c wraps. */
	struct {
		int (*alloc_pd)(struct ib_pd *pd, struct ib_udata *udata);
		int (*post_send)(struct ib_qp *qp, const struct ib_send_wr *wr,
				 const struct ib_send_wr **bad_wr);
		int (*modify_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
				 struct ib_udata *udata);
		int (*modify_srq)(struct ib_srq *srq, struct ib_srq_attr *attr,
				  enum ib_srq_attr_mask mask, struct ib_udata *udata);
	} rvt_verbs;
	spinlock_t user_srq_lock;	/* from reading an SRQ's tail to moving it */

	/* These change under RTNL. A device without a netdev is on its way out. */
	struct net_device __rcu *netdev;
	struct socket *socket4;
	struct socket *socket6;
	struct list_head link;
	bool active;
	bool registered;	/* until then, nothing is received or routed */
	bool leaving;

	struct completion added;
	struct work_struct removal;
};

struct softhfi_pd {
	struct rvt_pd rvt;
	rwlock_t guard;		/* read-held while a peer uses its memory */
};

static inline struct softhfi_pd *to_softhfi_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct softhfi_pd, rvt.ibpd);
}

static inline struct softhfi_dev *to_softhfi(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softhfi_dev, rdi.ibdev);
}

static inline bool softhfi_link_is_up(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

/* main.c */
extern struct softhfi_settings softhfi_settings;

/* link.c */
int softhfi_links_init(void);
void softhfi_links_exit(void);

/* device.c */
void softhfi_device_init(struct softhfi_dev *dev, struct net_device *netdev);
void softhfi_device_registered(struct softhfi_dev *dev);

/* verbs.c */
void softhfi_wrap_verbs(struct softhfi_dev *dev);

#endif /* _SOFTHFI_DEVICE_H */

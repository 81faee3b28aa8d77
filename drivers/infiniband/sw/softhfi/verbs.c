// SPDX-License-Identifier: GPL-2.0
/*
 * The verbs of rdmavt's that need something more, and that have no hook for it.
 */

#include "qp.h"

static int alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	rwlock_init(&to_softhfi_pd(ibpd)->guard);
	return to_softhfi(ibpd->device)->rvt_verbs.alloc_pd(ibpd, udata);
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	struct softhfi_dev *dev = to_softhfi(pd->device);

	softhfi_randomize_next_key(dev);
	return softhfi_randomize_variant(dev, dev->rvt_verbs.alloc_mr(pd, type, pages));
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 COMPAT_REG_MR_PARAMETERS)
{
	struct softhfi_dev *dev = to_softhfi(pd->device);
	struct ib_mr *mr;

	softhfi_randomize_next_key(dev);
	mr = dev->rvt_verbs.reg_user_mr(pd, start, length, iova, access, COMPAT_REG_MR_ARGUMENTS);
	return softhfi_randomize_variant(dev, mr);
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct softhfi_dev *dev = to_softhfi(ibqp->device);
	struct rvt_qp *rvt = ibqp_to_rvtqp(ibqp);
	int error = 0;

	if (rvt_is_user_qp(rvt))
		error = softhfi_user_sends_are_sound(rvt, wr) ? 0 : -EINVAL;
	else if (ibqp->qp_type == IB_QPT_GSI)
		error = softhfi_check_mad(dev, wr);
	if (error) {
		*bad_wr = wr;
		return error;
	}
	return dev->rvt_verbs.post_send(ibqp, wr, bad_wr);
}

/* A reset drops rdmavt's locks, and a second change would then corrupt its table of QPs. */
static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct softhfi_qp *qp = ibqp_to_rvtqp(ibqp)->priv;

	guard(mutex)(&qp->modify_lock);
	return qp->dev->rvt_verbs.modify_qp(ibqp, attr, mask, udata);
}

static int modify_srq(struct ib_srq *srq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	if (mask & IB_SRQ_MAX_WR)
		return -EOPNOTSUPP;
	return to_softhfi(srq->device)->rvt_verbs.modify_srq(srq, attr, mask, udata);
}

/*
 * rdmavt has set its verbs, and nobody can use them yet. Resizing is refused:
 * rdmavt's is unsafe while packets arrive.
 */
void softhfi_wrap_verbs(struct softhfi_dev *dev)
{
	struct ib_device *ibdev = &dev->rdi.ibdev;

	spin_lock_init(&dev->user_srq_lock);
	dev->rvt_verbs = ibdev->ops;
	ibdev->ops.alloc_pd = alloc_pd;
	ibdev->ops.alloc_mr = alloc_mr;
	ibdev->ops.reg_user_mr = reg_user_mr;
	ibdev->ops.post_send = post_send;
	ibdev->ops.modify_qp = modify_qp;
	ibdev->ops.modify_srq = modify_srq;
	ibdev->ops.resize_cq = NULL;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A peer's access to memory. rdmavt was written for a trusted fabric, and its
 * own checks are not enough where any host can send us a datagram.
 *
 * No access outlasts the arrival of one packet: each checks its key afresh, and
 * keeps no pointer. So once a key is invalid, only copies that have already
 * begun can touch the memory. On the invalidating QP, its lock keeps those
 * apart from the completion. The PD's guard does so for its other QPs.
 */

#include <linux/overflow.h>

#include "qp.h"

static rwlock_t *guard_of(const struct softhfi_qp *qp)
{
	return &to_softhfi_pd(qp->rvt->ibqp.pd)->guard;
}

/**
 * softhfi_remote_begin - check a peer's right to some bytes, and hold them
 * @qp: locked
 * @access: the result, for softhfi_remote_end()
 * @rkey: as the peer sent it
 * @address: likewise
 * @length: likewise; no bytes need no key
 * @right: one of the IB_ACCESS_REMOTE_ flags
 *
 * Return: whether the access is allowed.
 */
bool softhfi_remote_begin(struct softhfi_qp *qp, struct softhfi_access *access, u32 rkey,
			  u64 address, u32 length, int right)
{
	u64 end;

	access->guard = NULL;
	if (!length)
		return true;
	/* rdmavt would take the address for a kernel pointer, and check nothing. */
	if (!rkey)
		return false;
	/* Its bounds check would wrap. */
	if (check_add_overflow(address, length, &end))
		return false;
	if (softhfi_is_user_qp(qp->rvt) && !softhfi_user_mr_is_ready(qp->rvt, rkey))
		return false;

	access->guard = guard_of(qp);
	access->bytes.num_sge = 1;
	read_lock(access->guard);
	if (!rvt_rkey_ok(qp->rvt, &access->bytes.sge, length, address, rkey, right)) {
		read_unlock(access->guard);
		return false;
	}
	__release(access->guard);
	return true;
}

void softhfi_remote_end(struct softhfi_access *access)
{
	if (!access->guard)
		return;
	__acquire(access->guard);
	rvt_put_mr(access->bytes.sge.mr);
	read_unlock(access->guard);
}

/*
 * Waits for the accesses that have begun in the QP's PD, whatever their keys:
 * rdmavt does not show us the unsignalled invalidations in a chain.
 */
void softhfi_remote_quiesce(const struct softhfi_qp *qp)
{
	write_lock(guard_of(qp));
	write_unlock(guard_of(qp));
}

/* rdmavt would also invalidate a user's MR, which is not a fast registration. */
bool softhfi_remote_invalidate(struct softhfi_qp *qp, u32 rkey)
{
	if (softhfi_is_user_qp(qp->rvt) || rvt_invalidate_rkey(qp->rvt, rkey))
		return false;
	softhfi_remote_quiesce(qp);
	return true;
}

/**
 * softhfi_place - copy payload straight from the skb to its place
 * @to: with room for @length, as the caller has checked; moved past it
 * @from: with @length of payload left; likewise
 * @length: in bytes
 * @release: put the MR of each SGE that is filled
 */
void softhfi_place(struct rvt_sge_state *to, struct softhfi_arrival *from, u32 length,
		   bool release)
{
	struct softhfi_reader *reader = &from->reader;

	from->unread -= length;
	while (length) {
		u32 part = rvt_get_sge_length(&to->sge, softhfi_reader_run(reader, length));

		memcpy(to->sge.vaddr, reader->at, part);
		rvt_update_sge(to, part, release);
		softhfi_reader_advance(reader, part);
		length -= part;
	}
}

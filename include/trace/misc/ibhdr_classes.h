/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event classes for Omni-Path packet headers, with the fields of hfi1's in
 * the same order. An event takes a struct softhfi_packet and its encoded header.
 *
 * Like the header that includes it, this one is read several times, so only its
 * first part has a guard.
 */

#ifndef _TRACE_MISC_IBHDR_CLASSES_H
#define _TRACE_MISC_IBHDR_CLASSES_H

/* An input record has l2 between these two groups. */
#define IBHDR_FIRST_FIELDS						\
	__field(u8, ack)						\
	__field(u8, age)						\
	__field(bool, becn)						\
	__field(bool, fecn)
#define IBHDR_OTHER_FIELDS						\
	__field(u8, l4)							\
	__field(u8, lnh)						\
	__field(u8, lver)						\
	__field(u8, mig)						\
	__field(u8, opcode)						\
	__field(u8, pad)						\
	__field(u8, rc)							\
	__field(u8, sc)							\
	__field(u8, se)							\
	__field(u8, sl)							\
	__field(u8, tver)						\
	__field(u16, entropy)						\
	__field(u16, len)						\
	__field(u16, pkey)						\
	__field(u32, dlid)						\
	__field(u32, psn)						\
	__field(u32, qpn)						\
	__field(u32, slid)						\
	__field(u32, dest_qpn)						\
	__field(u32, src_qpn)						\
	__dynamic_array(u8, ehdrs, ibhdr_hlen(packet))

/* Between a record and a struct softhfi_header, either way. */
#define IBHDR_COPY(to, from)						\
	do {								\
		typeof(to) _to = (to);					\
		typeof(from) _from = (from);				\
									\
		_to->ack = _from->ack;					\
		_to->age = _from->age;					\
		_to->becn = _from->becn;				\
		_to->fecn = _from->fecn;				\
		_to->l4 = _from->l4;					\
		_to->lnh = _from->lnh;					\
		_to->lver = _from->lver;				\
		_to->mig = _from->mig;					\
		_to->opcode = _from->opcode;				\
		_to->pad = _from->pad;					\
		_to->rc = _from->rc;					\
		_to->sc = _from->sc;					\
		_to->se = _from->se;					\
		_to->sl = _from->sl;					\
		_to->tver = _from->tver;				\
		_to->entropy = _from->entropy;				\
		_to->len = _from->len;					\
		_to->pkey = _from->pkey;				\
		_to->dlid = _from->dlid;				\
		_to->psn = _from->psn;					\
		_to->qpn = _from->qpn;					\
		_to->slid = _from->slid;				\
		_to->dest_qpn = _from->dest_qpn;			\
		_to->src_qpn = _from->src_qpn;				\
	} while (0)

static inline u32 ibhdr_hlen(const struct softhfi_packet *packet)
{
	return packet->header.l4 == SOFTHFI_L4_FM ? SOFTHFI_FM_HLEN : packet->hlen;
}

static inline void ibhdr_save_ehdrs(u8 *ehdrs, const struct softhfi_packet *packet,
				    const u8 *bytes)
{
	memcpy_and_pad(ehdrs, ibhdr_hlen(packet), bytes + packet->header_size - packet->hlen,
		       packet->hlen, 0);
}

struct trace_seq;
struct trace_event_raw_ibhdr_input_class;
struct trace_event_raw_ibhdr_output_class;

const char *ibhdr_input_text(struct trace_seq *seq,
			     const struct trace_event_raw_ibhdr_input_class *record,
			     const u8 *ehdrs, u32 hlen);
const char *ibhdr_output_text(struct trace_seq *seq,
			      const struct trace_event_raw_ibhdr_output_class *record,
			      const u8 *ehdrs, u32 hlen);

#define DEFINE_IBHDR_EVENT(class, name)					\
DEFINE_EVENT(class, name,						\
	TP_PROTO(const struct ib_device *device,			\
		 const struct softhfi_packet *packet, const u8 *bytes),	\
	TP_ARGS(device, packet, bytes))

#endif /* _TRACE_MISC_IBHDR_CLASSES_H */

DECLARE_EVENT_CLASS(ibhdr_input_class,
	TP_PROTO(const struct ib_device *device, const struct softhfi_packet *packet,
		 const u8 *bytes),
	TP_ARGS(device, packet, bytes),
	TP_STRUCT__entry(
		__string(dev, device->name)
		__field(u8, etype)
		IBHDR_FIRST_FIELDS
		__field(u8, l2)
		IBHDR_OTHER_FIELDS
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->etype = packet->header.l4 ? SOFTHFI_ETYPE_BYPASS : SOFTHFI_ETYPE_IB;
		__entry->l2 = packet->header.l2;
		IBHDR_COPY(__entry, &packet->header);
		ibhdr_save_ehdrs(__get_dynamic_array(ehdrs), packet, bytes);
	),
	TP_printk("[%s] %s", __get_str(dev),
		  ibhdr_input_text(p, __entry, __get_dynamic_array(ehdrs),
				   __get_dynamic_array_len(ehdrs)))
);

DECLARE_EVENT_CLASS(ibhdr_output_class,
	TP_PROTO(const struct ib_device *device, const struct softhfi_packet *packet,
		 const u8 *bytes),
	TP_ARGS(device, packet, bytes),
	TP_STRUCT__entry(
		__string(dev, device->name)
		__field(u8, hdr_type)
		IBHDR_FIRST_FIELDS
		IBHDR_OTHER_FIELDS
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->hdr_type = packet->header.l4 != SOFTHFI_L4_NONE;
		IBHDR_COPY(__entry, &packet->header);
		ibhdr_save_ehdrs(__get_dynamic_array(ehdrs), packet, bytes);
	),
	TP_printk("[%s] %s", __get_str(dev),
		  ibhdr_output_text(p, __entry, __get_dynamic_array(ehdrs),
				    __get_dynamic_array_len(ehdrs)))
);

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads an skb from front to back. skb_copy_bits() would search the fragments
 * anew for each header and each page of payload.
 */
#ifndef _SOFTHFI_READER_H
#define _SOFTHFI_READER_H

#include <linux/skbuff.h>

struct softhfi_reader {
	struct skb_seq_state blocks;
	u32 offset;
	u32 run;		/* how many bytes are known to lie together at @at */
	const u8 *at;
};

static inline void softhfi_reader_begin(struct softhfi_reader *reader, struct sk_buff *skb)
{
	skb_prepare_seq_read(skb, 0, skb->len, &reader->blocks);
	reader->offset = 0;
	reader->run = 0;
	reader->at = NULL;
}

static inline void softhfi_reader_end(struct softhfi_reader *reader)
{
	skb_abort_seq_read(&reader->blocks);
}

/* How many bytes can be read at reader->at: at least one, short of the skb's end. */
static inline u32 softhfi_reader_run(struct softhfi_reader *reader)
{
	if (!reader->run)
		reader->run = skb_seq_read(reader->offset, &reader->at, &reader->blocks);
	return reader->run;
}

static inline void softhfi_reader_skip(struct softhfi_reader *reader, u32 length)
{
	reader->offset += length;
	reader->at += length;
	reader->run -= min(length, reader->run);
}

#endif /* _SOFTHFI_READER_H */

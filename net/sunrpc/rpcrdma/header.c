// SPDX-License-Identifier: GPL-2.0
/*
 * The transport header (RFC 8166, section 4): bytes to a structure and back.
 */

#include <linux/export.h>
#include <linux/limits.h>
#include <linux/sunrpc/rpcrdma_wire.h>

#define WORD_SIZE		4
#define FIXED_WORDS		4
#define SEGMENT_WORDS		(RPCRDMA_SEGMENT_SIZE / WORD_SIZE)
#define READ_ENTRY_WORDS	(RPCRDMA_READ_ENTRY_SIZE / WORD_SIZE)
#define ERR_CHUNK_SIZE		20
#define ERR_VERS_SIZE		28

/* After the first fault it yields zeroes, which end every list. */
struct reader {
	const __be32 *next;
	u32 words;
	enum rpcrdma_fault fault;
};

static void refuse(struct reader *in, enum rpcrdma_fault fault)
{
	if (!in->fault)
		in->fault = fault;
	in->words = 0;
}

static const __be32 *take_words(struct reader *in, u64 count)
{
	const __be32 *first = in->next;

	if (count > in->words) {
		refuse(in, RPCRDMA_FAULT_TRUNCATED);
		return NULL;
	}
	in->next += count;
	in->words -= count;
	return first;
}

static u32 take_u32(struct reader *in)
{
	const __be32 *word = take_words(in, 1);

	return word ? be32_to_cpu(*word) : 0;
}

static bool take_link(struct reader *in)
{
	u32 link = take_u32(in);

	if (link > 1)
		refuse(in, RPCRDMA_FAULT_LIST_LINK);
	return link == 1;
}

/* Takes into the chunk the segment that follows its last one. */
static void grow_chunk(struct reader *in, struct rpcrdma_chunk *chunk)
{
	u32 length = rpcrdma_chunk_segment(chunk, chunk->count++).length;

	/* Every user may then round a chunk's end up without overflow. */
	if ((u64)chunk->position + chunk->length + length > U32_MAX - WORD_SIZE)
		refuse(in, RPCRDMA_FAULT_OVERFLOW);
	else
		chunk->length += length;
}

static enum rpcrdma_fault check_position(const struct rpcrdma_header *header,
					 u32 position)
{
	const struct rpcrdma_chunk *last;

	if (position % WORD_SIZE)
		return RPCRDMA_FAULT_UNALIGNED;
	if (header->read_count == RPCRDMA_MAX_CHUNKS)
		return RPCRDMA_FAULT_CHUNK_COUNT;
	if (!header->read_count)
		return RPCRDMA_FAULT_NONE;

	/* Other chunks are inserted into a position-zero one, not after it. */
	last = &header->reads[header->read_count - 1];
	if (last->position && position < last->position + last->length)
		return RPCRDMA_FAULT_OVERLAP;
	return RPCRDMA_FAULT_NONE;
}

static void take_read_list(struct reader *in, struct rpcrdma_header *header)
{
	struct rpcrdma_chunk *chunk = NULL;

	while (take_link(in)) {
		u32 position = take_u32(in);
		const __be32 *segment = take_words(in, SEGMENT_WORDS);

		if (!segment)
			return;
		if (!chunk || position != chunk->position) {
			enum rpcrdma_fault fault = check_position(header, position);

			if (fault) {
				refuse(in, fault);
				return;
			}
			chunk = &header->reads[header->read_count++];
			*chunk = (struct rpcrdma_chunk) {
				.wire = segment,
				.stride = READ_ENTRY_WORDS,
				.position = position,
			};
		}
		grow_chunk(in, chunk);
	}
}

static void take_write_chunk(struct reader *in, struct rpcrdma_chunk *chunk)
{
	u32 count = take_u32(in);

	*chunk = (struct rpcrdma_chunk) {
		.wire = take_words(in, (u64)count * SEGMENT_WORDS),
		.stride = SEGMENT_WORDS,
	};
	while (!in->fault && chunk->count < count)
		grow_chunk(in, chunk);
}

static void take_lists(struct reader *in, struct rpcrdma_header *header)
{
	take_read_list(in, header);
	while (take_link(in)) {
		if (header->write_count == RPCRDMA_MAX_CHUNKS)
			refuse(in, RPCRDMA_FAULT_CHUNK_COUNT);
		else
			take_write_chunk(in, &header->writes[header->write_count++]);
	}
	header->has_reply = take_link(in);
	if (header->has_reply)
		take_write_chunk(in, &header->reply);
}

static void take_error(struct reader *in, struct rpcrdma_header *header)
{
	header->error = take_u32(in);
	if (header->error == ERR_VERS) {
		header->min_version = take_u32(in);
		header->max_version = take_u32(in);
	}
}

/* Most messages are an RDMA_MSG with no chunks: the procedure and three list links are 0. */
static bool take_plain(struct rpcrdma_header *header, const __be32 *word, u32 length,
		       u32 version)
{
	if (length < RPCRDMA_MIN_HEADER || be32_to_cpu(word[1]) != version ||
	    (word[3] | word[4] | word[5] | word[6]))
		return false;
	rpcrdma_header_init(header, be32_to_cpu(word[0]), version, be32_to_cpu(word[2]), RDMA_MSG);
	return true;
}

/**
 * rpcrdma_header_decode - check and decode the start of a received message
 * @header: the result. Its chunks point into @message.
 * @message: as received
 * @length: of @message, in bytes
 * @version: the connection's protocol version
 *
 * Return: why the header is refused, if it is. Even then the four fixed fields
 * are set, with zero for any that @message lacks.
 */
enum rpcrdma_fault rpcrdma_header_decode(struct rpcrdma_header *header,
					 const __be32 *message, u32 length,
					 u32 version)
{
	struct reader in = { .next = message, .words = length / WORD_SIZE };
	u32 fixed[FIXED_WORDS];

	if (likely(take_plain(header, message, length, version)))
		return RPCRDMA_FAULT_NONE;

	for (int i = 0; i < FIXED_WORDS; i++)
		fixed[i] = take_u32(&in);
	rpcrdma_header_init(header, fixed[0], fixed[1], fixed[2], fixed[3]);

	if (length < (header->proc == RDMA_ERROR ? ERR_CHUNK_SIZE : RPCRDMA_MIN_HEADER))
		return RPCRDMA_FAULT_RUNT;
	if (header->version != version)
		return RPCRDMA_FAULT_VERSION;

	if (header->proc == RDMA_MSG || header->proc == RDMA_NOMSG)
		take_lists(&in, header);
	else if (header->proc == RDMA_ERROR)
		take_error(&in, header);
	else
		return RPCRDMA_FAULT_PROC;
	return in.fault;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_header_decode, RPCRDMA);

/**
 * rpcrdma_header_size - measure a header
 * @header: a valid header
 *
 * Return: its length on the wire, in bytes.
 */
u32 rpcrdma_header_size(const struct rpcrdma_header *header)
{
	u32 size = RPCRDMA_MIN_HEADER;

	if (header->proc == RDMA_ERROR)
		return header->error == ERR_VERS ? ERR_VERS_SIZE : ERR_CHUNK_SIZE;

	for (u32 i = 0; i < header->read_count; i++)
		size += header->reads[i].count * RPCRDMA_READ_ENTRY_SIZE;
	for (u32 i = 0; i < header->write_count; i++)
		size += RPCRDMA_WRITE_OVERHEAD +
			header->writes[i].count * RPCRDMA_SEGMENT_SIZE;
	if (header->has_reply)
		size += RPCRDMA_REPLY_OVERHEAD +
			header->reply.count * RPCRDMA_SEGMENT_SIZE;
	return size;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_header_size, RPCRDMA);

static __be32 *put_u32(__be32 *out, u32 value)
{
	*out = cpu_to_be32(value);
	return out + 1;
}

static __be32 *put_segment(__be32 *out, const struct rpcrdma_segment *segment)
{
	out = put_u32(out, segment->handle);
	out = put_u32(out, segment->length);
	out = put_u32(out, segment->offset >> 32);
	return put_u32(out, segment->offset);
}

/* A Read chunk is a run of list entries; the others are counted arrays. */
static __be32 *put_chunk(__be32 *out, const struct rpcrdma_chunk *chunk,
			 bool is_read)
{
	u32 left = chunk->length;

	if (!is_read)
		out = put_u32(put_u32(out, true), chunk->count);

	for (u32 i = 0; i < chunk->count; i++) {
		struct rpcrdma_segment segment = rpcrdma_chunk_next(chunk, i, &left);

		if (is_read)
			out = put_u32(put_u32(out, true), chunk->position);
		out = put_segment(out, &segment);
	}
	return out;
}

static void put_lists(__be32 *out, const struct rpcrdma_header *header)
{
	for (u32 i = 0; i < header->read_count; i++)
		out = put_chunk(out, &header->reads[i], true);
	out = put_u32(out, false);

	for (u32 i = 0; i < header->write_count; i++)
		out = put_chunk(out, &header->writes[i], false);
	out = put_u32(out, false);

	if (header->has_reply)
		put_chunk(out, &header->reply, false);
	else
		put_u32(out, false);
}

static void put_error(__be32 *out, const struct rpcrdma_header *header)
{
	out = put_u32(out, header->error);
	if (header->error == ERR_VERS)
		put_u32(put_u32(out, header->min_version), header->max_version);
}

/**
 * rpcrdma_header_encode - write the start of a message
 * @header: what to write
 * @message: where
 * @room: bytes at @message
 *
 * Return: the bytes written; 0, with nothing written, if they do not fit.
 */
u32 rpcrdma_header_encode(const struct rpcrdma_header *header, __be32 *message,
			  u32 room)
{
	u32 size = rpcrdma_header_size(header);
	__be32 *out = message;

	if (size > room)
		return 0;

	out = put_u32(out, header->xid);
	out = put_u32(out, header->version);
	out = put_u32(out, header->credits);
	out = put_u32(out, header->proc);
	if (header->proc == RDMA_ERROR)
		put_error(out, header);
	else
		put_lists(out, header);
	return size;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_header_encode, RPCRDMA);

/**
 * rpcrdma_chunk_append - add a segment to a chunk that is being built
 * @chunk: zeroed at first, but for its position
 * @storage: the same on each call, with room for all the chunk's segments
 * @segment: the one to add
 */
void rpcrdma_chunk_append(struct rpcrdma_chunk *chunk, __be32 *storage,
			  const struct rpcrdma_segment *segment)
{
	put_segment(storage + chunk->count++ * SEGMENT_WORDS, segment);
	chunk->wire = storage;
	chunk->stride = SEGMENT_WORDS;
	chunk->length += segment->length;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_chunk_append, RPCRDMA);

/**
 * rpcrdma_check_rpc - check that an RPC message goes with its transport header
 * @header: the transport header
 * @rpc: the RPC message
 * @length: of @rpc, in bytes
 * @direction: RPC_CALL or RPC_REPLY, whichever is expected
 *
 * Return: why it does not, if it does not.
 */
enum rpcrdma_fault rpcrdma_check_rpc(const struct rpcrdma_header *header,
				     const __be32 *rpc, u32 length, u32 direction)
{
	if (length < 2 * WORD_SIZE)
		return RPCRDMA_FAULT_NO_MESSAGE;
	if (be32_to_cpu(rpc[0]) != header->xid)
		return RPCRDMA_FAULT_XID;
	if (be32_to_cpu(rpc[1]) != direction)
		return RPCRDMA_FAULT_DIRECTION;
	return RPCRDMA_FAULT_NONE;
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_check_rpc, RPCRDMA);

/**
 * rpcrdma_fault_text - put a fault into words
 * @fault: why a message was refused
 *
 * Return: a constant string.
 */
const char *rpcrdma_fault_text(enum rpcrdma_fault fault)
{
	static const char *const text[] = {
		[RPCRDMA_FAULT_NONE]		= "none",
		[RPCRDMA_FAULT_RUNT]		= "shorter than a header",
		[RPCRDMA_FAULT_VERSION]		= "unsupported version",
		[RPCRDMA_FAULT_PROC]		= "unexpected procedure",
		[RPCRDMA_FAULT_TRUNCATED]	= "header runs past the message",
		[RPCRDMA_FAULT_LIST_LINK]	= "list link is neither 0 nor 1",
		[RPCRDMA_FAULT_CHUNK_COUNT]	= "too many chunks",
		[RPCRDMA_FAULT_OVERFLOW]	= "chunk length overflows",
		[RPCRDMA_FAULT_UNALIGNED]	= "position is not a multiple of 4",
		[RPCRDMA_FAULT_OVERLAP]		= "Read chunks overlap or are out of order",
		[RPCRDMA_FAULT_NO_MESSAGE]	= "no RPC message",
		[RPCRDMA_FAULT_TWO_MESSAGES]	= "RPC message both inline and in a chunk",
		[RPCRDMA_FAULT_POSITION]	= "position is outside the RPC message",
		[RPCRDMA_FAULT_TOO_LARGE]	= "RPC message too large",
		[RPCRDMA_FAULT_XID]		= "XID differs from the RPC message's",
		[RPCRDMA_FAULT_DIRECTION]	= "RPC message has the wrong direction",
		[RPCRDMA_FAULT_NOT_OFFERED]	= "chunk exceeds what was offered",
		[RPCRDMA_FAULT_SEGMENTS]	= "not the segments offered, filled in order",
		[RPCRDMA_FAULT_ITEM_LENGTH]	= "Write chunk's length is not its data item's",
		[RPCRDMA_FAULT_CALLBACK_CHUNKS]	= "callback has chunks",
		[RPCRDMA_FAULT_NO_CALL]		= "no call with this XID is in flight",
		[RPCRDMA_FAULT_NO_ROOM]		= "reply fits neither inline nor its chunks",
	};

	return text[fault];
}
EXPORT_SYMBOL_NS_GPL(rpcrdma_fault_text, RPCRDMA);

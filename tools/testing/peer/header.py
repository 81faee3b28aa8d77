# SPDX-License-Identifier: GPL-2.0
"""The transport header of RPC-over-RDMA version 1 (RFC 8166, section 4).

Encoding checks nothing, so that tests can build headers that break the rules.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .xdr import Reader, require, u32, u64

RDMA_MSG, RDMA_NOMSG, RDMA_MSGP, RDMA_DONE, RDMA_ERROR = range(5)
ERR_VERS, ERR_CHUNK = 1, 2


@dataclass(frozen=True)
class Segment:
    handle: int
    length: int
    offset: int

    def encode(self) -> bytes:
        return u32(self.handle, self.length) + u64(self.offset)


Chunk = Sequence[Segment]


class ReadSegment(NamedTuple):
    position: int
    target: Segment


def read_chunk(position: int, chunk: Chunk) -> list[ReadSegment]:
    return [ReadSegment(position, segment) for segment in chunk]


def lengths(chunk: Chunk) -> list[int]:
    return [segment.length for segment in chunk]


def filled(chunk: Chunk, total: int) -> Chunk:
    """The chunk as a responder returns it after writing so many bytes."""
    returned = []
    for segment in chunk:
        returned.append(replace(segment, length=min(segment.length, total)))
        total -= returned[-1].length
    require(not total, f"the chunk is {total} bytes too small")
    return returned


@dataclass(frozen=True)
class Header:
    xid: int
    version: int = 1
    credits: int = 32
    proc: int = RDMA_MSG
    reads: Sequence[ReadSegment] = ()
    writes: Sequence[Chunk] = ()
    reply: Chunk | None = None
    error: tuple[int, ...] = ()  # rdma_err and its arguments

    def fixed_fields(self) -> bytes:
        return u32(self.xid, self.version, self.credits, self.proc)

    def encode(self) -> bytes:
        if self.proc == RDMA_ERROR:
            return self.fixed_fields() + u32(*self.error)
        reads = (u32(at) + target.encode() for at, target in self.reads)
        writes = map(_encode_chunk, self.writes)
        reply = (u32(0) if self.reply is None
                 else u32(1) + _encode_chunk(self.reply))
        return (self.fixed_fields() + _encode_list(reads)
                + _encode_list(writes) + reply)

    def segments(self) -> list[Segment]:
        """Every segment, in the order of the wire."""
        return [*(target for _, target in self.reads),
                *(segment for chunk in self.writes for segment in chunk),
                *(self.reply or ())]


def decode(message: bytes) -> tuple[Header, bytes]:
    """Splits a message into its header and its inline payload."""
    reader = Reader(message)
    header = Header(reader.u32(), reader.u32(), reader.u32(), reader.u32())
    if header.proc == RDMA_ERROR:
        header = replace(header, error=_decode_error(reader))
    else:
        require(header.version == 1, f"version {header.version}")
        require(header.proc in (RDMA_MSG, RDMA_NOMSG), f"proc {header.proc}")
        header = _decode_chunk_lists(header, reader)
    if header.proc != RDMA_MSG:
        reader.finish()
    return header, reader.rest()


def _encode_list(entries: Iterable[bytes]) -> bytes:
    return b"".join(u32(1) + entry for entry in entries) + u32(0)


def _encode_chunk(chunk: Chunk) -> bytes:
    return u32(len(chunk)) + b"".join(segment.encode() for segment in chunk)


def _decode_error(reader: Reader) -> tuple[int, ...]:
    code = reader.u32()
    return (code, reader.u32(), reader.u32()) if code == ERR_VERS else (code,)


def _decode_segment(reader: Reader) -> Segment:
    return Segment(reader.u32(), reader.u32(), reader.u64())


def _decode_chunk(reader: Reader) -> Chunk:
    return [_decode_segment(reader) for _ in range(reader.u32())]


def _decode_chunk_lists(header: Header, reader: Reader) -> Header:
    reads, writes = [], []
    while reader.boolean():
        reads.append(ReadSegment(reader.u32(), _decode_segment(reader)))
    while reader.boolean():
        writes.append(_decode_chunk(reader))
    reply = _decode_chunk(reader) if reader.boolean() else None
    return replace(header, reads=reads, writes=writes, reply=reply)

# SPDX-License-Identifier: GPL-2.0
"""The XDR (RFC 4506) that the peer needs."""

import struct


class ProtocolError(AssertionError):
    """The other end broke a rule of the protocol."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ProtocolError(complaint)


def u32(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def u64(value: int) -> bytes:
    return struct.pack(">Q", value)


def pad(length: int) -> bytes:
    return bytes(-length % 4)


def opaque(data: bytes) -> bytes:
    return u32(len(data)) + data + pad(len(data))


class Reader:
    """Consumes an XDR stream."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self.position = 0

    def fixed(self, length: int) -> bytes:
        start, self.position = self.position, self.position + length
        require(self.position <= len(self._stream), "the stream ends early")
        return self._stream[start:self.position]

    def u32(self) -> int:
        return int.from_bytes(self.fixed(4), "big")

    def u64(self) -> int:
        return int.from_bytes(self.fixed(8), "big")

    def boolean(self) -> bool:
        value = self.u32()
        require(value in (0, 1), f"{value} is not a boolean")
        return bool(value)

    def opaque(self) -> bytes:
        data = self.fixed(self.u32())
        self.fixed(-len(data) % 4)
        return data

    def rest(self) -> bytes:
        return self.fixed(len(self._stream) - self.position)

    def finish(self) -> None:
        extra = self.rest()
        require(not extra, f"{len(extra)} bytes follow the end of the message")

# SPDX-License-Identifier: GPL-2.0
"""What the two ends tell each other as they connect (RFC 8797)."""

from dataclasses import dataclass

FORMAT_AND_VERSION = bytes.fromhex("f6ab0e18 01")


@dataclass(frozen=True)
class PrivateData:
    """The defaults are what holds for an end that sends nothing."""

    send_size: int = 1024
    receive_size: int = 1024
    remote_invalidation: bool = False

    def encode(self) -> bytes:
        return FORMAT_AND_VERSION + bytes([self.remote_invalidation,
                                           self.send_size // 1024 - 1,
                                           self.receive_size // 1024 - 1])


def decode(buffer: bytes) -> PrivateData:
    fields = buffer.partition(FORMAT_AND_VERSION)[2][:3]
    if len(fields) < 3:
        return PrivateData()
    flags, send, receive = fields
    return PrivateData((send + 1) * 1024, (receive + 1) * 1024,
                       bool(flags & 1))


@dataclass(frozen=True)
class Terms:
    """What was agreed, as one end sees it."""

    send_threshold: int
    receive_threshold: int
    remote_invalidation: bool


def negotiate(sent: bytes, received: bytes) -> Terms:
    ours, theirs = decode(sent), decode(received)
    return Terms(min(ours.send_size, theirs.receive_size),
                 min(ours.receive_size, theirs.send_size),
                 ours.remote_invalidation and theirs.remote_invalidation)


NONE = b""
PLAIN_SENDS = PrivateData(8192, 8192).encode()
INVALIDATING = PrivateData(8192, 8192, remote_invalidation=True).encode()

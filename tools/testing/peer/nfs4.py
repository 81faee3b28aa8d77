# SPDX-License-Identifier: GPL-2.0
"""A few NFS version 4 operations (RFC 7530, RFC 8881, RFC 7862).

I/O uses the anonymous stateid, so nothing has to be opened.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from .rpc import CALLBACK_PROGRAM, Arguments, Call, Eligible, Results
from .xdr import Reader, opaque, require, u32, u64

COMPOUND = 1

_GETATTR = 9
_ANONYMOUS_STATEID = bytes(16)
_FILE_SYNC = 2
_SIZE_ATTRIBUTE = u32(1, 1 << 4)
_CONTENT_DATA = 0

Value = bytes | int | None


@dataclass(frozen=True)
class Operation:
    number: int
    arguments: Arguments = ()
    decode: Callable[[Results], Value] = lambda results: None


class Compound(Call):
    def __init__(self, *operations: Operation, minor_version: int = 0) -> None:
        arguments: list[bytes | Eligible] = [
            opaque(b""), u32(minor_version, len(operations))]
        for operation in operations:
            arguments += [u32(operation.number), *operation.arguments]
        super().__init__(4, COMPOUND, arguments)
        self._operations = operations

    def values(self, results: Results) -> list[bytes | int]:
        """What the operations returned, for those that return something."""
        code = status(results)
        require(not code, f"NFSv4 status {code}")
        results.opaque()
        require(results.u32() == len(self._operations), "results are missing")
        values = []
        for operation in self._operations:
            require((results.u32(), results.u32()) == (operation.number, 0),
                    f"no result for operation {operation.number}")
            values.append(operation.decode(results))
        results.finish()
        return [value for value in values if value is not None]


def status(results: Results) -> int:
    results.require_success()
    return results.u32()


def putrootfh() -> Operation:
    return Operation(24)


def putfh(handle: bytes) -> Operation:
    return Operation(22, [opaque(handle)])


def lookup(name: str) -> Operation:
    return Operation(15, [opaque(name.encode())])


def getfh() -> Operation:
    return Operation(10, decode=Results.opaque)


def getattr_size() -> Operation:
    def decode(results: Results) -> int:
        results.fixed(4 * results.u32())
        return int.from_bytes(results.opaque(), "big")

    return Operation(_GETATTR, [_SIZE_ATTRIBUTE], decode)


def read(offset: int, count: int) -> Operation:
    def decode(results: Results) -> bytes:
        results.boolean()
        return results.eligible()

    return Operation(25, [_ANONYMOUS_STATEID, u64(offset), u32(count)], decode)


def readlink() -> Operation:
    return Operation(27, decode=Results.eligible)


def read_plus(offset: int, count: int) -> Operation:
    def decode(results: Results) -> bytes:
        results.boolean()
        contents = results.u32(), results.u32(), results.u64()
        require(contents == (1, _CONTENT_DATA, offset), "not one run of data")
        return results.eligible()

    return Operation(68, [_ANONYMOUS_STATEID, u64(offset), u32(count)], decode)


def write(offset: int, data: bytes) -> Operation:
    def decode(results: Results) -> int:
        count = results.u32()
        results.fixed(12)
        return count

    return Operation(38, [_ANONYMOUS_STATEID, u64(offset), u32(_FILE_SYNC),
                          Eligible(data)], decode)


def is_one_getattr(arguments: bytes) -> bool:
    reader = Reader(arguments)
    number, bitmap_words = reader.u32(), reader.u32()
    return number == _GETATTR and len(reader.rest()) == 4 * bitmap_words


def exchange_id() -> Operation:
    """Returns the client ID and sequence ID, ready for create_session()."""
    def decode(results: Results) -> bytes:
        return results.rest()[:12]

    owner = bytes(8) + opaque(secrets.token_bytes(16))
    return Operation(42, [owner, u32(0, 0, 0)], decode)


def create_session(client_and_sequence: bytes) -> Operation:
    """Returns the ID of a session with one slot and no backchannel."""
    def decode(results: Results) -> bytes:
        return results.rest()[:16]

    channel = u32(0, 1 << 20, 1 << 20, 4096, 8, 1, 0)
    callback_with_auth_none = u32(CALLBACK_PROGRAM, 1, 0)
    return Operation(43, [client_and_sequence, u32(0), channel, channel,
                          callback_with_auth_none], decode)


def sequence(session: bytes, number: int) -> Operation:
    def decode(results: Results) -> None:
        results.fixed(36)

    return Operation(53, [session, u32(number, 0, 0, 0)], decode)

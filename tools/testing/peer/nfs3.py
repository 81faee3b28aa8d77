# SPDX-License-Identifier: GPL-2.0
"""A few NFS version 3 procedures (RFC 1813)."""

from .rpc import NFS_PROGRAM, Call, Eligible, Results, procedure_of
from .xdr import opaque, require, u32, u64

NULL, READ, WRITE, READDIRPLUS, FSSTAT = 0, 6, 7, 17, 18

_ACL_PROGRAM, _GETACL = 100227, 1
_BOTH_ACLS = 0xf
_FILE_SYNC = 2
_FATTR_SIZE = 84
_WCC_ATTR_SIZE = 24


def null() -> Call:
    return Call(3, NULL)


def read(handle: bytes, offset: int, count: int) -> Call:
    return Call(3, READ, [opaque(handle), u64(offset), u32(count)])


def write(handle: bytes, data: bytes) -> Call:
    return Call(3, WRITE, [opaque(handle), u64(0), u32(len(data), _FILE_SYNC),
                           Eligible(data)])


def getacl(handle: bytes) -> Call:
    """Asks for the access ACL and the default ACL."""
    return Call(3, _GETACL, [opaque(handle), u32(_BOTH_ACLS)],
                program=_ACL_PROGRAM)


def is_call_of(procedure: int, call: bytes) -> bool:
    return procedure_of(call) == (NFS_PROGRAM, 3, procedure)


def status(results: Results) -> int:
    results.require_success()
    return results.u32()


def read_result(results: Results) -> bytes:
    _require_ok(results)
    _skip_optional(results, _FATTR_SIZE)
    count = results.u32()
    results.boolean()  # eof
    data = results.eligible()
    results.finish()
    require(count == len(data), f"a count of {count} for {len(data)} bytes")
    return data


def write_result(results: Results) -> int:
    """The number of bytes written."""
    _require_ok(results)
    _skip_optional(results, _WCC_ATTR_SIZE)
    _skip_optional(results, _FATTR_SIZE)
    count = results.u32()
    results.fixed(12)  # stability and verifier
    results.finish()
    return count


def reduce_read_reply(reply: bytes) -> tuple[bytes, bytes]:
    """Splits a successful READ's reply into what stays inline and its data."""
    data = read_result(Results(reply))
    return reply[:len(reply) - len(opaque(data)) + 4], data


def _require_ok(results: Results) -> None:
    code = status(results)
    require(not code, f"NFSv3 status {code}")


def _skip_optional(results: Results, size: int) -> None:
    if results.boolean():
        results.fixed(size)

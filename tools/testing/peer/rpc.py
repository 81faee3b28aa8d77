# SPDX-License-Identifier: GPL-2.0
"""ONC RPC messages (RFC 5531) of the NFS program."""

import itertools
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from .xdr import Reader, opaque, pad, require, u32

NFS_PROGRAM = 100003
CALLBACK_PROGRAM = 0x40000000
CALL, REPLY = 0, 1
SUCCESS = 0
GSS_INIT, GSS_CONTINUE_INIT = 1, 2

_AUTH_NONE = u32(0, 0)
_AUTH_SYS_ROOT = u32(1) + opaque(u32(0) + opaque(b"peer") + u32(0, 0, 0))
_RPCSEC_GSS = 6
_MSG_DENIED, _AUTH_ERROR, _AUTH_BADVERF = 1, 1, 3

# An XID that nfsd has seen before could be answered from its reply cache.
_xids = itertools.count(secrets.randbits(31))


@dataclass(frozen=True)
class Eligible:
    """An opaque argument that may travel in a Read chunk (RFC 8267)."""

    data: bytes


Arguments = Sequence[bytes | Eligible]


class Call:
    """A call, both whole and reduced (RFC 8166, section 3.4.1)."""

    def __init__(self, version: int, procedure: int,
                 arguments: Arguments = (),
                 authentication: bytes = _AUTH_SYS_ROOT + _AUTH_NONE,
                 program: int = NFS_PROGRAM) -> None:
        self.xid = next(_xids)
        self.whole = self.reduced = (
            u32(self.xid, CALL, 2, program, version, procedure)
            + authentication)
        self.positions: list[int] = []
        for argument in arguments:
            if isinstance(argument, Eligible):
                self._append_eligible(argument.data)
            else:
                self._append(argument)

    def _append(self, encoded: bytes) -> None:
        self.whole += encoded
        self.reduced += encoded

    def _append_eligible(self, data: bytes) -> None:
        self._append(u32(len(data)))
        self.positions.append(len(self.whole))
        self.whole += data + pad(len(data))


def gss_context_creation(control: int, token: bytes) -> Call:
    """A call that creates an RPCSEC_GSS context (RFC 2203, section 5.2.2).

    Its verifier is wrong, so that sunrpc denies it instead of choosing a GSS
    helper, a choice that would stand until the guest is reset.
    """
    credential = u32(_RPCSEC_GSS) + opaque(u32(1, control, 0, 1) + opaque(b""))
    return Call(3, 0, [opaque(token)], credential + _AUTH_SYS_ROOT)


def bad_verifier_denial(xid: int) -> bytes:
    return u32(xid, REPLY, _MSG_DENIED, _AUTH_ERROR, _AUTH_BADVERF)


def callback_null(xid: int) -> bytes:
    """What an NFSv4.1 server probes a backchannel with."""
    return u32(xid, CALL, 2, CALLBACK_PROGRAM, 1, 0) + 2 * _AUTH_NONE


def procedure_of(call: bytes) -> tuple[int, int, int]:
    """The program, version and procedure that a call names."""
    reader = Reader(call)
    reader.u32()
    require((reader.u32(), reader.u32()) == (CALL, 2), "not an RPC call")
    return reader.u32(), reader.u32(), reader.u32()


class Results(Reader):
    """The results of an accepted reply, some of which came in Write chunks.

    @placed has each Write chunk's contents, or None for an empty chunk.
    """

    def __init__(self, reply: bytes,
                 placed: Sequence[bytes | None] = ()) -> None:
        super().__init__(reply)
        self._placed = iter(placed)
        self.xid = self.u32()
        require((self.u32(), self.u32()) == (REPLY, 0), "no accepted reply")
        self.u32()
        self.opaque()
        self.accept_status = self.u32()

    def require_success(self) -> None:
        require(self.accept_status == SUCCESS,
                f"RPC accept status {self.accept_status}")

    def eligible(self) -> bytes:
        data = next(self._placed, None)
        if data is None:
            return self.opaque()
        length = self.u32()
        require(length == len(data),
                f"a result of {length} bytes in a chunk of {len(data)}")
        return data

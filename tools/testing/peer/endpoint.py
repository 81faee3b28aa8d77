# SPDX-License-Identifier: GPL-2.0
"""The commands of rdma-peer, the program in guest/, as methods."""

import errno
from collections.abc import Callable
from typing import NamedTuple

from .header import Segment

# Each is posted again only when receive() has taken its message.
RECEIVE_COUNT = 160


class Disconnected(Exception):
    """The connection has ended, or was refused."""


class AccessRefused(Disconnected):
    """The other end did not honour a key, which ends the connection."""


_ERRORS: dict[int, type[Exception]] = {
    errno.ETIMEDOUT: TimeoutError,
    errno.ENOTCONN: Disconnected,
    errno.EACCES: AccessRefused,
}


class Received(NamedTuple):
    message: bytes
    invalidated: int | None


class _Result(NamedTuple):
    numbers: list[int]
    data: bytes


class Endpoint:
    """One connection at a time, and an arena that can be opened to it.

    @ask sends a line to rdma-peer and returns the line that it answers with.
    """

    def __init__(self, ask: Callable[[str], str]) -> None:
        self._ask = ask

    def connect(self, host: str, port: int, private: bytes,
                rnr_retries: int = 0) -> bytes:
        """Returns the server's private data. The retries are the server's."""
        return self._run("connect", host, port, rnr_retries, data=private).data

    def listen(self, host: str, port: int) -> None:
        self._run("listen", host, port)

    def await_request(self, seconds: float) -> bytes:
        """Returns the client's private data."""
        return self._run("await-request", round(seconds * 1000)).data

    def accept(self, private: bytes) -> None:
        self._run("accept", data=private)

    def reject(self, private: bytes) -> None:
        self._run("reject", data=private)

    def disconnect(self) -> None:
        self._run("disconnect")

    def fill(self, start: int, length: int, value: int) -> None:
        self._run("fill", start, length, value)

    def store(self, start: int, data: bytes) -> None:
        self._run("store", start, data=data)

    def load(self, start: int, length: int) -> bytes:
        return self._run("load", start, length).data

    def expose(self, start: int, length: int, writable: bool) -> Segment:
        """Opens a part of the arena to the other end, under a new key."""
        result = self._run("expose", start, length, int(writable))
        handle, address = result.numbers
        return Segment(handle, length, address)

    def send(self, message: bytes, invalidate: int | None = None) -> None:
        if invalidate is None:
            self._run("send", data=message)
        else:
            self._run("send-invalidate", invalidate, data=message)

    def receive(self, seconds: float) -> Received:
        keys, message = self._run("receive", round(seconds * 1000))
        return Received(message, keys[0] if keys else None)

    def rdma_read(self, source: Segment) -> bytes:
        return self._run("read", source.handle, source.offset,
                         source.length).data

    def rdma_write(self, target: Segment, data: bytes) -> None:
        self._run("write", target.handle, target.offset, data=data)

    def relay(self, host: str, call: bytes) -> bytes:
        """Has the guest's nfsd answer a call, over TCP."""
        return self._run("relay", host, data=call).data

    def drain(self, pipe: str) -> bytes:
        return self._run("drain", pipe).data

    def _run(self, *words: str | int, data: bytes = b"") -> _Result:
        command = " ".join(map(str, words))
        verdict, *answer = self._ask(f"{command} {data.hex() or '-'}").split()
        if verdict != "ok":
            code, *text = answer
            raise _ERRORS.get(int(code), RuntimeError)(
                f"{command}: {' '.join(text)}")
        *numbers, digits = answer
        return _Result([int(number) for number in numbers],
                       bytes.fromhex(digits.strip("-")))

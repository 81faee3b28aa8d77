# SPDX-License-Identifier: GPL-2.0
"""Processes in a guest, as seen through guestfiles/agent.py."""

import itertools
import signal
import socket
import struct
import threading
from collections.abc import Callable

from .host import LabError

HEADER = struct.Struct("!cII")
CHUNK = 65536
TIMEOUT = 120.0


class Timeout(LabError):
    """A process in a guest took longer than it was given."""


class GuestDied(LabError):
    """QEMU has ended, or no longer takes what is sent to the guest."""


class Channel:
    """The connection to one boot of one guest."""

    def __init__(self, name: str, port: socket.socket) -> None:
        self.name = name
        self.open = True
        self.changed = threading.Condition()
        self.processes: dict[int, Process] = {}
        self._port = port
        self._port.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO,
                              struct.pack("ll", int(TIMEOUT), 0))
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        threading.Thread(target=self._listen, daemon=True).start()

    def spawn(self, script: str) -> "Process":
        number = next(self._numbers)
        process = self.processes[number] = Process(self, number, script)
        self.send(b"s", number, script.encode())
        return process

    def send(self, kind: bytes, number: int, payload: bytes) -> None:
        frame = HEADER.pack(kind, number, len(payload)) + payload
        try:
            with self._sending:
                self._port.sendall(frame)
        except OSError as error:
            raise GuestDied(f"{self.name} has died: {error}") from error

    def _listen(self) -> None:
        with self._port, self._port.makefile("rb") as stream:
            try:
                while True:
                    kind, number, length = HEADER.unpack(
                        stream.read(HEADER.size))
                    self._deliver(kind, number, stream.read(length))
            except (struct.error, ValueError, ConnectionError):
                with self.changed:
                    self.open = False
                    self.changed.notify_all()

    def _deliver(self, kind: bytes, number: int, payload: bytes) -> None:
        with self.changed:
            if kind == b"x":
                self.processes.pop(number).status = int(payload)
            elif kind == b"1":
                self.processes[number].stdout += payload
            else:
                self.processes[number].stderr += payload
            self.changed.notify_all()


class Process:
    """A script under bash -eo pipefail. A with block kills what is left.

    stdout and stderr hold the output that has arrived and not been read.
    """

    def __init__(self, channel: Channel, number: int, script: str) -> None:
        self.script = script
        self.status: int | None = None
        self.stdout = bytearray()
        self.stderr = bytearray()
        self._channel = channel
        self._number = number

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.status is None and self._channel.open:
            self.kill()
            if error is None:
                self.wait()

    def __str__(self) -> str:
        output = self.stdout[-2000:] + self.stderr[-2000:]
        return (f"{self._channel.name}# {self.script.strip()}\n"
                + output.decode(errors="replace"))

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            self._channel.send(b"0", self._number, data[start:start + CHUNK])

    def close_stdin(self) -> None:
        self._channel.send(b"0", self._number, b"")

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signal the script and all that it started."""
        self._channel.send(b"k", self._number, b"%d" % number)

    def readline(self, timeout: float = TIMEOUT) -> str:
        """The next line of stdout with its newline, or "" at the end."""
        with self._channel.changed:
            self._until(lambda: b"\n" in self.stdout
                        or self.status is not None, timeout)
            length = self.stdout.find(b"\n") + 1 or len(self.stdout)
            line = self.stdout[:length]
            del self.stdout[:length]
        return line.decode(errors="replace")

    def wait(self, timeout: float = TIMEOUT) -> int:
        """The exit status, or minus the signal that ended the script."""
        with self._channel.changed:
            self._until(lambda: self.status is not None, timeout)
        assert self.status is not None
        return self.status

    def finish(self, timeout: float = TIMEOUT) -> bytes:
        """Close stdin, insist on success and return the unread stdout."""
        self.close_stdin()
        if self.wait(timeout):
            raise LabError(f"exit status {self.status} from {self}")
        return bytes(self.stdout)

    def _until(self, done: Callable[[], bool], timeout: float) -> None:
        channel = self._channel
        if not channel.changed.wait_for(lambda: done() or not channel.open,
                                        timeout):
            raise Timeout(f"still waiting after {timeout:g} s for {self}")
        if not done():
            raise GuestDied(f"{channel.name} died during {self}")

# SPDX-License-Identifier: GPL-2.0
"""Runs in a guest: starts processes for the host and relays their pipes.

Both directions carry frames of (kind, job, length) and a payload; the host's
side is in channel.py. Imports are few, since each one delays the boot.
"""

import os
import select
import signal
import struct

HEADER = struct.Struct("!cII")
CHUNK = 65536


def open_port() -> int:
    while True:
        for name in os.listdir("/dev"):
            if name.startswith("vport"):
                return os.open(f"/dev/{name}", os.O_RDWR)
        select.select([], [], [], 0.01)


PORT = open_port()


def send(kind: bytes, job: int, payload: bytes = b"") -> None:
    frame = HEADER.pack(kind, job, len(payload)) + payload
    while frame:
        frame = frame[os.write(PORT, frame):]


def receive(count: int) -> bytes:
    data = b""
    while len(data) < count:
        part = os.read(PORT, count - len(data))
        if not part:
            raise EOFError("the host has gone")
        data += part
    return data


class Job:
    """A shell in its own session, over once it has exited and said all."""

    def __init__(self, number: int, script: bytes) -> None:
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        theirs = stdin[0], stdout[1], stderr[1]
        self.pid = os.posix_spawn(
            "/bin/bash", [b"bash", b"-eo", b"pipefail", b"-c", script],
            os.environ, setsid=True,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
            file_actions=[(os.POSIX_SPAWN_DUP2, fd, target)
                          for target, fd in enumerate(theirs)])
        for fd in theirs:
            os.close(fd)
        os.set_blocking(stdin[1], False)
        self.number = number
        self.stdin = stdin[1]
        self.input: list[bytes] = []
        self.exited = os.pidfd_open(self.pid)
        self.outputs = {stdout[0]: b"1", stderr[0]: b"2"}

    def readable(self) -> list[int]:
        return list(self.outputs) or [self.exited]

    def close_stdin(self) -> None:
        if self.stdin >= 0:
            os.close(self.stdin)
        self.stdin = -1
        self.input.clear()

    def feed(self) -> None:
        """Pass on some queued input. An empty piece marks its end."""
        piece = self.input.pop(0)
        if not piece:
            self.close_stdin()
            return
        try:
            rest = piece[os.write(self.stdin, piece):]
        except BrokenPipeError:
            self.close_stdin()
            return
        if rest:
            self.input.insert(0, rest)

    def relay(self, fd: int) -> None:
        data = os.read(fd, CHUNK)
        if data:
            send(self.outputs[fd], self.number, data)
        else:
            del self.outputs[fd]
            os.close(fd)

    def finish(self) -> None:
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self.exited)
        self.close_stdin()
        send(b"x", self.number, b"%d" % status)


def obey(jobs: dict[int, Job]) -> None:
    kind, number, length = HEADER.unpack(receive(HEADER.size))
    payload = receive(length)
    job = jobs.get(number)
    if kind == b"s":
        jobs[number] = Job(number, payload)
    elif kind == b"0" and job and job.stdin >= 0:
        job.input.append(payload)
    elif kind == b"k" and job:
        os.killpg(job.pid, int(payload))


def serve() -> None:
    jobs: dict[int, Job] = {}
    while True:
        readers = {fd: job for job in jobs.values() for fd in job.readable()}
        writers = {job.stdin: job for job in jobs.values() if job.input}
        readable, writable, _ = select.select([PORT, *readers], writers, [])
        for fd in writable:
            writers[fd].feed()
        for fd in readable:
            if fd == PORT:
                obey(jobs)
            elif fd == readers[fd].exited:
                jobs.pop(readers[fd].number).finish()
            else:
                readers[fd].relay(fd)


serve()

# SPDX-License-Identifier: GPL-2.0
"""hfi-probe, the program in guest/, running in one guest."""

import ipaddress
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lab import Guest, LabError, Process, Program

PROGRAM = Program("hfi-probe", "hfi/guest/*.c", "-libverbs")

# How long to wait for what must come, and for what must not, in seconds.
PATIENCE = 20.0
QUIET = 0.3


class Answer(NamedTuple):
    data: bytes
    numbers: list[int]


class Probe:
    def __init__(self, guest: Guest, process: Process) -> None:
        self.guest = guest
        self._process = process

    def ask(self, command: str, *numbers: int, data: bytes = b"") -> Answer:
        """A failure is an OSError; running out of time, a TimeoutError."""
        words = [command, f"x{data.hex()}", *(f"{n:d}" for n in numbers)]
        self._process.write(f"{' '.join(words)}\n".encode())
        line = self._process.readline()
        if not line:
            raise LabError(f"ended during {command}: {self._process}")
        error, digits, *results = line.split()
        if int(error):
            raise OSError(int(error), os.strerror(int(error)), command)
        return Answer(bytes.fromhex(digits[1:]), list(map(int, results)))


@contextmanager
def running(guest: Guest, wrapper: str = "") -> Iterator[Probe]:
    """All that the probe opened is closed when the block ends.

    @wrapper is a command that runs it, as another user for example.
    """
    PROGRAM.install(guest)
    with guest.spawn(f"exec {wrapper} {PROGRAM.name}") as process:
        yield Probe(guest, process)
        if guest.running:
            process.finish()


def gid(address: str) -> bytes:
    return ipaddress.IPv6Address(
        address if ":" in address else f"::ffff:{address}").packed

# SPDX-License-Identifier: GPL-2.0
"""The guests of one run, and the only network that they have."""

import socket
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .guest import BOOT_SECONDS, Guest
from .host import LabError
from .root import Root


def side_by_side(*jobs: Callable[[], object]) -> None:
    """Do jobs at once, each with its own guest, and wait for them all."""
    with ThreadPoolExecutor() as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result()


def boot(*guests: Guest) -> None:
    """Boot, side by side, those that are not running."""
    stopped = {guest for guest in guests if not guest.running}
    for guest, booting in [(guest, guest.power_on()) for guest in stopped]:
        try:
            booting.finish(BOOT_SECONDS)
        except LabError as error:
            raise LabError(f"{error}\n{guest.console_tail()}") from error


@contextmanager
def single(root: Root, count_instructions: bool = False) -> Iterator[Guest]:
    """A guest on its own, not yet booted."""
    with tempfile.TemporaryDirectory(prefix="lab-") as directory:
        guest = Guest(root, "guest", 1, Path(directory),
                      count_instructions=count_instructions)
        try:
            yield guest
        finally:
            guest.kill()


@contextmanager
def pair(root: Root) -> Iterator[tuple[Guest, Guest]]:
    """A client and a server joined by two cables, not yet booted.

    The cables belong to this process, so either guest can be reset alone.
    """
    with ExitStack() as stack:
        directory = Path(stack.enter_context(
            tempfile.TemporaryDirectory(prefix="lab-")))
        cables = [[stack.enter_context(end)
                   for end in socket.socketpair(type=socket.SOCK_DGRAM)]
                  for _ in ("eth0", "eth1")]
        near, far = zip(*cables)
        server = Guest(root, "server", 1, directory, near)
        client = Guest(root, "client", 2, directory, far)
        stack.callback(server.kill)
        stack.callback(client.kill)
        yield client, server

# SPDX-License-Identifier: GPL-2.0
"""Faults of one cable among several. Each lasts for its block."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

from . import filters
from .ports import Port
from .topology import Cable

Ends = Mapping[str, Port]


def cabled(count: int) -> list[Cable]:
    """softhfi, as soft-RoCE may not survive a link that goes down."""
    return [Cable("client", "server", "16b")] * count


@contextmanager
def deaf(*ports: Port, match: str = "u32 0 0") -> Iterator[None]:
    """These ports lose what comes in. The first must lose something."""
    with ExitStack() as stack:
        first, *_ = [stack.enter_context(filters.applied(
            port.guest, f"u32 match {match} action drop", netdev=port.netdev))
            for port in ports]
        yield
        first.wait_for_a_drop()


def silent(cable: Ends) -> AbstractContextManager[None]:
    return deaf(cable["server"], cable["client"])


@contextmanager
def link_down(cable: Ends) -> Iterator[None]:
    port = cable["client"]
    port.guest.run(f"""
        echo 1 >/proc/sys/net/ipv6/conf/{port.netdev}/keep_addr_on_down
        ip link set {port.netdev} down""")
    yield
    port.guest.run(f"ip link set {port.netdev} up")


@contextmanager
def device_removed(cable: Ends) -> Iterator[None]:
    port = cable["client"]
    port.guest.run(f"rdma link delete {port.device}")
    yield
    port.guest.run(
        f"rdma link add {port.device} type softhfi netdev {port.netdev}")

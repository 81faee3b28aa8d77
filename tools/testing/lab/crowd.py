# SPDX-License-Identifier: GPL-2.0
"""Many connections from one client to one server."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import nfs
from .guest import Guest

# A mount has at most this many. Mounts of one address would share theirs.
PER_MOUNT = 16
FIRST_HOST = 100


def _addresses(verb: str, addresses: list[str]) -> str:
    return "ip -batch - <<<'" + "\n".join(
        f"address {verb} {address}/32 dev eth0" for address in addresses) + "'"


def _mount(server: Guest, address: str, at: str, count: int) -> str:
    """A connection is made when its turn comes to carry a call."""
    mount = nfs.mount_command(server, "3", f"nconnect={count}", at=at,
                              address=address)
    return f"""
        mkdir -p {at}
        {mount}
        stat -f {f"{at} " * 2 * count} >/dev/null"""


class Plan:
    """Scripts for NFSv3 mounts that have count live connections among them."""

    def __init__(self, server: Guest, count: int) -> None:
        shares = [min(count - made, PER_MOUNT)
                  for made in range(0, count, PER_MOUNT)]
        addresses = [f"192.0.2.{FIRST_HOST + i}" for i in range(len(shares))]
        self.mounts = [f"{nfs.MOUNT_POINT}-{i}" for i in range(len(shares))]
        self.add_addresses = _addresses("add", addresses)
        self.mount_scripts = [_mount(server, *each) for each
                              in zip(addresses, self.mounts, shares)]
        self.unmount = f"umount {' '.join(self.mounts)}"
        self.delete_addresses = _addresses("delete", addresses)


@contextmanager
def connections(client: Guest, server: Guest,
                count: int) -> Iterator[list[str]]:
    """Yield the mounts."""
    plan = Plan(server, count)
    server.run(plan.add_addresses)
    for script in plan.mount_scripts:
        client.run(script, timeout=600)
    yield plan.mounts
    client.run(plan.unmount, timeout=600)
    server.run(plan.delete_addresses)

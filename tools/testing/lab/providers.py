# SPDX-License-Identifier: GPL-2.0
"""Which RDMA device a guest has on eth0. Guests boot with soft-RoCE."""

from dataclasses import dataclass

from . import build
from .guest import Guest


@dataclass(frozen=True)
class Provider:
    device: str
    link_type: str
    parameters: str = ""


PROVIDERS = {
    "rxe": Provider("rxe0", "rxe"),
    "9b": Provider("hfi0", "softhfi", "wire_format=9b"),
    "16b": Provider("hfi0", "softhfi", "wire_format=16b"),
    # The least that the transport accepts.
    "small": Provider("hfi0", "softhfi",
                      "max_sge=1 max_mr_pages=32 max_qp_wr=16"),
    # Only the debug kernel has this one.
    "siw": Provider("siw0", "siw"),
}

DRIVER = "/root/softhfi.ko"
ADD_SOFTHFI = "rdma link add hfi0 type softhfi netdev eth0"


def current(guest: Guest) -> str:
    return next((name for name, provider in PROVIDERS.items()
                 if provider in guest.installed), "rxe")


def device(guest: Guest) -> str:
    return PROVIDERS[current(guest)].device


def add_command(guest: Guest, name: str = "", netdev: str = "eth0") -> str:
    """Adds a device of the guest's provider; by default, its usual one."""
    provider = PROVIDERS[current(guest)]
    return (f"rdma link add {name or provider.device} "
            f"type {provider.link_type} netdev {netdev}")


def _load_driver(guest: Guest, parameters: str) -> None:
    if DRIVER not in guest.installed:
        guest.put(DRIVER, build.driver(guest.root))
        guest.installed.add(DRIVER)
    guest.run(f"""modprobe -a $(modinfo -F depends {DRIVER} | tr , ' ')
                  insmod {DRIVER} {parameters}""")


def use(guest: Guest, name: str) -> None:
    """Replace the guest's device, unless it is of this provider already."""
    old, new = PROVIDERS[current(guest)], PROVIDERS[name]
    if old == new:
        return
    guest.run(f"rdma link delete {old.device}"
              + "; rmmod softhfi" * (old.link_type == "softhfi"))
    guest.installed.discard(old)
    if new.link_type == "softhfi":
        _load_driver(guest, new.parameters)
    guest.installed.add(new)
    guest.run(add_command(guest))


def of_pair(providers: str) -> tuple[str, str]:
    """The client's and the server's, from "9b-16b", or from one for both."""
    client, _, server = providers.partition("-")
    return client, server or client

# SPDX-License-Identifier: GPL-2.0
"""Which RDMA device a guest has on eth0.

"rxe" is soft-RoCE, which guests boot with. "9b" and "16b" are softhfi, sending
in that wire format.
"""

from . import build
from .guest import Guest

WIRE_FORMATS = ["9b", "16b"]
PROVIDERS = ["rxe", *WIRE_FORMATS]

DRIVER = "/root/softhfi.ko"
ADD_SOFTHFI = "rdma link add hfi0 type softhfi netdev eth0"
ADD_RXE = "rdma link add rxe0 type rxe netdev eth0"


def current(guest: Guest) -> str:
    return next((name for name in WIRE_FORMATS
                 if (DRIVER, name) in guest.installed), "rxe")


def _copy_driver(guest: Guest) -> None:
    if DRIVER not in guest.installed:
        guest.put(DRIVER, build.driver(guest.root))
        guest.run(f"modprobe -a $(modinfo -F depends {DRIVER} | tr , ' ')")
        guest.installed.add(DRIVER)


def use(guest: Guest, provider: str) -> None:
    """Replace the guest's device, unless it is of this provider already."""
    old = current(guest)
    if old == provider:
        return
    guest.run("rdma link delete rxe0" if old == "rxe" else
              "rdma link delete hfi0; rmmod softhfi")
    guest.installed.discard((DRIVER, old))
    if provider == "rxe":
        guest.run(ADD_RXE)
    else:
        _copy_driver(guest)
        guest.run(f"insmod {DRIVER} wire_format={provider}\n{ADD_SOFTHFI}")
        guest.installed.add((DRIVER, provider))


def of_pair(providers: str) -> tuple[str, str]:
    """The client's and the server's, from "9b-16b", or from one for both."""
    client, _, server = providers.partition("-")
    return client, server or client

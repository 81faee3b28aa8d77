# SPDX-License-Identifier: GPL-2.0
"""Which transport a guest runs: "stock", or a variant of "ours"."""

from . import build, nfs, providers
from .guest import Guest
from .host import LabError

STOCK_MODULE = "kernel/net/sunrpc/xprtrdma/rpcrdma.ko"
BUILD_ID = "notes/.note.gnu.build-id"
NOTE_SIZE = 36  # an ELF note's header, "GNU" and a SHA-1


def loaded(guest: Guest) -> str | None:
    """The transport in the guest's kernel; anything else is an error.

    Autoloading quietly picks the stock module, so names prove nothing, and
    Debian's kernels record no srcversion. Build IDs tell files apart.
    """
    ids = _build_ids(guest)
    if not ids:
        return None
    stock = guest.root.tree / "lib/modules" / guest.root.release / STOCK_MODULE
    if _match(ids, {"rpcrdma": stock.read_bytes()}):
        return "stock"
    for variant in build.VARIANTS:
        if _match(ids, build.modules(guest.root, variant)):
            return variant
    raise LabError(f"{guest} has a mixture of modules: {', '.join(ids)}")


def _build_ids(guest: Guest) -> dict[str, bytes]:
    names, _, notes = guest.spawn(f"""
        for name in {" ".join(build.MODULES)}; do
            if [ -e /sys/module/$name/initstate ]; then
                echo -n "$name "
                notes+=" /sys/module/$name/{BUILD_ID}"
            fi
        done
        echo
        exec cat /dev/null $notes""").finish().partition(b"\n")
    return {name.decode(): notes[index * NOTE_SIZE:][:NOTE_SIZE]
            for index, name in enumerate(names.split())}


def _match(ids: dict[str, bytes], files: dict[str, bytes]) -> bool:
    return (ids.keys() == files.keys()
            and all(ids[name] and ids[name] in files[name] for name in ids))


def copy_ours(guest: Guest, variant: str = "ours") -> str:
    """Return where the guest has them, laid out as in a built checkout."""
    top = f"/root/{variant}"
    if top not in guest.installed:
        for name, data in build.modules(guest.root, variant).items():
            guest.put(f"{top}/{build.MODULES[name]}", data)
        guest.installed.add(top)
    return top


def insmod_ours(top: str) -> str:
    """A script that loads the transport's modules from a built tree."""
    # SHA-256 is built in, or else a module whose name varies.
    needs = f"modinfo -F depends {top}/{build.MODULES['rpcrdma']}"
    return f"modprobe -a sunrpc $({needs} | tr , ' ')\n" + "\n".join(
        f"insmod {top}/{path}" for path in build.MODULES.values())


def load(guest: Guest, transport: str) -> None:
    """Make the guest run this transport. A change stops nfsd and unmounts."""
    current = loaded(guest)
    if current == transport:
        return
    if current:
        unload(guest)
    if transport == "stock":
        guest.run("modprobe rpcrdma")
    else:
        guest.run(insmod_ours(copy_ours(guest, transport)))
    if loaded(guest) != transport:
        raise LabError(f"{guest} did not load {transport}")


def wait_until_unused(guest: Guest) -> None:
    """sunrpc lets go of a transport some time after its last user has."""
    guest.wait_until(f"""
        for name in {" ".join(build.MODULES)}; do
            if [ -e /sys/module/$name/initstate ]; then
                holders=$(ls /sys/module/$name/holders | wc -l)
                [ $(</sys/module/$name/refcnt) = $holders ]
            fi
        done""")


def _stock_has_leaked(guest: Guest) -> bool:
    """A CM ID that it has lost would call into it after it has gone."""
    return loaded(guest) == "stock" and "[rpcrdma]" in guest.run(
        "rdma resource show cm_id")


def unload(guest: Guest) -> None:
    """Where that is not safe, the guest is started afresh."""
    nfs.unmount_all(guest)
    nfs.stop_server(guest)
    wait_until_unused(guest)
    if _stock_has_leaked(guest):
        provider = providers.current(guest)
        guest.reset()
        providers.use(guest, provider)
    elif names := _build_ids(guest):
        guest.run(f"rmmod {' '.join(reversed(names))}")

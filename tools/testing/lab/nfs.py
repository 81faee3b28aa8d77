# SPDX-License-Identifier: GPL-2.0
"""An NFS server in a guest, and mounts of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from .guest import Guest

PORT = 20049
EXPORT = "/srv/export"
MOUNT_POINT = "/mnt/nfs"

# Under emulation, starting a program takes a tenth of a second.
UNMOUNT_ALL = "[[ $(</proc/mounts) != *' nfs'[' 4']* ]] || umount -at nfs,nfs4"

# Newer kernels refuse to end a grace period that nfsdcld has ended.
END_GRACE = """
    for file in /proc/fs/{nfsd/v4,lockd/nlm}_end_grace; do
        echo Y >$file || [ $(<$file) = Y ]
    done"""

_START_DAEMONS = f"""
    modprobe nfsd
    mkdir -p {EXPORT} /run/rpcbind /var/lib/nfs/v4recovery
    mount -t tmpfs -o size=1G none {EXPORT}
    mount -t nfsd none /proc/fs/nfsd
    # Without either kind of client tracking, nfsd takes 30 s to start.
    if [ ! -e /proc/fs/nfsd/nfsv4recoverydir ]; then
        mkdir -p /run/rpc_pipefs
        mount -t rpc_pipefs none /run/rpc_pipefs
        nfsdcld
    fi
    rpcbind
    exportfs -o rw,fsid=0,insecure,no_root_squash,no_subtree_check '*:{EXPORT}'
    rpc.mountd
"""

START_THREADS = f"""
    # An older kernel lowers this to 1 MiB.
    echo 4194304 >/proc/fs/nfsd/max_block_size
    rpc.nfsd --grace-time 10 --rdma={PORT} 8
    {END_GRACE}
"""


def start_server(guest: Guest) -> None:
    """Serve EXPORT, a tmpfs, over RDMA and TCP, unless nfsd already runs."""
    guest.run(f"""
        if [ ! -e /proc/fs/nfsd/threads ]; then {_START_DAEMONS} fi
        if [ $(</proc/fs/nfsd/threads) = 0 ]; then {START_THREADS} fi
        [[ $(</proc/fs/nfsd/portlist) = *'rdma {PORT}'* ]]
    """)


def stop_server(guest: Guest) -> None:
    """Stop nfsd, if it runs. The exported files stay."""
    guest.run("[ ! -e /proc/fs/nfsd/threads ] || "
              "echo 0 >/proc/fs/nfsd/threads")


def mount_command(server: Guest, version: str = "4.2", options: str = "",
                  proto: str = "rdma", at: str = MOUNT_POINT,
                  address: str = "", port: int = PORT) -> str:
    """By default, at the address that the server has from its boot."""
    host = address or (f"[{server.address6}]" if proto.endswith("6")
                       else server.address)
    path = EXPORT if version == "3" else "/"
    words = [f"vers={version}", f"proto={proto}",
             f"port={port}" if proto.startswith("rdma") else "",
             "nolock" if version == "3" else "", options]
    return (f"mount -t nfs -o {','.join(filter(None, words))} "
            f"{host}:{path} {at}")


def mount_once(address: str, port: int = PORT) -> str:
    """One mount(2): the mount.nfs helper would try again.

    With fsconfig(2), mount would print the kernel's words and not its errno.
    """
    return ("env LIBMOUNT_FORCE_MOUNT2=always "
            "mount --internal-only --mkdir -t nfs -o vers=4.2,proto=rdma,"
            f"port={port},addr={address} {address}:/ {MOUNT_POINT}")


@contextmanager
def mounted(client: Guest, server: Guest, version: str = "4.2",
            options: str = "", proto: str = "rdma",
            at: str = MOUNT_POINT, address: str = "") -> Iterator[str]:
    """Mount the export and yield where.

    An exception leaves it mounted, since unmounting might then hang.
    """
    client.run(f"[ -d {at} ] || mkdir -p {at}\n"
               + mount_command(server, version, options, proto, at, address))
    yield at
    client.run(f"umount {at}")


def unmount_all(guest: Guest) -> None:
    guest.run(UNMOUNT_ALL)

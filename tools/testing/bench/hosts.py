# SPDX-License-Identifier: GPL-2.0
"""The table of costs, by the clock, between two real hosts."""

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from lab import LabError, host, modules, nfs

from . import cost
from .subjects import CONTENDERS, MIB, OPERATIONS, Contender

NAMES = ["ours", "stock", "tuned", "tcp"]
# All that we put on a host is here. Only root can write to /run.
HOME = "/run/rpcrdma-bench"
SOURCES = ["Makefile", "drivers", "include", "net",
           "tools/testing/bench/opcost.c"]

REFUSE_IF_IN_USE = """
    if grep -qs '^[1-9]' /proc/fs/nfsd/threads ||
       grep -qE ' nfs4? ' /proc/mounts; then
        echo 'NFS is in use: stop nfsd, and unmount' >&2
        exit 1
    fi"""

# sunrpc releases a transport's module shortly after its last user is gone.
UNLOAD = """
    for name in svcrdma xprtrdma rpcrdma; do
        for _ in $(seq 100); do
            [ -e /sys/module/$name/initstate ] || break
            rmmod $name 2>/dev/null || sleep 0.1
        done
        [ ! -e /sys/module/$name/initstate ]
    done"""

LOAD = {
    "ours": modules.insmod_ours(HOME),
    # By its path, because modprobe would find ours if that is installed.
    "stock": "modprobe -a sunrpc rdma_cm\n"
             "insmod /lib/modules/$(uname -r)/kernel/net/sunrpc/xprtrdma/"
             "rpcrdma.ko*",
}


class Machine(Protocol):
    def run(self, script: str) -> str: ...


class Ssh:
    """A host that lets us in as root."""

    def __init__(self, destination: str) -> None:
        self.destination = destination

    def run(self, script: str, data: bytes = b"") -> str:
        result = subprocess.run(
            ["ssh", "--", self.destination,
             shlex.join(["bash", "-eo", "pipefail", "-c", script])],
            input=data, stdout=subprocess.PIPE)
        if result.returncode:
            raise LabError(f"failed on {self.destination}: {script.strip()}")
        return result.stdout.decode()


@contextmanager
def built_on(machine: Ssh) -> Iterator[None]:
    host.progress(f"building on {machine.destination}")
    machine.run(f"{REFUSE_IF_IN_USE}\nmkdir {HOME}")
    try:
        machine.run(f"""
            cd {HOME}
            mount -t tmpfs none .
            cd .
            tar -x
            make -s -j$(nproc) modules
            cc -O2 -D_GNU_SOURCE -o opcost tools/testing/bench/opcost.c""",
                    subprocess.check_output(["tar", "-c", *SOURCES],
                                            cwd=host.CHECKOUT))
        yield
    finally:
        machine.run(f"umount --lazy {HOME}; rmdir {HOME}")


@contextmanager
def _loaded(machine: Machine, contender: Contender) -> Iterator[None]:
    machine.run(f"""
        {UNLOAD}
        {LOAD[contender.transport]}
        {contender.sysctls and f"sysctl -q {contender.sysctls}"}""")
    try:
        yield
    finally:
        machine.run(UNLOAD)


@contextmanager
def _serving(server: Machine, client_address: str) -> Iterator[None]:
    """Exports a tmpfs, only over NFSv4 and only to the client."""
    export = f"{client_address}:{HOME}/export"
    try:
        server.run(f"""
            cd {HOME}
            mkdir -p export
            mount -t tmpfs none export
            head -c {MIB} /dev/urandom >export/file
            modprobe nfsd
            mountpoint -q /proc/fs/nfsd || mount -t nfsd none /proc/fs/nfsd
            exportfs -o rw,fsid=0,insecure,no_root_squash,no_subtree_check \
                {export}
            rpc.mountd --foreground -N 3 >/dev/null 2>&1 </dev/null &
            echo $! >mountd.pid
            echo {MIB} >/proc/fs/nfsd/max_block_size
            rpc.nfsd -N 3 --grace-time 10 --rdma={nfs.PORT} 8""")
        yield
    finally:
        server.run(f"""
            cd {HOME}
            set +e
            echo 0 >/proc/fs/nfsd/threads
            kill $(<mountd.pid)
            exportfs -u {export}
            umount export""")


def _cost(client: Machine, address: str, proto: str, name: str) -> float:
    operation = OPERATIONS[name]
    port = nfs.PORT if proto == "rdma" else 2049
    script = cost.script(operation, f"{HOME}/mnt/file")
    return cost.parse(operation, client.run(f"""
        PATH={HOME}:$PATH
        mkdir -p {HOME}/mnt
        mount -t nfs -o vers=4.2,proto={proto},port={port},retry=0 \
            {shlex.quote(address)}:/ {HOME}/mnt
        trap 'umount {HOME}/mnt' EXIT
        {script}"""))


def measure(client: Machine, server: Machine, address: str,
            operations: list[str]) -> cost.Costs:
    """Both machines must have a built checkout in HOME."""
    route = client.run(f"ip route get {shlex.quote(address)}").split()
    costs = {}
    for name in NAMES:
        host.progress(f"measuring {name}")
        contender = CONTENDERS[name]
        with _loaded(client, contender), _loaded(server, contender), \
                _serving(server, route[route.index("src") + 1]):
            costs[name] = {each: _cost(client, address, contender.proto, each)
                           for each in operations}
    return costs


def report(client: Ssh, server: Ssh, address: str,
           operations: list[str]) -> None:
    with ExitStack() as stack:
        for machine in client, server:
            stack.enter_context(built_on(machine))
        costs = measure(client, server, address, operations)
    cost.report("Microseconds per operation", costs,
                dict.fromkeys(cost.TARGETS, {}))

# SPDX-License-Identifier: GPL-2.0
"""Faults of a connection, of nfsd, of a device and of memory.

Each fails the test if it did not take effect.
"""

import time
from contextlib import contextmanager

from lab import nfs, providers

from .observe import transports, wait_for

XPRTS = "/sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma"
# The counters in /proc/vmstat that only reclaim moves.
RECLAIM = "^(pageoutrun|pgscan_|allocstall_|slabs_scanned)"


def transports_in_state(client, state):
    """How many RDMA transports have this flag of sunrpc's."""
    return client.run(f"""
        for xprt in {XPRTS}; do echo $(<$xprt/xprt_state); done"""
                      ).split().count(state)


def disconnect(client, new_address=None):
    """Wait until the client is connected, and then end its connections."""
    def connected():
        return transports_in_state(client, "CONNECTED")

    def connects():
        return sum(each["connect_count"] for each in transports(client))

    def ended():
        """Any connection that is up must be a new one."""
        return connected() <= connects() - before

    wait_for(connected, "a connection to end")
    before = connects()
    wait_for(lambda: request_disconnect(client, new_address) or ended(),
             "the transports' locks coming free", 60)
    wait_for(ended, "the disconnect")


def reconnect_until(client, condition):
    """Have the client connect again and again."""
    def attempt():
        request_disconnect(client)
        time.sleep(1)
        return condition()

    wait_for(lambda: condition() or attempt(), "a fault while connecting", 120)


def request_disconnect(client, new_address=None):
    """Rewrite the transports' address, which ends any connection they have.

    Returns False if a write had no effect. The client need not be connected.

    If a call holds the transport's lock, sunrpc forgets to wake the writer.
    A signal does, and the writer may then still get the lock. While connects
    keep failing, the lock is never free, and there is nothing to drop.
    """
    return "missed" not in client.run(f"""
        for file in {XPRTS}/dstaddr; do
            before=$(rdma resource show cm_id)
            for _ in 1 2 3; do
                timeout 2 tee $file <<<{new_address or "$(<$file)"} &&
                    continue 2
                [ "$(rdma resource show cm_id)" = "$before" ] || continue 2
            done
            echo missed
        done""")


@contextmanager
def server_stopped(server):
    server.run("""
        (($(</proc/fs/nfsd/threads)))
        echo 0 >/proc/fs/nfsd/threads""")
    yield
    nfs.start_server(server)


@contextmanager
def server_stalled(server):
    """NFSv3 calls that carry no data arrive, but are not answered.

    nfsd must ask mountd about them, and defers them after five seconds.
    """
    server.run("pkill -STOP -x rpc.mountd; exportfs -f")
    yield
    # A cache shows a question that has no answer yet as a comment.
    server.wait_until("""
        for cache in /proc/net/rpc/{auth.unix.ip,nfsd.fh,nfsd.export}; do
            [[ $(<$cache/content) != *$'\\n# '* ]] || exit 0
        done
        false""")
    server.run("pkill -CONT -x rpc.mountd")


@contextmanager
def device_removed(guest):
    guest.run(f"rdma link delete {providers.device(guest)}", timeout=10)
    yield
    guest.run(providers.add_command(guest))


@contextmanager
def short_of_memory(guest, room_mib=8):
    """Reclaim runs without pause, and cleans each page as soon as it is dirty.

    The kernel's reserve for large atomic allocations can take all 8 MiB.
    The guest's programs then thrash, and the block may last half a minute,
    over TCP too. KASAN keeps up to 56 MiB of freed memory from them besides.
    """
    room = 80 if guest.root.is_debug else room_mib
    reserve = "/proc/sys/vm/min_free_kbytes"
    usual = guest.run(f"""
        echo $(<{reserve})
        awk '/^MemFree/ {{ print $2 - {room * 1024} }}' /proc/meminfo \
            >{reserve}""")
    # Reading wakes kswapd, or reclaims directly if kswapd has given up.
    guest.run(f"""
        before=$(grep -E '{RECLAIM}' /proc/vmstat)
        for mib in 1 8 32 128; do
            head -c ${{mib}}M /dev/vda >/dev/null
            [ "$(grep -E '{RECLAIM}' /proc/vmstat)" = "$before" ] || exit 0
        done
        false""")
    yield
    guest.run(f"echo {int(usual)} >{reserve}")

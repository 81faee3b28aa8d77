# SPDX-License-Identifier: GPL-2.0
"""Load, faults and unusual set-ups. Each block undoes what it did."""

from contextlib import contextmanager

from lab import Program, nfs, providers
from workloads import KIB

CHURN = Program("churn", "vm/guest/churn.c")
NFSD_LISTEN = Program("nfsd_listen", "vm/guest/nfsd_listen.c")
REJECTER = Program("rejecter", "vm/guest/rejecter.c", "-lrdmacm")


def mount_once(address, port=nfs.PORT):
    """One mount(2): the mount.nfs helper would try again."""
    return (f"mount --internal-only --mkdir -t nfs -o vers=4.2,proto=rdma,"
            f"port={port},addr={address} {address}:/ {nfs.MOUNT_POINT}")


@contextmanager
def churning(client, mnt, threads=4, max_length=64 * KIB, mode="direct",
             server=None, name=""):
    """Keep verified I/O going, none of which may fail.

    Yields a function that waits until every thread has moved on. Given the
    server, its own copy of the file is checked at the end.
    """
    CHURN.install(client)
    name = f"churn-{mode}{name}"
    copy = f"/tmp/{name}" if server else ""
    with client.spawn(f"churn {mode} {mnt}/{name} {threads} {max_length} "
                      f"{copy}") as churn:
        def keeps_moving(timeout=45):
            churn.write(b"\n")
            assert churn.readline(timeout) == "moving\n", churn

        keeps_moving()
        yield keeps_moving
        churn.finish()
    if server:
        assert (server.run(f"md5sum <{nfs.EXPORT}/{name}")
                == client.run(f"md5sum <{copy}; rm {copy}"))


@contextmanager
def doomed_writer(client, mnt):
    """Yield a process that is doing I/O, for the block to kill."""
    CHURN.install(client)
    with client.spawn(f"exec churn direct {mnt}/victim 4 300000") as victim:
        victim.write(b"\n")
        assert victim.readline() == "moving\n"
        yield victim
        victim.wait()


def disconnect(client, new_address=None):
    """Make the client drop its connections, by rewriting their address.

    If a call holds the transport's lock, sunrpc forgets to wake the writer.
    A signal does, and the writer may then still get the lock. While connects
    keep failing, the lock is never free, and there is nothing to drop.
    """
    client.run(f"""
        for file in /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/dstaddr; do
            before=$(rdma resource show cm_id)
            for _ in 1 2 3; do
                timeout 2 tee $file <<<{new_address or "$(<$file)"} && break
                [ "$(rdma resource show cm_id)" = "$before" ] || break
            done
        done""")


@contextmanager
def server_stopped(server):
    nfs.stop_server(server)
    yield
    nfs.start_server(server)


@contextmanager
def server_stalled(server):
    """NFSv3 calls that carry no data arrive, but are not answered.

    nfsd must ask mountd about them, and defers them after five seconds.
    """
    server.run("pkill -STOP -x rpc.mountd; exportfs -f")
    yield
    server.run("pkill -CONT -x rpc.mountd")


@contextmanager
def listening_on(server, *addresses):
    """Restart nfsd with RDMA listeners on these addresses and no others."""
    NFSD_LISTEN.install(server)
    with server_stopped(server):
        server.run(f"""
            [[ $(genl ctrl get name nfsd) =~ ID:\\ (0x[0-9a-f]+) ]]
            nfsd_listen ${{BASH_REMATCH[1]}} {nfs.PORT} {" ".join(addresses)}
            echo 8 >/proc/fs/nfsd/threads
            {nfs.END_GRACE}""")
        yield
        nfs.stop_server(server)


@contextmanager
def device_removed(guest):
    guest.run(f"rdma link delete {providers.device(guest)}", timeout=10)
    yield
    guest.run(providers.add_command(guest))


@contextmanager
def second_address(guest, address):
    guest.run(f"ip address add {address}/32 dev eth0")
    yield address
    guest.run(f"ip address delete {address}/32 dev eth0")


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
    yield
    guest.run(f"echo {int(usual)} >{reserve}")


@contextmanager
def deaf(guest, match="match u32 0 0"):
    """The IPv4 packets that arrive during the block are lost."""
    guest.run(f"""
        tc qdisc add dev eth0 ingress
        tc filter add dev eth0 ingress protocol ip u32 {match} action drop""")
    yield
    guest.run("tc qdisc delete dev eth0 ingress")


def deaf_to_the_cm(guest):
    """Only those for soft-RoCE's QP 1 are."""
    return deaf(guest, "match ip dport 4791 0xffff match u32 1 0xffffff at 32")


@contextmanager
def read_failure_button(guest):
    """Yield a block within which soft-RoCE cannot begin to answer a Read.

    Neither the first response nor the RNR NAK in its place can be sent.
    Soft-RoCE treats a packet that the qdisc refuses like one that it has no
    memory for. Enter before there is traffic, as for mute_button().
    """
    roce = ("tc filter add dev eth0 egress protocol ip u32 "
            "match ip dport 4791 0xffff")
    read_first = "match u8 0x0d 0xff at 28"
    rnr_nak = "match u8 0x11 0xff at 28 match u8 0x20 0xe0 at 40"

    @contextmanager
    def failing():
        guest.run(f"""{roce} {read_first} action drop
                      {roce} {rnr_nak} action drop""")
        yield
        guest.run("tc filter delete dev eth0 egress")

    guest.run("tc qdisc add dev eth0 clsact")
    yield failing
    guest.run(f"""
        rdma link delete {providers.device(guest)}
        tc qdisc delete dev eth0 clsact
        {providers.add_command(guest)}""")


@contextmanager
def mute_button(guest, percent=100):
    """Yield a block within which what the guest sends is lost.

    Enter before there is traffic: soft-RoCE's management QP does not survive
    a qdisc being added, or a link going down, while it sends.
    """
    netem = "dev eth0 root netem limit 100000 loss"

    @contextmanager
    def muted():
        guest.run(f"tc qdisc change {netem} {percent}%")
        yield
        guest.run(f"tc qdisc change {netem} 0%")

    guest.run(f"tc qdisc add {netem} 0%")
    yield muted
    guest.run(f"""
        rdma link delete {providers.device(guest)}
        tc qdisc delete dev eth0 root
        {providers.add_command(guest)}""")

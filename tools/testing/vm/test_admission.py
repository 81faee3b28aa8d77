# SPDX-License-Identifier: GPL-2.0
"""Whom the server lets in, and how much of its memory a host may take.

The client guest is a raw peer. The server mounts itself, as an honest host.
"""

from contextlib import contextmanager

import pytest

import rdmash
from hfi import cm, flood, raw
from hfi.packet import Op, Syndrome
from lab import modules, nfs, tracing
from lab.hold import holding
from lab.nfs import mount_once
from peer import nfs3
from peer.header import Header, ReadSegment, Segment
from support.faults import server_stopped
from support.links import second_address
from support.marks import not_on_debug, over
from support.observe import CONNECTIONS, connections, logged, wait_for_log
from support.settings import MAX_REQUESTS, MEMORY_BUDGET, MEMORY_USED, setting
from support.workloads import KIB, MIB, churning

pytestmark = over("rxe-16b")

OVER_SHARE = "the client has its share of the server's memory budget"
SPENT = "the server's memory budget is spent"


@pytest.fixture
def server(guests):
    """Stopping nfsd ends the connections that the raw peer leaves behind."""
    _, server = guests
    modules.load(server, "ours")
    nfs.start_server(server)
    yield server
    if server.running:
        with server_stopped(server):
            server.wait_until(f"[ $(<{MEMORY_USED}) = 0 ]")


@pytest.fixture
def host(guests):
    """Gives a block in which there is a raw peer at an address of its own."""
    client, server = guests

    @contextmanager
    def at(address):
        with second_address(client, address), \
                rdmash.running(client) as sockets:
            # The CM drops a request whose sender takes a second to resolve,
            # and the raw peer does not repeat it.
            client.run(f"ping -c 1 -w 10 -I {address} {server.address}")
            yield raw.Wire(sockets, address, server.address)

    return at


def reasons(trace):
    return {event.text.partition("reason=(")[2].rpartition(")")[0]
            for event in trace}


def rejections(server):
    return tracing(server, "rpcrdma/svcrdma_reject")


def test_a_request_that_names_another_hosts_address_is_rejected(server, host):
    with host("192.0.2.21") as wire, logged(server) as log:
        assert not flood.connect(wire, nfs.PORT, claimed="192.0.2.22")
        assert flood.connect(wire, nfs.PORT)
    assert [view["peer"] for view in connections(server)] == [
        f"[192.0.2.21]:{nfs.PORT}"]
    assert log == [f"svcrdma: cannot accept [192.0.2.22]:{nfs.PORT}: the "
                   "request is not from the address that it names"]


@pytest.mark.torture
def test_a_handshake_that_is_never_finished_is_dropped(server, host):
    with host("192.0.2.21") as wire, logged(server):
        wire.send_mad(cm.request(cm.End(1, 2, 3), wire.local, wire.remote,
                                 nfs.PORT))
        wire.receive_mad(cm.REP)
        wait_for_log(server, "never finished the handshake", timeout=16)
    assert int(server.get(MEMORY_USED)) == 0


def test_a_call_ends_a_handshake_whose_last_message_was_lost(server, host):
    """It arrives in a softirq, which must not take the CM's locks."""
    call = nfs3.null()
    with host("192.0.2.21") as wire:
        wire.send_mad(cm.request(cm.End(1, raw.OUR_QP, 100), wire.local,
                                 wire.remote, nfs.PORT))
        them = cm.sender_of(wire.receive_mad(cm.REP))
        server.run(f"grep 'state: handshake' {CONNECTIONS}")
        raw.Link(wire, them.qp, them.psn).request(
            Op.SEND_ONLY, Header(call.xid).encode() + call.reduced)
        server.wait_until(f"grep 'state: established' {CONNECTIONS}",
                          timeout=5)


def test_both_ends_log_why_a_connection_does_not_fit(server, host):
    """Each greedy host leaves room for the next, until there is none."""
    with setting(server, 16, MEMORY_BUDGET):
        admitted = []
        with rejections(server) as trace:
            while not admitted or admitted[-1]:
                with host(f"192.0.2.{21 + len(admitted)}") as wire:
                    admitted.append(len(flood.connect(
                        wire, nfs.PORT, 8 if admitted else 64)))
        assert int(server.get(MEMORY_USED)) <= 14 * KIB
        # Until the log's rate limit has lapsed.
        server.run("modprobe nfsv4 & sleep 5; wait $!")
        with logged(server) as log:
            mount = server.attempt(mount_once(server.address), timeout=5)
    assert 40 <= admitted[0] < 64 and admitted[1]
    assert reasons(trace) >= {OVER_SHARE, SPENT}
    assert b"Connection refused" in mount.stderr
    assert sorted(line.split()[0] for line in log) == ["svcrdma:", "xprtrdma:"]
    assert all(line.endswith(SPENT) for line in log)
    with nfs.mounted(server, server):
        pass


def write_that_cannot_be_read(length=MIB):
    """The raw peer never answers the RDMA Read."""
    call = nfs3.write(bytes(32), b"")
    chunk = ReadSegment(call.positions[0], Segment(1, length, 0))
    return Header(call.xid, reads=[chunk]).encode() + call.reduced


def test_chunks_that_are_never_sent_hold_up_no_other_host(server, host):
    """An eighth of the budget is for chunks, and a quarter of that is kept."""
    server.run(f"head -c 4M /dev/urandom >{nfs.EXPORT}/source")
    with setting(server, 128, MEMORY_BUDGET), host("192.0.2.21") as wire, \
            nfs.mounted(server, server, "3") as mnt, server.spawn(f"""
                read -r _ || true
                dd if={nfs.EXPORT}/source of={mnt}/copy bs=4M oflag=direct
                awk '/^(peer|page_bytes|memory_stalls):/ {{ print $2 }}' \\
                    {CONNECTIONS}""") as honest:
        link, = flood.connect(wire, nfs.PORT)
        for _ in range(64):
            link.request(Op.SEND_ONLY, write_that_cannot_be_read())
        *_, peer, stalls, pinned = honest.finish().decode().split()
    assert peer.startswith("[192.0.2.21]")
    assert 11 * MIB <= int(pinned) <= 12 * MIB
    assert int(stalls) == 64 - int(pinned) // MIB
    server.run(f"cd {nfs.EXPORT}; cmp source copy")


def hold_calls(links, count):
    """nfsd cannot run them until it has read their chunks.

    The links take turns, as the server gives up on one that has fallen silent.
    """
    for link in links * count:
        request = link.next(Op.SEND_ONLY, write_that_cannot_be_read(4))
        while link.verdict(request) != Syndrome.ACK:
            pass


def test_calls_that_wait_take_no_receives_from_other_hosts(server, host):
    """They are more than their queues ever have posted."""
    with nfs.mounted(server, server, "3") as mnt, logged(server), \
            churning(server, mnt, 1, KIB) as keeps_moving, \
            host("192.0.2.21") as wire:
        links = flood.connect(wire, nfs.PORT, 2)
        hold_calls(links, 2 * 64 + 8)
        views = connections(server)
        keeps_moving()
        wire.send(links[-1].next(Op.SEND_ONLY, write_that_cannot_be_read()))
        wait_for_log(server, "over 136 calls at once", timeout=5)
        keeps_moving()
    flooders = [view for view in views if "192.0.2.21" in view["peer"]]
    assert [view["in_flight"] for view in flooders] == [136, 136]
    assert all(view["srq_posted"] > 48 for view in flooders)


def test_every_buffer_comes_back_after_disconnects_in_mid_send(server, host):
    with nfs.mounted(server, server, "3"), host("192.0.2.21") as wire, \
            tracing(server, "rpcrdma/svcrdma_wc_recv_flush") as flushes:
        # These keep both of the guest's queues in use.
        assert len(flood.connect(wire, nfs.PORT, 2)) == 2
        links = [raw.connect(wire, nfs.PORT) for _ in range(8)]
        for link in links:
            assert link.request(Op.SEND_FIRST, bytes(KIB)) == Syndrome.ACK
        for link in links:
            link.close()
        server.wait_until("[ $(rdma resource show qp | grep -c ' RC ') = 4 ]")
        views = [view for view in connections(server) if "srq" in view]
    assert len(flushes) == len(links)
    assert [view["srq_held"] for view in views] == [0] * 3


def test_writes_that_exceed_the_budget_take_turns(server):
    with setting(server, 16, MEMORY_BUDGET), \
            nfs.mounted(server, server) as mnt, \
            tracing(server, "rpcrdma/rpcrdma_wait_*") as trace:
        with churning(server, mnt, 8, MIB, server=server) as keeps_moving:
            server.wait_until(f"grep '^memory_stalls: [1-9]' {CONNECTIONS}")
            keeps_moving()
            assert sum(view.get("page_bytes", 0)
                       for view in connections(server)) <= 2 * MIB
    waits = [event.name for event in trace
             if event.keys["resource"] == "memory"]
    assert (waits.count("rpcrdma_wait_start")
            == waits.count("rpcrdma_wait_end") > 0)


@pytest.mark.memory(server=400)
@not_on_debug  # KASAN needs more
def test_a_flood_of_connections_leaves_a_small_server_serving(server, host):
    total = int(server.run("awk '/^MemTotal/ { print $2 }' /proc/meminfo"))
    assert int(server.get(MEMORY_BUDGET)) == total // 2 // KIB
    with nfs.mounted(server, server, "3") as mnt, \
            churning(server, mnt, 1) as keeps_moving:
        # Or nfsd takes the silent connections after 10 s, and evicts them.
        with holding(server, "svcrdma:svcrdma_listener_accept", "nfsd"), \
                host("192.0.2.21") as wire, rejections(server) as trace:
            admitted = len(flood.connect(wire, nfs.PORT, 700))
        keeps_moving()
        assert int(server.get(MEMORY_USED)) < total // 2
        with host("192.0.2.22") as wire:
            assert flood.connect(wire, nfs.PORT)
    assert 400 < admitted == 700 - len(trace) < 700
    assert reasons(trace) == {OVER_SHARE}
    assert "oom" not in server.run("dmesg")


@pytest.mark.torture
def test_one_host_cannot_fill_the_backlog(server, host):
    """With no nfsd thread, nothing leaves it."""
    with server_stopped(server), setting(server, 4, MAX_REQUESTS):
        server.run(f"echo rdma {nfs.PORT} >/proc/fs/nfsd/portlist")
        with host("192.0.2.21") as wire, rejections(server) as trace:
            assert len(flood.connect(wire, nfs.PORT, 800)) == 768
        with host("192.0.2.22") as wire:
            assert len(flood.connect(wire, nfs.PORT, 16)) == 16
        server.run("echo 1 >/proc/fs/nfsd/threads")
        nfs.stop_server(server)
    assert reasons(trace) == {"too many connections wait for an nfsd thread"}

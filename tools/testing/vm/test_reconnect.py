# SPDX-License-Identifier: GPL-2.0
"""Mounts outlive their connections, and callers can give up on a server."""

import re
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import pytest

from lab import Trace, modules, nfs, providers, tracing
from lab.nfs import mount_once
from support.faults import (device_removed, disconnect, reconnect_until,
                            request_disconnect, server_stalled, server_stopped)
from support.injection import allocations_failing
from support.links import second_address
from support.listeners import listening_on
from support.marks import (also_over, in_make_test, in_torture,
                           needs_nfsd_netlink, not_on_debug, on_debug_too,
                           ours_alone, over, with_a_plain_cable)
from support.observe import (connection, connections, logged, transport,
                             wait_for, wait_for_event, wait_for_log,
                             wait_for_no_connection, wait_for_no_rdma_objects,
                             xids)
from support.packet_faults import netem, switchable_netem
from support.workloads import (churning, exchange, fill_directory,
                               killable_writer, reader_of, writer_of)

our_client = pytest.mark.pairings("ours-ours", "ours-stock")
# Soft-RoCE's management QP never recovers from a packet that it cannot send.
on_softhfi = pytest.mark.parametrize("provider", ["16b"])


@contextmanager
def calls_accounted_for(pair):
    """No call is lost, or sent twice on a connection; each of those ends once.

    Only our client says on which connection it sent a call.
    """
    if not pair.client_is_ours:
        yield Trace()
        return
    with tracing(pair.client, "rpcrdma/xprtrdma_call",
                 "rpcrdma/xprtrdma_reply",
                 "rpcrdma/rpcrdma_disconnect") as trace:
        yield trace
    calls = trace.named("xprtrdma_call")
    sendings = Counter((call.keys["conn"], call.keys["xid"]) for call in calls)
    assert set(sendings.values()) == {1}
    assert set(xids(calls)) == set(xids(trace.named("xprtrdma_reply")))
    ends = Counter(event.keys["conn"]
                   for event in trace.named("rpcrdma_disconnect"))
    assert set(ends.values()) == {1}


@pytest.mark.any_provider
@also_over("irdma")
def test_io_survives_disconnects_and_a_server_restart(pair):
    client, server = pair.client, pair.server
    with calls_accounted_for(pair) as trace, pair.mount() as mnt, \
            churning(client, mnt) as keeps_moving:
        for _ in range(3):
            disconnect(client)
            keeps_moving()
        assert transport(client)["connect_count"] == 4
        with server_stopped(server):
            pass
        keeps_moving()
    if pair.client_is_ours:
        assert any(call.number("transmission") > 1
                   for call in trace.named("xprtrdma_call"))


@our_client
@in_make_test("ours-ours")
def test_a_long_outage_is_logged_once_and_retried_often(pair):
    client, server = pair.client, pair.server
    with logged(client) as log, pair.mount("3") as mnt, \
            churning(client, mnt) as keeps_moving, \
            tracing(client, "rpcrdma/xprtrdma_connect",
                    "rpcrdma/rpcrdma_disconnect") as trace:
        with server_stopped(server):
            time.sleep(13)
        keeps_moving()
        recovered = connection(client)

    lost, *refused, connected = trace
    # nfsd closes its connections before its listener, which may accept more.
    while log[1].endswith(" restored"):
        _, lost, *refused = refused
        del log[:2]
    assert max(b.time - a.time for a, b in pairwise(trace)) <= 5
    assert 3 <= len(refused) <= 30
    assert (lost.keys["by"], lost.keys["cause"]) == ("peer", "peer-closed")
    assert refused[-1].keys["cause"] == "no-listener"
    assert connected.number("rc") == 0
    assert "no listener" in recovered["last_failure"]
    peer = f"[{server.address}]:{nfs.PORT}"
    assert log == [
        f"xprtrdma: lost connection to {peer}: the peer disconnected",
        f"xprtrdma: cannot connect to {peer}, stage handshake: "
        "no listener for RDMA on that port",
        f"xprtrdma: connection to {peer} restored"]


@our_client
@in_make_test("ours-ours")
@pytest.mark.parametrize("timeo, outage", [
    # The debug kernel's nfsd can take over half a second for these calls.
    pytest.param(5, 6, marks=not_on_debug),
    pytest.param(20, 60, marks=[pytest.mark.torture, on_debug_too])])
def test_calls_that_waited_out_an_outage_get_their_whole_timeout(pair, timeo,
                                                                 outage):
    """sunrpc's deadline for each has passed long before it is sent."""
    client, server = pair.client, pair.server
    with netem("delay 30ms", server), \
            pair.mount("3", f"hard,timeo={timeo},retrans=1,wsize=4096,"
                       "actimeo=600") as mnt, \
            writer_of(client, f"{mnt}/file", 64 << 10) as writer:
        with server_stopped(server):
            writer.close_stdin()
            time.sleep(outage)
        writer.finish(timeout=30)
        assert transport(client)["connect_count"] == 2
    assert server.get(f"{nfs.EXPORT}/file") == bytes(64 << 10)


@ours_alone
@over("rxe")
def test_a_rebooted_client_mounts_at_the_first_try(pair):
    """The server still has connections to the QP numbers that it reuses."""
    client, server = pair.client, pair.server
    # A new device starts its numbers afresh, as after a boot.
    with device_removed(client):
        pass
    with pair.mount("3", "nconnect=4") as mnt:
        client.run(f"stat -f {f'{mnt} ' * 8}")
        # A Send still to retire would soon show the server that we have gone.
        wait_for(lambda: [conn["send_queue_used"]
                          for conn in connections(server)] == [0] * 4,
                 "four connections at rest")
        client.reset()
        modules.load(client, "ours")
        with logged(client) as log, \
                tracing(client, "rpcrdma/xprtrdma_connect") as attempts:
            client.run(mount_once(server.address))
    *stale, last = attempts
    assert stale and all("stale" in attempt.text for attempt in stale)
    assert last.number("rc") == 0
    assert log == []


def is_connected(server, local, peer):
    return (f"src-addr {local}:{nfs.PORT} dst-addr {peer}:"
            in server.run("rdma resource show cm_id"))


@also_over("qedr")
@in_make_test("ours-ours")
def test_io_follows_the_server_to_a_new_address(pair):
    client, server = pair.client, pair.server
    with second_address(server, "192.0.2.11") as address, \
            pair.mount("3") as mnt, churning(client, mnt) as keeps_moving:
        disconnect(client, address)
        keeps_moving()
        assert is_connected(server, address, client.address)


@our_client
@in_make_test("ours-ours")
@on_softhfi
def test_io_survives_the_loss_of_the_clients_address(pair):
    """No event tells of that, so the stock client waits for its timeout."""
    client, server = pair.client, pair.server
    with pair.mount("3") as mnt, churning(client, mnt) as keeps_moving:
        with second_address(client, "192.0.2.12") as address:
            client.run(f"ip route add {server.address} dev eth0 src {address}")
            disconnect(client)
            keeps_moving()
            assert is_connected(server, server.address, address)
        keeps_moving(timeout=25)
        assert is_connected(server, server.address, client.address)


@contextmanager
def bonded(port, address):
    """Put a device on a bond whose link address changes on failover."""
    guest = port.guest
    guest.run(f"""
        ip link add bond type bond mode active-backup fail_over_mac active
        for leg in left right; do
            ip link add $leg link {port.netdev} type macvlan
            ip link set $leg master bond
        done
        ip link set bond mtu 9000 up
        ip address add {address}/24 dev bond
        echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
        echo 1 >/proc/sys/net/ipv4/conf/bond/arp_notify
        {providers.add_command(guest, "bonded", "bond")}""")
    yield address
    guest.run("""
        rdma link delete bonded
        echo 0 >/proc/sys/net/ipv4/conf/all/arp_ignore
        ip -batch - <<<'link delete bond
                        link delete left
                        link delete right'""")


def fail_over(guest, address, peer):
    """Hide the new link address from the peer until the guest has reacted.

    Otherwise the peer may be the first to end the connection.
    """
    old = guest.run("cat /sys/class/net/bond/address").strip()
    peer.run(f"ip neighbour replace {address} dev bond lladdr {old}")
    guest.run("ip link set bond type bond active_slave right")
    wait_for_event(guest, "rpcrdma_disconnect")
    peer.run(f"ip neighbour delete {address} dev bond")


@ours_alone
@on_softhfi
@needs_nfsd_netlink
@with_a_plain_cable
def test_io_survives_a_bond_failover(pair, cables):
    """The server's listener is bound to the address that moves."""
    client, server = pair.client, pair.server
    with bonded(cables[1]["client"], "198.51.100.2") as source, \
            bonded(cables[1]["server"], "198.51.100.1") as address, \
            listening_on(server, address):
        client.run(f"mkdir -p {nfs.MOUNT_POINT}; " + nfs.mount_command(
            server, address=address))
        with churning(client, nfs.MOUNT_POINT) as keeps_moving:
            for guest, moving, peer in ((client, source, server),
                                        (server, address, client)):
                with tracing(guest, "rpcrdma/rpcrdma_disconnect") as ends:
                    fail_over(guest, moving, peer)
                    keeps_moving()
                assert "address-changed" in [end.keys["cause"] for end in ends]
                assert len({end.keys["conn"] for end in ends}) == len(ends)
        nfs.unmount_all(client)


@pytest.mark.any_provider
@also_over("mlx5")
@in_make_test("ours-ours")
def test_io_survives_the_removal_of_a_device(pair):
    with calls_accounted_for(pair), pair.mount() as mnt, \
            churning(pair.client, mnt) as keeps_moving:
        for guest in pair.ours:
            with tracing(guest, "rpcrdma/rpcrdma_disconnect") as ends, \
                    device_removed(guest):
                time.sleep(0.5)
            keeps_moving()
            assert "device-removed" in [end.keys["cause"] for end in ends]


@ours_alone
@needs_nfsd_netlink
def test_a_bound_listener_returns_with_its_device(pair):
    server = pair.server
    with listening_on(server, server.address), logged(server) as log:
        with device_removed(server):
            wait_for_log(server, "no RDMA device")
        wait_for_log(server, " again")
        with pair.mount(options="retry=0") as mnt:
            pair.client.run(f"echo hello >{mnt}/file")
    address = f"{server.address}:{nfs.PORT}"
    assert log == [f"svcrdma: no RDMA device for {address}; waiting for one",
                   f"svcrdma: listening on {address} again"]


@ours_alone
def test_a_device_can_go_while_connecting_and_after_a_killed_mount(pair):
    client, server = pair.client, pair.server
    mount = (f"mkdir -p {nfs.MOUNT_POINT}; "
             + nfs.mount_command(server, options="retry=0"))
    connecting = "[[ $(rdma resource show cm_id) = *'state CONNECT'* ]]"
    wait_for_no_connection(client)
    with device_removed(server):
        with logged(client) as log, client.spawn(mount) as mounting:
            client.wait_until(connecting)
            with device_removed(client):
                assert mounting.wait(timeout=5) != 0
        with client.spawn(mount):
            client.wait_until(connecting)
        with device_removed(client):
            modules.wait_until_unused(client)
    device = providers.device(client)
    assert f"stage handshake: device {device} was removed" in log[0]
    with pair.mount() as mnt:
        exchange(pair, mnt, [70001], "direct")


@in_make_test("ours-ours")
@also_over("hfi1")
def test_a_soft_mount_times_out_and_works_again(pair):
    """The READ has lent memory when it times out and its connection goes."""
    client, server = pair.client, pair.server
    server.run(f"head -c 70001 /dev/urandom >{nfs.EXPORT}/file")
    with pair.mount("3", "soft,timeo=20,retrans=1,actimeo=600") as mnt, \
            reader_of(client, f"{mnt}/file", 70001) as reader:
        with tracing(client, "rpcrdma/xprtrdma_mr_map",
                     "rpcrdma/xprtrdma_mr_unmap") as trace, \
                server_stalled(server):
            reader.close_stdin()
            assert reader.wait(timeout=20) != 0
        assert b"Input/output error" in reader.stderr
        client.run(f"stat -f {mnt}")
    if pair.client_is_ours:
        assert trace.named("*_map")
        assert mr_ids(trace.named("*_map")) == mr_ids(trace.named("*_unmap"))


def mr_ids(events):
    return Counter(event.keys["mr.id"] for event in events)


@pytest.mark.any_provider
@also_over("cxgb4")
@in_make_test("ours-ours", "ours-stock")
def test_a_signal_fences_memory_before_the_caller_goes_on(pair):
    """The late reply finds its chunk gone, which breaks the connection."""
    client, server = pair.client, pair.server
    names = fill_directory(server, 60)
    # A shared receive queue has nothing to flush.
    ended = ("rpcrdma_disconnect" if pair.server_is_ours
             else "svcrdma_wc_recv_flush")
    with pair.mount("3", "nocto,actimeo=600") as mnt, ExitStack() as stall, \
            tracing(server, f"rpcrdma/{ended}"):
        client.run(f"[ -r {mnt}/many ]")
        with tracing(server, "rpcrdma/svcrdma_decode_rqst", kib=64), \
                tracing(client, "rpcrdma/xprtrdma_mr*",
                        "nfs/nfs_readdir_cache_fill_done") as trace:
            stall.enter_context(server_stalled(server))
            with client.spawn(f"exec ls -f {mnt}/many") as ls:
                wait_for_event(server, "svcrdma_decode_rqst")
                ls.kill()
                ls.wait(timeout=3)
        stall.close()
        wait_for_event(server, ended, timeout=10)
        listed = client.run(f"cd {mnt}/many; echo *")
        assert transport(client)["connect_count"] == 2
    assert sorted(listed.split()) == sorted(names)
    returned, = trace.named("nfs_readdir_cache_fill_done")
    before = Trace(trace[:trace.index(returned)])
    assert before.named("xprtrdma_mrs_zap")
    assert mr_ids(before.named("*_mr_map")) == mr_ids(
        before.named("*_mr_unmap")) != {}


@our_client
@in_make_test("ours-stock")
def test_a_server_that_falls_silent_is_noticed(pair):
    """It has acknowledged the call, so the client has nothing to resend."""
    client, server = pair.client, pair.server
    with switchable_netem(server) as impair, logged(client) as log, \
            pair.mount("3") as mnt, \
            tracing(client, "rpcrdma/xprtrdma_probe",
                    "rpcrdma/rpcrdma_disconnect") as trace:
        with server_stalled(server):
            statfs = client.spawn(f"stat -f {mnt}")
            wait_for_event(client, "xprtrdma_probe")
            time.sleep(1)
            assert connection(client)["in_flight"] == 1
            assert transport(client)["connect_count"] == 1
            with impair("loss 100%"):
                wait_for_log(client, "lost connection", timeout=18)
        statfs.finish(timeout=30)
    lost, = trace.named("rpcrdma_disconnect")
    assert (lost.keys["cause"], lost.keys["in_flight"]) == ("no-answer", "1")
    assert re.match(r"xprtrdma: lost connection to \S+: no answer", log[0])
    assert log[-1].endswith(" restored")


@our_client
@pytest.mark.torture
def test_a_server_is_reset_while_calls_hold_every_credit(pair):
    client, server = pair.client, pair.server
    transport_name = modules.loaded(server)
    with logged(client), pair.mount("3") as mnt:
        server.run("pkill -STOP -x rpc.mountd; exportfs -f")
        callers = client.spawn(f"seq 68 | xargs -P 0 -I . stat -f {mnt}")
        client.wait_until("grep -q '^credit_stalls: [1-9]' "
                          "/sys/kernel/debug/rpcrdma/connections", timeout=60)
        server.kill()
        wait_for_log(client, "lost connection", timeout=18)
        server.reset()
        modules.load(server, transport_name)
        nfs.start_server(server)
        callers.finish()


@pytest.mark.torture
def test_many_restarts_while_writers_are_killed(pair):
    client, server = pair.client, pair.server
    with pair.mount("3") as mnt, churning(client, mnt) as keeps_moving:
        for _ in range(20):
            with killable_writer(client, mnt) as victim, \
                    server_stopped(server):
                victim.kill()
            keeps_moving()
    wait_for_no_rdma_objects(client, server)


@ours_alone
@pytest.mark.parametrize("rounds", [3, in_torture(100)])
def test_starting_and_stopping_nfsd_in_a_loop_leaks_nothing(pair, rounds):
    server = pair.server
    nfs.stop_server(server)
    server.run(f"""
        for _ in {{1..{rounds}}}; do
            echo rdma {nfs.PORT} >/proc/fs/nfsd/portlist
            echo 1 >/proc/fs/nfsd/threads
            echo 0 >/proc/fs/nfsd/threads
        done""", timeout=900)
    modules.wait_until_unused(server)
    assert server.run("rdma resource show cm_id") == ""
    nfs.start_server(server)
    with pair.mount("3") as mnt:
        pair.client.run(f"stat -f {mnt}")


@pytest.mark.torture
@ours_alone
def test_packets_are_dropped_during_connects(pair):
    """On the debug kernel, lockdep watches what the handshakes wait for."""
    client, server = pair.ours
    with switchable_netem(client) as impair_client, \
            switchable_netem(server) as impair_server, \
            pair.mount("3") as mnt, churning(client, mnt) as keeps_moving, \
            tracing(client, "rpcrdma/xprtrdma_op_connect") as attempts:
        with impair_client("loss 30%"), impair_server("loss 30%"):
            for _ in range(15):
                request_disconnect(client)
                time.sleep(2)
        keeps_moving()
    assert len(attempts) >= 3


@pytest.mark.torture
@ours_alone
@pytest.mark.kernels("debug")
@pytest.mark.parametrize("provider", ["siw"])
def test_the_drain_flushes_a_read_that_is_under_way(pair):
    """After a graceful close, soft-iWARP's drain would pass over it."""
    client, server = pair.client, pair.server
    with pair.mount("3") as mnt:
        client.run(f"touch {mnt}/file")
        with tracing(server, "rpcrdma/svcrdma_post_read_chunk"), \
                netem("delay 4s", client):
            writer = client.spawn(f"dd if=/dev/zero of={mnt}/file bs=64k "
                                  "count=1 oflag=direct conv=notrunc")
            wait_for_event(server, "svcrdma_post_read_chunk", 60)
            nfs.stop_server(server)
        nfs.start_server(server)
        writer.finish()
    assert server.get(f"{nfs.EXPORT}/file") == bytes(64 << 10)


@pytest.mark.torture
@ours_alone
@pytest.mark.kernels("debug")
@pytest.mark.parametrize("side, module", [
    ("client", "rpcrdma"), ("client", "xprtrdma"),
    ("server", "rpcrdma"), ("server", "svcrdma")])
def test_teardown_finishes_while_allocations_fail(pair, side, module):
    """The core allocates the Receives."""
    client, guest = pair.client, getattr(pair, side)
    with pair.mount("3") as mnt, churning(client, mnt) as keeps_moving:
        for percent in 100, 30, 3:
            connects = transport(client)["connect_count"]
            with allocations_failing(guest, module, percent) as failures:
                # A failure may have ended the connection already.
                request_disconnect(client)
                for _ in range(2):
                    time.sleep(1)
                    request_disconnect(client)
                reconnect_until(client, failures)
            keeps_moving()
            assert transport(client)["connect_count"] > connects
    wait_for_no_rdma_objects(pair.client)
    # A client with no memory could not say that it was disconnecting.
    with server_stopped(pair.server):
        wait_for_no_rdma_objects(pair.server)

# SPDX-License-Identifier: GPL-2.0
"""The server lets go of a client that has vanished, and of no other."""

import time
from contextlib import contextmanager

import pytest

from lab import filters, nfs, providers, tracing
from support.marks import also_over, in_make_test, in_torture, over
from support.observe import (CONNECTIONS, connection, connections, transport,
                             wait_for_event, wait_for_no_connection)
from support.packet_faults import QUEUE_LIMIT, dropping_input, switchable_netem
from support.workloads import KIB, MIB, noise

our_server = pytest.mark.pairings("ours-ours", "stock-ours")


def queue_limit(guest):
    """For a slow link.

    Soft-RoCE needs a link that loses nothing. softhfi needs a queue of less
    than the few seconds for which it retries, and one skb can be a second.
    """
    return QUEUE_LIMIT if providers.current(guest) in ("rxe", "siw") else 2


def is_iwarp(guest):
    device = f"/sys/class/infiniband/{providers.device(guest)}"
    return "RNIC" in guest.run(f"cat {device}/node_type")


@contextmanager
def without_arp(*guests):
    """Its answers would wait in the same queue, and time out."""
    for guest, peer in guests, guests[::-1]:
        address = peer.run("cat /sys/class/net/eth0/address").strip()
        guest.run(f"ip neighbour replace {peer.address} dev eth0 "
                  f"lladdr {address} nud permanent")
    yield
    for guest in guests:
        guest.run("ip neighbour flush dev eth0 nud permanent")


@our_server
@in_make_test("ours-ours")
@pytest.mark.any_provider
@also_over("small")
def test_a_client_that_is_cut_off_in_mid_write_is_let_go(pair):
    """iWARP shows no progress within a Read: see Documentation/limits.rst."""
    client, server = pair.client, pair.server
    limit = 74 + 4 if is_iwarp(server) else 11
    data = noise(2 * MIB)
    client.put("/tmp/source", data)
    wait_for_no_connection(server)
    with switchable_netem(client) as impair, pair.mount("3") as mnt, \
            tracing(server, "rpcrdma/svcrdma_post_read_chunk",
                    "rpcrdma/rpcrdma_disconnect") as trace:
        with impair("rate 4000kbit", queue_limit(client)):
            writer = client.spawn(
                f"dd if=/tmp/source of={mnt}/file bs=2M oflag=direct")
            wait_for_event(server, "svcrdma_post_read_chunk")
            with dropping_input(server):
                assert connection(server)["page_bytes"]
                server.wait_until(f"[ -z \"$(<{CONNECTIONS})\" ]", limit)
        writer.finish()
    assert trace.named("rpcrdma_disconnect")[0].keys["cause"] == "no-answer"
    assert server.get(f"{nfs.EXPORT}/file") == data


@our_server
@in_make_test("ours-ours")
@over("rxe")
def test_a_read_whose_responses_are_lost_is_asked_for_again(pair):
    """The loss lasts until a probe is due. Soft-RoCE would warn after one.

    It must end within 7.5 s, or the server's device gives up.
    """
    client, server = pair.client, pair.server
    data = noise(32 * KIB)
    client.put("/tmp/source", data)
    drop_responses = ("protocol ip u32 match ip dport 4791 0xffff "
                      "match u8 0x0c 0xfc at 28 action drop")
    with pair.mount("3") as mnt:
        with filters.applied(server, drop_responses) as loss:
            writer = client.spawn(
                f"dd if=/tmp/source of={mnt}/file bs=32K oflag=direct")
            loss.end_after_a_drop(4.5)
        writer.finish()
        assert transport(client)["connect_count"] == 1
    assert server.get(f"{nfs.EXPORT}/file") == data


@our_server
@in_make_test("ours-ours")
@pytest.mark.parametrize("provider, way, seconds", [
    ("rxe", "write", 16),
    in_torture("16b", "write", 16), in_torture("16b", "read", 16),
    # Our client would hear nothing for too long: see Documentation/limits.rst.
    pytest.param("rxe", "write", 45,
                 marks=pytest.mark.pairings("stock-ours"))])
def test_a_transfer_that_is_slow_but_moving_is_not_cut(pair, way, seconds):
    """It is one RPC, so that nothing completes until the end."""
    client, server = pair.client, pair.server
    data = noise(MIB)
    server.put(f"{nfs.EXPORT}/read", data)
    client.put("/tmp/write", data)
    sender = client if way == "write" else server
    with without_arp(client, server), switchable_netem(sender) as impair, \
            pair.mount("3") as mnt:
        with impair(f"rate {8400 // seconds}kbit", queue_limit(sender)):
            start = time.monotonic()
            client.run(f"dd if=/tmp/write of={mnt}/write bs=1M oflag=direct"
                       if way == "write" else
                       f"dd if={mnt}/read of=/tmp/read bs=1M iflag=direct")
            assert time.monotonic() - start > seconds
        assert transport(client)["connect_count"] == 1
    assert (server.get(f"{nfs.EXPORT}/write") if way == "write"
            else client.get("/tmp/read")) == data


@pytest.mark.torture
@our_server
@pytest.mark.any_provider
def test_an_idle_client_is_probed_and_kept_until_it_vanishes(pair):
    """nfsd never closes a connection to which an NFSv4.1 session is bound."""
    client, server = pair.client, pair.server
    wait_for_no_connection(server)
    with switchable_netem(client) as impair, pair.mount("3"), \
            pair.mount("4.1", at="/mnt/session"):
        made = {view["conn"] for view in connections(server)}
        with tracing(server, "rpcrdma/svcrdma_probe"):
            wait_for_event(server, "svcrdma_probe", timeout=70)
        time.sleep(15)
        assert {view["conn"] for view in connections(server)} == made
        with tracing(server, "rpcrdma/rpcrdma_disconnect") as ends, \
                impair("loss 100%"):
            server.wait_until(f"[ -z \"$(<{CONNECTIONS})\" ]", timeout=90)
    assert [end.keys["cause"] for end in ends] == ["no-answer"] * 2

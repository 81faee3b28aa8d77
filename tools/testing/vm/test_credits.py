# SPDX-License-Identifier: GPL-2.0
"""Credits and buffers follow the load, and a small call takes few steps."""

import time

import pytest

from lab import nfs, tracing
from lab.providers import PROFILES
from lab.trace import TRACEFS
from support import softhfi
from support.faults import server_stalled
from support.marks import ours_alone, over
from support.observe import (CONNECTIONS, connection, wait_for,
                             wait_for_no_connection)
from support.settings import (MAX_REQ_SIZE, MAX_REQUESTS, MEMORY_BUDGET,
                              MEMORY_USED, SLOTS, setting)
from support.workloads import KIB, exchange, holding_open

our_server = pytest.mark.pairings("ours-ours", "stock-ours")


def burst(client, mnt):
    """512 WRITEs at once."""
    client.run(f"dd if=/dev/zero of={mnt}/file bs=2M count=1 oflag=direct")


# The stock client registers only the host's pages, which irdma does not have.
@our_server
@over("rxe", "16b",
      pytest.param("irdma", marks=[pytest.mark.torture, ours_alone]),
      torture=[name for name in PROFILES if name != "irdma"])
def test_a_busy_client_soon_has_every_credit(healthy):
    client, server = healthy.client, healthy.server
    wait_for_no_connection(server)
    with healthy.mount("3", "wsize=4096") as mnt:
        light = connection(server)
        with tracing(client, "rpcrdma/xprtrdma_reply") as replies:
            burst(client, mnt)
            # The grant falls again while the trace is being read.
            busy = connection(server)
    grants = [reply.number("credits") for reply in replies]
    assert light["credits"] <= 16 and light["buffer_bytes"] < 256 * KIB
    # At the most, four windows of each smaller size.
    assert grants.index(64) <= (32 if healthy.client_is_ours else 4 * 60)
    assert (busy["credits"], busy["credit_errors"]) == (64, 0)


@ours_alone
@over("rxe")
def test_a_private_queue_shrinks_by_a_receive_for_each_reply(healthy):
    client, server = healthy.ours
    with healthy.mount("3", "wsize=4096") as mnt:
        burst(client, mnt)
        busy = int(server.get(MEMORY_USED))
        # The client remembers its burst for two ticks.
        time.sleep(4.5)
        with tracing(server, "rpcrdma/svcrdma_post_recv") as posts:
            client.run(f"stat -f {f'{mnt} ' * 70}")
        view = connection(server)
        assert busy - int(server.get(MEMORY_USED)) >= 67 * 20
        burst(client, mnt)
        assert connection(server)["credit_errors"] == 0
    assert len(posts) == 70 - (72 - 5)
    assert view["credits"] == 4


def ticks_in(guest, seconds):
    instance = f"{TRACEFS}/instances/ticks"
    return guest.run(f"""
        mkdir {instance}
        echo 1 >{instance}/events/workqueue/workqueue_execute_start/enable
        sleep {seconds}; cat {instance}/trace; rmdir {instance}
    """).count("conn_tick")


@ours_alone
@over(torture=["16b", "mlx5"])
def test_an_idle_connection_gives_its_buffers_back_and_rests(healthy):
    client, server = healthy.ours
    wait_for_no_connection(server)
    with healthy.mount("3", "wsize=16384") as mnt:
        before = int(server.get(MEMORY_USED))
        burst(client, mnt)
        assert connection(client)["long_sends"] > 4
        server.wait_until(f"""grep -x 'buffer_bytes: 0' {CONNECTIONS}
                              (($(<{MEMORY_USED}) <= {before}))""", 20)
        client.wait_until(f"grep -x 'long_sends: 0' {CONNECTIONS}", 10)
        assert connection(client)["buffer_bytes"] < 80 * KIB
        assert connection(server)["srq_bytes"] < 65 * 21 * KIB
        time.sleep(4)
        assert [ticks_in(guest, 5) for guest in healthy.ours] == [0, 0]
        client.run(f"stat -f {mnt}")
        assert ticks_in(server, 5)


@ours_alone
@over("16b")
def test_a_write_of_16_kib_takes_one_send_and_wakes_only_nfsd(healthy):
    client, server = healthy.ours
    with healthy.mount() as mnt, \
            tracing(client, "rpcrdma/xprtrdma_chunk_read") as chunks, \
            tracing(server, "workqueue/workqueue_execute_start") as work:
        exchange(healthy, mnt, [16 * KIB] * 64, "direct")
    polls = [event for event in work if "ib_cq_poll_work" in event.text]
    assert not chunks
    # Each READ's RDMA Write has a completion.
    assert 64 <= len(polls) < 80


@our_server
@over("16b", torture=["hfi1"])
@pytest.mark.torture_with(pairing=["ours-ours"])
def test_a_client_waits_while_the_shared_queue_is_empty(pair):
    """The budget pays for fewer than 300 buffers of this size."""
    client, server = pair.client, pair.server
    with setting(server, 16, MEMORY_BUDGET), setting(client, 512, SLOTS), \
            setting(server, 64 * KIB, MAX_REQ_SIZE), \
            setting(server, 512, MAX_REQUESTS), \
            pair.mount("3", "rsize=1024") as mnt:
        server.run(f"head -c 3M /dev/urandom >{nfs.EXPORT}/file")
        # Many calls earn the credits, and few at a time cost no memory.
        with holding_open(client, f"""
                exec 3<{mnt}/file
                dd bs=64K count=40 iflag=direct <&3 >/tmp/read""", """
                dd bs=512K iflag=direct <&3 >>/tmp/read
                md5sum </tmp/read; rm /tmp/read""", timeout=60) as reader:
            before = softhfi.counters(server)["tx_rnr_naks"]
            with server_stalled(server):
                reader.write(b"\n")
                wait_for(lambda: softhfi.counters(server)["tx_rnr_naks"]
                         > before + 100, "an empty queue")
            digest = reader.finish().decode()
    assert digest == server.run(f"md5sum <{nfs.EXPORT}/file")

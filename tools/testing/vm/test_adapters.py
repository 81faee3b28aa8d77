# SPDX-License-Identifier: GPL-2.0
"""What the drivers of adapters do, and a simple device never.

The test adapter warns of anything that would harm the real one, and a warning
fails a test. So each test here need only show that its fault took place.
"""

import time
from contextlib import ExitStack, contextmanager

import pytest

from lab import crowd, nfs, tracing
from lab.nfs import mount_once
from lab.providers import PROFILES
from support import adapter
from support.faults import request_disconnect, server_stalled
from support.marks import in_torture, ours_alone, over
from support.observe import (CONNECTIONS, connection, connections, logged,
                             transport, wait_for, wait_for_event, wait_for_log,
                             wait_for_no_rdma_objects)
from support.packet_faults import netem, reads_failing
from support.settings import (MAX_REQ_SIZE, SEND_QUEUE_DEPTH, inline_threshold,
                              setting)
from support.workloads import (KIB, MIB, churning, every_shape, exchange,
                               fill_directory, noise)

pytestmark = ours_alone

BEHIND_AN_IOMMU = [f"{name}+iommu" for name in PROFILES]
LENGTHS = [1, 4 * KIB, 16 * KIB, 20 * KIB + 1, 70001, 300001, MIB]


@contextmanager
def leaving_nothing_mapped(*guests):
    bouncing = [guest for guest in guests if guest.dma == "bounce"]
    wait_for_no_rdma_objects(*guests)
    before = [guest.run(f"cat {adapter.SLOTS_IN_USE}") for guest in bouncing]
    yield
    wait_for_no_rdma_objects(*guests)
    for guest, slots in zip(bouncing, before):
        guest.wait_until(f"(($(<{adapter.SLOTS_IN_USE}) <= {int(slots)}))", 5)


@over(*PROFILES, torture=BEHIND_AN_IOMMU)
def test_a_mount_carries_data_and_gives_its_mappings_back(healthy, provider):
    client = healthy.client
    with logged(healthy.server) as log, \
            leaving_nothing_mapped(*healthy.ours), \
            adapter.counting(client) as counted:
        every_shape(healthy)
        with healthy.mount("3") as mnt:
            exchange(healthy, mnt, LENGTHS, "direct")
    assert counted["rereads"] and not log
    assert bool(counted["merged"]) == (client.dma == "iommu")
    assert bool(counted["small_pages"]) == provider.startswith("irdma")
    assert bool(counted["late_flushes"]) == provider.startswith("irdma")


@over(*adapter.BREAKABLE,
      torture=[f"{name}+iommu" for name in adapter.BREAKABLE])
def test_io_survives_adapters_that_cannot_be_drained(pair):
    """Both ends have Reads, Writes, Sends and Receives under way."""
    client, server = pair.ours
    with leaving_nothing_mapped(client, server), ExitStack() as stack:
        counts = [stack.enter_context(adapter.counting(guest))
                  for guest in pair.ours]
        logs = [stack.enter_context(logged(guest)) for guest in pair.ours]
        with pair.mount("3") as mnt, \
                churning(client, mnt, 8, 300 * KIB, server=server) as moving:
            with netem("loss 100%", server):
                adapter.break_queue_pairs(server)
                adapter.break_queue_pairs(client)
                request_disconnect(client)
            moving()
        wait_for_no_rdma_objects(client, server)
    for counted, log in zip(counts, logs):
        assert counted["broken_qps"] == 1
        assert any("did not flush the queue pair" in line for line in log)


@over(torture=["bnxt_re"])
def test_an_adapter_that_keeps_its_queue_pair_can_still_be_removed(pair):
    """The RDMA core then warns of the leak, so the client is thrown away."""
    client, server = pair.ours
    client.run(mount_once(server.address)
               + f"\necho 1000 >{adapter.CONTROLS}/refusals")
    adapter.break_queue_pairs(client)
    client.spawn(f"umount {nfs.MOUNT_POINT}")
    wait_for_log(client, "cannot destroy the queue pair")
    assert not client.kernel_trouble()
    client.run("rdma link delete hfi0", timeout=10)
    client.discard()


@over("cxgb4", torture=["cxgb4+iommu"])
def test_a_late_reply_to_a_killed_caller_terminates_the_connection(pair):
    client, server = pair.ours
    fill_directory(server, 60)
    with leaving_nothing_mapped(client, server), \
            adapter.counting(client) as counted:
        with pair.mount("3", "nocto,actimeo=600") as mnt:
            client.run(f"[ -r {mnt}/many ]")
            with tracing(server, "rpcrdma/svcrdma_decode_rqst", kib=64), \
                    server_stalled(server), \
                    client.spawn(f"exec ls -f {mnt}/many") as ls:
                wait_for_event(server, "svcrdma_decode_rqst")
                ls.kill()
                ls.wait(timeout=3)
            client.wait_until(f"[[ $(<{CONNECTIONS}) != *client* ]]")
            assert len(client.run(f"ls {mnt}/many").split()) == 60
    assert counted["broken_qps"] == 1


@over("hfi1", torture=["hfi1+iommu"])
def test_a_caller_is_killed_in_the_middle_of_a_write(pair):
    """hfi1 would place the rest of it, though its key is invalid.

    An invalidation waits for the call's ACK. The stall keeps that ACK from
    queueing behind the Write.
    """
    client, server = pair.ours
    fill_directory(server, 600)
    with pair.mount("3", "nocto,actimeo=600") as mnt:
        client.run(f"[ -r {mnt}/many ]")
        packets = f"{adapter.CONTROLS}/counters/unchecked_packets"
        before = int(client.run(f"cat {packets}"))
        with netem("rate 160kbit", server):
            with server_stalled(server):
                ls = client.spawn(f"exec ls -f {mnt}/many")
            client.wait_until(f"(($(<{packets}) > {before}))")
            ls.kill()
            ls.wait(timeout=10)
            time.sleep(1)
        assert len(client.run(f"ls {mnt}/many").split()) == 600
        assert "has to be fenced" in connection(client)["last_failure"]


@over(torture=["qedr"])
def test_idle_mrs_are_freed_only_after_their_registrations(healthy):
    """The burst's replies invalidate its MRs, so it is unsignalled.

    The calls after it are too few to ask for a completion, but too many for
    the connection to go idle, which would ask for one too. A burst that had
    too few credits to need more MRs has earned them for the next.
    """
    client = healthy.client
    with healthy.mount("3", "wsize=32768,nocto,actimeo=600") as mnt, \
            tracing(client, "rpcrdma/xprtrdma_mr_free"):
        client.run(f": >{mnt}/file")
        with client.spawn(f"""
                shows() {{ [[ $(<{CONNECTIONS}) = *$'\\n'$1$'\\n'* ]]; }}
                while shows 'mrs: {connection(client)["mrs"]}'; do
                    until shows 'send_queue_used: 0'; do sleep 0.1; done
                    dd if=/dev/zero of={mnt}/file bs=192K count=1 \\
                        oflag=direct conv=notrunc
                done
                until read -rt 1.6 || (($? == 1)); do stat -f {mnt}; done
                """) as calls:
            wait_for_event(client, "xprtrdma_mr_free", timeout=40)
            calls.finish()
        assert transport(client)["connect_count"] == 1


@over("i40iw")
def test_a_server_that_would_misplace_data_refuses_to_connect(pair):
    """Its Reads need MRs, which the RDMA core makes in the host's pages."""
    with logged(pair.server) as log:
        assert pair.client.attempt(mount_once(pair.server.address)).status
    assert log[0].endswith("hfi0 cannot register pages of 4 KiB")


@over("mlx5")
def test_a_send_queue_that_is_too_deep_is_made_shallower(healthy):
    with ExitStack() as stack:
        counts = [stack.enter_context(adapter.counting(guest))
                  for guest in healthy.ours]
        for guest in healthy.ours:
            stack.enter_context(setting(guest, 16384, SEND_QUEUE_DEPTH))
        with healthy.mount("3", "retry=0") as mnt:
            exchange(healthy, mnt, [70001], "direct")
    assert all(counted["refused_queues"] for counted in counts)


@over("mlx5")
def test_a_peer_that_finds_no_receive_is_told_to_wait_a_millisecond(pair):
    with pair.mount("3"):
        for guest in pair.ours:
            assert guest.run(f"cat {adapter.CONTROLS}/rnr_timer") == "13\n"


@over("mlx5", torture=["cxgb4"])
@pytest.mark.own_bounce_buffers
@pytest.mark.parametrize("side", ["client", "server"])
def test_a_full_bounce_pool_delays_calls_and_fails_none(pair, side):
    client, server = pair.ours
    guest = getattr(pair, side)
    resource = "memory" if side == "server" else "mr"

    def stalls():
        return connection(guest)[f"{resource}_stalls"]

    with leaving_nothing_mapped(client, server), pair.mount("3") as mnt:
        with churning(client, mnt, 8, 200 * KIB, server=server) as moving, \
                tracing(guest, "rpcrdma/rpcrdma_wait_start") as waits:
            before = stalls()
            with adapter.bounce_room(guest, 0) as take_more:
                wait_for(lambda: take_more() or stalls() > before, "a stall")
                time.sleep(1)
            with adapter.bounce_room(guest, 300):
                for _ in range(3):
                    moving()
        assert transport(client)["connect_count"] == 1
    assert resource in {wait.keys["resource"] for wait in waits}


@over("mlx5")
@pytest.mark.own_bounce_buffers
def test_a_lone_call_that_waits_for_the_bounce_pool_is_a_stall(pair):
    """No other call has an MR to give back, so sunrpc polls."""
    client, server = pair.ours
    with leaving_nothing_mapped(client, server), pair.mount("3") as mnt:
        exchange(pair, mnt, [200 * KIB], "direct")
        with tracing(client, "rpcrdma/rpcrdma_wait_start",
                     "rpcrdma/rpcrdma_wait_end") as trace:
            with adapter.bounce_room(client, 64):
                writer = client.spawn(f"dd if=/dev/zero of={mnt}/file "
                                      "bs=200K count=1 oflag=direct")
                wait_for(lambda: connection(client)["mr_stalls"], "a stall")
            writer.finish()
    assert server.get(f"{nfs.EXPORT}/file") == bytes(200 * KIB)
    starts, ends = (trace.named(f"rpcrdma_wait_{edge}")
                    for edge in ("start", "end"))
    assert len(starts) == len(ends) > 0
    assert {wait.keys["resource"] for wait in trace} == {"mr"}


@over("mlx5")
@pytest.mark.own_bounce_buffers
@pytest.mark.parametrize("count, inline", [(8, 64 * KIB),
                                           in_torture(160, 20 * KIB)])
def test_buffers_leave_most_of_the_bounce_pool_to_chunks(healthy, count,
                                                         inline):
    """They may take 16 MiB of it, in slots of 2 KiB."""
    client, server = healthy.ours
    with leaving_nothing_mapped(client, server), \
            setting(server, inline, MAX_REQ_SIZE), \
            inline_threshold(client, inline):
        before = int(server.run(f"cat {adapter.SLOTS_IN_USE}"))
        with crowd.connections(client, server, count) as mounts:
            views = connections(server)
            slots = int(server.run(f"cat {adapter.SLOTS_IN_USE}")) - before
            exchange(healthy, mounts[-1], LENGTHS * 3, "direct")
    queues = {view["srq"]: view["srq_bytes"] for view in views}
    assert len(views) == count
    assert sum(queues.values()) > 19 * MIB > 17 * MIB > slots * 2 * KIB


@pytest.mark.kernels("6.12")
@over(torture=["rxe"])
def test_a_read_that_soft_roce_takes_for_a_success_stores_nothing(pair):
    """The server's pages hold the last WRITE, which begins like this one.

    So nfsd's reply cache would answer the retransmission. Soft-RoCE warns, and
    the server is thrown away.
    """
    client, server = pair.ours
    old = noise(8 * KIB)
    new = old[:KIB] + noise(7 * KIB)
    client.put("/tmp/old", old)
    client.put("/tmp/new", new)
    with inline_threshold(client, 4 * KIB), pair.mount("3") as mnt:
        write = f"dd of={mnt}/file bs=8K oflag=direct conv=notrunc"
        client.run(f"{write} </tmp/old")
        with reads_failing(client), \
                tracing(server, "rpcrdma/svcrdma_wc_read*", kib=8) as reads:
            writer = client.spawn(f"{write} </tmp/new")
            wait_for_event(server, "svcrdma_wc_read")
        writer.finish()
    assert server.get(f"{nfs.EXPORT}/file") == new
    assert reads[0].name == "svcrdma_wc_read_flush"
    assert "/rxe_comp.c:" in server.kernel_trouble()[0]
    server.discard()


@pytest.mark.kernels("debug")
@over("siw")
def test_soft_iwarp_does_not_send_a_buffer_that_is_in_use_again(healthy):
    """TCP holds many messages, long after their Sends have completed."""
    client, server = healthy.ours
    with setting(server, 32 * KIB, MAX_REQ_SIZE), \
            inline_threshold(client, 32 * KIB), \
            setting(client, "4096 4194304 4194304",
                    "/proc/sys/net/ipv4/tcp_wmem"), \
            healthy.mount("3", "wsize=16384") as mnt, \
            tracing(client, "rpcrdma/xprtrdma_chunk_read") as chunks:
        client.run("head -c 3M /dev/urandom >/tmp/sent")
        with netem("delay 50ms rate 20mbit", client):
            client.run(f"dd if=/tmp/sent of={mnt}/file bs=3M oflag=direct")
        assert transport(client)["connect_count"] == 1
    assert not chunks
    assert (server.run(f"md5sum <{nfs.EXPORT}/file")
            == client.run("md5sum </tmp/sent; rm /tmp/sent"))

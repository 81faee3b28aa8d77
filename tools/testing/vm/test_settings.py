# SPDX-License-Identifier: GPL-2.0
"""Sysctls and module parameters: their names, ranges and effects."""

import re
from contextlib import ExitStack, contextmanager

import pytest

from lab import host, modules, nfs, providers, tracing
from support.faults import server_stalled
from support.marks import ours_alone
from support.observe import CONNECTIONS, connection, tasks, transport
from support.settings import (CLIENT_SYSCTLS, IDLE_TIMEOUT, INLINE_READ,
                              INLINE_WRITE, MAX_MRS, MAX_REQUESTS,
                              MAX_REQ_SIZE, MEMORY_BUDGET, MEMORY_USED,
                              MR_PAGES, SEND_QUEUE_DEPTH, SERVER_SYSCTLS,
                              SLOTS, inline_threshold, setting)
from support.workloads import (KIB, MIB, churning, exchange, reader_of,
                               writer_of)

# The least value, the default and the greatest.
RANGES = {
    SLOTS: (4, 128, 16384),
    INLINE_READ: (1024, 8192, 65536),
    INLINE_WRITE: (1024, 20480, 65536),
    f"{CLIENT_SYSCTLS}/rdma_inline_write_padding": (0, 0, 4096),
    f"{CLIENT_SYSCTLS}/rdma_memreg_strategy": (0, 5, 6),
    MAX_REQUESTS: (4, 64, 16384),
    MAX_REQ_SIZE: (1024, 20480, 65536),
    f"{SERVER_SYSCTLS}/max_outbound_read_requests": (1, 16, 255),
    SEND_QUEUE_DEPTH: (16, 127, 16384),
    MR_PAGES: (32, 257, 257),
    MAX_MRS: (48, 1024, 65536),
    IDLE_TIMEOUT: (0, 300, 86400),
}


def values(guest, patterns):
    """The contents of each file that the shell patterns match, by path."""
    lines = guest.run(f"grep -H '' {patterns}").splitlines()
    return dict(line.split(":") for line in lines)


@pytest.mark.pairings("ours-stock")
def test_every_stock_sysctl_exists_and_the_manual_has_every_setting(pair):
    sysctls = f"{CLIENT_SYSCTLS}/rdma_* {SERVER_SYSCTLS}/*"
    ours, stock = values(pair.client, sysctls), values(pair.server, sysctls)
    assert ours.keys() - stock.keys() == {MEMORY_BUDGET, MEMORY_USED}
    assert ours.keys() >= stock.keys()

    ours |= values(pair.client, "/sys/module/{rpc,xprt}rdma/parameters/*")
    manual = (host.CHECKOUT / "Documentation/settings.rst").read_text()
    names = [path.rpartition("/")[2] for path in ours
             if "rdma_stat_" not in path]
    assert [name for name in names
            if not re.search(rf"[`.]{name}`", manual)] == []


@ours_alone
def test_bad_values_are_refused_and_the_old_value_stays(pair):
    script = ["""try() {
        if echo $2 >$1; then verdict=taken; else verdict=refused; fi
        read -rN 20 value <$1 || true
        echo $1 $2 $verdict $value
    }"""]
    expected = []
    for path, (least, default, greatest) in RANGES.items():
        for bad in least - 1, greatest + 1, -1, (1 << 32) + least, "many":
            script.append(f"try {path} {bad}")
            expected.append(f"{path} {bad} refused {default}")
        for good in least, greatest, default:
            script.append(f"try {path} {good}")
            expected.append(f"{path} {good} taken {good}")
    process = pair.server.attempt("\n".join(script))
    assert process.stdout.decode().splitlines() == expected


@pytest.mark.pairings("ours-ours", "stock-ours", "stock-stock")
def test_the_server_counts_and_a_write_resets(pair):
    files = f"{SERVER_SYSCTLS}/rdma_stat_*"

    def counters():
        return {path.rpartition("rdma_stat_")[2]: int(value)
                for path, value in values(pair.server, files).items()}

    reset = f"for file in {files}; do echo 0 >$file; done"
    with pair.mount("3", "noacl") as mnt:
        pair.server.run(reset)
        before = transport(pair.client)["rpcsends"]
        exchange(pair, mnt, [30001] * 5, "direct")
        calls = transport(pair.client)["rpcsends"] - before
        counted = counters()
        pair.server.run(reset)
        assert set(counters().values()) == {0}
    assert {name: count for name, count in counted.items() if count} == {
        "recv": calls, "read": 5, "write": 5}


def waits(guest):
    return tracing(guest, "rpcrdma/rpcrdma_wait_*")


def assert_waited(trace, resource):
    """There were waits for the resource, and each came to an end."""
    starts, ends = (
        sorted(event.keys["xid"] for event in trace.named(name)
               if event.keys["resource"] == resource)
        for name in ("rpcrdma_wait_start", "rpcrdma_wait_end"))
    assert starts == ends != []


def most_in_flight(trace):
    waiting, most = set(), 0
    for event in trace:
        waiting ^= {event.keys["xid"]}
        most = max(most, len(waiting))
    return most


@pytest.mark.parametrize("side, path", [
    pytest.param("client", SLOTS, id="slots",
                 marks=pytest.mark.pairings("ours-stock")),
    pytest.param("server", MAX_REQUESTS, id="max_requests",
                 marks=pytest.mark.pairings("ours-ours", "stock-ours"))])
def test_calls_in_flight_are_limited(healthy, side, path):
    client = healthy.client
    with setting(getattr(healthy, side), 4, path), healthy.mount("3") as mnt, \
            tracing(client, "rpcrdma/xprtrdma_marshal",
                    "rpcrdma/xprtrdma_reply") as trace, \
            churning(client, mnt, threads=16, max_length=2 * KIB):
        pass
    assert most_in_flight(trace) == 4


@ours_alone
def test_waits_for_credits_are_traced_and_counted(healthy):
    client = healthy.client
    with setting(healthy.server, 4, MAX_REQUESTS), healthy.mount("3") as mnt:
        with waits(client) as trace, \
                churning(client, mnt, threads=16, max_length=2 * KIB):
            pass
        with tracing(client, "rpcrdma/xprtrdma_reply") as replies:
            client.run(f"stat -f {mnt}")
        view = connection(client)
    assert_waited(trace, "credit")
    assert view["credit_stalls"] == len(trace.named("*_start"))
    assert view["credits"] == replies[0].number("granted") == 4


@pytest.mark.parametrize("size", [KIB, 64 * KIB])
def test_the_least_and_the_greatest_inline_size(healthy, size):
    """The two long lengths lie on either side of the threshold."""
    client, server = healthy.client, healthy.server
    lengths = [1, size - 601, size + 1]
    offer = size if healthy.server_is_ours else max(size, 4 * KIB)
    with inline_threshold(client, size), \
            setting(server, offer, MAX_REQ_SIZE), healthy.mount("3") as mnt:
        with tracing(client, "rpcrdma/xprtrdma_chunk_*") as trace:
            exchange(healthy, mnt, lengths, "direct")
        for guest in healthy.ours:
            view = connection(guest)
            assert view["inline_send"] == view["inline_recv"] == size
    assert len(tasks(trace.named("*_read"))) == 1
    assert len(tasks(trace.named("*_write"))) == 1


@ours_alone
def test_the_smaller_inline_offer_wins(healthy):
    with setting(healthy.server, 2 * KIB, MAX_REQ_SIZE), \
            setting(healthy.client, KIB, INLINE_READ), \
            healthy.mount("3"):
        client, server = map(connection, healthy.ours)
    assert client["inline_send"] == server["inline_recv"] == 2 * KIB
    assert client["inline_recv"] == server["inline_send"] == KIB


@ours_alone
def test_tiny_send_queues_keep_every_connection_moving(healthy):
    client, server = healthy.ours
    with ExitStack() as stack:
        for guest in client, server:
            stack.enter_context(setting(guest, 16, SEND_QUEUE_DEPTH))
        stack.enter_context(setting(client, 32, MR_PAGES))
        server.run(f"echo 0 >{SERVER_SYSCTLS}/rdma_stat_sq_starve")
        mnt = stack.enter_context(healthy.mount("3", "nconnect=2"))
        with waits(client) as on_client, waits(server) as on_server, \
                churning(client, mnt, threads=48, max_length=160 * KIB):
            pass
    assert_waited(on_client, "send-queue")
    assert_waited(on_server, "send-queue")
    assert int(server.run(f"cat {SERVER_SYSCTLS}/rdma_stat_sq_starve")) > 0


@contextmanager
def mounted_for_bursts(pair):
    """A call of 1 MiB takes 8 MRs. Small Receives make the first grant 16."""
    with setting(pair.client, 32, MR_PAGES), \
            setting(pair.server, 4 * KIB, MAX_REQ_SIZE), \
            pair.mount("3", "actimeo=600") as mnt:
        yield mnt


@contextmanager
def mrs_held(pair, mnt, count):
    """READs hold that many MRs, as the server answers none during the block.

    A server that kept up with a slow client would leave few in flight.
    """
    length = count * MIB // 8
    pair.server.run(f"truncate -s {length} {nfs.EXPORT}/held")
    with reader_of(pair.client, f"{mnt}/held", length) as reader:
        with server_stalled(pair.server):
            reader.close_stdin()
            pair.client.wait_until(
                f"grep -qx 'mrs_in_use: {count}' {CONNECTIONS}")
            yield
        assert len(reader.finish()) == length


@ours_alone
@pytest.mark.parametrize("mover", [reader_of, writer_of])
def test_calls_wait_when_the_mr_pool_runs_dry(healthy, mover):
    client = healthy.client
    healthy.server.run(f"truncate -s 4M {nfs.EXPORT}/file")
    with setting(client, 48, MAX_MRS), \
            tracing(client, "rpcrdma/rpcrdma_wait_*",
                    "rpcrdma/xprtrdma_mr_alloc") as trace, \
            mounted_for_bursts(healthy) as mnt, \
            mover(client, f"{mnt}/file", 4 * MIB) as late:
        with mrs_held(healthy, mnt, 48):
            assert connection(client)["mr_stalls"] == 0
            late.close_stdin()
            client.wait_until(f"grep -q '^mr_stalls: [1-9]' {CONNECTIONS}")
        late.finish()
        assert connection(client)["mrs_in_use"] == 0
        assert transport(client)["connect_count"] == 1
    assert f"\n{4 * MIB} bytes ".encode() in late.stderr
    assert_waited(trace, "mr")
    assert len(trace.named("xprtrdma_mr_alloc")) == 48


@ours_alone
@pytest.mark.torture
def test_the_mrs_of_a_burst_are_given_back(healthy):
    client = healthy.client
    with mounted_for_bursts(healthy) as mnt:
        with mrs_held(healthy, mnt, 80):
            pass
        client.wait_until(f"grep -q '^mrs: 1\\?.$' {CONNECTIONS}", timeout=40)


@contextmanager
def rdma_core_with(server, options):
    def reload(options):
        modules.unload(server)
        server.run(f"""
            rdma link delete rxe0
            [ ! -e /sys/module/rdmavt ] || rmmod rdmavt
            rmmod rdma_ucm rdma_cm iw_cm ib_cm rdma_rxe ib_uverbs ib_core
            modprobe ib_core {options}
            modprobe -a rdma_rxe rdma_ucm
            {providers.add_command(server)}""")
        modules.load(server, "ours")
        nfs.start_server(server)

    reload(options)
    yield
    reload("")


@ours_alone
def test_a_server_that_registers_memory_for_its_reads(pair):
    """iWARP demands that, and force_mr makes any device do it."""
    with rdma_core_with(pair.server, "force_mr=1"), pair.mount() as mnt:
        with tracing(pair.server, "rpcrdma/*_err", kib=64) as errors:
            exchange(pair, mnt, [20481, 70001, MIB - 1, MIB], "direct")
        assert "mrn" in pair.server.run("rdma resource show mr")
        assert transport(pair.client)["connect_count"] == 1
    assert errors == []

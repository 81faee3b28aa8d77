# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl show, top and metrics, and the netlink family below them."""

import re
import shlex
import time
from contextlib import nullcontext

import pytest

from lab import crowd, modules, nfs
from lab.hold import holding
from lab.host import CHECKOUT
from support import faults
from support import rpcrdmactl as ctl
from support.links import second_address
from support.listeners import listening_on
from support.marks import needs_nfsd_netlink, ours_alone
from support.observe import wait_for
from support.workloads import KIB, MIB, churning, give_up_on

SECOND = 10**9
# The shell, JSON, Prometheus and the terminal each have a character here.
ODD_NAME = '/mnt/a "b" \\c\n\x1b[2J$(d) é'

SCRAPE = """
    prometheus-node-exporter --collector.disable-defaults \\
        --collector.textfile --collector.textfile.directory=/tmp/metrics \\
        --web.listen-address=127.0.0.1:9100 &>/dev/null &
    until (: </dev/tcp/127.0.0.1/9100) 2>/dev/null; do sleep 0.2; done
    busybox wget -qO- http://127.0.0.1:9100/metrics
    kill $!"""


def move(client, mnt, count=3):
    client.run(f"""
        dd if=/dev/zero of={mnt}/file bs=1M count={count} oflag=direct
        dd if={mnt}/file of=/dev/null bs=1M count=1 iflag=direct""")


@ours_alone
def test_both_ends_count_the_same_traffic_across_a_reconnect(pair):
    client, server = pair.ours
    with second_address(client, "192.0.2.77") as source:
        client.run(f"ip route add {server.address} dev eth0 src {source}")
        with pair.mount("3") as mnt:
            move(client, mnt)
            first = ctl.transport(client, mnt)
            faults.disconnect(client)
            move(client, mnt)
            mine = ctl.transport(client, mnt)
            theirs = ctl.client_host(server, source)
            text = ctl.run(client, "show"), ctl.run(server, "show --all")

    assert (mine["state"], mine["in_flight"]) == ("connected", 0)
    assert mine["oldest_ns"] is None
    assert (mine["address"], mine["port"]) == (server.address, nfs.PORT)
    assert mine["mounts"] == [{"source": f"{server.address}:{nfs.EXPORT}",
                               "mount_point": mnt, "vers": "3"}]
    assert mine["id"] == first["id"]
    conn, = mine["connections"]
    assert conn["conn"] != first["connections"][0]["conn"]
    assert conn["local"] == theirs["connections"][0]["peer"]
    assert 3 * MIB < conn["counters"]["bytes_sent"] < 4 * MIB

    totals, served = mine["totals"], theirs["totals"]
    assert 6 * MIB < totals["bytes_sent"] < 6 * MIB + 64 * KIB
    assert 2 * MIB < totals["bytes_received"] < 2 * MIB + 64 * KIB
    assert totals["bytes_sent"] == served["bytes_received"]
    assert totals["bytes_received"] == served["bytes_sent"]
    assert totals["calls"] == served["calls"] > 8
    assert totals["connects"] == served["connects"] == 2
    assert totals["failed_calls"] == served["failed_calls"] == 0
    assert totals["latency_ns"] > served["latency_ns"] > 0
    assert 0 < mine["p50_ns"] <= mine["p99_ns"]
    assert f"mounted on    {mnt}\n" in text[0]
    assert f"client host {source}: connected for" in text[1]


@ours_alone
def test_a_mount_that_is_down_stays_in_every_view(pair):
    client, server = pair.ours
    with pair.mount("3") as mnt:
        with faults.server_stopped(server):
            wait_for(lambda: ctl.transport(client, mnt)["state"] == "idle",
                     "an idle transport")
            began = time.monotonic()
            waiting = client.spawn(f"stat -f {mnt}")
            wait_for(lambda: ctl.transport(client, mnt)["state"] == "down",
                     "the outage")
            time.sleep(1)
            down = ctl.transport(client, mnt)
            waited = (time.monotonic() - began) * SECOND
            metrics = ctl.samples(ctl.run(client, "metrics"))
            row, = ctl.top_rows(ctl.run(client, "top -n1 -i100ms"))
            check = ctl.attempt(client, "check")
        waiting.finish()
        back = ctl.transport(client, mnt)

    assert (down["connections"], down["in_flight"]) == ([], 1)
    assert SECOND < down["state_age_ns"] <= down["oldest_ns"] < waited
    assert down["last_failure"]["cause"] == "no-listener"
    labels = {"server": server.address, "port": str(nfs.PORT), "vers": "3"}
    assert metrics["rpcrdma_mount_up"] == [(labels | {"mountpoint": mnt}, 0)]
    assert metrics["rpcrdma_transport_up"] == [(labels, 0)]
    assert metrics["rpcrdma_transport_oldest_call_seconds"][0][1] > 1
    assert row["name"] == f"(down) {mnt}" and row["oldest"] > 1
    assert check.status == 1
    assert f"problem: {mnt} has been down for".encode() in check.stdout

    assert (back["state"], back["in_flight"]) == ("connected", 0)
    assert back["totals"]["connections_lost"] == 1
    assert back["totals"]["connect_failures"] >= 1
    assert back["totals"]["latency_ns"] > down["oldest_ns"]


@ours_alone
def test_the_server_shows_a_call_that_nfsd_has_not_answered(pair):
    client, server = pair.ours
    with pair.mount("3") as mnt:
        with faults.server_stalled(server):
            waiting = client.spawn(f"stat -f {mnt}")
            wait_for(lambda: (ctl.client_host(server, client.address)
                              ["oldest_ns"] or 0) > SECOND / 2, "an old call")
        waiting.finish()
        assert ctl.client_host(server, client.address)["in_flight"] == 0


@ours_alone
def test_a_call_that_is_given_up_counts_as_failed(pair):
    client, server = pair.ours
    with pair.mount("3") as mnt, faults.server_stopped(server):
        give_up_on(client, f"stat -f {mnt}")
        after = ctl.transport(client, mnt)
    assert (after["totals"]["failed_calls"], after["in_flight"]) == (1, 0)


@ours_alone
@pytest.mark.parametrize(
    "bound", [False, pytest.param(True, marks=needs_nfsd_netlink)])
def test_a_listener_that_has_lost_its_device_is_down(pair, bound):
    server = pair.server

    def listener():
        return ctl.show(server)["listeners"][0]

    with listening_on(server, server.address) if bound else nullcontext():
        with faults.device_removed(server):
            wait_for(lambda: listener()["state"] == "down", "the outage")
            assert listener()["last_failure"]["cause"] == "no-device"
            assert "problem: there is no RDMA device" in (
                ctl.attempt(server, "check").stdout.decode())
        wait_for(lambda: listener()["state"] == "listening", "the listener")


@ours_alone
def test_another_network_namespace_sees_nothing(pair):
    with pair.mount():
        for guest in pair.ours:
            assert any(ctl.show(guest).values())
            assert not any(ctl.show(guest, prefix="unshare --net").values())


@ours_alone
def test_a_dump_that_is_stuck_stalls_no_io(pair):
    """The dump is held where it has the registry's mutex."""
    client, server = pair.ours
    with pair.mount() as mnt, churning(client, mnt) as keeps_moving:
        for guest in client, server:
            script = ctl.command(guest, "show", prefix="")
            with holding(guest, "rpcrdma:rpcrdma_stats_sum_locked",
                         "kworker") as held:
                dump = guest.spawn(script)
                held()
                keeps_moving()
                keeps_moving()
            assert b"in flight" in dump.finish()


@ours_alone
def test_many_transports_are_all_listed_and_the_series_are_bounded(pair):
    """48 of them fill more than one of netlink's datagrams."""
    client, server = pair.ours
    with crowd.connections(client, server, 48) as mounts:
        listed = ctl.show(client)["transports"]
        host = ctl.client_host(server, client.address)
        move(client, mounts[1])
        every = ctl.samples(ctl.run(client, "metrics"))
        few = ctl.samples(ctl.run(client, "metrics --limit 1"))

    mounted = [each for each in listed if each["mounts"]]
    assert sorted(each["mounts"][0]["mount_point"]
                  for each in mounted) == sorted(mounts * 16)
    assert len({conn["conn"] for conn in host["connections"]}) == 48
    assert [count for labels, count in every["rpcrdma_transport_connections"]
            if "vers" in labels] == [16] * 3
    assert few["rpcrdma_mounts"] == [({}, 3)]
    assert len(few["rpcrdma_mount_up"]) == 1
    (_, sent), = few["rpcrdma_transport_sent_bytes_total"]
    assert sent > 3 * MIB


@ours_alone
def test_node_exporter_takes_the_metrics_of_a_mount_with_an_odd_name(pair):
    """One host is client and server, so every kind of series is there."""
    host = pair.server
    at = shlex.quote(ODD_NAME)
    with nfs.mounted(host, host, at=at):
        move(host, at)
        listed = ctl.transport(host, ODD_NAME)
        for view in "show", "top -n1 -i100ms":
            assert '/mnt/a "b" \\c\\x0a\\x1b[2J$(d) é' in ctl.run(host, view)
        host.run("mkdir -pm 777 /tmp/metrics")
        ctl.run(host, "metrics --output /tmp/metrics/rpcrdma.prom")
    written = host.get("/tmp/metrics/rpcrdma.prom").decode()
    ctl.promtool("check", "metrics", input=written)

    scraped = ctl.samples(host.run(SCRAPE))
    assert scraped["node_textfile_scrape_error"] == [({}, 0)]
    assert {name: len(series) for name, series in scraped.items()
            if name.startswith("rpcrdma_")} == {
        name: len(series) for name, series in ctl.samples(written).items()}
    (labels, up), = scraped["rpcrdma_mount_up"]
    assert (labels["mountpoint"], up) == (ODD_NAME, 1)
    buckets = [count for labels, count
               in scraped["rpcrdma_transport_call_duration_seconds_bucket"]
               if labels.get("vers") == "4.2"]
    rules = CHECKOUT / "tools/tracing/rpcrdmactl/alerts.yml"
    assert set(re.findall(r"rpcrdma_(?!path)\w+",
                          rules.read_text())) <= set(scraped)
    assert buckets == sorted(buckets) and buckets[0] == 0
    assert buckets[-1] >= listed["totals"]["calls"] > 4


@ours_alone
def test_top_in_a_terminal_puts_the_busy_one_first(pair):
    client, server = pair.ours

    def watch(guest, busy):
        def rows():
            return ctl.top_rows(guest.run("tmux capture-pane -p"))

        top = ctl.command(guest, "top -i 0.5s")
        guest.run(f"tmux new -d -x 80 -y 24 '{top}; echo ended $?; sleep 60'")
        wait_for(lambda: len(rows()) > 1, "two rows")
        guest.run("tmux resize-window -x 100 -y 10")
        wait_for(lambda: any(row["calls"] for row in rows()), "traffic")
        first, *others = rows()
        guest.run("tmux send-keys q")
        guest.wait_until("tmux capture-pane -p | grep -x 'ended 0'")
        assert rows() == []
        guest.run("tmux kill-server")
        assert first["name"] == busy
        assert first["sent"] + first["recv"] > first["calls"] * KIB > 0
        assert 0 < first["p50"] <= first["p90"] <= first["p99"]
        assert all((row["calls"], row["p50"]) == (0, None) for row in others)

    with pair.mount("3", proto="rdma6", at="/mnt/idle"), \
            pair.mount(options="nconnect=2", at="/mnt/used") as mnt, \
            churning(client, mnt):
        watch(client, mnt)
        watch(server, client.address)


@pytest.mark.pairings("ours-stock")
def test_without_our_modules_each_command_says_so_in_one_line(pair):
    guest = pair.server

    def assert_says(words):
        for name in "show", "top", "metrics", "record -d /tmp":
            result = ctl.attempt(guest, name)
            line, = result.stderr.decode().splitlines()
            assert result.status == 3 and words in line
            assert ctl.samples(result.stdout.decode()) == (
                {"rpcrdma_up": [({}, 0)]} if name == "metrics" else {})

    assert_says("the kernel's own rpcrdma module is loaded")
    modules.unload(guest)
    assert_says("no NFS/RDMA module is loaded")

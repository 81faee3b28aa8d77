# SPDX-License-Identifier: GPL-2.0
"""One mount over several cables: spreading, failover and changes."""

import re
from contextlib import contextmanager, nullcontext

import pytest

from lab import kerberos, nfs, tracing
from lab.outages import deaf, device_removed, link_down, silent
from support import multipath
from support import rpcrdmactl as ctl
from support.delegations import CALLBACKS_ARE_UP, delegated, overwrite
from support.marks import in_torture, ours_alone, ours_only
from support.multipath import calls_on_each, grouped
from support.observe import connections, logged, wait_for
from support.workloads import KIB, MIB, churning, exchange

pytestmark = multipath.two_cables


def resent(trace):
    return [event for event in trace.named("xprtrdma_call")
            if event.number("transmission") > 1]


@pytest.mark.pairings("ours-ours", "ours-stock")
@pytest.mark.parametrize("version, ipv6", [
    ("3", False), ours_only("4.2", True), in_torture("4.0", False)])
def test_load_divides_over_the_paths(healthy, cables, version, ipv6):
    with grouped(cables, ipv6=ipv6) as group, healthy.mount(
            version, proto="rdma6" if ipv6 else "rdma") as mnt:
        group.wait_for_connections(1, 1, poke=calls_on_each(mnt))
        exchange(healthy, mnt, [100 * KIB] * 40, "direct")
        wait_for(lambda: sum(path["bytes_sent"] for path in group.paths())
                 > 4000 * KIB, "the paths' counters")
        paths = group.paths()
    assert [(path["local"], path["remote"]) for path in paths] == list(
        zip(group.locals, group.remotes))
    for key in "bytes_sent", "bytes_received":
        one, other = sorted(path[key] for path in paths)
        assert one > MIB and other < 1.2 * one


@contextmanager
def with_a_call_waiting(fault, cable):
    """A fault that is noticed at once may find none, and is no failover."""
    port = cable["client"]
    with nullcontext() if fault is silent else deaf(port):
        wait_for(lambda: any(
            view["in_flight"] for view in connections(port.guest)
            if view["device"] == port.device), "a call on the cable")
        with fault(cable):
            yield


@pytest.mark.parametrize("version, fault, cable", [
    ours_only("3", silent, 0),
    ours_only("3", link_down, 1),
    ours_only("4.2", device_removed, 0),
    pytest.param("4.2", silent, 1,
                 marks=pytest.mark.pairings("ours-stock")),
    pytest.param("4.0", silent, 0,
                 marks=[pytest.mark.torture, ours_alone])])
def test_io_fails_over_and_back(pair, cables, version, fault, cable):
    client = pair.client
    with grouped(cables) as group, pair.mount(version) as mnt, \
            churning(client, mnt, server=pair.server) as keeps_moving:
        group.wait_for_connections(1, 1)
        before = group.paths()[cable]["failovers"]
        with logged(client) as log, with_a_call_waiting(fault, cables[cable]):
            group.wait_for_connections(2 * cable, 2 - 2 * cable)
            keeps_moving()
            failed = group.paths()[cable]
            metrics = ctl.samples(ctl.run(client, "metrics"))
            check = ctl.attempt(client, "check").stdout.decode()
        with tracing(client, "rpcrdma/xprtrdma_call") as trace:
            group.wait_for_connections(1, 1)
        keeps_moving()

    name = f"{failed['local']} -> {failed['remote']}"
    assert (failed["health"], failed["failovers"]) == ("down", before + 1)
    assert failed["last_failover_ns"] > 0
    assert any(f"failed over from {name} to" in line for line in log)
    assert [up for _, up in metrics["rpcrdma_path_up"]] == [cable, 1 - cable]
    assert f"problem: path {name}" in check
    assert trace and resent(trace) == []


@ours_alone
def test_changes_reach_a_live_mount_and_resend_nothing(healthy, cables):
    client = healthy.client
    with healthy.mount("3") as mnt, \
            churning(client, mnt, 2, 8 * KIB, server=healthy.server), \
            tracing(client, "rpcrdma/xprtrdma_call") as trace:
        with grouped(cables) as group:
            group.wait_for_connections(1, 1)
            group.command("drain", "--local eth0")
            group.wait_for_connections(0, 2)
            group.set()
            assert [path["drained"] for path in group.paths()] == [True, False]
            group.command("resume")
            group.wait_for_connections(1, 1)
            group.set(cables=cables[1:])
            group.wait_for_connections(0, 2)
            group.command("unset")
            group.wait_for_connections(2, 0)
    assert trace and resent(trace) == []


@ours_alone
def test_a_mount_succeeds_while_its_own_address_is_dead(pair, cables):
    """Linux 6.1 ignores nconnect for NFSv4, and the group then gives two."""
    count = 2 if pair.client.root.release.startswith("6.1.") else 4
    with grouped(cables) as group, silent(cables[0]), \
            pair.mount(options="retry=0,nconnect=4") as mnt:
        group.wait_for_connections(0, count, poke=calls_on_each(mnt))


@ours_alone
def test_with_every_path_dead_hard_waits_and_soft_fails(pair, cables):
    client = pair.client
    with grouped(cables), pair.mount("4.2") as hard, pair.mount(
            "3", "soft,timeo=10,retrans=1", at="/mnt/soft") as soft:
        with link_down(cables[0]), link_down(cables[1]):
            waiting = client.spawn(f"stat -f {hard}")
            assert client.attempt(f"stat -f {soft}").status
            assert waiting.status is None
        waiting.finish()


@ours_alone
def test_a_path_that_flaps_is_held_back(pair, cables):
    with grouped(cables) as group, pair.mount() as mnt, \
            churning(pair.client, mnt, 1, 4 * KIB):
        for health in "up", "held":
            group.wait_for_connections(1, 1)
            with link_down(cables[1]):
                group.wait_for_connections(2, 0)
            wait_for(lambda: group.paths()[1]["health"] == health, health)
        assert group.connections() == [2, 0]
        with logged(pair.client) as log, link_down(cables[0]):
            group.wait_for_connections(0, 2)
        assert any("the local port is down" in line for line in log)


@ours_alone
def test_a_delegation_is_recalled_after_a_failover(pair, cables):
    client, server = pair.ours
    with grouped(cables) as group, pair.mount() as mnt:
        group.wait_for_connections(1, 1, poke=calls_on_each(mnt))
        main = ctl.transports(client, mnt)[0]["connections"][0]
        cable = group.locals.index(main["local"]["address"])
        with delegated(pair, mnt, 1) as names, \
                churning(client, mnt, 1, 4 * KIB), \
                device_removed(cables[cable]), \
                tracing(client, "rpcrdma/xprtrdma_cb_call") as callbacks:
            group.wait_for_connections(2 * cable, 2 - 2 * cable)
            server.wait_until(CALLBACKS_ARE_UP)
            overwrite(server, names).finish(30)
    assert callbacks


@ours_alone
@pytest.mark.torture
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_krb5p_fails_over(pair, cables, version):
    with kerberos.realm(*pair.ours), grouped(cables) as group, \
            pair.mount(version, "sec=krb5p") as mnt, \
            churning(pair.client, mnt, server=pair.server) as keeps_moving:
        for cable in 1, 0:
            group.wait_for_connections(1, 1)
            with silent(cables[cable]):
                group.wait_for_connections(2 * cable, 2 - 2 * cable)
                keeps_moving()


@ours_alone
def test_a_path_that_the_exports_do_not_admit(pair, cables):
    client, server = pair.ours
    export = "-o rw,fsid=0,insecure,no_root_squash,no_subtree_check"
    others = [f"198.18.1.{host}" for host in (81, 82, 83)]
    server.run(f"""
        exportfs -u '*:{nfs.EXPORT}'
        exportfs {export} {client.address}:{nfs.EXPORT}
        printf 'address add %s/32 dev eth1\\n' {" ".join(others)} | ip -b -""")
    with pair.mount("3") as mnt, grouped(cables) as group:
        # More paths are refused than sunrpc has tries for a call.
        group.remotes += others
        group.set()
        calls = f"for name in 1 2 3 4; do mkdir {mnt}/$name; rmdir $_; done"
        group.wait_for_connections(5, 0, poke=calls)
        assert group.paths()[1]["denials"]

        def refused(poke=""):
            client.run(poke)
            return f"exports do not admit {group.locals[1]}" in (
                ctl.attempt(client, "check").stdout.decode())

        wait_for(lambda: all(path["health"] == "up" for path in group.paths()),
                 "the probes, which make no call", 120)
        assert refused()
        server.run(f"exportfs -ua; exportfs {export} '*:{nfs.EXPORT}'")
        wait_for(lambda: not refused(calls), "calls on the other paths", 120)


@ours_alone
def test_the_traffic_class_is_on_the_wire_both_ways(pair, cables):
    server = pair.server
    with grouped(cables, "--tos 104") as group, pair.mount("3") as mnt, \
            churning(pair.client, mnt, 1, 4 * KIB):
        group.wait_for_connections(1, 1)
        capture = server.run("tcpdump -nv -c 40 -i eth1 udp")
    classes = re.findall(r"tos (\w+).*\n +(\S+)\.\d+ >", capture)
    assert {(int(tos, 16) & ~3, source) for tos, source in classes} == {
        (104, port.address) for port in cables[1].values()}


@ours_alone
def test_check_gives_the_settings_for_two_ports_on_one_subnet(pair, cables):
    client = pair.client
    client.run("ip address add 192.0.2.77/24 dev eth1 metric 9")
    fixes = re.findall(r"shares a subnet.*\n +fix: (.*)",
                       ctl.attempt(client, "check").stdout.decode())
    client.run("\n".join(fixes))
    assert len(fixes) == 2
    ctl.run(client, "check")
    client.run("sysctl -qw net.ipv4.conf.eth{0,1}.arp_{ignore,announce}=0")


@ours_alone
def test_the_file_is_applied_whole_or_not_at_all(pair, cables):
    def apply(text, options="", **how):
        client.put("/tmp/paths.conf", text.encode())
        return ctl.attempt(client, "multipath apply /tmp/paths.conf "
                           + options, **{"prefix": ""} | how)

    def groups():
        return {group["server"]: (group["tos"], len(group["paths"]))
                for group in ctl.show(client)["groups"]}

    client = pair.client
    first, second = (cable["server"].address for cable in cables)
    client.run(f"printf '%s filer\\n' {first} {second} >>/etc/hosts\n"
               "echo multi on >/etc/host.conf")
    good = (f"\ufeff[{first}]\r\nremote = filer # both\r\nTOS=0x68\r\n"
            f"[{second}]\r\nlocal = eth1\r\nremote = {second}-9\r\n")
    assert b"CAP_NET_ADMIN" in apply(good, prefix=ctl.AS_NOBODY).stderr
    assert apply(good).status == 0
    count = 10 - int(second.rpartition(".")[2])
    assert groups() == {first: (104, 2), second: (None, count)}

    bad = f"[{first}]\ntos = 8\n\nlocal = eth0, eht1\n"
    assert (b'/tmp/paths.conf:4: local "eht1": there is no such interface'
            in apply(bad).stderr)
    assert groups() == {first: (104, 2), second: (None, count)}
    assert apply(bad, "--partial").status == 0
    assert groups() == {first: (8, 1)}
    assert apply("").status == 0 and groups() == {}

# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl verify passes a good mount, fails a bad one, and tidies up."""

import json
import re
import signal

import pytest

from lab import kerberos, nfs, providers, tracing
from support import faults
from support import rpcrdmactl as ctl
from support.marks import all_kernels_but, ours_alone, ours_only, over
from support.observe import connection
from support.settings import MR_PAGES, setting
from support.workloads import KIB

FOLDERS = f"{nfs.EXPORT}/rpcrdma-verify-*"
# On such a mount, the steps before the load take no time.
TINY = "rsize=4096,wsize=4096"


def verify(client, arguments, prefix=""):
    return ctl.attempt(client, f"verify {arguments}", prefix=prefix)


def passing(client, arguments, **how):
    """The report, with its steps by name."""
    command = ctl.command(client, f"verify --json -d 1s {arguments}",
                          prefix=how.get("prefix", ""))
    report = json.loads(client.run(command, timeout=300))
    assert report["result"] == "pass"
    return report | {"steps": {step["step"]: step for step in report["steps"]}}


def unreached(report):
    return {kind: chunk["why_not"] for kind, chunk in report["chunks"].items()
            if not chunk["count"]}


def exported(server):
    return server.run(f"ls -A {nfs.EXPORT}").split()


def refusal(result, status):
    line, = result.stderr.decode().splitlines()
    assert result.status == status and b"PASS" not in result.stdout, result
    return line


def start(client, arguments):
    """Return the process, once it has come to the load."""
    process = client.spawn(ctl.command(client, f"verify -d 1h {arguments}",
                                       prefix="exec"))
    while "Long call" not in (line := process.readline()):
        assert line, process
    return process


@ours_alone
def test_a_mount_passes_in_every_kind_of_chunk(healthy):
    client, server = healthy.ours
    server.put(f"{nfs.EXPORT}/data-0", b"not verify's")
    with setting(client, 32, MR_PAGES), \
            healthy.mount("4.2", "rsize=262144,wsize=262144") as mnt:
        report = passing(client, mnt)
        view = connection(client)
    assert exported(server) == ["data-0"]
    assert server.get(f"{nfs.EXPORT}/data-0") == b"not verify's"

    device, = report["devices"]
    assert device["device"] == providers.device(client)
    assert device["mr_size"] == 32 * client.root.page_size
    assert all(device[key] == int(view[key])
               for key in ("inline_send", "inline_recv"))
    assert report["versions"]["kernel"] == client.root.release
    assert report["versions"]["xprtrdma"] == report["versions"]["rpcrdmactl"]

    steps = report["steps"]
    assert "reconnect" not in steps
    # The tmpfs of Linux 6.1 has no extended attributes for users.
    if client.root.release.startswith("6.1."):
        assert steps.pop("long_call")["result"] == "not-reached"
        assert report["chunks"].pop("position_zero_read")["why_not"]
    assert [step for step in steps.values() if step["result"] != "pass"] == []
    assert unreached(report) == {}
    assert steps["mr_size"]["counters"]["local_invalidations"]
    # Each inline limit had a good part of the data on either side of it.
    for step, moved, inline in (
            ("inline_calls", "bytes_written", "bytes_pulled_up"),
            ("inline_replies", "bytes_read", "bytes_fixed_up")):
        assert 0.1 < steps[step]["counters"][inline] / steps[step][moved] < 0.9


@ours_alone
@pytest.mark.torture
@all_kernels_but("6.1")  # its tmpfs has no extended attributes for users
def test_a_long_call_is_read_back_from_an_export_without_i_version(pair):
    """Two changes in one tick of the server's clock then look like one."""
    client, server = pair.ours
    server.run(f"mount -o remount,noiversion {nfs.EXPORT}")
    with pair.mount("4.2", TINY) as mnt:
        for _ in range(20):
            step = passing(client, mnt)["steps"]["long_call"]
            assert step["result"] == "pass", step["detail"]


@ours_alone
def test_reconnects_and_what_a_mount_cannot_reach(pair):
    """The other mount has its own connection, which must be left alone."""
    client, server = pair.ours
    with pair.mount("3", f"{TINY},nconnect=8") as mnt, \
            pair.mount("4.1", at="/mnt/other") as other:
        assert "needs root" in refusal(
            verify(client, f"--reconnect {mnt}", ctl.AS_NOBODY), 4)
        text = ctl.run(client, f"verify -d 1s --reconnect {mnt}", prefix="")
        lost = [sum(each["totals"]["connections_lost"]
                    for each in ctl.transports(client, where))
                for where in (mnt, other)]
    dropped, = re.findall(r"^pass +Reconnects.* (\d+) connections", text, re.M)
    assert lost == [int(dropped), 0] and lost[0] >= 3
    assert re.search("^Limits .* 8 connections$", text, re.M)
    assert re.search("^not reached +Read chunk +each WRITE fitted", text, re.M)
    assert re.search("^not reached +Long call .* need NFSv4.2", text, re.M)
    assert re.search(r"\nPASS, with \d kinds of chunk not reached\n\Z", text)
    assert exported(server) == []


@ours_alone
def test_it_tidies_up_after_signals_and_failures(pair):
    client, server = pair.ours
    with pair.mount("3", TINY) as mnt:
        with start(client, mnt) as process:
            assert exported(server)
            process.kill(signal.SIGINT)
            assert process.wait() == -signal.SIGINT
        assert b"PASS" not in process.stdout and exported(server) == []

        with start(client, mnt) as process, server.spawn(f"""
                shopt -s nullglob
                while :; do for file in {FOLDERS}/data-*; do
                    dd if=/dev/zero of=$file count=8 conv=notrunc,nocreat || :
                done; done 2>/dev/null"""):
            assert process.wait() == 1
        assert re.search(rb"FAIL +Load .* wrong data at byte .*\n\nFAIL\n\Z",
                         process.stdout)
        assert exported(server) == []


@ours_alone
@pytest.mark.torture
def test_it_survives_other_ends(pair):
    client, server = pair.ours
    with pair.mount("4.2", TINY) as mnt:
        for number in signal.SIGTERM, signal.SIGHUP:
            with start(client, mnt) as process:
                process.kill(number)
                assert process.wait() == -number
        assert verify(client, f"-d 1s {mnt} | true").status == 4
        assert "limit on file sizes" in refusal(
            verify(client, mnt, "ulimit -f 8;"), 4)
        assert exported(server) == []

        with start(client, mnt) as process:
            server.wait_until(f"ls {FOLDERS}/data-*")
            server.run(f"touch $(echo {FOLDERS})/stranger")
            process.kill(signal.SIGTERM)
            process.wait()
        assert b"cannot remove" in process.stderr
        assert server.run(f"ls {FOLDERS}") == "stranger\n"


@ours_alone
@pytest.mark.torture
def test_a_silent_server_and_a_lost_connection_fail(pair):
    client, server = pair.ours
    with pair.mount("3", TINY) as mnt:
        with start(client, f"--timeout 10s {mnt}") as process:
            with faults.server_stopped(server):
                assert re.match("FAIL +Load +no answer", process.readline())
            assert process.wait() == 1

        with start(client, f"-d 20s {mnt}") as process:
            while process.status is None:
                faults.request_disconnect(client)
        assert re.search(rb"FAIL .* a connection was lost",
                         process.stdout), process


@ours_alone
@pytest.mark.torture
def test_what_cannot_be_verified_gets_one_line(pair):
    client, server = pair.ours
    squashed = f"{nfs.EXPORT}/squashed"
    server.run(f"""
        mkdir {squashed}; mount -t tmpfs -o size=24M,mode=755 none {squashed}
        mkdir -m 777 {squashed}/open
        exportfs -o rw,fsid=7,insecure,no_subtree_check '*:{squashed}'""")
    with pair.mount("4.2", proto="tcp") as mnt:
        assert "proto=tcp, not over RDMA" in refusal(verify(client, mnt), 2)
    with pair.mount("4.2", "ro") as mnt:
        assert "read-only" in refusal(verify(client, mnt), 4)
    with pair.mount("4.2", TINY) as mnt:
        assert "squash root" in refusal(verify(client, f"{mnt}/squashed"), 4)
        passing(client, f"{mnt}/squashed/open")
        server.run(f"fallocate -l 8M {squashed}/big")
        assert "too full: 16 MiB free" in refusal(
            verify(client, f"{mnt}/squashed/open"), 4)
        client.run(f"umount {mnt}/squashed")
    server.run(f"""rmdir {squashed}/open; exportfs -u '*:{squashed}'
                   exportfs -f; umount --lazy {squashed}""")


@pytest.mark.pairings("stock-ours")
def test_the_stock_client_is_named(pair):
    with pair.mount() as mnt:
        assert "kernel's own rpcrdma" in refusal(verify(pair.client, mnt), 3)


@pytest.mark.torture
@pytest.mark.pairings("ours-ours", "ours-stock")
@pytest.mark.parametrize("version", ["3", ours_only("4.0"), "4.2"])
def test_a_user_verifies_a_mount_with_the_usual_options(healthy, version):
    """The trace must agree with the report on the kinds of chunk."""
    client = healthy.client
    healthy.server.run(f"mkdir -m 777 '{nfs.EXPORT}/a b'")
    with healthy.mount(version) as mnt, \
            tracing(client, "rpcrdma/xprtrdma_chunk_reply") as trace:
        report = passing(client, f"'{mnt}/a b'", prefix=ctl.AS_NOBODY)
    assert unreached(report).keys() <= {"position_zero_read"}
    assert report["chunks"]["reply"]["count"] <= len(trace)


@ours_alone
@pytest.mark.torture
def test_kerberos_privacy_sends_messages_whole(healthy):
    client, server = healthy.ours
    with kerberos.realm(client, server), \
            healthy.mount("3", f"sec=krb5p,rsize={64 * KIB},"
                               f"wsize={64 * KIB}") as mnt:
        report = passing(client, mnt)
    assert unreached(report) == dict.fromkeys(
        ["read", "write"], "krb5i and krb5p send each message whole")


@ours_alone
@over(torture=["hfi1", "mlx5+iommu"])
def test_an_adapter_passes(pair):
    """mutants.py has this fail, which must leave no folder either."""
    client, server = pair.ours
    with pair.mount() as mnt:
        result = client.attempt(ctl.command(
            client, f"verify -d 1s --reconnect {mnt}", prefix=""), 300)
    assert exported(server) == []
    assert result.status == 0, str(result)

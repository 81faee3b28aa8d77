# SPDX-License-Identifier: GPL-2.0
"""The flight recorder, and what rdmatrace makes of its files."""

import re
import signal
import time

from lab.trace import TRACEFS
from support import faults, rdmatrace
from support import rpcrdmactl as ctl
from support.marks import ours_alone
from support.workloads import KIB, churning

RING = f"{TRACEFS}/instances/rpcrdmactl"


def fetch(guest, path, folder):
    copy = folder / path.rpartition("/")[2]
    copy.write_bytes(guest.get(path))
    return copy


@ours_alone
def test_a_slow_call_is_saved_from_a_ring_that_has_wrapped(pair, tmp_path):
    client, server = pair.ours
    with pair.mount("3") as mnt, ctl.recording(
            client, "--slower-than 1.5s --size 1M") as (saved, recorder):
        with churning(client, mnt, max_length=4 * KIB):
            client.wait_until(
                f"grep -q '^overrun: [1-9]' {RING}/per_cpu/cpu*/stats", 300)
        with faults.server_stalled(server):
            waiting = client.spawn(f"stat -f {mnt}")
            path, why = saved()
        waiting.finish()
        client.run(f"""
            (($(<{RING}/buffer_total_size_kb) < 1100))
            stat -f {mnt}; grep -q xprtrdma_reply {RING}/trace""")
        recorder.kill(signal.SIGINT)
        recorder.finish()

    assert re.fullmatch(r"a call has waited [\d.]+ s", why)
    assert client.run(f"stat -c '%n %a' /tmp/saved/*; ! [ -e {RING} ]") == (
        f"{path} 600\n")
    file = fetch(client, path, tmp_path)
    assert rdmatrace.report("summary", file)["rpcs"] > 20
    slowest = rdmatrace.report("slow", file)["slowest"][0]
    assert slowest["latency_us"] > 1.5e6


@ours_alone
def test_a_call_that_ends_slow_is_named(pair, tmp_path):
    client, server = pair.ours
    with pair.mount("3") as mnt, \
            ctl.recording(server, "-s 1us -n 1") as (saved, recorder):
        client.run(f"stat -f {mnt}")
        path, why = saved()
        recorder.finish()
    xid = re.fullmatch(r"call (0x\w+) took .*", why)[1]
    assert xid in rdmatrace.text("rpc", xid, fetch(server, path, tmp_path))


@ours_alone
def test_an_outage_makes_one_file(pair, tmp_path):
    client, server = pair.ours
    with pair.mount("3", "nconnect=4") as mnt, \
            ctl.recording(client, "") as (saved, recorder):
        client.run(f"stat -f {f'{mnt} ' * 8}")
        with faults.server_stopped(server):
            path, why = saved()
            time.sleep(1)
        recorder.kill(signal.SIGTERM)
        assert recorder.finish() == b""
    assert why == "a connection was lost: the peer disconnected"
    assert rdmatrace.cause(fetch(client, path, tmp_path)) == "peer-closed"


@ours_alone
def test_recording_needs_privilege_and_runs_once(pair):
    def refusal(**how):
        result = ctl.attempt(guest, "record -d /tmp", **how)
        assert result.status == 4
        return result.stderr.decode()

    guest = pair.client
    assert "needs root" in refusal()
    assert "CAP_NET_ADMIN" in refusal(
        prefix="setpriv --bounding-set=-net_admin")
    with ctl.recording(guest, "") as (_, killed):
        assert "another rpcrdmactl record" in refusal(prefix="")
        killed.kill()
        killed.wait()
    with ctl.recording(guest, "") as (_, successor):
        successor.kill(signal.SIGTERM)
        successor.finish()
    guest.run(f"[ ! -e {RING} ]")

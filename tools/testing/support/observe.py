# SPDX-License-Identifier: GPL-2.0
"""What an administrator can see: debugfs, mountstats and the kernel's log."""

import re
import shlex
import time
from contextlib import contextmanager

from lab.trace import TRACEFS

CONNECTIONS = "/sys/kernel/debug/rpcrdma/connections"

# As the mountstats program names them.
XPRT_COLUMNS = """
    port bind_count connect_count connect_time idle_time rpcsends rpcreceives
    badxids inflightsends backlogutil read_segments write_segments
    reply_segments total_rdma_req total_rdma_rep pullup fixup hardway
    failed_marshal bad_reply nomsg_calls recovered_mrs orphaned_mrs
    allocated_mrs local_invalidates empty_sendctx_q reply_waits_for_send
""".split()


def wait_for(condition, what, timeout=30):
    """Call condition() until its result is true."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"no sign of {what}"
        time.sleep(0.1)


def connections(guest):
    """The live connections of our modules, each a dict of words and ints."""
    blocks = guest.run(f'echo "$(<{CONNECTIONS})"').strip().split("\n\n")
    return [{key: int(value) if value.isdigit() else value
             for key, value in re.findall(r"^(\S+): (.*)$", block, re.M)}
            for block in blocks if block]


def connection(guest):
    """The only one, once those of earlier mounts have gone."""
    guest.wait_until(f"[[ $(<{CONNECTIONS}) != *$'\\n\\n'* ]]")
    only, = connections(guest)
    return only


def wait_for_no_connection(*guests):
    """Whichever transport they run."""
    for guest in guests:
        guest.wait_until("[[ $(rdma resource show qp) != *' RC '* ]]")


def wait_for_no_rdma_objects(*guests, timeout=30):
    """On any device. The RDMA core keeps a PD, CQ and QP for its datagrams."""
    for guest in guests:
        guest.wait_until("""
            devices=$(rdma resource show)
            ! grep -vE 'pd [01] cq [01] qp [01] .*mr 0' <<<$devices
            """, timeout)


def transports(client):
    """The columns of every RDMA transport in /proc/self/mountstats."""
    lines = re.findall(r"^\txprt:\trdma (.*)$",
                       client.run('echo "$(</proc/self/mountstats)"'), re.M)
    return [dict(zip(XPRT_COLUMNS, map(int, line.split()), strict=True))
            for line in lines]


def transport(client):
    only, = transports(client)
    return only


@contextmanager
def logged(guest):
    """Yield a list that gets the transport's log lines when the block ends."""
    guest.run("dmesg --clear")
    lines = []
    yield lines
    lines += re.findall(r"^(?:xprt|svc|rpc)rdma: .*",
                        guest.run("dmesg --notime"), re.M)


def wait_for_log(guest, text, timeout=30):
    guest.wait_until(f"[[ $(dmesg) = *{shlex.quote(text)}* ]]", timeout)


def wait_for_event(guest, pattern, timeout=30):
    """Wait until a tracing() block that is still open has a matching line."""
    guest.wait_until(f"grep -qE {shlex.quote(pattern)} "
                     f"{TRACEFS}/instances/*/trace", timeout)


def xids(events):
    return [event.keys["xid"] for event in events]


def tasks(events):
    """The RPC tasks that these events are about."""
    return {event.text.split()[0] for event in events}

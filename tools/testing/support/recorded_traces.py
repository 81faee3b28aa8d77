# SPDX-License-Identifier: GPL-2.0
"""Real trouble, recorded with trace-cmd as a user would, for rdmatrace.

Each scenario takes a Recorder, returns Traces, and undoes what it did.
"""

import itertools
import re
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lab import nfs
from lab.nfs import mount_once
from lab.trace import RECORDING, TRACEFS

from .delegations import CALLBACKS_ARE_UP, delegated, overwrite
from .faults import (device_removed, disconnect, server_stalled,
                     server_stopped)
from .listeners import REJECTER
from .observe import transport, transports, wait_for_no_connection
from .packet_faults import dropping_cm_input, switchable_netem
from .settings import MAX_REQUESTS, setting
from .workloads import churning, give_up_on

UNUSED_PORT = 20050
DELAY = 0.4
# Seconds after which rdmatrace reports that there was no answer, and a margin.
OVERDUE = 2.2
COLUMNS = "rpcs", "transmissions", "call_bytes", "reply_bytes"
NO_REVALIDATION = "nocto,actimeo=600,noacl"


@dataclass
class Traces:
    client: Path
    server: Path
    # What the guests themselves have counted, for rdmatrace to agree with.
    counted: dict = field(default_factory=dict)

    @property
    def both(self):
        return self.client, self.server


def without_symbols(command):
    """Copying the kernel's symbols would take seconds under emulation."""
    return (f"exec unshare --mount sh -c \"mount --bind /dev/null "
            f"/proc/kallsyms && exec {command}\"")


class Recorder:
    def __init__(self, pair, directory, sunrpc_too=False):
        self.pair = pair
        self._sunrpc_too = sunrpc_too
        self.client, self.server = pair.client, pair.server
        self._directory = directory
        self._numbers = itertools.count()

    def events(self, guest):
        if guest not in self.pair.ours:
            return "-e rpcrdma -e sunrpc -e rdma_cma"
        return "-e rpcrdma" + " -e sunrpc" * self._sunrpc_too

    def new_traces(self):
        """The names say nothing of what is in the files."""
        number = next(self._numbers)
        return Traces(self._directory / f"{number}a.dat",
                      self._directory / f"{number}b.dat")

    @contextmanager
    def recording(self, server_too=True):
        traces = self.new_traces()
        files = dict(zip((self.client, self.server)[:1 + server_too],
                         traces.both))
        with ExitStack() as stack:
            processes = [stack.enter_context(guest.spawn(without_symbols(
                f"trace-cmd record {self.events(guest)} -o {RECORDING} "
                "sh -c 'echo recording; exec cat'"))) for guest in files]
            for process in processes:
                while process.readline() not in ("recording\n", ""):
                    pass
            yield traces
            for process in processes:
                process.close_stdin()
            for process in processes:
                process.finish()
        for guest, path in files.items():
            path.write_bytes(guest.get(RECORDING))

    def failed_mount(self, address, port=nfs.PORT):
        with self.recording(server_too=False) as traces:
            assert self.client.attempt(mount_once(address, port)).status
        return traces


def operations(client):
    """What mountstats counts for each procedure of an NFSv3 mount."""
    rows = re.findall(r"^\s+([A-Z]+): ([1-9]\d*) (\d+) \d+ (\d+) (\d+) ",
                      client.run('echo "$(</proc/self/mountstats)"'), re.M)
    return {f"NFSv3 {name}": dict(zip(COLUMNS, map(int, figures)))
            for name, *figures in rows}


def healthy(recorder):
    client = recorder.client
    with recorder.recording() as traces:
        with recorder.pair.mount("3") as mnt:
            client.run(f"""
                dd if=/dev/zero of={mnt}/f bs=1M count=2 oflag=direct
                dd if={mnt}/f of=/dev/null bs=64k count=5 iflag=direct""")
            traces.counted["sends"] = transport(client)["rpcsends"]
            traces.counted["operations"] = operations(client)
        wait_for_no_connection(client, recorder.server)
    return traces


def several_connections(recorder):
    """NFSv4.2 over three, with deep queues."""
    client = recorder.client
    with recorder.recording() as traces:
        with recorder.pair.mount("4.2", "nconnect=3") as mnt:
            with churning(client, mnt, threads=8) as keeps_moving:
                keeps_moving()
            traces.counted["sends"] = [each["rpcsends"]
                                       for each in transports(client)]
        wait_for_no_connection(client, recorder.server)
    return traces


def no_listener(recorder):
    return recorder.failed_mount(recorder.server.address, UNUSED_PORT)


def rejected(recorder):
    server = recorder.server
    REJECTER.install(server)
    with server.spawn(
            f"exec rejecter {server.address} {UNUSED_PORT}") as rejecter:
        assert rejecter.readline() == "listening\n"
        return recorder.failed_mount(server.address, UNUSED_PORT)


def no_device(recorder):
    with device_removed(recorder.client):
        return recorder.failed_mount(recorder.server.address)


def no_route(recorder):
    return recorder.failed_mount("203.0.113.1")


def no_answer(recorder):
    """The recording ends while the request is still out."""
    client, server = recorder.client, recorder.server
    with device_removed(server), recorder.recording(False) as traces:
        mount = client.spawn(mount_once(server.address, UNUSED_PORT))
        client.wait_until("[[ $(rdma resource show cm_id) = *' CONNECT '* ]]")
        time.sleep(OVERDUE)
    assert mount.wait()
    wait_for_no_connection(client)
    return traces


def peer_closed(recorder):
    """The server restarts under load, well after the mount."""
    client = recorder.client
    with recorder.pair.mount("3") as mnt:
        with recorder.recording() as traces, \
                churning(client, mnt, max_length=8192) as keeps_moving:
            with server_stopped(recorder.server):
                pass
            keeps_moving()
        traces.counted["resends"] = sum(
            each["transmissions"] - each["rpcs"]
            for each in operations(client).values())
    return traces


def device_gone(recorder):
    with recorder.pair.mount("3"), ExitStack() as stack:
        with recorder.recording() as traces:
            stack.enter_context(device_removed(recorder.client))
    return traces


def transport_error(recorder):
    """The server writes into the Reply chunk of a call that was given up."""
    client, server = recorder.client, recorder.server
    server.run(f"cd {nfs.EXPORT}; touch {{1..300}}")
    with recorder.pair.mount("3", NO_REVALIDATION) as mnt:
        client.run(f"test -r {mnt}")
        # An end that gets the other's disconnect before it has polled its own
        # failed completions records only that its peer closed.
        with dropping_cm_input(client) as server_disconnect, \
                dropping_cm_input(server) as client_disconnect, \
                recorder.recording() as traces:
            with server_stalled(server):
                give_up_on(client, f"ls -f {mnt}")
            server_disconnect.wait_for_a_drop()
            client_disconnect.wait_for_a_drop()
        wait_for_no_connection(client, server)
    return traces


def silent_server(recorder):
    """The recording ends while a call has long been waiting for its reply."""
    with recorder.pair.mount("3") as mnt:
        with server_stalled(recorder.server), recorder.recording() as traces:
            waiter = recorder.client.spawn(f"stat -f {mnt}")
            recorder.client.wait_until("pgrep -r D -x stat")
            time.sleep(OVERDUE)
        waiter.finish()
    return traces


def slow_nfsd(recorder):
    """Seven FSSTATs share four credits, and nfsd sits on the first four."""
    client, server = recorder.client, recorder.server
    with setting(server, 4, MAX_REQUESTS), \
            recorder.pair.mount("3") as mnt, recorder.recording() as traces:
        with server_stalled(server):
            callers = client.spawn(
                f"for _ in {{1..7}}; do stat -f {mnt} & done; wait")
            client.wait_until("[ $(pgrep -c -r D -x stat) = 7 ]")
            time.sleep(DELAY)
        callers.finish()
    return traces


def slow_network(recorder):
    """All that the server sends is late, for one WRITE with a Read chunk."""
    client, server = recorder.client, recorder.server
    with switchable_netem(server) as impair, \
            recorder.pair.mount("3", NO_REVALIDATION) as mnt:
        client.run(f">{mnt}/f")
        with recorder.recording() as traces, impair(f"delay {DELAY}s"):
            client.run(f"dd if=/dev/zero of={mnt}/f bs=32k count=1 "
                       "oflag=direct conv=notrunc")
    return traces


def overflowed(recorder):
    """Start, stop and extract, with a small instance that wraps under load."""
    client, traces = recorder.client, recorder.new_traces()
    stats = f"{TRACEFS}/instances/small/per_cpu/cpu*/stats"
    with recorder.pair.mount("3") as mnt, \
            churning(client, mnt, max_length=8192) as keeps_moving:
        client.run(f"trace-cmd start -B small -b 16 {recorder.events(client)}")
        client.wait_until(f"grep -q '^overrun: [1-9]' {stats}")
        client.run("trace-cmd stop -B small")
        keeps_moving()
    traces.counted["overruns"] = sum(map(int, re.findall(
        r"^overrun: (\d+)", client.run(f"cat {stats}"), re.M)))
    time.sleep(OVERDUE)
    client.run(without_symbols(f"trace-cmd extract -B small -o {RECORDING}"))
    client.run("trace-cmd reset -B small -d || true")
    traces.client.write_bytes(client.get(RECORDING))
    return traces


def eventful(recorder):
    """A mount that is short of credits, a restart under load, an unmount."""
    client, server = recorder.client, recorder.server
    with setting(server, 4, MAX_REQUESTS), recorder.recording() as traces:
        with recorder.pair.mount("3") as mnt:
            with churning(client, mnt, threads=8,
                          max_length=65536) as keeps_moving:
                with server_stopped(server):
                    pass
                keeps_moving()
        wait_for_no_connection(client, server)
        time.sleep(OVERDUE)
    return traces


def one_process(recorder):
    """record -F leaves out the threads that receive the replies."""
    client, traces = recorder.client, recorder.new_traces()
    with recorder.pair.mount("3") as mnt:
        client.run(without_symbols(
            f"trace-cmd record {recorder.events(client)} -o {RECORDING} "
            f"-F stat -f {mnt} {mnt} {mnt}"))
    traces.client.write_bytes(client.get(RECORDING))
    return traces


def failed_recall(recorder):
    """The recall of a delegation is lost, and then its connection."""
    client, server = recorder.client, recorder.server
    with switchable_netem(server) as impair, recorder.recording() as traces, \
            recorder.pair.mount() as mnt, \
            delegated(recorder.pair, mnt, 1) as names:
        with impair("loss 100%"), overwrite(server, names):
            time.sleep(1)
            disconnect(client)
            server.wait_until(f"! {CALLBACKS_ARE_UP}")
        client.run(f"stat -f {mnt}")
        server.wait_until(CALLBACKS_ARE_UP)
    return traces

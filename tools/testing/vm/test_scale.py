# SPDX-License-Identifier: GPL-2.0
"""Many connections, and many rounds."""

from contextlib import ExitStack

import pytest

from lab import crowd, memory, modules, network, nfs
from support.marks import ours_alone
from support.observe import CONNECTIONS, connections, wait_for_no_rdma_objects
from support.workloads import KIB, churning

pytestmark = pytest.mark.torture


def buffer_bytes(guest):
    return sum(view["buffer_bytes"] for view in connections(guest))


@ours_alone
def test_five_hundred_connections_to_one_server(healthy):
    client, server = healthy.ours
    data = bytes(range(256)) * 100
    server.put(f"{nfs.EXPORT}/file", data)
    with crowd.connections(client, server, 500) as mounts:
        made = {view["conn"] for view in connections(server)}
        for at in mounts:
            read = client.spawn(f"dd if={at}/file bs=800 iflag=direct")
            assert read.finish() == data
        assert {view["conn"] for view in connections(server)} == made
        assert len(made) == 500
    wait_for_no_rdma_objects(client, server)


@ours_alone
def test_server_memory_shrinks_after_small_reads_on_many_connections(healthy):
    """With a private queue, an idle connection keeps its Receives."""
    client, server = healthy.ours
    idle = (64 + 8) * 21 * KIB
    with crowd.connections(client, server, 32) as mounts:
        with ExitStack() as stack:
            loads = [stack.enter_context(churning(client, at, 32, 4 * KIB,
                                                  name=at[-1]))
                     for at in mounts]
            for keeps_moving in loads * 30:
                keeps_moving()
                assert buffer_bytes(server) <= 32 * 2 * idle
        server.wait_until(f"""awk '/^buffer_bytes/ && $2 > {idle} {{ exit 1 }}
                                  ' {CONNECTIONS}""")


def load_mount_and_unload(pair):
    network.side_by_side(
        lambda: modules.load(pair.client, "ours"),
        lambda: (modules.load(pair.server, "ours"),
                 nfs.start_server(pair.server)))
    with pair.mount("3") as mnt:
        pair.client.run(f"""
            dd if=/dev/zero of={mnt}/file bs=70001 count=2 oflag=direct
            dd if={mnt}/file of=/dev/null bs=70001 iflag=direct""")
    network.side_by_side(lambda: modules.unload(pair.client),
                         lambda: modules.unload(pair.server))


@ours_alone
def test_a_hundred_rounds_of_loading_leave_memory_where_it_was(pair):
    """One buffer lost in each round would come to 800 KiB."""
    for _ in range(10):
        load_mount_and_unload(pair)
    before = list(map(memory.kernel_kib, pair.ours))
    for _ in range(100):
        load_mount_and_unload(pair)
    wait_for_no_rdma_objects(*pair.ours)
    after = list(map(memory.kernel_kib, pair.ours))
    print("KiB in the client's and the server's kernel:", before, after)
    assert max(now - then for then, now in zip(before, after)) < 700

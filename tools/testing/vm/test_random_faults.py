# SPDX-License-Identifier: GPL-2.0
"""Verified I/O goes on through faults that a seed chooses."""

import statistics
import time
from collections import defaultdict
from contextlib import contextmanager
from random import Random

import pytest

from support import multipath, path_faults, random_faults
from support.marks import ours_alone
from support.observe import wait_for_no_rdma_objects
from support.packet_faults import switchable_netem
from support.workloads import KIB, churning

pytestmark = pytest.mark.torture

RECOVERY_SECONDS = 20

MAKE_AND_REMOVE = """
import os, select, sys
while not select.select([0], [], [], 0.01)[0]:
    os.mkdir(sys.argv[1])
    os.rmdir(sys.argv[1])
"""


def report(times):
    for name, seconds in sorted(times.items()):
        print(f"{name:<32} {len(seconds):>4} times, back after "
              f"{statistics.median(seconds):.1f} s, "
              f"at worst {max(seconds):.1f} s")


@contextmanager
def busy_mount(pair, version, random):
    """Yield a BusyMount, and a function that waits for all I/O to move on."""
    client, server = pair.client, pair.server
    with switchable_netem(client) as impair_client, \
            switchable_netem(server) as impair_server, \
            pair.mount(version, "timeo=100") as mnt, \
            churning(client, mnt, 3, 160 * KIB, "direct", server) as one, \
            churning(client, mnt, 1, 96 * KIB, "buffered", server) as two:
        impair = {client: impair_client, server: impair_server}
        yield (random_faults.BusyMount(pair, mnt, impair, random),
               lambda: [load(6 * RECOVERY_SECONDS) for load in (one, two)])


@contextmanager
def grouped_mount(pair, cables, version, random):
    """As busy_mount(). A call that ran twice would fail a mkdir or rmdir."""
    client, server = pair.client, pair.server

    def keeps_moving():
        one(6 * RECOVERY_SECONDS)
        assert names.status is None, names

    with multipath.grouped(cables) as group, pair.mount(version) as mnt, \
            churning(client, mnt, 3, 160 * KIB, "direct", server) as one, \
            client.spawn(f"exec python3 -c '{MAKE_AND_REMOVE}' {mnt}/name"
                         ) as names:
        yield (path_faults.GroupedMount(pair, mnt, {}, random, group,
                                        keeps_moving), keeps_moving)
        names.finish()


def run_faults(mount, sequence):
    """Return the longest time from the end of a fault to verified I/O."""
    times = defaultdict(list)
    with mount as (busy, keeps_moving):
        for number, fault in enumerate(sequence):
            print(f"fault {number}: {fault.__name__}", flush=True)
            fault(busy)
            end = time.monotonic()
            keeps_moving()
            times[fault.__name__].append(time.monotonic() - end)
    report(times)
    return max(map(max, times.values()))


def wait_for_every_connection_to_go(pair):
    """A server takes up to 90 s to miss one that was closed in an outage."""
    wait_for_no_rdma_objects(pair.client)
    wait_for_no_rdma_objects(pair.server, timeout=90)


@ours_alone
@pytest.mark.own_bounce_buffers
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_random_faults_under_load(pair, version, provider, pytestconfig):
    option = pytestconfig.getoption
    kinds = random_faults.kinds_for(pair.client)
    print(f"--seed {option('seed')}")
    random = Random(f"{option('seed')} {provider} {version}")
    sequence = random.choices(kinds, k=option("faults"))
    assert run_faults(busy_mount(pair, version, random),
                      sequence) <= RECOVERY_SECONDS
    wait_for_every_connection_to_go(pair)


@ours_alone
@multipath.two_cables
@pytest.mark.parametrize("version", ["3", "4.0", "4.2"])
def test_random_faults_of_paths(pair, cables, version, pytestconfig):
    option = pytestconfig.getoption
    print(f"--seed {option('seed')}")
    random = Random(f"{option('seed')} {version}")
    sequence = random.choices(path_faults.KINDS, k=option("faults"))
    assert run_faults(grouped_mount(pair, cables, version, random),
                      sequence) <= RECOVERY_SECONDS
    wait_for_every_connection_to_go(pair)


@pytest.mark.pairings("ours-ours", "stock-stock")
def test_recovery_beside_stock(pair):
    """These are the faults that the stock module survives."""
    sequence = [random_faults.disconnect, random_faults.restart,
                random_faults.outage, random_faults.device_removal] * 4
    longest = run_faults(busy_mount(pair, "3", Random(1)), sequence)
    assert longest <= RECOVERY_SECONDS or not pair.ours

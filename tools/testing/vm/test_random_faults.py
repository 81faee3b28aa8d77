# SPDX-License-Identifier: GPL-2.0
"""Verified I/O goes on through faults that a seed chooses."""

import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from random import Random

import pytest

import faults
from observe import wait_for_no_connection, wait_for_no_rdma_objects
from scenes import churning, mute_button
from workloads import KIB

pytestmark = [pytest.mark.torture, pytest.mark.pairings("ours-ours",
                                                        "stock-stock")]

RECOVERY_SECONDS = 20


def report(times):
    for name, seconds in sorted(times.items()):
        print(f"{name:<32} {len(seconds):>4} times, back after "
              f"{statistics.median(seconds):.1f} s, "
              f"at worst {max(seconds):.1f} s")


def endure(stage, kinds, count, loads):
    times = defaultdict(list)
    for number in range(count):
        fault = stage.random.choice(kinds)
        print(f"fault {number}: {fault.__name__}", flush=True)
        fault(stage)
        end = time.monotonic()
        for keeps_moving in loads:
            keeps_moving(timeout=6 * RECOVERY_SECONDS)
        times[fault.__name__].append(time.monotonic() - end)
    return times


@pytest.mark.parametrize("version", ["3", "4.2"])
def test_random_faults(pair, version, provider, pytestconfig):
    client, server = pair.client, pair.server
    option = pytestconfig.getoption
    kinds = (faults.ON_ANY_KERNEL
             + faults.ON_THE_DEBUG_KERNEL * (option("kernel") == "debug"))
    random = Random(f"{option('seed')} {provider} {version}")
    with ExitStack() as stack:
        buttons = {guest: stack.enter_context(mute_button(guest))
                   for guest in (client, server)}
        with pair.mount(version, "timeo=100") as mnt, \
                churning(client, mnt, 3, 160 * KIB, "direct", server) as one, \
                churning(client, mnt, 1, 96 * KIB, "buffered", server) as two:
            stage = faults.Stage(pair, mnt, buttons, random)
            times = endure(stage, kinds, option("faults"), [one, two])
        report(times)
        wait_for_no_connection(client)
    wait_for_no_rdma_objects(client, server)
    assert max(map(max, times.values())) <= RECOVERY_SECONDS

# SPDX-License-Identifier: GPL-2.0
"""A client that has run out of memory, and swaps to the mount."""

import time
from contextlib import contextmanager

import pytest

from lab import Program, nfs
from marks import in_torture, ours_alone, over
from observe import transport
from scenes import server_stopped
from workloads import MIB, PAGE

HOG = Program("hog", "vm/guest/hog.c")
EXCESS_MIB = 100

pytestmark = [pytest.mark.memory(client=400), ours_alone]


def pages_swapped(client):
    lines = client.run("cat /proc/vmstat").splitlines()
    counters = dict(map(str.split, lines))
    return int(counters["pswpout"]), int(counters["pswpin"])


@contextmanager
def swapping_to(pair, mnt):
    """The block must push the hog's excess out, and bring it back."""
    pair.server.run(f"""
        cd {nfs.EXPORT}
        fallocate -l 512M swap; chmod 600 swap; mkswap swap""")
    pair.client.run(f"swapon {mnt}/swap")
    before = pages_swapped(pair.client)
    yield
    for earlier, later in zip(before, pages_swapped(pair.client)):
        assert later - earlier >= EXCESS_MIB // 2 * MIB // PAGE
    pair.client.run(f"swapoff {mnt}/swap")


@contextmanager
def hog_in_an_outage(pair):
    """Yield a hog, for which memory ran out while nfsd was down."""
    HOG.install(pair.client)
    nfs.stop_server(pair.server)
    with pair.client.spawn(f"exec hog {EXCESS_MIB}") as hog:
        assert hog.readline() == "nearly full\n", hog
        time.sleep(5)
        nfs.start_server(pair.server)
        yield hog
        hog.finish()


def swap_through_restarts(pair, version, restarts):
    with pair.mount(version) as mnt, swapping_to(pair, mnt):
        with hog_in_an_outage(pair) as hog:
            for _ in range(restarts):
                time.sleep(2)
                with server_stopped(pair.server):
                    time.sleep(1)
            # Only a sweep that ends from now on shows that the client lives.
            hog.stdout.clear()
            assert hog.readline(timeout=180) == "verified\n", hog
        # nfsd may be gone again before the client's backoff has run out.
        assert transport(pair.client)["connect_count"] > 1 + restarts // 2


@over("rxe", "16b")
@pytest.mark.parametrize("version", ["3", in_torture("4.2")])
def test_swapping_outlasts_restarts_of_nfsd(pair, version):
    swap_through_restarts(pair, version, restarts=5)


@pytest.mark.torture
@over("rxe", "16b")
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_swapping_outlasts_minutes_of_restarts(pair, version):
    swap_through_restarts(pair, version, restarts=40)

# SPDX-License-Identifier: GPL-2.0
"""A client that has run out of memory, and swaps to the mount."""

import time
from contextlib import contextmanager

import pytest

from lab import Program, nfs
from support.faults import server_stopped
from support.marks import in_torture, not_on_debug, ours_alone, over
from support.observe import transport
from support.packet_faults import dropping_input
from support.swap import swap_on
from support.workloads import MIB, PAGE

HOG = Program("hog", "support/guest/hog.c")
EXCESS_MIB = 100

# KASAN reports a fault of NFS's own: see Documentation/limits.rst.
pytestmark = [ours_alone, not_on_debug]
small_client = pytest.mark.memory(client=400)


def pages_swapped(client):
    lines = client.run("cat /proc/vmstat").splitlines()
    counters = dict(map(str.split, lines))
    return int(counters["pswpout"]), int(counters["pswpin"])


@contextmanager
def swapping_to(pair, mnt):
    """The block must push the hog's excess out, and bring it back."""
    swap_on(pair, mnt, 900)
    before = pages_swapped(pair.client)
    yield
    for earlier, later in zip(before, pages_swapped(pair.client)):
        assert later - earlier >= EXCESS_MIB // 2 * MIB // PAGE
    # nfsd would keep a deleted file's space a little into the next test.
    pair.client.run(f"swapoff {mnt}/swap; : >{mnt}/swap")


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


@small_client
@over("16b", torture=["rxe"])
@pytest.mark.parametrize("version", ["4.2", in_torture("3")])
def test_swapping_outlasts_restarts_of_nfsd(pair, version):
    swap_through_restarts(pair, version, restarts=5)


@pytest.mark.torture
@small_client
@over("rxe", "16b")
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_swapping_outlasts_minutes_of_restarts(pair, version):
    swap_through_restarts(pair, version, restarts=40)


@pytest.mark.torture
def test_a_client_with_larger_watermarks_swaps_through_restarts(pair):
    """From 512 MiB on, huge pages make the kernel raise them."""
    swap_through_restarts(pair, "4.2", restarts=5)


@pytest.mark.torture
@small_client
@over("rxe", "16b")
def test_swapping_outlasts_a_server_that_is_silent_for_a_while(pair):
    """Each attempt to connect then takes its whole time."""
    # No page can come back meanwhile, so the hog is rightly blocked.
    pair.client.run("echo 0 >/proc/sys/kernel/hung_task_timeout_secs")
    with pair.mount("3") as mnt, swapping_to(pair, mnt), \
            hog_in_an_outage(pair) as hog:
        time.sleep(2)
        with dropping_input(pair.server):
            time.sleep(60)
        hog.stdout.clear()
        assert hog.readline(timeout=180) == "verified\n", hog
    pair.client.run("echo 60 >/proc/sys/kernel/hung_task_timeout_secs")

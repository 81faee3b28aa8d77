# SPDX-License-Identifier: GPL-2.0
"""The memory that a client sets aside while it has a swap file on a mount.

Nothing is swapped in, so unlike test_swap.py this can run under KASAN.
"""

import re
import time
from contextlib import contextmanager

from lab import nfs, tracing
from support.faults import disconnect
from support.marks import ours_alone
from support.swap import MARK, page_out, swap_on
from support.workloads import MIB, PAGE

ORDER = 4
BLOCK = PAGE << ORDER


class Reserve:
    """Follows its blocks through the page allocator."""

    def __init__(self, client):
        self.client = client
        self.blocks = set()
        self.freed = 0
        # Only in fragmented memory would it take smaller ones.
        client.run("cd /proc/sys/vm; echo 3 >drop_caches; "
                   "echo 1 >compact_memory")

    @property
    def size(self):
        return len(self.blocks) * BLOCK

    @contextmanager
    def watched(self):
        with tracing(self.client, "kmem/mm_page_alloc", "kmem/mm_page_free",
                     only=f"order == {ORDER}") as trace:
            yield
        for event in trace:
            pfn = event.keys["pfn"]
            if "__GFP_THISNODE" in event.text:
                self.blocks.add(pfn)
            elif pfn in self.blocks:
                self.blocks.remove(pfn)
                self.freed += BLOCK


def documented_size(client):
    zones = re.findall(r"boost +(\d+).*?high +(\d+).*?managed +(\d+)",
                       client.run("cat /proc/zoneinfo"), re.S)
    boost, high, managed = map(int, max(zones, key=lambda zone: int(zone[2])))
    return min(4 * MIB + 4 * (high - boost) * PAGE, managed * PAGE // 16)


@ours_alone
def test_memory_is_held_from_the_first_swapon_to_the_last_swapoff(pair):
    client = pair.client
    reserve = Reserve(client)
    with pair.mount("3") as mnt, pair.mount("4.2", at="/mnt/other") as other:
        with reserve.watched():
            swap_on(pair, other, 8, name="first")
        full = reserve.size
        assert 0 <= full - documented_size(client) < BLOCK

        with reserve.watched():
            swap_on(pair, mnt, 8)
            client.run(f"swapoff {other}/first")
        assert (reserve.size, reserve.freed) == (full, 0)

        with reserve.watched():
            disconnect(client)
            page_out(client)
            client.run(f"stat -f {mnt}")
            time.sleep(2)
        assert reserve.size == full and reserve.freed >= MIB

        with reserve.watched():
            client.run(f"swapoff {mnt}/swap")
        assert reserve.size == 0
    assert MARK * (PAGE // len(MARK)) in pair.server.get(f"{nfs.EXPORT}/swap")

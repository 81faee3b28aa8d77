# SPDX-License-Identifier: GPL-2.0
"""How much memory a guest's kernel holds, and whether it has lost any."""

import re

from .guest import Guest

KMEMLEAK = "/sys/kernel/debug/kmemleak"
# In the stack of the one object that the kernel itself is known to lose.
SIW_PAGE_LIST = "siw_pbl_alloc"


def kernel_kib(guest: Guest) -> int:
    """All that is neither free nor a process's, once the caches are dropped.

    Free pages on a CPU's own list are in no other count.
    """
    text = guest.run("""
        sync; echo 3 >/proc/sys/vm/drop_caches
        for cache in /sys/kernel/slab/*/shrink; do echo 1 >$cache; done
        echo 1 >/proc/sys/vm/stat_refresh
        echo "$(</proc/meminfo)" "$(</proc/zoneinfo)" """, timeout=600)
    kib = {key: int(value)
           for key, value in re.findall(r"^(\w+): +(\d+) kB", text, re.M)}
    on_cpu_lists = 4 * sum(map(int, re.findall(r" count: +(\d+)", text)))
    return kib["MemTotal"] - on_cpu_lists - sum(
        kib[key] for key in ("MemFree", "Buffers", "Cached", "AnonPages"))


def leaks(guest: Guest) -> list[str]:
    """Each object that kmemleak reports, in the debug kernel.

    It reports what is five seconds old, and was the same in two scans.
    """
    report = guest.run(f"""
        echo scan >{KMEMLEAK}; sleep 5; echo scan >{KMEMLEAK}
        cat {KMEMLEAK}; echo clear >{KMEMLEAK}""", timeout=900)
    return [leak for leak in re.split(r"(?m)^(?=\S)", report) if leak]

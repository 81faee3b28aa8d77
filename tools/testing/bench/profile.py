# SPDX-License-Identifier: GPL-2.0
"""Where an operation's instructions go, by module and by function.

Code that runs with interrupts off is charged to whatever turns them on again.
"""

from bisect import bisect
from collections import Counter

from lab import Guest, Program

from . import cost, table
from .subjects import OPERATIONS, run_mounted, running

SAMPLER = Program("sampler", "bench/sampler.c")
BATCHES = 20


class Symbols:
    def __init__(self, kallsyms: str) -> None:
        words = [[*line.split(), "[kernel]"] for line in kallsyms.splitlines()]
        self._table = sorted([(0, "[user]", "user space")] + [
            (int(address, 16), module, name)
            for address, kind, name, module, *_ in words if kind in "tT"])
        self._addresses = [address for address, *_ in self._table]

    def find(self, address: str) -> tuple[str, str]:
        """The module and the function."""
        return self._table[bisect(self._addresses, int(address, 16)) - 1][1:]


def _print(shares: Counter[str], instructions: float, rows: int) -> None:
    for name, count in shares.most_common(rows):
        print(f"{instructions * count / shares.total():>10,.0f}  {name}")
    print()


def report(guest: Guest, contenders: list[str], operations: list[str],
           rows: int) -> None:
    SAMPLER.install(guest)
    for name in contenders:
        with running(name, guest, guest) as contender:
            for each in operations:
                operation = OPERATIONS[each]
                total = cost.parse(operation, run_mounted(
                    guest, contender, cost.script(operation)))
                samples = run_mounted(guest, contender, (
                    f"sampler '{operation.command(BATCHES)} >/dev/null'"))
                symbols = Symbols(guest.run("cat /proc/kallsyms"))
                places = list(map(symbols.find, samples.split()))
                table.heading(f"{each} with {name}: {total:,.0f} instructions")
                _print(Counter(module for module, _ in places), total, rows)
                _print(Counter(map(" ".join, places)), total, rows)

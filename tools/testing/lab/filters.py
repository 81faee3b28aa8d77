# SPDX-License-Identifier: GPL-2.0
"""Traffic control's filters, which drop the packets that a rule matches.

While a qdisc is added or deleted, its card can send nothing. Soft-RoCE then
fails each queue pair that tries, and its management QP for good. So the qdisc
that holds the filters stays, and only they come and go.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .guest import Guest


@dataclass(frozen=True)
class Filters:
    guest: Guest
    hook: str

    def dropped(self) -> int:
        text = self.guest.run(f"tc -s filter show {self.hook}")
        return sum(map(int, re.findall(r"dropped (\d+)", text)))

    @property
    def _has_dropped(self) -> str:
        return f"[[ $(tc -s filter show {self.hook}) = *'dropped '[1-9]* ]]"

    def wait_for_a_drop(self) -> None:
        self.guest.wait_until(self._has_dropped)

    def end_after_a_drop(self, seconds: float) -> None:
        """tc starts beforehand, as that can take a slow guest seconds."""
        self.guest.run(f"""
            {{
                until {self._has_dropped}; do :; done
                sleep {seconds}
                echo filter delete {self.hook}
            }} | tc -batch -""")


def prepare(guest: Guest) -> None:
    """Add eth0's qdisc. Call this before there is traffic."""
    if "clsact" not in guest.installed:
        guest.run("tc qdisc replace dev eth0 clsact")
        guest.installed.add("clsact")


@contextmanager
def applied(guest: Guest, *rules: str, netdev: str = "eth0",
            direction: str = "ingress") -> Iterator[Filters]:
    hook = f"dev {netdev} {direction}"
    commands = "\n".join([f"qdisc replace dev {netdev} clsact",
                          *(f"filter add {hook} {rule}" for rule in rules)])
    guest.run(f"tc -batch - <<<'{commands}'")
    yield Filters(guest, hook)
    guest.run(f"tc filter delete {hook}")

# SPDX-License-Identifier: GPL-2.0
"""Lost, late and damaged packets, by traffic control."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from lab import filters, providers

from .observe import wait_for

ETHERNET_HEADER = 14
# Long enough that netem itself drops nothing.
QUEUE_LIMIT = 100000


@dataclass(frozen=True)
class Qdisc:
    """The statistics of the guests' root qdisc on eth0."""

    guests: tuple

    def dropped(self):
        return self._count(r"dropped (\d+)")

    def queued(self):
        """The packets that have passed through, or are waiting to."""
        return self._count(r"(\d+) pkt|backlog \S+ (\d+)p")

    def _count(self, pattern):
        text = "".join(guest.run("tc -s qdisc show dev eth0 root")
                       for guest in self.guests)
        return sum(int(match[match.lastindex])
                   for match in re.finditer(pattern, text))

    def affected_by(self, impairment):
        return self.dropped() if "loss" in impairment else self.queued()


@contextmanager
def netem(impairment, *guests):
    """Impair all that these guests send. Some packet must be affected."""
    for guest in guests:
        guest.run(f"tc qdisc add dev eth0 root netem limit {QUEUE_LIMIT} "
                  + impairment)
    qdisc = Qdisc(guests)
    yield qdisc
    wait_for(lambda: qdisc.affected_by(impairment), f"netem's {impairment}")
    for guest in guests:
        guest.run("tc qdisc delete dev eth0 root")


@contextmanager
def switchable_netem(guest):
    """Yield impair(), whose blocks are like netem()'s but safe under load.

    Enter before there is traffic: see lab/filters.py.
    """
    change = "tc qdisc change dev eth0 root netem"
    qdisc = Qdisc((guest,))

    @contextmanager
    def impair(impairment, limit=QUEUE_LIMIT):
        before = qdisc.affected_by(impairment)
        guest.run(f"{change} limit {limit} {impairment}")
        yield
        wait_for(lambda: qdisc.affected_by(impairment) > before,
                 f"netem's {impairment}")
        guest.run(f"{change} limit {QUEUE_LIMIT} rate 0")

    guest.run(f"tc qdisc add dev eth0 root netem limit {QUEUE_LIMIT}")
    yield impair
    guest.run(f"""
        rdma link delete {providers.device(guest)}
        tc qdisc delete dev eth0 root
        {providers.add_command(guest)}""")


@contextmanager
def _dropping(guest, *rules, **where):
    """The rules must drop some packet."""
    with filters.applied(guest, *rules, **where) as applied:
        yield applied
        applied.wait_for_a_drop()


def dropping_input(guest, match="match u32 0 0"):
    """The IPv4 packets that arrive during the block are lost."""
    return _dropping(guest, f"protocol ip u32 {match} action drop")


def dropping_cm_input(guest):
    """The packets that arrive for soft-RoCE's QP 1 are lost."""
    return dropping_input(
        guest, "match ip dport 4791 0xffff match u32 1 0xffffff at 32")


@contextmanager
def frame_limit(mtu, guest):
    """Drop larger frames as they arrive. virtio-net would let them through.

    The filter comes after GRO, which would have it drop the small frame
    behind a large one too, as no switch does.
    """
    guest.run("ethtool -K eth0 gro off")
    with _dropping(
            guest, f"matchall action police mtu {mtu + ETHERNET_HEADER} "
            "conform-exceed drop/ok") as ingress:
        yield ingress
    guest.run("ethtool -K eth0 gro on")


def reads_failing(guest):
    """During the block, soft-RoCE cannot begin to answer a Read.

    Neither the first response nor the RNR NAK in its place can be sent.
    Soft-RoCE treats a packet that the qdisc refuses like one that it has no
    memory for.
    """
    roce = "protocol ip u32 match ip dport 4791 0xffff"
    read_first = "match u8 0x0d 0xff at 28"
    rnr_nak = "match u8 0x11 0xff at 28 match u8 0x20 0xe0 at 40"
    return _dropping(guest, f"{roce} {read_first} action drop",
                     f"{roce} {rnr_nak} action drop", direction="egress")

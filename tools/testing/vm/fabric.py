# SPDX-License-Identifier: GPL-2.0
"""What the softhfi tests share."""

import json
from collections import Counter
from contextlib import contextmanager

from lab.providers import ADD_SOFTHFI
from workloads import setting


def counters(guest):
    """The port's counters, as rdma statistic shows them."""
    port, = json.loads(guest.run("rdma -j statistic show link hfi0/1"))
    return Counter({name: value for name, value in port.items()
                    if name not in ("ifname", "ifindex", "port")})


@contextmanager
def counting(guest, read=counters):
    """Yield a Counter that gets what was counted during the block."""
    before, change = read(guest), Counter()
    yield change
    change.update(read(guest) - before)


@contextmanager
def netem(impairment, *guests):
    """Impair all that these guests send."""
    for guest in guests:
        guest.run("tc qdisc add dev eth0 root netem limit 100000 "
                  + impairment)
    yield
    for guest in guests:
        guest.run("tc qdisc delete dev eth0 root")


@contextmanager
def link_mtu(mtu, *guests):
    for guest in guests:
        guest.run(f"ip link set eth0 mtu {mtu}")
    yield
    for guest in guests:
        guest.run("ip link set eth0 mtu 9000")


@contextmanager
def device_with(guest, parameter, value):
    """Replace hfi0, for a while, by one made with this module parameter."""
    replace = f"rdma link delete hfi0; {ADD_SOFTHFI}"
    with setting(guest, value, f"/sys/module/softhfi/parameters/{parameter}"):
        guest.run(replace)
    yield
    if guest.running:
        guest.run(replace)

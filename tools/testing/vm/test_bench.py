# SPDX-License-Identifier: GPL-2.0
"""The benchmark for real hosts, with guests in their place."""

import pytest

from bench import hosts
from bench.subjects import OPCOST
from lab import modules, network


@pytest.mark.torture
@pytest.mark.kernels("6.12")
def test_two_hosts_are_measured_and_left_as_they_were(machines):
    """They get the modules ready built: compiling would take a guest hours."""
    client, server = machines
    for guest in machines:
        guest.discard()
    network.boot(*machines)
    for guest in machines:
        OPCOST.install(guest)
        guest.run(f"cp -r {modules.copy_ours(guest)} {hosts.HOME}")

    costs = hosts.measure(client, server, server.address, ["1M-WRITE"])

    assert list(costs) == hosts.NAMES
    assert all(each["1M-WRITE"] > 0 for each in costs.values())
    for guest in machines:
        assert modules.loaded(guest) is None
        guest.run(f"{hosts.REFUSE_IF_IN_USE}\n[ -z \"$(exportfs)\" ]")
        guest.discard()

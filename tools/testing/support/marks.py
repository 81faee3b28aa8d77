# SPDX-License-Identifier: GPL-2.0
"""Marks and parameters that say where, and with what, a test runs."""

import pytest

from lab.root import KERNELS
from lab.topology import NO_DEVICE, PAIR, Cable

WITH_STOCK = "ours-stock", "stock-ours"


def all_kernels_but(name):
    return pytest.mark.kernels(*KERNELS.keys() - {name})


ours_alone = pytest.mark.pairings("ours-ours")
not_on_debug = all_kernels_but("debug")
# For a long run that the debug kernel would leave out.
on_debug_too = pytest.mark.kernels(*KERNELS)
needs_nfsd_netlink = all_kernels_but("6.1")


def ours_only(*values):
    """Parameters for when both ends are ours."""
    return pytest.param(*values, marks=pytest.mark.pairings("ours-ours"))


def with_stock(*values):
    """Parameters for when an end is stock, which still tries each of ours."""
    return pytest.param(*values, marks=pytest.mark.pairings(*WITH_STOCK,
                                                            "stock-stock"))


def in_torture(*values):
    """Parameters that are left to make torture, with every pairing."""
    return pytest.param(*values, marks=pytest.mark.torture)


def torture_with(**values):
    """Leave to make torture the runs whose parameters are all among these."""
    return pytest.mark.torture_with(**values)


def in_make_test(*pairings):
    """Run a test in these pairings; leave its other ones to make torture."""
    return torture_with(
        pairing={"ours-ours", "ours-stock", "stock-ours"} - set(pairings))


def over(*providers, torture=()):
    """Run a test with these devices, and leave those others to make torture.

    "9b-16b" names the client's and then the server's.
    """
    return pytest.mark.parametrize("provider", [*providers,
                                                *map(in_torture, torture)])


def also_over(*providers):
    """Run a test with these devices too, between our own client and server."""
    return pytest.mark.also_over(*(
        ours_only(name) if isinstance(name, str) else name
        for name in providers))


def cases(**named):
    return [pytest.param(value, id=name) for name, value in named.items()]


# A second cable, whose cards have no RDMA device.
with_a_plain_cable = pytest.mark.topology(
    *PAIR, Cable("client", "server", NO_DEVICE))

# SPDX-License-Identifier: GPL-2.0
"""The guests are the machines that the run has asked for."""


def test_a_guest_has_the_cpus_that_were_asked_for(guest, pytestconfig):
    assert int(guest.run("nproc")) == pytestconfig.getoption("cpus")

# SPDX-License-Identifier: GPL-2.0
"""The lab itself: its guests are what was asked for, and its mutants apply."""

import pytest

from lab.host import CHECKOUT
from mutants import MUTANTS


def test_a_guest_has_the_cpus_that_were_asked_for(guest, pytestconfig):
    assert int(guest.run("nproc")) == pytestconfig.getoption("cpus")


@pytest.mark.parametrize("name", MUTANTS)
def test_each_mutation_still_applies(name):
    mutant = MUTANTS[name]
    assert mutant.applied() != mutant.source(CHECKOUT).read_text()

# SPDX-License-Identifier: GPL-2.0
"""The pytest fixtures of the protocol tests."""

from collections.abc import Iterator

import pytest

from lab import Guest

from .rig import Rig


@pytest.fixture(scope="module")
def shared_rig(machines: tuple[Guest, Guest]) -> Iterator[Rig]:
    _, server = machines
    rig = Rig(server)
    yield rig
    rig.close()


@pytest.fixture
def rig(shared_rig: Rig) -> Rig:
    shared_rig.begin_test()
    return shared_rig

# SPDX-License-Identifier: GPL-2.0
"""Runs the modules in QEMU guests. See Documentation/testing.rst."""

from .build import Program
from .channel import GuestDied, Process, Timeout
from .guest import Guest
from .host import LabError
from .root import Root
from .trace import Event, Trace, tracing

__all__ = ["Event", "Guest", "GuestDied", "LabError", "Process", "Program",
           "Root", "Timeout", "Trace", "tracing"]

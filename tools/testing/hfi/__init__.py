# SPDX-License-Identifier: GPL-2.0
"""Drives softhfi verb by verb, and packet by packet.

It shares no code with the driver, so the two cannot agree on a mistake.
"""

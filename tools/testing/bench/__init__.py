# SPDX-License-Identifier: GPL-2.0
"""Counts instructions per operation. See Documentation/performance.rst."""

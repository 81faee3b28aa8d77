# SPDX-License-Identifier: GPL-2.0
"""A scriptable RPC-over-RDMA client and server, for conformance tests.

It is written from the RFCs and shares nothing with the kernel's codec, so the
two cannot agree on a mistake.
"""

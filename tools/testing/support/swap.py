# SPDX-License-Identifier: GPL-2.0
"""Swap files on a mount."""

from lab import nfs

MARK = b"swapped!"


def swap_on(pair, mnt, mib, name="swap"):
    pair.server.run(f"""
        cd {nfs.EXPORT}
        fallocate -l {mib}M {name}; chmod 600 {name}; mkswap {name}""")
    pair.client.run(f"swapon {mnt}/{name}")


def page_out(client):
    """Swap out 64 KiB of MARK, with memory to spare. Nothing reads it back."""
    client.run(f"""python3 -ISc 'import mmap
m = mmap.mmap(-1, 65536, mmap.MAP_PRIVATE)
m.write(b"{MARK.decode()}" * {65536 // len(MARK)})
m.madvise(21)  # MADV_PAGEOUT'""")

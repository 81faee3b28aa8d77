# SPDX-License-Identifier: GPL-2.0
"""NFSv4 delegations, whose recall makes nfsd call the client back."""

import time
from contextlib import contextmanager

from lab import nfs

from .workloads import holding_open

# nfsd remembers an earlier test's NFSv4.0 client until its lease ends.
CALLBACKS_ARE_UP = ("grep -qzE 'minor version: [12].*callback state: UP' "
                    "/proc/fs/nfsd/clients/*/info")


@contextmanager
def delegated(pair, mnt, count):
    """The client holds that many new files open, each under a delegation.

    It opens spares: nfsd keeps recalled files in a Bloom filter, and delegates
    no file that happens to match.
    """
    names = [f"{time.monotonic_ns()}-{number}" for number in range(count + 6)]
    pair.server.run(f"""
        cd {nfs.EXPORT}
        for name in {" ".join(names)}; do echo old >$name; done""")
    with holding_open(pair.client, f"""
            cd {mnt}
            for name in {" ".join(names)}; do exec {{fd}}<$name; done
            """) as holder:
        granted = delegations(pair.server, names)
        assert len(granted) >= count
        yield granted[:count]
        holder.finish()


def delegations(server, names):
    """Those of the files that are delegated."""
    locks = server.run("grep DELEG /proc/locks || true")
    inodes = server.run(f"cd {nfs.EXPORT}; stat -c %i {' '.join(names)}")
    return [name for name, inode in zip(names, inodes.split())
            if f":{inode} " in locks]


def overwrite(server, names):
    """Each write waits until the client has returned its delegation."""
    return server.spawn(f"""
        cd {nfs.EXPORT}
        for name in {" ".join(names)}; do echo new >$name & done
        wait""")

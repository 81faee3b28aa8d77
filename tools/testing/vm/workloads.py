# SPDX-License-Identifier: GPL-2.0
"""Traffic that several test files use."""

import random
from contextlib import contextmanager

from lab import Program, nfs

VERSIONS = ["3", "4.0", "4.1", "4.2"]
KIB = 1 << 10
MIB = 1 << 20
PAGE = 4096

IOSWEEP = Program("iosweep", "vm/guest/iosweep.c")


def noise(length, seed=0):
    return random.Random(f"{length} {seed}").randbytes(length)


def extents(lengths, page):
    """Lines for iosweep. Offsets and buffers take every kind of alignment."""
    skews = [0, 1, page // 2, page - 1, 7, 0, 3, page - 4, 512]
    offset = 0
    for index, length in enumerate(lengths):
        if index % 2 == 0:
            offset += -offset % page
        yield f"{offset} {length} {skews[index % len(skews)]}\n"
        offset += length


def iosweep(guest, lengths, *sweeps):
    """Run iosweep over the same extents with each of these arguments."""
    IOSWEEP.install(guest)
    process = guest.spawn("extents=$(</dev/stdin)\n" + "\n".join(
        f'iosweep {arguments} <<<"$extents"' for arguments in sweeps))
    process.write("".join(extents(lengths, guest.root.page_size)).encode())
    counts = process.finish(timeout=120 + len(lengths)).split()
    assert list(map(int, counts)) == [len(lengths)] * len(sweeps)


def exchange(pair, mnt, lengths, *modes):
    """Send each length each way, as one system call on the client.

    The server makes what the client reads and checks what it wrote, on its
    own file system, so that faults in the two directions cannot cancel.
    """
    iosweep(pair.server, lengths, f"write buffered {nfs.EXPORT}/down 1")
    iosweep(pair.client, lengths,
            *(f"read {mode} {mnt}/down 1" for mode in modes),
            *(f"write {mode} {mnt}/up-{mode} 2" for mode in modes))
    iosweep(pair.server, lengths,
            *(f"read buffered {nfs.EXPORT}/up-{mode} 2" for mode in modes))


def fill_directory(server, count):
    """Make the export's "many" hold files with long names; return those."""
    names = [str(i).zfill(100 + i % 155) for i in range(count)]
    touch = server.spawn(f"mkdir {nfs.EXPORT}/many; cd $_; xargs touch")
    touch.write("\n".join(names).encode())
    touch.finish()
    return names


def every_shape(pair, version="4.2"):
    """Mount, and make calls with each kind of chunk and with none.

    Only NFSv4.2 has a call that needs a position-zero Read chunk, and
    the tmpfs of Linux 6.1 does not take it.
    """
    fill_directory(pair.server, 60)
    with pair.mount(version) as mnt:
        pair.client.run(f"""
            cd {mnt}
            for size in 501 70001; do
                dd if=/dev/zero of=file bs=$size count=1 oflag=direct
                dd if=file of=/dev/null bs=$size count=1 iflag=direct
            done
            ls -f many >/dev/null
            if [[ {version} = 4.2 && $(uname -r) != 6.1.* ]]; then
                setfattr -n user.long -v {"x" * 20001} file
            fi""")


@contextmanager
def setting(guest, value, *paths):
    """Give sysctls or module parameters another value for a while."""
    restore = guest.run("\n".join(
        f'echo "echo $(<{path}) >{path}"; echo {value} >{path}'
        for path in paths))
    yield
    guest.run(restore)


def inline_threshold(client, size):
    """Make new connections offer at most this much inline, each way."""
    return setting(client, size, "/proc/sys/sunrpc/rdma_max_inline_read",
                   "/proc/sys/sunrpc/rdma_max_inline_write")


def tasks(events):
    """The RPC tasks that these events are about."""
    return {event.text.split()[0] for event in events}

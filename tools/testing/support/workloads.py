# SPDX-License-Identifier: GPL-2.0
"""Traffic that several test files use."""

import random
import signal
from contextlib import contextmanager

from lab import Program, nfs
from lab.channel import TIMEOUT

VERSIONS = ["3", "4.0", "4.1", "4.2"]
KIB = 1 << 10
MIB = 1 << 20
PAGE = 4096

CHURN = Program("churn", "support/guest/churn.c")
IOSWEEP = Program("iosweep", "support/guest/iosweep.c")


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


@contextmanager
def holding_open(guest, opening, then="", timeout=TIMEOUT):
    """Yield a process that has run opening, and goes on when stdin closes.

    A fault that starts in between meets the I/O alone, not the lookups.
    """
    with guest.spawn(f"""
            {opening}
            echo open; read -r _ || true
            {then}""") as held:
        assert held.readline(timeout) == "open\n"
        yield held


def give_up_on(guest, command):
    """Kill a command that hangs, and wait until its call has been released.

    Without --foreground, timeout would kill itself too, and not wait.
    """
    process = guest.attempt(f"timeout --foreground -s KILL 1 {command}")
    assert process.status == 128 + signal.SIGKILL, str(process)


def reader_of(guest, path, length):
    """holding_open() for one direct read, whose data goes to stdout."""
    return holding_open(guest, f"exec 3<{path}",
                        f"dd bs={length} count=1 iflag=direct <&3")


def writer_of(guest, path, length):
    """holding_open() for one direct write of zeros."""
    return holding_open(
        guest, f"exec 3>{path}",
        f"dd if=/dev/zero bs={length} count=1 oflag=direct >&3")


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
                setfattr -n user.long -v {"x" * 30001} file
            fi""")


@contextmanager
def churning(client, mnt, threads=4, max_length=64 * KIB, mode="direct",
             server=None, name=""):
    """Keep verified I/O going, none of which may fail.

    Yields a function that waits until every thread has moved on. Given the
    server, its own copy of the file is checked at the end.
    """
    CHURN.install(client)
    name = f"churn-{mode}{name}"
    copy = f"/tmp/{name}" if server else ""
    with client.spawn(f"churn {mode} {mnt}/{name} {threads} {max_length} "
                      f"{copy}") as churn:
        def keeps_moving(timeout=45):
            churn.write(b"\n")
            assert churn.readline(timeout) == "moving\n", churn

        keeps_moving()
        yield keeps_moving
        churn.finish()
    if server:
        assert (server.run(f"md5sum <{nfs.EXPORT}/{name}")
                == client.run(f"md5sum <{copy}; rm {copy}"))


@contextmanager
def killable_writer(client, mnt):
    """Yield a process that is doing I/O, for the block to kill."""
    CHURN.install(client)
    with client.spawn(f"exec churn direct {mnt}/victim 4 300000") as victim:
        victim.write(b"\n")
        assert victim.readline() == "moving\n"
        yield victim
        assert victim.wait() == -signal.SIGKILL, victim

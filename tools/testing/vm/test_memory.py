# SPDX-License-Identifier: GPL-2.0
"""The server reuses pages while there is load, and gives them up after it."""

from lab import nfs
from lab.trace import TRACEFS
from support.marks import not_on_debug, ours_alone
from support.observe import CONNECTIONS
from support.packet_faults import netem
from support.settings import MEMORY_BUDGET, setting
from support.workloads import MIB

pytestmark = ours_alone


def pages_freed_by_nfsd(server, action):
    instance = f"{TRACEFS}/instances/frees"
    server.run(f"""
        mkdir {instance}; cd {instance}/events/kmem/mm_page_free
        echo 'comm == "nfsd"' >filter; echo 1 >enable""")
    action()
    return server.run(f"cat {instance}/trace; rmdir {instance}").count("pfn=")


# KASAN frees pages of its own.
@not_on_debug
def test_bulk_io_leaves_the_page_allocator_alone(pair):
    """Each of these calls would otherwise free 256 pages."""
    client, server = pair.ours
    server.run(f"head -c 2M /dev/urandom >{nfs.EXPORT}/file")
    before = server.get(f"{nfs.EXPORT}/file")
    with pair.mount() as mnt:
        freed = pages_freed_by_nfsd(server, lambda: client.run(
            f"dd if={mnt}/file of={mnt}/copy bs=1M iflag=direct oflag=direct"))
        server.wait_until(f"grep -x 'page_bytes: 0' {CONNECTIONS}", 10)
        control = pages_freed_by_nfsd(
            server, lambda: client.run(f"cp {mnt}/copy {mnt}/x; : >{mnt}/x"))
    assert freed < 100 < control
    for name in "file", "copy":
        assert server.get(f"{nfs.EXPORT}/{name}") == before


def test_replies_that_a_slow_link_holds_up_are_limited(pair):
    """The limit is 2 MiB. Each of nfsd's threads and CPUs may add to it."""
    client, server = pair.ours
    server.run(f"head -c 32M /dev/urandom >{nfs.EXPORT}/file")
    with setting(server, 16, MEMORY_BUDGET), \
            netem("rate 100mbit", server), pair.mount("3") as mnt, \
            server.spawn(f"""
                until read -rt 0.1 || [ $? = 1 ]; do
                    [[ $(<{CONNECTIONS}) =~ reply_bytes:\\ ([0-9]+) ]]
                    echo ${{BASH_REMATCH[1]}}
                done""") as sampler:
        digest = client.run(f"dd if={mnt}/file bs=32M iflag=direct | md5sum")
        held = list(map(int, sampler.finish().split()))
    assert 2 * MIB <= max(held) <= 16 * MIB
    assert digest == server.run(f"md5sum <{nfs.EXPORT}/file")

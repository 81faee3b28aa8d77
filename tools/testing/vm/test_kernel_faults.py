# SPDX-License-Identifier: GPL-2.0
"""Faults in the kernel's own code, shown with none of our modules loaded.

limits.rst describes them. When one of these fails, the kernel has been mended:
take the fault out of that page.
"""

import random

import pytest

from lab import memory, modules, nfs, tracing
from lab.nfs import mount_once
from lab.trace import TRACEFS
from peer import nfs4
from peer.rpc import Results
from peer.xdr import u32
from support.injection import injecting
from support.packet_faults import reads_failing
from support.workloads import PAGE, churning

pytestmark = pytest.mark.torture
on_6_12 = pytest.mark.kernels("6.12")

LAST_FRAGMENT = 1 << 31
DATA = random.Random(0).randbytes(8 * PAGE)


@pytest.fixture
def stock(guests):
    for guest in guests:
        modules.load(guest, "stock")
    nfs.start_server(guests[1])
    return guests


def over_tcp(server, *operations):
    """Send one COMPOUND about the export's "file", and return its values."""
    call = nfs4.Compound(nfs4.putrootfh(), nfs4.lookup("file"), *operations)
    talk = server.spawn(f"""
        exec 3<>/dev/tcp/{server.address}/2049
        cat >&3
        mark=$(head -c 4 <&3 | od -An --endian=big -tu4)
        head -c $((mark - {LAST_FRAGMENT})) <&3""")
    talk.write(u32(LAST_FRAGMENT | len(call.whole)) + call.whole)
    return call.values(Results(talk.finish()))


@on_6_12
def test_nfsd_garbles_the_second_read_of_a_compound(stock):
    _, server = stock
    server.put(f"{nfs.EXPORT}/file", DATA)
    first, second = over_tcp(server, nfs4.read(0, 1001), nfs4.read(0, 5002))
    assert first == DATA[:1001] and second != DATA[:5002]


@on_6_12
def test_nfsd_garbles_the_second_write_of_a_compound(stock):
    _, server = stock
    server.put(f"{nfs.EXPORT}/file", b"")
    cut = PAGE + 1000
    over_tcp(server, nfs4.write(0, DATA[:cut]), nfs4.write(cut, DATA[cut:]))
    stored = server.get(f"{nfs.EXPORT}/file")
    assert stored[:cut] == DATA[:cut] and stored[cut:] != DATA[cut:]


@on_6_12
def test_sunrpc_forgets_to_wake_a_writer_of_dstaddr(stock):
    client, server = stock
    with nfs.mounted(client, server, "3", proto="tcp") as mnt, \
            churning(client, mnt, threads=16):
        client.run("""
            file=$(grep -l . /sys/kernel/sunrpc/xprt-switches/*/*-tcp/dstaddr)
            while [ -z "${status-}" ]; do
                timeout 20 tee $file <<<$(cat $file | head -n 1) || status=$?
                sleep 0.1
            done
            [ $status = 124 ]""", timeout=600)


@on_6_12
def test_stock_leaks_a_connection_that_nfsd_has_not_accepted(stock):
    """nfsd listens, but has no thread. The lab then avoids the unloading."""
    client, server = stock
    ids = "rdma resource show cm_id"
    nfs.stop_server(server)
    server.run(f"echo rdma {nfs.PORT} >/proc/fs/nfsd/portlist")
    with client.spawn(mount_once(server.address)):
        server.wait_until(f"{ids} | grep 'state CONNECT'")
        nfs.stop_server(server)
    modules.wait_until_unused(server)
    leaked, = server.run(f"sleep 3; {ids}").splitlines()
    assert "LISTEN" not in leaked and "[rpcrdma]" in leaked
    client.discard()

    modules.unload(server)
    assert server.run(ids) == ""


@on_6_12
def test_soft_roce_loses_its_management_qp_with_its_link(stock):
    """The request to disconnect is what cannot be sent."""
    client, server = stock
    client.run(f"""
        mkdir -p {nfs.MOUNT_POINT}
        {nfs.mount_command(server, "3")}
        ip link set eth0 down
        umount --internal-only --no-canonicalize {nfs.MOUNT_POINT}""")
    client.wait_until("rdma resource show qp | grep 'GSI state ERR'")
    client.run("ip link set eth0 up")
    client.run("sleep 3; rdma resource show qp | grep 'GSI state ERR'")
    for guest in stock:
        guest.discard()


@pytest.mark.kernels("debug")
@pytest.mark.parametrize("provider", ["siw"])
def test_soft_iwarp_leaks_the_page_list_of_an_mr_that_it_cannot_finish(stock):
    client, server = stock
    # The PD's own MR must still be made.
    with injecting(client, ["failslab"], 100, """
            aim() {
                grep -F '[siw]' /proc/kallsyms | sort | grep -w -A 1 $2 | {
                    read start _; echo 0x$start >$1-start
                    read end _; echo 0x$end >$1-end; }
            }
            echo N >ignore-gfp-wait
            aim require siw_mr_add_mem; aim reject siw_get_dma_mr"""):
        # A stale pointer on some stack can hide one leak from kmemleak.
        for _ in range(4):
            client.attempt(f"timeout -s KILL 5 {mount_once(server.address)}")
    leaks = memory.leaks(client)
    assert leaks and all(memory.SIW_PAGE_LIST in leak for leak in leaks)
    client.discard()


@on_6_12
def test_soft_roce_reports_success_for_a_read_that_brought_no_data(stock):
    """The WRITE is short enough for one Read: any later one is flushed."""
    client, server = stock
    with nfs.mounted(client, server, "3") as mnt:
        with reads_failing(client), \
                tracing(server, "rpcrdma/svcrdma_wc_read", kib=8):
            writer = client.spawn(f"dd if=/dev/zero of={mnt}/file "
                                  "bs=8K count=1 oflag=direct")
            server.wait_until(f"grep totalbytes {TRACEFS}/instances/*/trace")
        writer.finish()
    assert "/rxe_comp.c:" in server.kernel_trouble()[0]
    server.discard()

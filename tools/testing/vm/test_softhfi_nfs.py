# SPDX-License-Identifier: GPL-2.0
"""NFS over softhfi. test_data.py runs over it too."""

import re
from contextlib import contextmanager

import pytest

from lab import modules, nfs, tracing
from support.links import link_mtu
from support.marks import in_torture, ours_alone, over
from support.softhfi import counting, device_with
from support.workloads import KIB, MIB, exchange, iosweep, writer_of

LENGTHS = [1, 4 * KIB + 1, 70001, MIB]

# The link and transport headers, and the tail with its pad.
OVERHEAD_OF_16B = 16 + 12 + 12


def only(provider, pairing):
    return pytest.param(provider, marks=pytest.mark.pairings(pairing))


@pytest.mark.parametrize("provider", [
    only("9b", "ours-ours"), only("16b-9b", "ours-stock"),
    only("16b-9b", "stock-ours")])
def test_each_end_sends_in_its_own_format(pair, provider):
    with tracing(pair.client, "softhfi_ibhdrs") as trace, \
            pair.mount() as mnt:
        exchange(pair, mnt, LENGTHS, "direct")

    def kinds(pattern):
        return {event.text.split()[1].replace("IB", "9B").strip("()").lower()
                for event in trace.named(pattern)}

    formats = provider.split("-")
    assert kinds("*_output_ibhdr") == {formats[0]}
    assert kinds("input_ibhdr") == {formats[-1]}


@ours_alone
@over("16b")
def test_the_server_invalidates_the_clients_keys(healthy):
    with healthy.mount("3") as mnt, tracing(
            healthy.client, "softhfi_ibhdrs/input_ibhdr",
            "rpcrdma/xprtrdma_mr_reminv") as trace:
        exchange(healthy, mnt, [70001], "direct")
    on_the_wire = [re.search(r"ieth rkey:(\w+)", event.text)
                   for event in trace.named("input_ibhdr")]
    keys = [match[1] for match in on_the_wire if match]
    assert len(keys) >= 2
    assert {re.search(r":(0x\w+) ", event.text)[1]
            for event in trace.named("xprtrdma_mr_reminv")} == set(keys)


@ours_alone
@over("16b")
def test_the_client_registers_and_invalidates_the_other_keys(healthy):
    """A reply can invalidate one key, and small regions make a call need 3."""
    client = healthy.client
    with device_with(client, "max_mr_pages", 32), \
            healthy.mount("3") as mnt, \
            tracing(client, "rpcrdma/xprtrdma_mr_*",
                    "softhfi/softhfi_completion") as trace:
        exchange(healthy, mnt, [300001], "direct")
    registered, local, remote = (
        len(trace.named(f"xprtrdma_mr_{step}"))
        for step in ("fastreg", "localinv", "reminv"))
    assert registered == local + remote and local >= 2 * 2
    assert ("LOCAL_INV", "SUCCESS") in {
        (event.keys["opcode"], event.keys["status"])
        for event in trace.named("softhfi_completion")}


@ours_alone
@over("16b")
@pytest.mark.parametrize("mtu, proto, packet_size", [
    (1500, "rdma", 1408), (9000, "rdma6", 8 * KIB),
    in_torture(1500, "rdma6", 1376), in_torture(5000, "rdma", 4896)])
def test_packets_fill_the_link_and_are_not_fragmented(healthy, mtu, proto,
                                                      packet_size):
    """A middle packet is a full one, and has no extended header.

    A small window splits a Read into parts that have none, but never the Send
    of an inline WRITE.
    """
    client = healthy.client
    fragments = "nstat -asz | grep -E 'Ip6?(ReasmReqds|FragCreates)'"
    before = client.run(fragments)
    with link_mtu(mtu, client, healthy.server), \
            healthy.mount(proto=proto) as mnt, \
            tracing(client, "softhfi_ibhdrs") as trace:
        exchange(healthy, mnt, [18 * KIB, 128 * KIB], "direct")
    assert client.run(fragments) == before
    for way in "input_ibhdr", "*_output_ibhdr":
        assert {8 * int(re.search(r" len:(\d+)", event.text)[1])
                for event in trace.named(way) if "_MIDDLE" in event.text} == {
                    packet_size + OVERHEAD_OF_16B}


def round_trip(guest, mnt):
    iosweep(guest, LENGTHS, f"write direct {mnt}/file 1",
            f"read buffered {nfs.EXPORT}/file 1", f"read direct {mnt}/file 1")


@ours_alone
@over("16b")
@pytest.mark.parametrize("proto", ["rdma", in_torture("rdma6")])
def test_a_host_mounts_its_own_address(healthy, proto):
    host = healthy.server
    with nfs.mounted(host, host, proto=proto) as mnt, \
            counting(host) as counted:
        round_trip(host, mnt)
    assert counted["rx_bytes"] > 2 * MIB


@contextmanager
def namespace(guest):
    """A namespace with hfi2 on a veth, whose other end has hfi1."""
    guest.run("""
        ip netns add ns
        ip link add outer type veth peer inner netns ns
        ip address add 198.51.100.1/24 dev outer
        ip link set outer up
        rdma link add hfi1 type softhfi netdev outer
        nsenter --net=/run/netns/ns sh -ec '
            ip address add 198.51.100.2/24 dev inner
            ip link set inner up
            rdma link add hfi2 type softhfi netdev inner'""")
    yield "nsenter --net=/run/netns/ns"
    guest.run("ip netns delete ns")
    guest.wait_until("[[ $(ls /sys/class/infiniband) = hfi0 ]]")


@ours_alone
@over("16b")
def test_a_mount_from_inside_a_network_namespace(pair):
    """Deleting the namespace then takes both devices with it."""
    host = pair.server
    with namespace(host) as inside:
        host.run(f"mkdir -p {nfs.MOUNT_POINT}\n{inside} " + nfs.mount_command(
            host, address="198.51.100.1"))
        round_trip(host, nfs.MOUNT_POINT)
        counted = host.run("rdma statistic show link hfi2/1")
        host.run(f"umount {nfs.MOUNT_POINT}")
    assert int(re.search(r"rx_bytes (\d+)", counted)[1]) > MIB


@ours_alone
@over("16b")
@pytest.mark.kernels("7.2", "7.3")
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_io_fails_when_a_containers_network_has_gone(pair, version):
    """In a network namespace, fatal_neterrors is the default."""
    host, mnt = pair.server, nfs.MOUNT_POINT
    with namespace(host) as inside:
        host.run(f"mkdir -p {mnt}\n{inside} " + nfs.mount_command(
            host, version, "hard,wsize=4096", address="198.51.100.1"))
        with writer_of(host, f"{mnt}/file", 128 * KIB) as writer:
            host.run("rdma link delete hfi2; ip link delete outer")
            writer.close_stdin()
            assert writer.wait(timeout=20) != 0
        host.run(f"umount {mnt}")
    assert b"error writing" in writer.stderr


@pytest.mark.torture
@over("9b", "16b", "9b-16b")
def test_the_stock_module_at_both_ends(guests):
    client, server = guests
    for guest in guests:
        modules.load(guest, "stock")
    nfs.start_server(server)
    with nfs.mounted(client, server) as mnt:
        iosweep(client, LENGTHS, f"write direct {mnt}/file 1",
                f"read direct {mnt}/file 1")
    iosweep(server, LENGTHS, f"read buffered {nfs.EXPORT}/file 1")

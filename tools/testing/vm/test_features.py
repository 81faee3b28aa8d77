# SPDX-License-Identifier: GPL-2.0
"""Mount options and NFS features that lean on the transport."""

import random
import re
import time

import pytest

from lab import nfs, tracing
from support.faults import server_stalled
from support.links import second_address
from support.listeners import listening_on
from support.marks import in_make_test, ours_only
from support.observe import (logged, transport, transports, wait_for_event,
                             wait_for_no_connection, xids)
from support.settings import IDLE_TIMEOUT, inline_threshold, setting
from support.workloads import KIB, MIB, churning, exchange, reader_of


def test_ipv6_with_several_connections(healthy):
    with healthy.mount("4.2", "nconnect=4", proto="rdma6") as mnt:
        with churning(healthy.client, mnt, threads=8):
            pass
        each = transports(healthy.client)
        ids = healthy.server.run("rdma resource show cm_id")
    assert [columns["connect_count"] for columns in each] == [1] * 4
    assert all(columns["rpcreceives"] >= 4 for columns in each)
    assert ids.count(f"dst-addr {healthy.client.address6}:") == 4


@in_make_test("ours-ours")
def test_listeners_answer_on_their_own_addresses_only(pair):
    client, server = pair.client, pair.server
    with second_address(server, "192.0.2.11") as other, \
            listening_on(server, server.address, server.address6):
        for proto in "rdma", "rdma6":
            with pair.mount(proto=proto) as mnt:
                client.run(f"echo {proto} >>{mnt}/file")
        elsewhere = client.attempt(nfs.mount_command(
            server, options="retry=0", address=other))
    assert server.get(f"{nfs.EXPORT}/file") == b"rdma\nrdma6\n"
    assert b"Connection refused" in elsewhere.stderr


@in_make_test("ours-ours")
def test_a_deferred_read_keeps_its_write_chunk(pair):
    client, server = pair.client, pair.server
    data = server.spawn(
        f"head -c 70001 /dev/urandom | tee {nfs.EXPORT}/file").finish()
    with pair.mount("3", "actimeo=600") as mnt, \
            reader_of(client, f"{mnt}/file", 70001) as reader:
        with tracing(server, "sunrpc/svc_defer",
                     "rpcrdma/svcrdma_decode_rqst",
                     "rpcrdma/svcrdma_encode_wseg") as trace:
            with server_stalled(server):
                reader.close_stdin()
                wait_for_event(server, "svc_defer")
            assert reader.finish() == data
        assert transport(client)["connect_count"] == 1
    call, deferral, *chunk = trace
    assert xids([call]) == xids([deferral])
    assert {event.name for event in chunk} == {"svcrdma_encode_wseg"}


@pytest.mark.parametrize("threshold", [KIB, ours_only(8 * KIB)])
def test_nfsv3_acls(healthy, threshold):
    """GETACL's reply goes into pages that the transport has to allocate.

    nfsd handles no ACL that is longer than a page, over TCP either.
    """
    client, server = healthy.client, healthy.server
    show = "getfacl --numeric 1 300"
    with inline_threshold(client, threshold), \
            healthy.mount("3", "acl") as mnt, \
            tracing(client, "sunrpc/rpc_stats_latency") as trace:
        listed = client.run(f"""
            cd {mnt}
            for size in 1 300; do
                : >$size
                seq -f u:%g:r 1001 $((1000 + size)) | setfacl -M - $size
            done
            echo 2 >/proc/sys/vm/drop_caches
            {show}""")
    assert listed == server.run(f"cd {nfs.EXPORT}; {show}")
    assert len(re.findall(r"user:\d+:r--", listed)) == 301
    acl_calls = re.findall(r"[GS]ETACL", str(trace))
    assert acl_calls[-3:] == ["SETACL", "GETACL", "GETACL"]


def test_extended_attributes_of_every_size(healthy):
    client, server = healthy.client, healthy.server
    noise = random.Random(0)
    values = {f"user.{size}": noise.randbytes(size)
              for size in (1, 1023, 4097, 8191, 20001, 65536)}
    many = {f"user.{number:0200}": b"x" for number in range(60)}

    def dump(attributes):
        return "# file: file\n" + "".join(
            f"{name}=0x{value.hex()}\n"
            for name, value in sorted(attributes.items())) + "\n"

    def restore(guest, directory, attributes):
        setfattr = guest.spawn(f"cd {directory}; : >>file; "
                               "setfattr --restore=-")
        setfattr.write(dump(attributes).encode())
        setfattr.finish()

    show = "getfattr --dump --encoding=hex file"
    with healthy.mount() as mnt:
        restore(client, mnt, values)
        restore(server, nfs.EXPORT, many)
        assert server.run(f"cd {nfs.EXPORT}; {show}") == dump(values | many)
        assert dump(values | many) == client.run(
            f"echo 2 >/proc/sys/vm/drop_caches; cd {mnt}; {show}")


@in_make_test("ours-ours")
def test_sparse_files(healthy):
    client, server = healthy.client, healthy.server
    with healthy.mount() as mnt, \
            tracing(client, "sunrpc/rpc_stats_latency") as trace:
        client.run(f"""
            for file in /tmp/sparse {mnt}/sparse; do
                seq 40000 | dd of=$file bs=1M seek=1 iflag=fullblock
                fallocate --punch-hole -o {MIB + 5001} -l 70001 $file
                fallocate -o {2 * MIB} -l 5001 $file
            done
            echo 1 >/proc/sys/vm/drop_caches
            cp --sparse=auto {mnt}/sparse /tmp/copy
            cmp /tmp/sparse /tmp/copy
            cmp /tmp/sparse {mnt}/sparse
            rm /tmp/sparse /tmp/copy""")
    blocks = int(server.run(f"stat -c %b {nfs.EXPORT}/sparse"))
    assert blocks * 512 < 200 * KIB
    procedures = {word for event in trace for word in event.text.split()}
    assert {"ALLOCATE", "DEALLOCATE", "SEEK"} <= procedures


@pytest.mark.pairings("ours-ours", "ours-stock")
@in_make_test("ours-ours")
def test_an_idle_connection_closes_quietly_and_returns(healthy):
    client = healthy.client
    with logged(client) as log, setting(client, 2, IDLE_TIMEOUT), \
            tracing(client, "rpcrdma/rpcrdma_disconnect",
                    "rpcrdma/xprtrdma_reply") as trace, \
            healthy.mount("3") as mnt:
        wait_for_no_connection(client, healthy.server)
        exchange(healthy, mnt, [70001], "direct")
    close = trace.named("rpcrdma_disconnect")[0]
    last_reply = trace[trace.index(close) - 1]
    assert close.time - last_reply.time > 1.5
    assert (close.keys["by"], close.keys["cause"]) == ("local", "closed")
    assert log == []


@pytest.mark.torture
def test_the_default_idle_timeout_is_five_minutes(pair):
    with pair.mount("3") as mnt:
        time.sleep(285)
        assert " RC " in pair.server.run("rdma resource show qp")
        time.sleep(15)
        wait_for_no_connection(pair.client, pair.server)
        exchange(pair, mnt, [70001], "direct")


@pytest.mark.pairings("ours-ours", "stock-stock")
def test_a_listener_belongs_to_the_namespace_of_its_server(pair):
    """A second nfsd shares one port with the first, and has one to itself."""
    with pair.server.spawn(f"""
            exec unshare --net --mount bash -ec '
                ip link set lo up
                mount -t tmpfs none /run
                mount -t nfsd none /proc/fs/nfsd; cd /proc/fs/nfsd
                echo -3 >versions
                echo rdma {nfs.PORT} >portlist
                echo rdma 20050 >portlist
                echo 1 >threads
                echo listening; read -r _ || true
                echo 0 >threads'""") as contained:
        assert contained.readline() == "listening\n", contained
        with pair.mount():
            pass
        outside = pair.client.attempt(
            nfs.mount_command(pair.server, options="port=20050,retry=0"))
        contained.finish()
    assert b"Connection refused" in outside.stderr

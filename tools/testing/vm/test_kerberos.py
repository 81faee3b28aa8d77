# SPDX-License-Identifier: GPL-2.0
"""RPCSEC_GSS, which signs or rewrites the buffers that the transport moves."""

import pytest

from lab import kerberos, nfs, tracing
from support.marks import also_over, ours_only, torture_with
from support.workloads import KIB, exchange, fill_directory, reader_of

LENGTHS = [1, 1021, 3999, 4096, 7999, 8193, 19999, 70001, 256 * KIB]


def data_chunks(trace):
    """Chunks that hold file data alone, rather than a whole message."""
    return trace.named("xprtrdma_chunk_write") + [
        event for event in trace.named("xprtrdma_chunk_read")
        if event.number("pos")]


@pytest.mark.parametrize("version", ["4.2", ours_only("3")])
@pytest.mark.any_provider
@also_over("bnxt_re")
@torture_with(provider=["bnxt_re"], version=["3"])
def test_every_flavour_carries_data(healthy, version):
    client, server = healthy.client, healthy.server
    names = fill_directory(server, 60)
    with kerberos.realm(client, server):
        for flavour in "krb5", "krb5i", "krb5p":
            server.run(f"rm -f {nfs.EXPORT}/up-*")
            with healthy.mount(version, f"sec={flavour}") as mnt, \
                    tracing(client, "rpcrdma/xprtrdma_chunk_*") as trace:
                exchange(healthy, mnt, LENGTHS, "direct")
                listed = client.run(f"""
                    [[ $(</proc/mounts) = *,sec={flavour},* ]]
                    cd {mnt}/many; echo *""")
            assert sorted(listed.split()) == sorted(names)
            assert trace.named("xprtrdma_chunk_reply")
            assert bool(data_chunks(trace)) == (flavour == "krb5")


@pytest.mark.pairings("ours-ours", "stock-stock")
@also_over("bnxt_re")
def test_a_large_read_is_the_first_call_under_a_fresh_context(pair):
    """The client can then only guess where the reply's data will start."""
    client, server = pair.client, pair.server
    data = server.spawn(
        f"head -c 70001 /dev/urandom | tee {nfs.EXPORT}/file").finish()
    with kerberos.realm(client, server):
        for flavour in "krb5", "krb5p":
            with pair.mount("3", f"sec={flavour},actimeo=600") as mnt, \
                    reader_of(client, f"{mnt}/file", 70001) as reader:
                server.run("echo 1 >/proc/net/rpc/auth.rpcsec.context/flush")
                with tracing(client, "rpcgss/rpcgss_context",
                             "sunrpc/rpc_stats_latency") as trace:
                    assert reader.finish() == data
            assert trace[0].name == "rpcgss_context"
            assert "nfsv3 READ " in trace[1].text

# SPDX-License-Identifier: GPL-2.0
"""Once installed, our modules are the ones that the kernel loads by itself."""

import pytest

from lab import build, modules, network, nfs
from support.installation import installed
from support.marks import ours_alone


@ours_alone
def test_mount_and_nfsd_load_our_modules(pair):
    client, server = pair.ours
    network.side_by_side(lambda: modules.unload(client),
                         lambda: modules.unload(server))
    with installed(client), installed(server):
        assert modules.loaded(server) is None
        nfs.start_server(server)
        assert modules.loaded(server) == "ours"

        for proto in "rdma", "rdma6":
            modules.wait_until_unused(client)
            client.run("modprobe -r rpcrdma")
            assert modules.loaded(client) is None
            with pair.mount(proto=proto) as mnt:
                client.run(f"echo {proto} >>{mnt}/file")
                assert client.attempt("modprobe -r rpcrdma").status == 1
                client.run("modprobe svcrdma")
            assert modules.loaded(client) == "ours"
    assert server.get(f"{nfs.EXPORT}/file") == b"rdma\nrdma6\n"


@pytest.mark.pairings("ours-stock")
def test_loading_ours_beside_the_stock_module_says_what_to_do(pair):
    server = pair.server
    top = modules.copy_ours(server)
    for name in "xprtrdma", "svcrdma":
        server.run("dmesg --clear")
        assert server.attempt(f"insmod {top}/{build.MODULES[name]}").status
        # Linux 6.1 also logs each event whose name stock has taken.
        line, = [line for line in server.run("dmesg --notime").splitlines()
                 if "taint" not in line and "tracefs" not in line]
        assert line.startswith(name) and '"modprobe -r rpcrdma"' in line

    nfs.stop_server(server)
    modules.wait_until_unused(server)
    with installed(server):
        server.run("modprobe -r rpcrdma; modprobe svcrdma")
        assert modules.loaded(server) == "ours"

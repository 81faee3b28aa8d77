# SPDX-License-Identifier: GPL-2.0
"""Once installed, our modules are the ones that the kernel loads by itself."""

from installation import installed
from lab import modules, network, nfs
from marks import ours_alone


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
            modules.unload(client)
            assert modules.loaded(client) is None
            with pair.mount(proto=proto) as mnt:
                client.run(f"echo {proto} >>{mnt}/file")
            assert modules.loaded(client) == "ours"
    assert server.get(f"{nfs.EXPORT}/file") == b"rdma\nrdma6\n"

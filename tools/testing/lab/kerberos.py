# SPDX-License-Identifier: GPL-2.0
"""An MIT Kerberos realm whose KDC runs on the NFS server."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from . import network, nfs
from .guest import Guest

REALM = "LAB.TEST"
KEYTAB = "/etc/krb5.keytab"


def _configure(guest: Guest, client: Guest, server: Guest) -> None:
    guest.put("/etc/krb5.conf", textwrap.dedent(f"""\
        [libdefaults]
        default_realm = {REALM}
        dns_lookup_kdc = false
        qualify_shortname = ""
        [realms]
        {REALM} = {{
            kdc = {server.address}
        }}
        """).encode())
    guest.put("/etc/hosts", textwrap.dedent(f"""\
        127.0.0.1 localhost
        {client.address} {client.name}
        {server.address} {server.name}
        """).encode())


def _start_kdc(server: Guest) -> None:
    """Start gssproxy too, which accepts contexts on nfsd's behalf."""
    if REALM in server.installed:
        return
    server.run("""
        kdb5_util create -s -P throw-away
        kadmin.local <<<'
            addprinc -randkey nfs/server
            addprinc -randkey nfs/client
            ktadd nfs/server nfs/client'
        krb5kdc &>/dev/null
        gssproxy --daemon &>/dev/null""")
    server.wait_until("[ $(</proc/net/rpc/use-gss-proxy) = 1 ]")
    server.installed.add(REALM)


def _export(server: Guest, flavours: str) -> None:
    server.run(f"exportfs -o sec={flavours},rw,fsid=0,insecure,"
               f"no_root_squash,no_subtree_check '*:{nfs.EXPORT}'")


@contextmanager
def _gssd(client: Guest) -> Iterator[None]:
    """A mount says only "access denied", so a failure shows gssd's log."""
    with client.spawn("exec rpc.gssd -f -vv") as gssd:
        try:
            # The kernel makes no upcall until this pipe is open.
            client.wait_until("[[ $(ls -l /proc/$(pgrep -x rpc.gssd)/fd) = "
                              "*/gssd/clntXX/gssd* ]]")
            yield
        except Exception:
            print(gssd, file=sys.stderr)
            raise


@contextmanager
def realm(client: Guest, server: Guest) -> Iterator[None]:
    """Within the block the export demands Kerberos, and root has a key.

    rpc.gssd stops afterwards, or every NFSv4 mount would use it. The server
    may be its own client.
    """
    def prepare_server() -> None:
        _configure(server, client, server)
        _start_kdc(server)
        _export(server, "krb5:krb5i:krb5p")

    def prepare_client() -> None:
        if client is not server:
            _configure(client, client, server)
        client.run("""
            modprobe rpcsec_gss_krb5
            mkdir -p /run/rpc_pipefs
            mount -t rpc_pipefs none /run/rpc_pipefs""")

    network.side_by_side(prepare_server, prepare_client)
    client.put(KEYTAB, server.get(KEYTAB), 0o600)
    with _gssd(client):
        yield
    client.run("umount --lazy /run/rpc_pipefs")
    _export(server, "sys")

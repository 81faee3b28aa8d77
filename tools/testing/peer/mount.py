# SPDX-License-Identifier: GPL-2.0
"""The kernel's client, mounted on a scripted server."""

from contextlib import suppress

from lab import Guest, Process, nfs

from .endpoint import Disconnected
from .server import ScriptedServer

# A mount has a few GSS contexts, and may connect again to destroy each.
MAX_HANG_UPS = 10


def mount_command(guest: Guest, server: ScriptedServer, version: str = "3",
                  options: str = "hard") -> str:
    """One mount(2), without the probes and retries of mount.nfs."""
    path = nfs.EXPORT if version == "3" else "/"
    return (f"mkdir -p {nfs.MOUNT_POINT}\n"
            f"mount --internal-only -t nfs -o vers={version},proto=rdma,"
            f"addr={guest.address},port={server.port},nolock,{options} "
            f"{guest.address}:{path} {nfs.MOUNT_POINT}")


class Mount:
    """Runs commands that get no answer unless the server is served."""

    def __init__(self, guest: Guest, server: ScriptedServer, version: str,
                 options: str) -> None:
        self.server = server
        self._guest = guest
        self.finish(guest.spawn(
            mount_command(guest, server, version, options)))

    def spawn(self, script: str) -> Process:
        """Starts a script in the mount's root."""
        return self._guest.spawn(f"cd {nfs.MOUNT_POINT}\n{script}")

    def wait(self, process: Process) -> Process:
        """Serves until the process has ended, well or not."""
        self.server.serve_until(lambda: process.status is not None)
        return process

    def finish(self, process: Process) -> bytes:
        """Serves until the process has succeeded, and returns its output."""
        return self.wait(process).finish()

    def run(self, script: str) -> bytes:
        return self.finish(self.spawn(script))

    def unmount(self) -> None:
        """Serves until the transport has gone, which can be after the mount.

        sunrpc ends GSS contexts in the background. Their calls would
        reconnect, and take the one connection of the next scripted server.
        """
        process = self._guest.spawn(f"""
            umount {nfs.MOUNT_POINT}
            while grep -qsx 'port: *{self.server.port}' \
                /sys/kernel/debug/sunrpc/rpc_xprt/*/info; do :; done""")
        # The client may hang up before it has acknowledged a last reply.
        for _ in range(MAX_HANG_UPS):
            with suppress(Disconnected):
                self.wait(process)
        self.finish(process)
        self.server.disconnect()

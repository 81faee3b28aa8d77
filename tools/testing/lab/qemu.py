# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line."""

import functools
import subprocess
from pathlib import Path

from .root import Root

QEMU = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot"]

# The console carries warnings and worse, and nothing else.
KERNEL_ARGS = ("console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off "
               "net.ifnames=0 no_timer_check cryptomgr.notests")


@functools.cache
def kvm_works() -> bool:
    return subprocess.run(
        [*QEMU, "-accel", "kvm", "-cpu", "host", "-S", "-monitor", "stdio"],
        input=b"quit\n", capture_output=True).returncode == 0


def _processor(count_instructions: bool) -> str:
    if count_instructions:
        # Without ERMS and FSRM a copy costs per word, not per byte.
        return ("-accel tcg -smp 1 -icount shift=0,sleep=off "
                "-cpu max,-la57,-erms,-fsrm")
    if kvm_works():
        return "-accel kvm -smp 2 -cpu host"
    # With a thread per CPU, switching tracepoints on and off panics a guest.
    return "-accel tcg,thread=single -smp 2 -cpu max,-la57"


def _quoted(path: Path) -> str:
    return str(path).replace(",", ",,")


def command(root: Root, console: Path, agent_fd: int,
            count_instructions: bool) -> list[str]:
    """A guest with no network, whose disk forgets all that it is given."""
    return [
        # QEMU must not outlive a lab that is killed outright.
        "setpriv", "--pdeathsig", "KILL",
        *QEMU, *_processor(count_instructions).split(), "-m", "2G",
        "-kernel", str(root.vmlinuz), "-initrd", str(root.initramfs()),
        "-append", KERNEL_ARGS, "-serial", f"file:{console}",
        "-drive",
        f"file={_quoted(root.disk)},format=raw,if=virtio,snapshot=on",
        "-chardev", f"socket,id=agent,fd={agent_fd}",
        "-device", "virtio-serial-pci,max_ports=2",
        "-device", "virtserialport,chardev=agent",
    ]


def card(fd: int, guest: int, index: int) -> list[str]:
    """A network card whose cable is one end of a datagram socket pair."""
    return ["-netdev", f"dgram,id=eth{index},local.type=fd,local.str={fd}",
            "-device", f"virtio-net-pci,netdev=eth{index},romfile=,"
                       f"mac=52:54:00:00:{index:02x}:{guest:02x}"]

# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line."""

import os
import subprocess
from pathlib import Path

from . import cache
from .root import Root

# The default machine's ACPI tables take the debug kernel minutes to interpret.
QEMU = ["qemu-system-x86_64", "-machine", "q35,sata=off,smbus=off",
        "-nodefaults", "-display", "none", "-no-reboot"]
KVM = "-accel kvm -smp 2 -cpu host"
# With ERMS or FSRM, an emulated CPU clears and copies memory byte by byte.
CPU = "max,-la57,-erms,-fsrm"

# The console carries warnings and worse, and nothing else.
KERNEL_ARGS = ("console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off "
               "net.ifnames=0 no_timer_check cryptomgr.notests")

# Under KVM, a kernel with no root file system has panicked long before this.
KVM_PROBE_SECONDS = 10


def _boots_under_kvm(root: Root) -> bool:
    try:
        return b"Kernel panic" in subprocess.run(
            [*QEMU, *KVM.split(), "-m", "512", "-kernel", root.vmlinuz,
             "-append", KERNEL_ARGS, "-serial", "stdio"],
            stdin=subprocess.DEVNULL, capture_output=True,
            timeout=KVM_PROBE_SECONDS).stdout
    except subprocess.TimeoutExpired:
        return False


def kvm_works(root: Root) -> bool:
    """Some hosts have a /dev/kvm that opens, but runs no ordinary kernel."""
    def probe(directory: Path) -> None:
        if _boots_under_kvm(root):
            (directory / "works").touch()

    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return (os.access("/dev/kvm", os.R_OK | os.W_OK)
            and (cache.entry("kvm-probe", boot, probe) / "works").exists())


def _processor(root: Root, count_instructions: bool) -> str:
    if count_instructions:
        return f"-accel tcg -smp 1 -icount shift=0,sleep=off -cpu {CPU}"
    if kvm_works(root):
        return KVM
    # With a thread per CPU, switching tracepoints on and off panics a guest.
    # QEMU 7.2's CMPXCHG16B can leave stray bits in EFLAGS, the trap flag too.
    return f"-accel tcg,thread=single -smp 2 -cpu {CPU},-cx16"


def _quoted(path: Path) -> str:
    return str(path).replace(",", ",,")


def command(root: Root, console: Path, agent_fd: int, memory_mib: int,
            count_instructions: bool) -> list[str]:
    """A guest with no network, whose disk forgets all that it is given."""
    return [
        # QEMU must not outlive a lab that is killed outright.
        "setpriv", "--pdeathsig", "KILL",
        *QEMU, *_processor(root, count_instructions).split(),
        "-m", str(memory_mib),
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

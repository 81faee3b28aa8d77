# SPDX-License-Identifier: GPL-2.0
"""The Debian root that guests boot from and that compiles what they run."""

import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache, host

GUEST_FILES = Path(__file__).parent / "guestfiles"


@dataclass(frozen=True)
class Kernel:
    suite: str
    packages: str
    builder: str = ""  # a folder here whose build.sh makes the kernel


KERNELS = {
    "6.1": Kernel("bookworm", "linux-image-amd64 linux-headers-amd64"),
    "6.12": Kernel("bookworm", "linux-image-6.12-amd64 "
                               "linux-headers-6.12-amd64"),
    # No package follows this series, so the release is named.
    "7.2": Kernel("trixie-backports", "linux-image-7.2.12+deb13-amd64 "
                                      "linux-headers-7.2.12+deb13-amd64 "
                                      "linux-base/trixie-backports"),
    "7.3": Kernel("trixie-backports", "linux-image-amd64/trixie-backports "
                                      "linux-headers-amd64/trixie-backports"),
    "debug": Kernel("bookworm", "linux-source-6.12 bc bison flex libelf-dev "
                                "libssl-dev", builder="debug-kernel"),
}
DEFAULT_KERNEL = "6.12"

# tiny-initramfs only keeps the kernel from pulling in initramfs-tools.
PACKAGES = """
    busybox-static kmod mount tiny-initramfs xz-utils
    gcc libc6-dev make sparse libibverbs-dev librdmacm-dev
    ibverbs-providers ibverbs-utils iproute2 rdma-core rdmacm-utils
    nfs-common nfs-kernel-server rpcbind netbase
    gssproxy keyutils krb5-admin-server krb5-kdc krb5-user
    acl attr e2fsprogs nfs4-acl-tools
    ethtool fio iputils-ping perftest procps python3 strace tcpdump trace-cmd
    libdw-dev libglib2.0-dev libjson-c-dev libkmod-dev libncurses-dev
    libnl-genl-3-dev libtraceevent-dev libtracefs-dev pkgconf
    prometheus-node-exporter tmux
""".split()

UNUSED_MODULES = """
    sound drivers/comedi drivers/gpu drivers/hid drivers/hwmon drivers/iio
    drivers/input drivers/media drivers/net/ethernet drivers/net/wireless
    drivers/platform drivers/scsi drivers/staging drivers/usb
""".split()
UNUSED_PATHS = ["/usr/share/doc", "/usr/share/locale", "/usr/share/man",
                *(f"*/modules/*/kernel/{name}" for name in UNUSED_MODULES)]

# Decompressing a module takes an emulated guest longer than loading it.
UNPACK_MODULES = """chroot "$1" sh -ec '
    find /lib/modules -name "*.ko.xz" | xargs -r -P 4 -n 100 unxz
    depmod $(ls /lib/modules)'"""

# Under fakeroot the image gets the archive's owners and the tree the user's.
MAKE_IMAGE = """
    mkdir tree
    tar -xf root.tar -C tree --numeric-owner --exclude='./dev/*'
    /sbin/mke2fs -q -t ext4 -O ^has_journal -d tree disk.img 6G >/dev/null
    rm root.tar
"""


def bootstrap(suite: str, tarball: Path, *options: str,
              architecture: str = "amd64") -> None:
    """Run mmdebstrap against the mirrors that this machine uses."""
    host.check_namespaces()
    base = suite.removesuffix("-backports")
    host.run_logged(
        "mmdebstrap", f"--architectures={architecture}", *options,
        *(f"--aptopt={option}" for option in host.apt_download_options()),
        base, tarball,
        *(f"deb {host.mirror()} {name} main"
          for name in sorted({base, suite})),
        f"deb {host.security_mirror()} {base}-security main")


def unpack_kernel_source(folder: Path, names: Sequence[str]) -> None:
    """Fetch these files and folders of the default kernel's source."""
    package = f"linux-source-{DEFAULT_KERNEL}"
    bootstrap(KERNELS[DEFAULT_KERNEL].suite, folder / "source.tar",
              "--variant=extract", f"--include={package}")
    subprocess.run(
        f"tar -xOf source.tar ./usr/src/{package}.tar.xz | xz -dT0 "
        "| tar -x --strip-components=1 "
        + " ".join(f"{package}/{name}" for name in names),
        shell=True, cwd=folder, check=True)
    (folder / "source.tar").unlink()


def run_in(tree: Path, script: str, workdir: Path,
           *bwrap_options: str | Path) -> None:
    """Run a script with tree as its root.

    It starts in workdir, seen as /mnt, and can write nowhere else. The
    checkout is at /srv.
    """
    status = subprocess.run(
        ["bwrap", "--die-with-parent", "--unshare-pid",
         "--ro-bind", tree, "/", "--dev", "/dev", "--proc", "/proc",
         "--tmpfs", "/tmp", "--ro-bind", host.CHECKOUT, "/srv",
         "--bind", workdir, "/mnt", "--chdir", "/mnt", "--clearenv",
         "--setenv", "PATH", "/usr/sbin:/usr/bin", *bwrap_options,
         "bash", "-euo", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL).returncode
    if status:
        raise host.LabError(f"failed in {workdir}: {script}")


class Root:
    """One kernel with its headers and user space, made on first use."""

    architecture = "x86_64"
    page_size = 4096

    def __init__(self, kernel: str | Path = DEFAULT_KERNEL) -> None:
        """Takes a name in KERNELS, or a folder that make_root() has filled."""
        host.install(["lab"])
        self.path = _cached_root(kernel) if isinstance(kernel, str) else kernel
        self.tree = self.path / "tree"
        self.disk = self.path / "disk.img"
        self.vmlinuz, = self.tree.glob("boot/vmlinuz-*")
        self.release = self.vmlinuz.name.removeprefix("vmlinuz-")
        self.is_debug = self.release.endswith("-debug")

    def run(self, script: str, workdir: Path) -> None:
        """Run a script on the host's CPU with the root's tools."""
        run_in(self.tree, script, workdir)

    def initramfs(self) -> Path:
        """Apart from the disk, so that editing the agent is cheap."""
        sources = [path.read_bytes() for path in sorted(GUEST_FILES.iterdir())
                   if path.is_file()]
        script = Path("/srv", GUEST_FILES.relative_to(host.CHECKOUT),
                      "make-initramfs.sh")
        return cache.entry(
            "initramfs", (self.path.name, self.release, sources),
            lambda path: self.run(f"sh {script} {self.release}", path)
        ) / "initramfs"


def _builder_files(kernel: Kernel) -> list[Path]:
    if not kernel.builder:
        return []
    return sorted((Path(__file__).parent / kernel.builder).iterdir())


def hooks(script: str, files: Sequence[Path]) -> list[str]:
    """mmdebstrap's options to put files in /tmp, and run the one named."""
    steps = [f"upload {shlex.quote(str(path))} /tmp/{path.name}"
             for path in files]
    return [f"--customize-hook={step}"
            for step in [*steps, f'chroot "$1" sh /tmp/{script}'] if files]


def _options(kernel: Kernel) -> list[str]:
    return [
        "--variant=apt",
        "--include=" + ",".join(PACKAGES + kernel.packages.split()),
        *(f"--dpkgopt=path-exclude={path}/*" for path in UNUSED_PATHS),
        "--dpkgopt=force-unsafe-io",
        f"--customize-hook={UNPACK_MODULES}",
    ]


def make_root(kernel: Kernel, path: Path, *last_hooks: str) -> None:
    bootstrap(kernel.suite, path / "root.tar",
              *hooks("build.sh", _builder_files(kernel)), *_options(kernel),
              *last_hooks)
    host.progress("writing the disk image")
    subprocess.run(["fakeroot", "sh", "-ec", MAKE_IMAGE], cwd=path, check=True)


def _cached_root(name: str) -> Path:
    kernel = KERNELS[name]
    scripts = [path.read_bytes() for path in _builder_files(kernel)]
    return cache.entry(f"root-{name}",
                       (kernel, _options(kernel), MAKE_IMAGE, scripts),
                       lambda path: make_root(kernel, path))

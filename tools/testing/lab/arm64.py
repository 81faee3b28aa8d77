# SPDX-License-Identifier: GPL-2.0
"""A root for arm64 guests with 64 KiB pages, made without running arm64 code.

Debian has no kernel with such pages, so one is cross-compiled. The guests'
packages are only unpacked: to configure them would take binfmt_misc, which
is a change to the host's kernel.
"""

import shutil
import subprocess
from pathlib import Path

from . import cache, host
from .root import KERNELS, Root, bootstrap, run_in

NAME = "arm64"
SUITE = "trixie"
FILES = Path(__file__).parent / "arm64-files"

TOOLS = """
    bc bison busybox-static flex gcc gcc-aarch64-linux-gnu kmod libc6-dev
    libc6-dev-arm64-cross linux-source-6.12 make xz-utils
""".split()
PACKAGES = """
    base-files base-passwd bash coreutils dash diffutils findutils grep
    libc-bin mawk sed util-linux busybox-static kmod mount
    iproute2 nfs-common nfs-kernel-server rpcbind netbase
    gssproxy krb5-admin-server krb5-kdc krb5-user
    attr fio procps python3
""".split()

CROSS_COMPILE = "aarch64-linux-gnu-"
CROSS_SETTINGS = ["--setenv", "ARCH", "arm64",
                  "--setenv", "CROSS_COMPILE", CROSS_COMPILE,
                  "--setenv", "CC", f"{CROSS_COMPILE}gcc"]


def _tools() -> Path:
    """An x86-64 root with the cross compiler and the kernel's source."""
    def fill(path: Path) -> None:
        bootstrap(SUITE, path / "tools.tar", "--variant=apt",
                  "--dpkgopt=force-unsafe-io", f"--include={','.join(TOOLS)}")
        subprocess.run("tar -xf tools.tar --exclude='./dev/*' && rm tools.tar",
                       shell=True, cwd=path, check=True)
        for mount_point in "guest", "usr/lib/modules":
            (path / mount_point).mkdir(exist_ok=True)

    return cache.entry("arm64-tools", (SUITE, TOOLS), fill)


def _kernel(tools: Path) -> Path:
    """The kernel, its modules and its headers, laid out as in a root."""
    script = FILES / "build-kernel.sh"

    def fill(path: Path) -> None:
        run_in(tools, f"sh /srv/{script.relative_to(host.CHECKOUT)}", path,
               *CROSS_SETTINGS)
        shutil.rmtree(path / "linux")

    recipe = tools.name, script.read_bytes(), (FILES / "config").read_bytes()
    return cache.entry("arm64-kernel", recipe, fill) / "tree"


def _root(kernel: Path) -> Path:
    script = FILES / "make-disk.sh"

    def fill(path: Path) -> None:
        bootstrap(SUITE, path / "root.tar", "--variant=extract",
                  f"--include={','.join(PACKAGES)}", architecture="arm64")
        subprocess.run(["fakeroot", "sh", script, kernel], cwd=path,
                       check=True)

    recipe = kernel.parent.name, SUITE, PACKAGES, script.read_bytes()
    return cache.entry(f"root-{NAME}", recipe, fill)


class Arm64Root(Root):
    architecture = "aarch64"
    page_size = 65536

    def __init__(self) -> None:
        host.install(["lab"])
        self._tools = _tools()
        super().__init__(_root(_kernel(self._tools)))

    def run(self, script: str, workdir: Path) -> None:
        """Among the cross tools, with the guest's files below $GUEST_ROOT."""
        run_in(self._tools, script, workdir, *CROSS_SETTINGS,
               "--ro-bind", self.tree / "usr/lib/modules", "/usr/lib/modules",
               "--ro-bind", self.tree, "/guest",
               "--setenv", "GUEST_ROOT", "/guest")


# What --kernel takes.
ROOTS = [*KERNELS, NAME]


def root_named(name: str) -> Root:
    return Arm64Root() if name == NAME else Root(name)

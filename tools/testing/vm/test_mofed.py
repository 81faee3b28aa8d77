# SPDX-License-Identifier: GPL-2.0
"""Our modules on a stand-in for the RDMA core of MOFED and DOCA.

It is Debian's core with soft-RoCE, rebuilt outside the kernel's tree with
other structures, and installed where theirs is.
"""

import os
import platform
import shutil

import pytest

from lab import build, cache, modules, network, nfs
from lab.root import DEFAULT_KERNEL, unpack_kernel_source
from support.observe import CONNECTIONS
from support.workloads import MIB, iosweep

pytestmark = [pytest.mark.shipping, pytest.mark.kernels(DEFAULT_KERNEL)]

SOURCE = ["include/rdma", "include/uapi/rdma", "drivers/infiniband/core",
          "drivers/infiniband/sw/rxe"]

# As with theirs, the structures come out right only after compat-2.6.h, which
# includes the kernel's headers; and autoconf.h wraps the kernel's.
BUILD_CORE = rf"""
    mkdir compat include/{{linux,generated}} dummies
    echo '#define STAND_IN_PADDING u64 padding[8];' >compat/config.h
    printf '#include %s\n' '"../../compat/config.h"' '<linux/module.h>' \
        >include/linux/compat-2.6.h
    echo '#include_next <generated/autoconf.h>' >include/generated/autoconf.h
    sed -Ei '/^struct (ib_cq|ib_mr|ib_qp|rdma_cm_id) \{{/a STAND_IN_PADDING' \
        include/rdma/{{ib_verbs,rdma_cm}}.h
    [ $(cat include/rdma/*.h | grep -c STAND_IN_PADDING) = 4 ]
    echo KVERSION=$release >configure.mk.kernel

    for name in {" ".join(build.MODULES)}; do
        printf '%s\n' 'MODULE_LICENSE("GPL");' \
            "MODULE_DESCRIPTION(\"$name dummy kernel module\");" \
            >dummies/$name.c
        echo "obj-m += $name.o" >>dummies/Kbuild
    done
    cat >Kbuild <<'END'
LINUXINCLUDE := -I/mnt/include -I/mnt/include/uapi $(LINUXINCLUDE) \
    -include linux/compat-2.6.h
obj-m := drivers/infiniband/core/ drivers/infiniband/sw/rxe/ dummies/
END
    make -s -j$(nproc) -C /lib/modules/$release/build M=$PWD KCFLAGS=-g0 \
        CONFIG_DEBUG_INFO_BTF_MODULES=
    mkdir modules
    mv $(find drivers dummies -name '*.ko') modules
    rm -r drivers dummies
"""


@pytest.fixture(scope="module")
def core(root):
    def fill(path):
        unpack_kernel_source(path, SOURCE)
        root.run(f"release={root.release}\n{BUILD_CORE}", path)

    return cache.entry("mofed", (root.path.name, root.release, BUILD_CORE),
                       fill)


@pytest.fixture(scope="module")
def installation(root, core):
    """A tar file of their modules, what make install adds, and depmod's lists.

    Their RPMs' rules for depmod put the dummy modules before updates/.
    """
    directory = cache.build_dir(root.path.name, "mofed")
    # kbuild() deletes what is neither hidden nor in the checkout.
    machine, release = directory / ".machine", f"lib/modules/{root.release}"
    with cache.locked(directory):
        shutil.rmtree(machine, ignore_errors=True)
        shutil.copytree(core, machine / "usr/src/ofa_kernel"
                        / platform.machine() / root.release)
        shutil.copytree(core / "modules",
                        machine / release / "extra/mlnx-ofa_kernel")
        (machine / "etc/depmod.d").mkdir(parents=True)
        (machine / "etc/depmod.d/zz01-mlnx-ofa_kernel.conf").write_text(
            "".join(f"override {name.removesuffix('.ko')} * "
                    "extra/mlnx-ofa_kernel\n"
                    for name in os.listdir(core / "modules")))

        build.kbuild(root, directory, "modules_install KCFLAGS='-Werror -g0' "
                     "CONFIG_DEBUG_INFO_BTF_MODULES= "
                     "OFA_SYSROOT=/mnt/.machine DESTDIR=/mnt/.machine")
        root.run(f"""
            cd .machine
            ln -s /{release}/kernel {release}
            cp /{release}/modules.{{order,builtin,builtin.modinfo}} {release}
            depmod -b $PWD -C etc/depmod.d -C lib/depmod.d {root.release}
            rm {release}/kernel
            tar -cf ../installed.tar -C lib .""", directory)
        return (directory / "installed.tar").read_bytes()


@pytest.fixture(scope="module")
def machine(root, installation):
    """A guest that has changed over to the stand-in."""
    with network.single(root) as guest:
        network.boot(guest)
        guest.put("/tmp/installed.tar", installation)
        guest.run("""
            rdma link delete rxe0
            rmmod rdma_ucm rdma_cm iw_cm ib_cm rdma_rxe ib_uverbs ib_core
            tar -xf /tmp/installed.tar -C /lib/
            modprobe -a rdma_rxe rdma_ucm sunrpc
            rdma link add rxe0 type rxe netdev eth0""")
        assert "O" in guest.run("cat /sys/module/ib_core/taint")
        yield guest
        assert not guest.kernel_trouble(), guest.console_tail()


def test_a_build_for_the_kernels_own_core_is_refused(machine):
    module = f"{modules.copy_ours(machine)}/{build.MODULES['rpcrdma']}"
    assert machine.attempt(f"insmod {module}").status
    assert ("rpcrdma: disagrees about version of symbol rdma_create_qp"
            in machine.run("dmesg"))


@pytest.mark.parametrize("version", ["3", "4.2"])
def test_a_build_for_their_core_is_autoloaded_and_moves_data(machine, version):
    lengths = [1, 4096, 70001, MIB]
    nfs.start_server(machine)
    with nfs.mounted(machine, machine, version) as mnt:
        iosweep(machine, lengths,
                f"write buffered {nfs.EXPORT}/down-{version} 1",
                f"read direct {mnt}/down-{version} 1",
                f"write direct {mnt}/up-{version} 2",
                f"read buffered {nfs.EXPORT}/up-{version} 2")
        connections = machine.run(f"cat {CONNECTIONS}")
    assert "role: client" in connections and "role: server" in connections
    assert machine.attempt("modinfo softhfi").status

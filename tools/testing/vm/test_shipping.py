# SPDX-License-Identifier: GPL-2.0
"""Each way to install, on a new Debian machine, by the manual's commands.

They take the last commit. What compiles runs on the host's CPU, while the
machine's disk is being made; a guest then boots from that disk.
"""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest

from lab import Root, host, modules, network, nfs
from lab.root import DEFAULT_KERNEL, KERNELS, bootstrap, hooks, make_root
from support import manual
from support.observe import CONNECTIONS

pytestmark = pytest.mark.shipping

KERNEL = KERNELS[DEFAULT_KERNEL]
BUILDER = host.TESTING / "lab/debug-kernel"
BUILT = "/root/project/tools/packaging/build"
RELEASE_1_0 = "f8a5e73"

# The kernel that runs meanwhile is the host's, so uname must not tell of it.
PREAMBLE = """
    set -eux
    export DEBIAN_FRONTEND=noninteractive MAKEFLAGS=-j$(nproc)
    echo 'APT { Get::Assume-Yes 1; Install-Recommends 0; }' \
        >/etc/apt/apt.conf.d/unattended
    uname() { ls /lib/modules; }
    fails() { if "$@" >/tmp/failure 2>&1; then exit 1; fi; cat /tmp/failure; }
    [ ! -d /lib/modules ] || export KDIR=/lib/modules/$(uname -r)/build
"""
CLONE = """
    apt-get install git make
    git clone -q file:///tmp/project.git /root/project
    cd /root/project
"""
# Where make deb leaves them.
PLACE_PACKAGES = f"""
    mkdir -p {BUILT}
    mv /tmp/*.deb {BUILT}
    cd /root/project
"""


def job(folder, script, *files):
    """Turns a script into mmdebstrap's options. It can clone the project."""
    subprocess.run(["git", "clone", "-q", "--bare", "--depth=1",
                    host.CHECKOUT.as_uri(), folder / "project.git"],
                   check=True)
    (folder / "job.sh").write_text(PREAMBLE + script)
    return [f"--customize-hook=copy-in {folder}/project.git /tmp",
            *hooks("job.sh", [folder / "job.sh", *files])]


@pytest.fixture
def doing(tmp_path):
    yield partial(job, tmp_path)
    shutil.rmtree(tmp_path)


@contextmanager
def booted(folder, options):
    make_root(KERNEL, folder, *options)
    with network.single(Root(folder)) as guest:
        network.boot(guest)
        yield guest
        assert not guest.kernel_trouble(), guest.console_tail()


def serve_and_mount(guest):
    """Nothing loads a transport but the kernel itself."""
    nfs.start_server(guest)
    manual.name_the_server(guest, guest)
    guest.run(manual.commands("mount") + f"""
        head -c 1000001 /dev/urandom >/tmp/data
        dd if=/tmp/data of=/mnt/file bs=1M oflag=direct
        cmp /tmp/data {nfs.EXPORT}/export/file
        grep -q 'proto=rdma' /proc/mounts""")


def runs_ours(guest):
    """Only ours list their connections, as modules or built in."""
    listing = guest.attempt(f"cat {CONNECTIONS}").stdout.decode()
    return "role: client" in listing and "role: server" in listing


def try_the_tools(guest):
    guest.run("trace-cmd record -e rpcrdma "
              "dd if=/mnt/file of=/dev/null bs=1M iflag=direct")
    assert json.loads(guest.run("rdmatrace summary --json"))["rpcs"] > 0
    assert guest.run("trace-cmd report") != guest.run("trace-cmd report -N")
    assert guest.run("rpcrdmactl check") == "No problem found\n"
    plugins = guest.run("trace-cmd list -P")
    assert "plugin_rpcrdma.so" in plugins and "plugin_hfi1.so" in plugins


def running_version(guest):
    """The one that the loaded modules, their files and the tools all give."""
    version, = set(guest.run("""
        for name in rpcrdma xprtrdma svcrdma softhfi; do
            cat /sys/module/$name/version
            modinfo -F version $name | grep .
        done
        rpcrdmactl --version | cut -d ' ' -f 2
        rdmatrace --version | cut -d ' ' -f 2""").splitlines())
    return version


def use_and_remove(guest, removal):
    """Returns the version that ran."""
    serve_and_mount(guest)
    assert runs_ours(guest)
    try_the_tools(guest)
    guest.run(manual.commands("softhfi"))
    guest.run("rdma link delete hfi0")
    version = running_version(guest)

    nfs.unmount_all(guest)
    nfs.stop_server(guest)
    modules.wait_until_unused(guest)
    guest.run("cd /root/project\n" + manual.commands("unload", removal),
              timeout=1800)
    serve_and_mount(guest)
    assert not runs_ours(guest)
    assert guest.attempt("command -v rdmatrace || modinfo softhfi").status
    return version


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """They pass lintian. The tools install alone, where there is no kernel."""
    folder = tmp_path_factory.mktemp("packages")
    options = job(folder, f"""
        {CLONE}
        {manual.commands("build-packages")}
        cd {BUILT}
        apt-get install lintian ./rpcrdma-tools_*.deb
        lintian --allow-root --fail-on error,warning *.changes
        version=$(dpkg-query -Wf '${{Version}}' rpcrdma-tools)
        [ "$(rdmatrace --version)" = "rdmatrace $version" ]
        [ "$(rpcrdmactl --version)" = "rpcrdmactl $version" ]
        apt-get install kmod systemd
        units=$(dpkg -L rpcrdma-tools | grep 'system/rpcrdma-')
        systemd-analyze verify --man=no $units >/tmp/warnings 2>&1 || true
        diff /dev/null /tmp/warnings
        [ ! -e /usr/src/rpcrdma-$version ]""")
    bootstrap(KERNEL.suite, "/dev/null", "--variant=apt", *options,
              f"--customize-hook=sync-out {BUILT} {folder}")
    return sorted(folder.glob("rpcrdma-*s_*.deb"))


def test_the_packages_build_and_pass_lintian(packages):
    assert [path.name.partition("_")[0] for path in packages] == [
        "rpcrdma-dkms", "rpcrdma-tools"]


def version_of(packages):
    version, = {path.name.split("_")[1] for path in packages}
    return version


def test_installing_the_packages(doing, packages, tmp_path):
    options = doing(PLACE_PACKAGES + manual.commands("install-packages"),
                    *packages)
    with booted(tmp_path, options) as guest:
        assert use_and_remove(guest, "remove-packages") == version_of(packages)


def test_upgrading_from_1_0_and_going_back(doing, packages, tmp_path):
    """The modules of 1.0 have no version, so they cannot pass for today's."""
    old = tmp_path / "old.tar"
    subprocess.run(["git", "-C", host.CHECKOUT, "archive", "-o", old,
                    RELEASE_1_0], check=True)
    version = version_of(packages)
    options = doing(f"""
        mkdir /tmp/old
        cd /tmp/old
        tar -xf /tmp/old.tar
        {manual.commands("build-packages", "install-packages")}
        dkms status | grep '^rpcrdma/1.0, .*: installed'
        modinfo -k $(uname -r) -n rpcrdma | grep /updates/

        {PLACE_PACKAGES}
        {manual.commands("install-packages")}
        [ "$(dkms status | cut -d , -f 1)" = rpcrdma/{version} ]
        [ "$(ls -d /usr/src/rpcrdma-*)" = /usr/src/rpcrdma-{version} ]
        """, old, *packages)
    with booted(tmp_path, options) as guest:
        assert use_and_remove(guest, "remove-packages") == version
        assert not guest.run("find /lib/modules /usr/src /var/lib/dkms "
                             "-name '*rdma*' -path '*/dkms/*' -o "
                             "-name 'rpcrdma-*'")


def test_the_package_yields_to_nvidias_and_waits_for_its_core(doing, packages):
    """Empty stand-ins have the names of NVIDIA's packages and DKMS modules."""
    bootstrap(KERNEL.suite, "/dev/null", "--variant=apt", *doing("""
        apt-get install dkms
        cd /tmp
        mkdir -p stand-in/DEBIAN
        for name in mlnx-nfsrdma-dkms mlnx-nfsrdma-modules; do
            printf '%s\\n' "Package: $name" 'Version: 1' 'Architecture: all' \\
                'Maintainer: nobody' 'Description: a stand-in' \\
                >stand-in/DEBIAN/control
            dpkg-deb -b stand-in stand-in.deb
            dpkg -i stand-in.deb
            fails dpkg -i rpcrdma-dkms_*.deb
            grep "rpcrdma-dkms conflicts with $name" failure
            dpkg --purge $name
        done
        dpkg -i rpcrdma-dkms_*.deb

        # This kernel has no headers, so every build that is tried fails.
        fails dkms autoinstall -k 6.12.0
        [ $(grep -c 'missing dependencies' failure) = 0 ]
        for core in mlnx-ofed-kernel mlnx-ofa_kernel; do
            mkdir /usr/src/$core-1
            printf '%s\\n' PACKAGE_NAME=$core PACKAGE_VERSION=1 \\
                DEST_MODULE_LOCATION=/updates AUTOINSTALL=yes \\
                >/usr/src/$core-1/dkms.conf
            dkms add $core/1
            fails dkms autoinstall -k 6.12.0
            grep "^rpcrdma/.* missing dependencies: $core$" failure
            rm -r /var/lib/dkms/$core
        done""", *packages))


@pytest.fixture(scope="module")
def rpms(tmp_path_factory):
    """They pass rpmlint. With them comes rpcrdma-dkms of a version 9.9."""
    folder = tmp_path_factory.mktemp("rpms")
    options = job(folder, f"""
        {CLONE}
        {manual.commands("tool-libraries")}
        apt-get install rpm rpmlint
        make rpm
        rpmlint --strict -c tools/packaging/rpm/rpmlint.toml {BUILT}/*.rpm

        sed -i 's/"[0-9.]*"$/"9.9"/' include/uapi/linux/rpcrdma_release.h
        make rpm RPMFLAGS='--without tools' O=/tmp/next
        mv /tmp/next/*.noarch.rpm {BUILT}/next.rpm""")
    bootstrap(KERNEL.suite, "/dev/null", "--variant=apt", *options,
              f"--customize-hook=sync-out {BUILT} {folder}")
    return sorted(set(folder.glob("*.rpm")) - set(folder.glob("*.src.rpm")))


def test_the_rpms_build_and_pass_rpmlint(rpms):
    assert [re.split(r"-\d", path.name)[0] for path in rpms] == [
        "next.rpm", "rpcrdma-dkms", "rpcrdma-tools"]


# DKMS and depmod take the root for Rocky's. In the place of its rpcrdma.ko is
# one of a higher version than ours, as with NVIDIA's stack.
LIKE_ROCKY = f"""
    apt-get install tiny-initramfs {KERNEL.packages} dkms rpm systemd \\
        trace-cmd libarchive13 libdw1 libglib2.0-0 libjson-c5 libncursesw6 \\
        libnl-genl-3-200 libtracecmd1
    rm /etc/os-release
    printf 'ID=rocky\\nID_LIKE="rhel centos fedora"\\n' >/etc/os-release
    mkdir -p /etc/depmod.d
    echo search updates extra built-in weak-updates >/etc/depmod.d/dist.conf
    printf '#!/bin/sh\\ntouch /tmp/weakly-linked\\n' >/sbin/weak-modules
    chmod +x /sbin/weak-modules

    release=$(uname -r)
    tree=/lib/modules/$release
    mkdir /tmp/placeholder
    cd /tmp/placeholder
    echo 'obj-m := rpcrdma.o' >Kbuild
    printf '%s\\n' '#include <linux/module.h>' 'MODULE_LICENSE("GPL");' \\
        'MODULE_VERSION("99");' >rpcrdma.c
    make -C $tree/build M=$PWD
    xz <rpcrdma.ko >$tree/kernel/net/sunrpc/xprtrdma/rpcrdma.ko.xz
    cd /tmp

    versions() {{ modinfo -k $release -F version "$@" | xargs; }}
    installed() {{
        [ "$(versions rpcrdma xprtrdma svcrdma softhfi)" = "$1 $1 $1 $1" ]
        [ "$(dkms status | cut -d ' ' -f 1,4)" = "rpcrdma/$1, installed" ]
    }}
"""
RPM_CONFLICTS = """
    for name in mlnx-nfsrdma mlnx-nfsrdma-dkms kmod-mlnx-nfsrdma; do
        printf '%s\\n' "Name: $name" 'Version: 1' 'Release: 1' \\
            'License: none' 'Summary: A stand-in' \\
            %description %files >stand-in.spec
        rpmbuild -bb --define '_rpmdir /tmp' stand-in.spec
        rpm -i x86_64/$name-1-1.*.rpm
        fails rpm -i rpcrdma-dkms-*.rpm
        grep "$name conflicts with rpcrdma-dkms" failure
        rpm -e $name
    done
"""
# A placeholder where NVIDIA's RPMs have it, with their rule for depmod. First
# ours are where RHEL's weak-modules links them for a new kernel.
OURS_COME_FIRST = """
    mv $tree/extra $tree/weak-updates
    install -D -t $tree/extra/mlnx-ofa_kernel placeholder/rpcrdma.ko
    echo 'override rpcrdma * extra/mlnx-ofa_kernel' >/etc/depmod.d/zz01.conf
    depmod $release
    modinfo -k $release -n rpcrdma | grep /weak-updates/rpcrdma.ko
    cp $tree/weak-updates/* $tree/extra
    depmod $release
    modinfo -k $release -n rpcrdma | grep /extra/rpcrdma.ko
    rm -r $tree/weak-updates $tree/extra/mlnx-ofa_kernel
"""


def test_installing_upgrading_and_erasing_the_rpms(doing, rpms):
    """rpm knows nothing of what dpkg has installed, hence --nodeps."""
    bootstrap(KERNEL.suite, "/dev/null", "--variant=apt", *doing(f"""
        {LIKE_ROCKY}
        {RPM_CONFLICTS}
        rpm -i --nodeps rpcrdma-*.rpm
        version=$(rpm -q --qf '%{{VERSION}}' rpcrdma-dkms)
        installed $version
        [ "$(rdmatrace --version)" = "rdmatrace $version" ]
        [ "$(rpcrdmactl --version)" = "rpcrdmactl $version" ]
        ls /usr/lib64/traceevent/plugins/plugin_rpcrdma.so \\
            /usr/share/man/man1/rdmatrace.1.gz \\
            /usr/share/man/man8/rpcrdmactl.8.gz
        systemctl is-enabled rpcrdma-multipath.service
        fails systemctl is-enabled rpcrdma-metrics.timer
        [ ! -e weakly-linked ]
        {OURS_COME_FIRST}

        rpm --reinstall --nodeps rpcrdma-dkms-*.rpm
        installed $version
        rpm -U --nodeps next.rpm
        installed 9.9

        # The headers of an old kernel are often removed before it.
        rm $tree/build
        rpm -e rpcrdma-dkms rpcrdma-tools
        [ "$(versions rpcrdma)" = 99 ]
        [ -z "$(dkms status)" ]
        [ -z "$(find $tree /usr/src /etc/systemd -name 'softhfi*' \\
            -o -name 'rpcrdma-*')" ]""", *rpms))


def test_installing_from_a_clone(doing, tmp_path):
    options = doing(CLONE + manual.commands("tool-libraries", "make-install"))
    with booted(tmp_path, options) as guest:
        use_and_remove(guest, "make-uninstall")


def test_arm64_builds_without_softhfi(doing, packages):
    """Its headers are only unpacked, as their package wants its own gcc."""
    bootstrap(KERNEL.suite, "/dev/null", "--variant=apt",
              "--architectures=amd64,arm64", *doing(f"""
        {CLONE}
        headers=$(apt-cache depends linux-headers-6.12-arm64:arm64 |
                  grep -o 'linux-headers-6.12[.][^:]*')
        release=${{headers#linux-headers-}}
        apt-get install gcc-aarch64-linux-gnu sparse \
            ${{headers%arm64}}common linux-kbuild-${{release%-arm64}}
        (cd /tmp; apt-get download $headers:arm64; dpkg-deb -x $headers* root
         rm $headers*; cp -a root/usr/src/$headers /usr/src)
        export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-

        make KDIR=/usr/src/$headers W=1 KCFLAGS=-Werror C=1 \
            CF='-Wsparse-error -Wbitwise -D__CHECK_ENDIAN__' >/tmp/make.log
        [ $(grep -c '^Skipping softhfi' /tmp/make.log) = 1 ]
        [ $(find -name '*.ko' | xargs readelf -h | grep -c AArch64) = 3 ]

        {PLACE_PACKAGES}
        apt-get install ./tools/packaging/build/rpcrdma-dkms_*.deb
        dkms build $(dkms status | cut -d : -f 1) -k $release -a aarch64 \
            --kernelsourcedir /usr/src/$headers >/tmp/dkms.log
        [ $(grep -c '^Skipping softhfi' /tmp/dkms.log) = 1 ]
        [ $(find /var/lib/dkms -name '*.ko*' | wc -l) = 3 ]""", *packages))


def built_in_configuration():
    """The debug kernel's without its checks, with NFS and RDMA built in."""
    text = (BUILDER / "config").read_text().partition("CONFIG_GCOV")[0]
    text = re.sub(r"((?:INFINIBAND|RDMA|NFS|RPCSEC)\w*)=m", r"\1=y", text)
    return text + "".join(f"CONFIG_{name}=y\n" for name in (
        "DETECT_HUNG_TASK", "SUNRPC_SVC_RDMA", "RDMA_SOFTHFI"))


def test_the_graft_builds_into_a_kernel_that_mounts(doing, tmp_path):
    (tmp_path / "config").write_text(built_in_configuration())
    options = doing(f"""
        {CLONE}
        apt-get install {KERNELS["debug"].packages}
        mkdir /tmp/linux
        ln -s /tmp/linux ../linux
        tar -xf /usr/src/linux-source-*.xz -C /tmp/linux --strip-components=1
        {manual.commands("graft", "graft")}

        cd /tmp/linux
        for without in XPRT:xprt:svc SVC:svc:xprt; do
            set -- $(echo $without | tr : ' ')
            sed "s/^\\(CONFIG_SUNRPC_$1_RDMA\\)=y/\\1=n/" /tmp/config >/tmp/one
            make -s KCONFIG_ALLCONFIG=/tmp/one allnoconfig
            make -s net/sunrpc/
            ar -t net/sunrpc/built-in.a >/tmp/objects
            grep -q /$3rdma/ /tmp/objects
            if grep /$2rdma/ /tmp/objects; then exit 1; fi
        done
        rm -r /boot/* /lib/modules/*
        sh /tmp/build.sh""", tmp_path / "config", BUILDER / "build.sh")
    with booted(tmp_path, options) as guest:
        serve_and_mount(guest)
        assert runs_ours(guest) and "rdma" not in guest.run("lsmod")
        guest.run("umount /mnt; rdma link delete rxe0\n"
                  + manual.commands("softhfi"))
        serve_and_mount(guest)

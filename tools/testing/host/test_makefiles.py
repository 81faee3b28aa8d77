# SPDX-License-Identifier: GPL-2.0
"""The Makefiles' messages and decisions, and where they install the tools."""

import platform
import shutil
import subprocess

import pytest

from lab import build, host, tools

RELEASE = "5.14.0-570.30.1.el9_6"
EARLIER = "5.14.0-570.12.1.el9_6"
ARCH = platform.machine()

# What probes.mk requires of any kernel.
OLDEST_HEADERS = {
    "linux/sunrpc/svc_xprt.h": "xpo_release_ctxt",
    "linux/sunrpc/sched.h": "rpc_task_gfp_mask",
    "trace/misc/sunrpc.h": "SUNRPC_TRACE_TASK_SPECIFIER",
    "net/genetlink.h": "GENL_REQ_ATTR_CHECK",
    "linux/random.h": "get_random_u16",
    "linux/list.h": "list_count_nodes",
    "linux/timer.h": "timer_delete_sync",
}

# Reads our Makefile as Kbuild does, and prints what it would compile with.
KBUILD = """
src := $(M)
srctree := $(CURDIR)
objtree := $(CURDIR)
ifeq ($(MAKECMDGOALS),modules)
include include/config/auto.conf
endif
KERNELRELEASE := $(notdir $(realpath ..))
include $(M)/Makefile
modules clean:
\t$(info $(LINUXINCLUDE) $(subdir-ccflags-y) $(KBUILD_EXTRA_SYMBOLS) $(obj-m))
"""


def make(*arguments):
    return subprocess.run(["make", "-s", "-C", host.CHECKOUT, *arguments],
                          capture_output=True, text=True)


def test_missing_headers_get_one_message(tmp_path):
    result = make(f"KDIR={tmp_path}")
    line, = result.stderr.splitlines()
    assert result.returncode and f"No kernel headers in {tmp_path}" in line


class Machine:
    """Just the files from which the top Makefile decides how to build."""

    def __init__(self, top):
        self.top = top
        self.modules = top / "lib/modules" / RELEASE
        self.kdir = self.modules / "build"
        self.variables = [f"OFA_SYSROOT={top}", f"DESTDIR={top}"]
        self.put(self.kdir / "Makefile", KBUILD)
        self.header("generated/utsrelease.h",
                    f'#define UTS_RELEASE "{RELEASE}"')
        self.header("config/auto.conf", "".join(
            f"CONFIG_{name}=y\n" for name in (
                "MODULES", "SUNRPC", "INFINIBAND_ADDR_TRANS",
                "INFINIBAND_RDMAVT", "NET_UDP_TUNNEL")))
        for name, text in OLDEST_HEADERS.items():
            self.header(name, text)
        self.put(self.modules / "kernel/drivers/infiniband/core/ib_core.ko")

    def put(self, path, text=""):
        path = self.top / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def header(self, name, text):
        self.put(self.kdir / "include" / name, text)

    def add_their_core(self, release=RELEASE):
        return self.put(f"lib/modules/{release}/updates/dkms/ib_core.ko.xz")

    def add_their_tree(self, place=f"ofa_kernel/{ARCH}/{RELEASE}",
                       release=RELEASE):
        tree = self.top / "usr/src" / place
        for name in ("Module.symvers", "include/rdma/ib_verbs.h",
                     "include/linux/compat-2.6.h"):
            self.put(tree / name)
        self.put(tree / "configure.mk.kernel", f"KVERSION={release}\n")
        return tree

    def add_module(self, path, description):
        """Enough of one for modinfo."""
        source = ('const char info[] __attribute__((section(".modinfo"))) = '
                  f'"description={description}";')
        subprocess.run(["gcc", "-xc", "-c", "-", "-o", self.put(path)],
                       input=source, text=True, check=True)

    def make(self, *arguments):
        return make(f"KDIR={self.kdir}", *self.variables, *arguments)

    def kbuild(self, *arguments):
        """As DKMS does it: the top Makefile is read by Kbuild alone."""
        return make("-C", self.kdir, f"M={host.CHECKOUT}", *self.variables,
                    *arguments)

    def flags(self, *arguments):
        result = self.kbuild("modules", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    def tree_used(self, *arguments):
        """Headers and symbols go together, and softhfi with neither."""
        flags = self.flags(*arguments)
        listed = self.make("list-modules", *arguments).stdout.split()
        symbols = [word for word in flags if word.endswith("/Module.symvers")]
        if not symbols:
            assert "drivers/infiniband/sw/softhfi/" in flags
            assert listed == [*build.MODULES.values(), *build.DRIVER.values()]
            return None
        tree = self.top / symbols[0].removesuffix("/Module.symvers")
        assert flags[:2] == [f"-I{host.CHECKOUT}/include", f"-I{tree}/include"]
        assert "drivers/infiniband/sw/softhfi/" not in flags
        assert listed == [*build.MODULES.values()]
        return tree

    def refusal(self, *arguments):
        """The same from make as from DKMS. Cleaning must still work."""
        messages = set()
        for run in self.make, self.kbuild:
            result = run("modules", *arguments)
            assert result.returncode
            messages.add(result.stderr.splitlines()[0].partition("*** ")[2])
        assert self.kbuild("clean", *arguments).returncode == 0
        message, = messages
        return message

    def install(self):
        """From a copy of the source in which the modules seem to be built."""
        source = self.top / "source"
        for name in "Makefile", "tools/packaging/rpcrdma-remove.conf":
            self.put(source / name, (host.CHECKOUT / name).read_text())
        shutil.copytree(host.CHECKOUT / "include/compat",
                        source / "include/compat", dirs_exist_ok=True)
        for path in (build.MODULES | build.DRIVER).values():
            self.add_module(source / path, "RPC-over-RDMA core")
        return self.make("-C", source, "--old-file=modules", "modules_install")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("header, name", OLDEST_HEADERS.items())
def test_a_kernel_that_is_too_old_is_told_what_it_lacks(machine, header, name):
    machine.header(header, "")
    assert f"{RELEASE} is too old, as it lacks {name}" in machine.refusal()


@pytest.mark.parametrize("header, text, flag", [
    ("trace/trace_events.h", "#define __assign_str(dst, src)",
     "-DCOMPAT_ASSIGN_STR_SOURCE"),
    ("net/udp_tunnel.h", "u16 ip6cb_flags);", "-DCOMPAT_TUNNEL6_FLAGS"),
    ("linux/swap.h", "void mm_account_reclaimed_pages(unsigned long pages)",
     "-DCOMPAT_NO_RECLAIM_ACCOUNT"),
    ("linux/export.h",
     '#define EXPORT_SYMBOL_NS_GPL(sym, ns) __EXPORT_SYMBOL(sym, "GPL", ns)',
     "-DRPCRDMA='\"RPCRDMA\"'")])
def test_a_backport_changes_its_own_probe_alone(machine, header, text, flag):
    before = set(machine.flags())
    machine.header(header, text)
    assert set(machine.flags()) ^ before == {flag}


def test_a_kernel_in_c89_does_not_hold_us_to_it(machine):
    assert "-std=gnu11" in machine.flags("KBUILD_CFLAGS=-std=gnu89")
    assert "-std=gnu11" not in machine.flags("KBUILD_CFLAGS=-std=gnu17")


def test_softhfi_can_be_left_out(machine):
    assert "drivers/infiniband/sw/softhfi/" not in machine.flags("SOFTHFI=n")
    assert "softhfi" not in machine.make("list-modules", "SOFTHFI=n").stdout


@pytest.mark.parametrize("place", [
    f"ofa_kernel-dkms/{ARCH}/{RELEASE}", f"ofa_kernel/{ARCH}/{RELEASE}",
    f"ofa_kernel/{RELEASE}", "ofa_kernel/default"])
def test_mofed_is_found_in_each_of_its_layouts(machine, place):
    machine.add_their_core()
    machine.add_their_tree(f"ofa_kernel/{ARCH}/{EARLIER}", EARLIER)
    tree = machine.add_their_tree(place)
    assert machine.tree_used() == tree
    assert machine.make().stdout.splitlines()[:2] == [
        "Skipping softhfi: it needs rdmavt, which MOFED and DOCA lack",
        f"Building against the RDMA core in {tree}"]


def test_only_the_rdma_probes_read_their_headers(machine):
    machine.add_their_core()
    tree = machine.add_their_tree()
    machine.header("rdma/ib_verbs.h", "resize_user_cq")
    machine.put(tree / "include/rdma/ib_verbs.h", "struct ib_dmah")
    machine.put(tree / "include/linux/workqueue.h", "#define WQ_PERCPU 0")
    assert {"-DCOMPAT_RESIZE_USER_CQ", "-DCOMPAT_DMA_HANDLES",
            "-DCOMPAT_PERCPU_WORKQUEUE"} & set(machine.flags()) == {
                "-DCOMPAT_DMA_HANDLES"}


def test_a_core_in_weak_updates_gets_the_headers_of_its_own_build(machine):
    link = machine.modules / "weak-updates/ib_core.ko.xz"
    link.parent.mkdir()
    link.symlink_to(machine.add_their_core(EARLIER))
    tree = machine.add_their_tree(f"ofa_kernel/{ARCH}/{EARLIER}", EARLIER)
    assert machine.tree_used() == tree


def test_mofed_for_another_kernel_is_left_alone(machine):
    machine.add_their_core(EARLIER)
    machine.add_their_tree("ofa_kernel/default", EARLIER)
    assert machine.tree_used() is None


def test_their_core_without_its_headers_stops_the_build(machine):
    core = machine.add_their_core()
    other = machine.add_their_tree("ofa_kernel/default", EARLIER)
    message = machine.refusal()
    assert f"loads {core}" in message and "set OFA_DIR" in message
    assert machine.tree_used(f"OFA_DIR={other}") == other
    assert machine.tree_used("OFA_DIR=none") is None
    assert "OFA_DIR must be" in machine.refusal(f"OFA_DIR={machine.kdir}")


def test_their_headers_without_their_core_stop_the_build(machine):
    machine.add_their_tree()
    assert f"not installed for Linux {RELEASE}" in machine.refusal()


def test_a_core_that_dkms_has_yet_to_build_stops_the_build(machine):
    machine.put("var/lib/dkms/mlnx-ofed-kernel/25.10/source/dkms.conf")
    assert f"not installed for Linux {RELEASE}" in machine.refusal()


@pytest.mark.parametrize("place", ["updates", "updates/dkms",
                                   "extra/mlnx-nfsrdma"])
def test_installing_does_not_hide_mlnx_nfsrdma(machine, place):
    theirs = machine.modules / place / "rpcrdma.ko"
    machine.add_module(theirs, "RPC/RDMA Transport")
    result = machine.install()
    assert result.returncode and f"would hide {theirs}" in result.stderr
    assert "GPUDirect Storage" in result.stderr
    assert list(machine.modules.rglob("*rdma.ko")) == [theirs]


def test_installing_overrides_their_dummy_and_our_last_build(machine):
    machine.add_their_core()
    machine.add_their_tree()
    machine.add_module(machine.modules / "extra/mlnx-ofa_kernel/rpcrdma.ko",
                       "rpcrdma dummy kernel module")
    for _ in range(2):
        assert machine.install().returncode == 0
    rule, = machine.top.glob("lib/depmod.d/*")
    assert "override rpcrdma * updates\n" in rule.read_text()
    assert machine.make("--old-file=tools_uninstall",
                        "uninstall").returncode == 0
    assert not rule.exists()


def test_the_graft_refuses_what_is_not_a_kernel(tmp_path):
    result = make("graft", f"TREE={tmp_path}")
    assert result.returncode and "not the source of Linux" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_graft_has_what_the_probes_find_in_its_tree(machine):
    flags = {flag for flag in machine.flags() if flag.startswith("-DCOMPAT")}
    tree = machine.kdir
    machine.put(tree / "Makefile", "VERSION = 6\nPATCHLEVEL = 12\n")
    for name in ("net/sunrpc/xprt.c", "net/sunrpc/Kconfig",
                 "net/sunrpc/Makefile", "drivers/infiniband/Kconfig",
                 "drivers/infiniband/sw/Makefile"):
        machine.put(tree / name)

    assert make("-j2", "-w", "graft", f"TREE={tree}").returncode == 0
    for path in (build.MODULES | build.DRIVER).values():
        last = (tree / path).with_name("Makefile").read_text().splitlines()[-1]
        assert flags and set(last.split()) == {"ccflags-y", "+=", *flags}


def test_the_tools_install_and_uninstall_below_a_prefix(tmp_path):
    def files():
        return sorted(str(path.relative_to(stage / "opt/x"))
                      for path in stage.rglob("*") if path.is_file())

    stage = tmp_path / "a stage"
    where = f"DESTDIR={stage}", "PREFIX=/opt/x", f"O={tools.build()}"
    assert make("tools_install", *where).returncode == 0
    assert files() == ["bin/rdmatrace", "bin/rpcrdmactl",
                       "lib/systemd/system-generators/rpcrdma-fstab-generator",
                       "lib/systemd/system/rpcrdma-metrics.service",
                       "lib/systemd/system/rpcrdma-metrics.timer",
                       "lib/systemd/system/rpcrdma-multipath.service",
                       "lib/systemd/system/rpcrdma-wait@.service",
                       "lib/traceevent/plugins/plugin_hfi1.so",
                       "lib/traceevent/plugins/plugin_rpcrdma.so",
                       "share/bash-completion/completions/rdmatrace",
                       "share/bash-completion/completions/rpcrdmactl",
                       "share/man/man1/rdmatrace.1",
                       "share/man/man8/rpcrdmactl.8",
                       "share/rpcrdma/alerts.yml"]
    assert "\nExecStart=/opt/x/bin/rpcrdmactl metrics" in (
        stage / "opt/x/lib/systemd/system/rpcrdma-metrics.service").read_text()
    assert make("tools_uninstall", *where).returncode == 0
    assert files() == []


@pytest.mark.parametrize("prefix, folder", [
    ("/usr/local", "usr/lib/*/traceevent/plugins"),
    ("/home/me/.local", "home/me/.local/lib/traceevent/plugins")])
def test_plugins_are_installed_where_trace_cmd_looks(tmp_path, prefix, folder):
    def make(target):
        subprocess.run(
            ["make", "-sC", host.CHECKOUT / "tools/tracing/plugins", target,
             f"O={tools.build()}/plugins", f"DESTDIR={tmp_path}",
             f"PREFIX={prefix}"], check=True)
        return sorted(path.name for path in tmp_path.glob(f"{folder}/*"))

    assert make("install") == ["plugin_hfi1.so", "plugin_rpcrdma.so"]
    assert make("uninstall") == []

# SPDX-License-Identifier: GPL-2.0
"""Guests for tests: shared while all is well, replaced after any failure."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

import pytest

from lab import (Guest, LabError, Timeout, coverage, filters, memory, modules,
                 network, nfs, ports, providers, qemu, tracing)
from lab.arm64 import ROOTS, root_named
from lab.guest import MEMORY_MIB
from lab.root import DEFAULT_KERNEL
from lab.topology import AS_TESTED, NO_DEVICE, PAIR, is_server
from support import adapter
from support.observe import CONNECTIONS

NETWORK = pytest.StashKey[network.Network]()


def pytest_addoption(parser):
    parser.addoption("--kernel", choices=ROOTS, default=DEFAULT_KERNEL)
    parser.addoption("--cpus", type=int, default=qemu.CPUS,
                     help="of each guest")
    parser.addoption("--pairings", default="ours-ours,ours-stock,stock-ours",
                     help="CLIENT-SERVER transports for the pair fixture")
    parser.addoption("--provider", choices=providers.PROVIDERS, default="rxe",
                     help="for the tests that do not ask for one")
    parser.addoption("--seed", type=int, default=1, help="of random faults")
    parser.addoption("--faults", type=int, default=20,
                     help="random faults in each test of them")


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("also_over")
    if marker and metafunc.config.getoption("provider") == "rxe":
        metafunc.parametrize("provider", ["rxe", *marker.args])
    if "pair" in metafunc.fixturenames:
        metafunc.parametrize(
            "pairing", metafunc.config.getoption("pairings").split(","))


def topology_of(item):
    marker = item.get_closest_marker("topology")
    return marker.args if marker else PAIR


def memory_of(item, guest):
    """In MiB."""
    marker = item.get_closest_marker("memory")
    return marker.kwargs.get(guest, MEMORY_MIB) if marker else MEMORY_MIB


def parameter(item, name):
    params = item.callspec.params if hasattr(item, "callspec") else {}
    return params.get(name, "")


def providers_of(item):
    """That of each guest's eth0, by guest."""
    tested = parameter(item, "provider") or item.config.getoption("provider")
    return ports.first_providers(topology_of(item), tested)


def hardware_of(item):
    """Each guest's memory and kind of DMA, which only a boot can change."""
    return {guest: (memory_of(item, guest), providers.PROVIDERS[name].dma)
            for guest, name in providers_of(item).items()}


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(config, items):
    """Group tests by machine, provider and pairing: a change takes seconds."""
    def pairing(item):
        return parameter(item, "pairing")

    def group(item):
        """Soft-RoCE first, for tests that take the machines as they are."""
        hardware = hardware_of(item).values()
        return (len(hardware), [-mib for mib, _ in hardware],
                [dma for _, dma in hardware],
                [name.replace("rxe", "")
                 for name in providers_of(item).values()], pairing(item))

    def wanted(item):
        """A run on an adapter, or on arm64, leaves out other devices."""
        asked = config.getoption("provider")
        alone = (providers.PROVIDERS[asked].dma
                 or config.getoption("kernel") == "arm64")
        named = {parameter(item, "provider"),
                 *(cable.device for cable in topology_of(item))}
        if alone and named - {"", asked, AS_TESTED, NO_DEVICE}:
            return False
        choices = {"pairings": pairing(item),
                   "kernels": config.getoption("kernel")}
        return all(choice in marker.args for name, choice in choices.items()
                   for marker in item.iter_markers(name) if choice)

    for item in items:
        if any(all(parameter(item, name) in values
                   for name, values in marker.kwargs.items())
               for marker in item.iter_markers("torture_with")):
            item.add_marker("torture")
    config.hook.pytest_deselected(
        items=[item for item in items if not wanted(item)])
    items[:] = sorted(filter(wanted, items), key=group)


def all_guests(config):
    lab = config.stash.get(NETWORK, None)
    return list(lab.guests.values()) if lab else []


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Fail on kernel trouble; after a failure, show consoles and power off."""
    report = (yield).get_result()
    guests = [guest for guest in all_guests(item.config) if guest.console()]
    trouble = [f"{guest}: {line}" for guest in guests
               for line in guest.kernel_trouble()]
    if trouble and not report.failed:
        report.outcome = "failed"
        report.longrepr = "\n".join(["the kernel complained:", *trouble])
    if call.excinfo and call.excinfo.errisinstance(Timeout):
        for guest in guests:
            guest.report_blocked_tasks()
    if report.failed:
        report.sections += [(f"{guest} console", guest.console_tail())
                            for guest in guests]
        for guest in all_guests(item.config):
            if guest.running and item.config.getoption("kernel") == "debug":
                with suppress(LabError):
                    coverage.collect(guest)
            guest.discard()


@pytest.fixture(scope="session")
def root(pytestconfig):
    return root_named(pytestconfig.getoption("kernel"))


@pytest.fixture(scope="session")
def lab(pytestconfig, root):
    with network.several(root) as lab:
        for guest in lab.guests.values():
            guest.cpus = pytestconfig.getoption("cpus")
        pytestconfig.stash[NETWORK] = lab
        yield lab
        del pytestconfig.stash[NETWORK]
        network.side_by_side(*(partial(examine, guest) for guest
                               in lab.guests.values() if guest.running))


@pytest.fixture(scope="session")
def machines(lab):
    """The client and the server, which may not be running."""
    return lab.guests["client"], lab.guests["server"]


@pytest.fixture(autouse=True)
def hardware(request):
    """Power off the guests that lack the test's cables, memory or DMA."""
    lab = request.config.stash.get(NETWORK, None)
    if not lab:
        return
    lab.wire(topology_of(request.node), examine)
    for name, (mib, dma) in hardware_of(request.node).items():
        guest = lab.guests[name]
        if guest.running and (mib, dma) != (guest.memory_mib, guest.dma):
            examine(guest)
        guest.set_memory(mib)
        guest.set_dma(dma)
        guest.cpus = request.config.getoption("cpus")


def examine(guest):
    """Before a debug kernel is powered off, take its coverage and leaks."""
    if not guest.root.is_debug:
        return
    coverage.collect(guest)
    leaks = "".join(leak for leak in memory.leaks(guest)
                    if memory.SIW_PAGE_LIST not in leak)
    assert not leaks, f"{guest.name}:\n{leaks}"


def tidy(guest):
    if guest.running:
        guest.run(f"""
            {nfs.UNMOUNT_ALL}
            shopt -s nullglob dotglob
            set -- {nfs.EXPORT}/*
            (($# == 0)) || exec find {nfs.EXPORT} -mindepth 1 -delete""")


def drop_stale_connections(server):
    """End the connections of a client that vanished in an earlier test.

    The server would give them up by itself, with errors, during a later one.
    """
    server.run(f"""
        [ -e {CONNECTIONS} ] || exit 0
        for _ in 1 2 3 4 5; do
            [[ $(<{CONNECTIONS}) = *'role: server'* ]] || exit 0
            sleep 0.1
        done
        echo 0 >/proc/fs/nfsd/threads""")


@pytest.fixture
def provider(pytestconfig):
    """The guests' RDMA device. Parametrise this for softhfi."""
    return pytestconfig.getoption("provider")


@pytest.fixture
def guest(machines, provider):
    """One running guest, with whatever modules the last test left in it."""
    _, server = machines
    providers.use(server, providers.of_pair(provider)[1])
    yield server
    tidy(server)


@pytest.fixture
def cables(request, lab, provider):
    """Each cable's ports by guest, with every guest of the topology up."""
    with ports.configured(lab, topology_of(request.node), provider) as cables:
        running = guests_on(cables)
        for guest in running:
            # The small arm64 kernel has no traffic control.
            if request.config.getoption("kernel") != "arm64":
                filters.prepare(guest)
            if is_server(guest.name):
                drop_stale_connections(guest)
        yield cables
        for guest in running:
            tidy(guest)


def guests_on(cables):
    """Clients first, as they must unmount before the exports are emptied."""
    return sorted({port.guest for cable in cables for port in cable.values()},
                  key=lambda guest: is_server(guest.name))


@pytest.fixture
def guests(cables, machines):
    """A running (client, server), with whatever modules were left in them."""
    return machines


@dataclass
class Pair:
    client: Guest
    server: Guest
    client_is_ours: bool
    server_is_ours: bool

    @property
    def ours(self):
        """The guests that run our modules."""
        return ([self.client] * self.client_is_ours
                + [self.server] * self.server_is_ours)

    def mount(self, version="4.2", options="", **where):
        return nfs.mounted(self.client, self.server, version, options, **where)


@pytest.fixture
def pair(request, cables, guests, pairing):
    """A client and a running nfsd, once for each pairing of transports.

    A topology's other clients and servers are prepared like these two.
    """
    client, server = guests
    client_transport, server_transport = pairing.split("-")

    def prepare(guest):
        if is_server(guest.name):
            modules.load(guest, server_transport)
            nfs.start_server(guest)
        else:
            modules.load(guest, client_transport)
            if "nfs" not in guest.installed:
                guest.run("modprobe -a nfsv3 nfsv4")
                guest.installed.add("nfs")

    everyone = guests_on(cables)
    network.side_by_side(*(partial(prepare, guest) for guest in everyone))
    with adapter.proving_dma(everyone, request.node):
        yield Pair(client, server,
                   client_transport == "ours", server_transport == "ours")


@pytest.fixture
def healthy(pair):
    """The pair, of which our modules must fire no event of trouble."""
    trouble = "rpcrdma/*_err*", "rpcrdma/*_failed"
    with ExitStack() as stack:
        traces = [stack.enter_context(tracing(guest, *trouble, kib=64,
                                              keep_enabled=True))
                  for guest in pair.ours]
        yield pair
        if not all(guest.running for guest in pair.ours):
            stack.pop_all()
    assert [event for trace in traces for event in trace] == []

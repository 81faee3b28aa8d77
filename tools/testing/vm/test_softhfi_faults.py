# SPDX-License-Identifier: GPL-2.0
"""NFS over softhfi, on bad links and on devices that come and go."""

import time

import pytest

from lab.hold import holding
from lab.providers import ADD_SOFTHFI, DRIVER
from lab.trace import TRACEFS, tracing
from support.installation import installed
from support.marks import in_torture, ours_alone, over
from support.observe import connection, transport, wait_for_log
from support.packet_faults import netem
from support.softhfi import counting
from support.workloads import KIB, MIB, churning, exchange

pytestmark = over("16b")

# For netem, and what shows that each has happened.
FAULTS = {
    "loss 5%": "retransmits",
    "delay 3ms reorder 90%": "out_of_order",
    "duplicate 10%": "duplicates",
    "corrupt 10%": "bad_checksums",
}


def bad_checksums(guest):
    """The UDP stack drops these before the driver can count them."""
    return int(guest.run("nstat -asz UdpInCsumErrors").split()[2])


@ours_alone
@pytest.mark.parametrize("faults", [
    list(FAULTS), *(in_torture([fault]) for fault in FAULTS)], ids=" ".join)
def test_data_crosses_a_bad_link_on_one_connection(healthy, faults):
    client, server = healthy.client, healthy.server
    before = bad_checksums(client)
    with healthy.mount() as mnt, netem(" ".join(faults), client, server), \
            counting(client) as counted:
        exchange(healthy, mnt, [1, 70001, MIB, *[8 * KIB] * 60], "direct")
        assert transport(client)["connect_count"] == 1
    counted["bad_checksums"] = bad_checksums(client) - before
    assert [fault for fault in faults if not counted[FAULTS[fault]]] == []


@pytest.mark.torture
def test_half_a_minute_on_a_link_with_every_fault(pair):
    with pair.mount() as mnt, churning(pair.client, mnt, 8, MIB,
                                       server=pair.server) as keeps_moving, \
            netem(" ".join(FAULTS), pair.client, pair.server):
        end = time.monotonic() + 30
        while time.monotonic() < end:
            keeps_moving(90)


def bring_up(guest, netdev="eth0"):
    """Linux forgets an interface's IPv6 addresses when it goes down."""
    guest.run(f"""
        ip link set {netdev} up
        ip address replace {guest.address6}/64 dev {netdev} nodad""")


@ours_alone
@pytest.mark.parametrize("side, seconds", [
    ("client", 6), in_torture("server", 6), in_torture("client", 0),
    in_torture("client", 30)])
def test_io_resumes_when_the_link_comes_back(pair, side, seconds):
    """Six seconds are more than a connection's retries last."""
    guest = getattr(pair, side)
    with pair.mount("3") as mnt, churning(pair.client, mnt) as keeps_moving:
        guest.run("ip link set eth0 down")
        assert "state DOWN" in guest.run("rdma link show")
        time.sleep(seconds)
        bring_up(guest)
        keeps_moving(90)
        assert "state ACTIVE" in guest.run("rdma link show")
        assert not seconds or transport(pair.client)["connect_count"] > 1


@ours_alone
def test_a_local_port_that_goes_down_is_named(pair):
    client = pair.client
    with pair.mount("3") as mnt, \
            tracing(client, "rpcrdma/rpcrdma_port_event") as trace:
        conn = str(connection(client)["conn"])
        client.run("dmesg --clear; ip link set eth0 down")
        statfs = client.spawn(f"stat -f {mnt}")
        wait_for_log(client, "; the local port is down")
        bring_up(client)
        statfs.finish(timeout=90)
    assert trace[0].keys == {"device": "hfi0", "port_num": "1",
                             "state": "down", "conn": conn}


@ours_alone
@pytest.mark.parametrize("side", [in_torture("client"), "server"])
def test_the_device_is_deleted_and_the_driver_unloaded_under_load(pair, side,
                                                                  provider):
    guest = getattr(pair, side)
    with pair.mount("3") as mnt, churning(pair.client, mnt) as keeps_moving:
        guest.run(f"rdma link delete hfi0; {ADD_SOFTHFI}", timeout=30)
        keeps_moving()
        guest.run(f"""
            rmmod softhfi
            [[ -z $(ls /sys/class/infiniband) && -z $(ss -Hlun sport 4792) ]]
            [ ! -e {TRACEFS}/events/softhfi_ibhdrs ]
            insmod {DRIVER} wire_format={provider}
            {ADD_SOFTHFI}""", timeout=30)
        keeps_moving()


@ours_alone
@pytest.mark.parametrize("side", ["client", in_torture("server")])
def test_the_netdev_is_deleted_under_load(pair, side):
    guest = getattr(pair, side)
    mac = guest.run("cat /sys/class/net/eth0/address").strip()
    add_netdev = f"""
        ip link add link eth0 name upper address {mac} type macvlan \
            mode passthru
        ip address add {guest.address}/24 dev upper
        ip link set upper up
        rdma link add hfi0 type softhfi netdev upper"""
    no_device = "[[ -z $(ls /sys/class/infiniband) ]]"
    guest.run(f"""
        rdma link delete hfi0
        ip address delete {guest.address}/24 dev eth0
        {add_netdev}""")
    with pair.mount("3") as mnt, churning(pair.client, mnt) as keeps_moving:
        guest.run("ip link delete upper", timeout=30)
        guest.wait_until(no_device)
        guest.run(add_netdev)
        keeps_moving()
    guest.run("ip link delete upper")
    guest.wait_until(no_device)
    guest.run(f"ip address add {guest.address}/24 dev eth0; {ADD_SOFTHFI}")


def test_adding_a_link_loads_the_installed_driver(guest):
    with installed(guest):
        guest.run(f"rmmod softhfi; {ADD_SOFTHFI}")
    assert guest.run("cat /sys/module/softhfi/parameters/wire_format "
                     "/sys/class/infiniband/hfi0/ports/1/state"
                     ) == "16b\n4: ACTIVE\n"


@pytest.mark.parametrize("command", [
    "rdma link add hfi1 type softhfi netdev lo",
    "rdma link add hfi1 type softhfi netdev eth0",
    "rdma link add hfi0 type softhfi netdev eth1",
    "echo 12b >/sys/module/softhfi/parameters/wire_format"])
def test_a_mistaken_set_up_is_refused(guest, command):
    assert guest.attempt(command).status
    assert guest.run("ls /sys/class/infiniband") == "hfi0\n"


def test_a_device_goes_when_its_netdev_moves_to_another_namespace(guest):
    guest.run("""
        ip link add moving type dummy
        rdma link add hfi1 type softhfi netdev moving
        ip netns add ns
        ip link set moving netns ns""")
    guest.wait_until("[[ $(ls /sys/class/infiniband) = hfi0 ]]")
    guest.run("ip netns delete ns")


@pytest.mark.kernels("6.12", "debug")  # it names the kernel's functions
@pytest.mark.parametrize("function, deleted", [
    ("ib_core:ib_register_device", "netdev"),
    ("ib_uverbs:ib_uverbs_add_one", "netdev"),
    ("ib_uverbs:ib_uverbs_add_one", "device")])
def test_adding_races_with_deleting(guest, function, deleted):
    """Before the new device is registered, and when it can first be found."""
    guest.run("ip link add racing type dummy")
    with holding(guest, function, "rdma") as held:
        adding = guest.spawn("rdma link add hfi1 type softhfi netdev racing")
        held()
        if deleted == "netdev":
            deleting = guest.spawn("ip link delete racing")
            guest.wait_until("[ ! -e /sys/class/net/racing ]")
        else:
            deleting = guest.spawn("rdma link delete hfi1")
            guest.wait_until("grep -qs ib_unregister_device "
                             "$(printf '/proc/%s/stack ' $(pidof rdma))")
        assert adding.status is None
    adding.wait()
    deleting.finish()
    guest.wait_until("[[ $(ls /sys/class/infiniband) = hfi0 ]]")
    guest.run("[ ! -e /sys/class/net/racing ] || ip link delete racing")


@pytest.mark.torture
def test_adding_and_deleting_at_once_many_times(guest):
    """Each of them must come first in some round."""
    outcomes = guest.run("""
        for round in {1..100}; do
            ip link add racing type dummy
            lag="sleep 0.$((round / 10 % 10))"
            { ((round % 3 != 1)) || $lag
              rdma link add hfi1 type softhfi netdev racing; } & adding=$!
            ((round % 3 != 2)) || $lag
            rdma link delete hfi1 &
            ip link delete racing
            if wait $adding; then echo added; else echo refused; fi
            wait
        done""", timeout=600)
    assert set(outcomes.split()) == {"added", "refused"}
    guest.wait_until("[[ $(ls /sys/class/infiniband) = hfi0 ]]")

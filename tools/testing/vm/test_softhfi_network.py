# SPDX-License-Identifier: GPL-2.0
"""softhfi among queues, routers and offloads, on cables inside one guest."""

import re
from contextlib import contextmanager

import pytest

from lab import cables, modules, nfs
from lab.cables import FAR, HOST_PORT, NEAR, TRUNK, inside
from support.marks import all_kernels_but, over
from support.softhfi import counters, counting
from support.workloads import KIB, MIB, iosweep

pytestmark = over("16b")
# GRO in Linux 6.1 does not find a socket that is bound to an interface.
needs_gro = all_kernels_but("6.1")


@pytest.fixture
def host(guest):
    modules.load(guest, "ours")
    nfs.start_server(guest)
    return guest


@contextmanager
def mounted(host, client):
    host.run(cables.mount_command(host, client, "3", "rdma"))
    yield f"/mnt/{client}/file"
    host.run(f"umount /mnt/{client}")


def counted_at(host, end):
    return counting(host, lambda guest: counters(guest, cables.device(end)))


def ip_counter(host, end, name):
    return int(host.run(f"{inside(end)}nstat -asz {name}").split()[2])


@needs_gro
def test_full_frames_are_merged_on_their_way_in(host):
    """One MiB goes as Read responses, and comes back as RDMA Writes."""
    with cables.direct(host, 1500) as client, mounted(host, client) as file:
        for end, way in ("", "write"), (client, "read"):
            before = ip_counter(host, end, "IpInReceives")
            with counted_at(host, end) as counted:
                iosweep(host, [MIB], f"{way} direct {file} 1")
            passes = ip_counter(host, end, "IpInReceives") - before
            assert counted["rx_bytes"] / counted["rx_packets"] > 1300
            assert passes < counted["rx_packets"] / 4


@needs_gro
def test_an_ingress_shaper_can_split_merged_frames_again(host):
    """tbf splits an skb that is larger than its bucket, or drops it."""
    with cables.direct(host, 1500) as client, mounted(host, client) as file:
        host.run(f"""
            modprobe ifb numifbs=0
            ip link add shaper up type ifb
            tc qdisc add dev shaper root tbf rate 1gbit burst 3100 limit 10mb
            tc qdisc add dev {HOST_PORT} ingress
            tc filter add dev {HOST_PORT} ingress matchall \
                action mirred egress redirect dev shaper""")
        iosweep(host, [MIB // 4], f"write direct {file} 1",
                f"read buffered {nfs.EXPORT}/file 1")
        shaper = host.run("tc -s qdisc show dev shaper")
    host.run("ip link delete shaper")
    assert "dropped 0," in shaper
    assert int(re.search(r"Sent (\d+) bytes", shaper)[1]) > MIB // 4


def test_a_connection_keeps_to_one_transmit_queue(host):
    """XPS gives each CPU its own queue, and the CPUs take turns to send."""
    with cables.direct(host, 1500, queues=2) as client, \
            mounted(host, client) as file:
        host.run(f"""
            cd /sys/class/net/{HOST_PORT}/queues
            echo 1 >tx-0/xps_cpus; echo 2 >tx-1/xps_cpus
            head -c 1M /dev/urandom >{nfs.EXPORT}/file
            tc qdisc add dev {HOST_PORT} root handle 1: mq""")
        with counted_at(host, client) as counted:
            host.run(f"""
                for cpu in 0 1; do
                    echo $((1 << cpu)) | tee \
                        /sys/class/net/{HOST_PORT}/queues/rx-*/rps_cpus
                    taskset -c $cpu dd if={file} of=/dev/null bs=64k \
                        iflag=direct
                done""")
        classes = host.run(f"tc -s class show dev {HOST_PORT}")
    other, used = sorted(map(int, re.findall(r"Sent (\d+) bytes", classes)))
    assert used > 2 * MIB and other < KIB  # ARP and the like may use either
    assert counted["out_of_order"] == counted["tx_seq_naks"] == 0


@pytest.mark.parametrize("way", ["read", "write"])
def test_the_senders_own_queue_shrinks_the_window(host, way):
    """The queue is too long to overflow, and knows nothing of ECN."""
    with cables.direct(host, 1500) as client, mounted(host, client) as file:
        sender = client if way == "write" else ""
        iosweep(host, [MIB // 2], f"write buffered {nfs.EXPORT}/file 1")
        host.run(f"{inside(sender)}tc qdisc add dev {HOST_PORT} root tbf "
                 "rate 5mbit burst 3100 limit 10mb")
        with counted_at(host, sender) as sent, counted_at(host, "") as server:
            iosweep(host, [MIB // 2], f"{way} direct {file} 1")
    assert sent["backlog_marks"] and server["ecn_reductions"]


def test_a_router_marks_packets_and_reports_its_mtu(host):
    with cables.routed(host, 1) as (client,), mounted(host, client) as file:
        def round_trip():
            iosweep(host, [MIB // 4], f"write direct {file} 1",
                    f"read direct {file} 1")

        for router in NEAR, FAR:
            host.run(f"{inside(router)}ip link set {TRUNK} mtu 1400")
        round_trip()
        before = [ip_counter(host, end, "IpReasmReqds")
                  for end in ("", client)]
        host.run(f"{inside(FAR)}tc qdisc add dev {client} root netem "
                 "loss 10% ecn")
        with counted_at(host, "") as server, \
                counted_at(host, client) as counted:
            round_trip()
        assert [ip_counter(host, end, "IpReasmReqds")
                for end in ("", client)] == before
        assert counters(host, cables.device(""))["mtu_fallbacks"] == 0
    assert counted["rx_ecn_marks"] and server["ecn_reductions"]

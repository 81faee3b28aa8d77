# SPDX-License-Identifier: GPL-2.0
"""softhfi's events in real traffic, from the kernel and from the plugin."""

import re

import pytest

import rdmash
from hfi.verbs import QKEY, Attrs, Device, State, Work
from lab import host, modules, nfs, tracing
from lab.trace import RECORDING, TRACEFS, parse
from support import event_formats
from support.marks import over
from support.packet_faults import netem
from support.softhfi import counting
from support.workloads import KIB

EVENTS = {"input_ibhdr", "pio_output_ibhdr", "sdma_output_ibhdr",
          "ack_output_ibhdr"}


def spelled(layout):
    """A pattern in which # is a decimal number and %N is N hex digits."""
    return re.sub(r"%(\d+)", r"0x[0-9a-f]{\1}", layout).replace("#", r"-?\d+")


BTH = r" op:%2,(?P<op>\w+) se:# m:# pad:# tver:#"
LRH_16B = (r"\(16B\) len:# sc:# dlid:%5 slid:%5 age:# becn:# fecn:# l4:{} "
           "rc:# sc:# pkey:0xffff entropy:%4")
TAIL = " qpn:%6 a:# psn:%8 hlen:# (?P<text>.*)"
LAYOUTS = {
    "9b": [r"\((IB|9B)\) len:# sc:# dlid:%4 slid:%4 lnh:2,LRH_BTH lver:0 sl:#"
           + BTH + " pkey:0xffff f:# b:#" + TAIL],
    "16b": [LRH_16B.format(9) + BTH + TAIL,
            LRH_16B.format(8) + " op:0x64,(?P<op>UD_SEND_ONLY) dest_qpn:"
            "0x000001 src_qpn:0x000001 hlen:16 (?P<text>mgmt pkt)"],
}
AETH = "aeth syn:0x1f ACK msn:%8"
RETH = "reth vaddr:0x0000000000002000 rkey:%8 dlen:0x00000{}"
EXTENDED_HEADERS = [
    ("RC_SEND_FIRST", ""),
    ("RC_SEND_LAST_WITH_IMMEDIATE", "imm:-2"),
    ("RC_SEND_ONLY_WITH_INVALIDATE", "ieth rkey:%8"),
    ("RC_RDMA_WRITE_FIRST", RETH.format("c00")),
    ("RC_RDMA_WRITE_ONLY_WITH_IMMEDIATE", RETH.format("005") + " imm:7"),
    ("RC_RDMA_READ_REQUEST", RETH.format("c00")),
    ("RC_RDMA_READ_RESPONSE_FIRST", AETH),
    ("RC_ACKNOWLEDGE", AETH),
    ("RC_ACKNOWLEDGE", "aeth syn:0x34 RNRNAK msn:%8"),
    ("RC_ACKNOWLEDGE", "aeth syn:0x62 NAK msn:%8"),
    ("RC_FETCH_ADD", "vaddr:0x2000 rkey:%8 sdata:abc cdata:0"),
    ("RC_COMPARE_SWAP", "vaddr:0x2000 rkey:%8 sdata:def cdata:abc"),
    ("RC_ATOMIC_ACKNOWLEDGE", AETH + " origdata:abc"),
    ("UD_SEND_ONLY", "deth qkey:0x11223344 sqpn:%6 entropy:0x00"),
    ("UD_SEND_ONLY_WITH_IMMEDIATE", "deth qkey:0x11223344 sqpn:%6"),
]


def loop(device, attrs=Attrs()):
    ours, theirs = device.rc_qp(), device.rc_qp()
    ours.connect(device.guest.address, theirs.number, attrs)
    theirs.connect(device.guest.address, ours.number, attrs)
    return ours, theirs


def send_every_header(device):
    ours, theirs = loop(device)
    place = 8 * KIB, device.register(8 * KIB, 3 * KIB).key
    # The Read goes first, as a window that has shrunk would split it.
    ours.post(Work.READ, (0, 3 * KIB), to=place)
    device.completion()
    ours.post(Work.SEND_WITH_IMM, (0, 3 * KIB), value=2 ** 32 - 2)
    with pytest.raises(TimeoutError):
        device.completion(0.02)
    theirs.receive((0, 3 * KIB))
    theirs.receive()
    ours.post(Work.WRITE, (0, 3 * KIB), to=place)
    ours.post(Work.WRITE_WITH_IMM, (0, 5), to=place, value=7)
    ours.post(Work.FETCH_ADD, (16, 8), to=(*place, 0xabc))
    ours.post(Work.COMPARE_SWAP, (16, 8), to=(*place, 0xabc, 0xdef))
    ours.post(Work.WRITE, (0, 1), to=(0, 0), id=1)
    while device.completion().id != 1:
        pass
    datagrams = device.ud_qp()
    route = device.address_handle(device.guest.address)
    for work in Work.SEND, Work.SEND_WITH_IMM:
        datagrams.post(work, (0, 1), to=(route, datagrams.number, QKEY))
        device.completion()


@over("9b", "16b")
def test_the_plugin_prints_what_the_kernel_prints(guest, provider, tmp_path):
    modules.load(guest, "ours")
    nfs.start_server(guest)
    guest.run(f"cd {TRACEFS}; : >trace; echo 1 >events/softhfi_ibhdrs/enable")
    with rdmash.running(guest) as running:
        send_every_header(Device(running))
    with nfs.mounted(guest, guest, "3") as mnt:
        guest.run(f"dd if=/dev/zero of={mnt}/f bs=20k count=1 oflag=direct")
    listing = guest.run(f"""
        cd {TRACEFS}
        echo 0 >events/softhfi_ibhdrs/enable
        cat trace
        trace-cmd extract -k -o {RECORDING} >/dev/null""")
    (tmp_path / "trace.dat").write_bytes(guest.get(RECORDING))

    lines = event_formats.texts(listing)
    assert event_formats.report(tmp_path / "trace.dat") == lines
    assert parse(listing).names() == EVENTS

    matches = [[re.fullmatch(spelled(rf"\[hfi0\] {layout}"), line)
                for layout in LAYOUTS[provider]] for line in lines]
    assert [line for line, row in zip(lines, matches) if not any(row)] == []
    assert all(map(any, zip(*matches))), "a layout was never used"
    seen = {(match["op"], match["text"])
            for row in matches for match in row if match}
    assert [(op, text) for op, text in EXTENDED_HEADERS if not any(
        name == op and re.fullmatch(spelled(text), printed)
        for name, printed in seen)] == []


@over("16b")
def test_events_and_counters_tell_what_the_driver_decided(guests):
    guest, other = guests
    with rdmash.running(guest) as running, counting(guest) as counted, \
            tracing(guest, "softhfi") as trace:
        device = Device(running)
        qp = device.rc_qp()
        qp.connect(other.address, 99, Attrs(timeout=14, retries=2))
        # Not sooner: connecting may need ARP.
        with netem("loss 100%", guest):
            qp.post(Work.SEND, (0, 100))
            device.completion()
        assert qp.state() == State.ERROR

    def of_qp(name):
        return [event.keys for event in trace.named(name)
                if event.number("qp") == qp.number]

    assert [(keys["old"], keys["new"]) for keys in of_qp("*_qp_state")] == [
        ("RESET", "INIT"), ("INIT", "RTR"), ("RTR", "RTS"), ("RTS", "ERR")]
    resends = of_qp("softhfi_retransmit")
    assert {int(keys["psn"], 16) for keys in resends} == {Attrs().psn}
    assert [keys["cause"] for keys in resends].count("timeout") == 2
    assert counted["retransmits"] == len(resends)
    completion, = of_qp("softhfi_completion")
    assert completion["status"] == "RETRY_EXC_ERR"


@over("16b")
def test_the_manual_lists_exactly_the_drivers_events(guest):
    manual = (host.CHECKOUT / "Documentation/softhfi.rst").read_text()
    listed = re.findall(r"^``(softhfi_\w+|\w+_ibhdr)``  ", manual, re.M)
    assert sorted(listed) == sorted(
        event_formats.formats_of(guest, "softhfi", "softhfi_ibhdrs"))

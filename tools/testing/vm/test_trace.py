# SPDX-License-Identifier: GPL-2.0
"""What the events say, in the kernel's text and through trace-cmd."""

import re
from collections import Counter
from dataclasses import dataclass

import pytest

import event_table
from forged_traces import formats_of
from lab import Trace, host, nfs, trace, tracing
from marks import ours_alone
from workloads import KIB, every_shape, iosweep, setting

WRITE_PAD = "/sys/module/xprtrdma/parameters/write_pad"


@dataclass
class Recording:
    kernel: Trace
    reported: Trace


def record(pair):
    """Both ends of a mount that uses everything, from connect to hang-up."""
    with trace.trace_cmd(pair.client, pair.server) as reported, \
            tracing(pair.client) as client, tracing(pair.server) as server:
        with setting(pair.client, "Y", WRITE_PAD):
            every_shape(pair)
        for guest in pair.ours:
            guest.wait_until("[[ $(rdma resource show qp) != *' RC '* ]]")
    return Recording(Trace(client + server), reported)


@pytest.fixture
def recording(pair, made=[]):
    """Made once, since that takes far longer than any check."""
    if not made:
        made.append(record(pair))
    return made[0]


@ours_alone
class TestAHealthyMount:
    def test_fires_the_known_events(self, recording):
        missing = event_table.IN_HEALTHY_RUNS.keys() - recording.kernel.names()
        assert missing == set()

    def test_keeps_their_text(self, recording):
        assert [event for event in recording.kernel.named(*event_table.KNOWN)
                if not event_table.matches(event_table.KNOWN[event.name],
                                           event.text)] == []

    def test_fires_no_error_event(self, recording):
        assert recording.kernel.named("*_err", "*_err_*", "*_failed") == []

    def test_ends_every_line_with_the_connection(self, recording):
        assert [event for event in recording.kernel
                if not re.search(r"(^| )conn=[1-9]\d*$", event.text)] == []

    def test_shows_each_call_at_both_ends(self, recording):
        def xids(name):
            return sorted(event.keys["xid"]
                          for event in recording.kernel.named(name))

        calls = xids("xprtrdma_marshal")
        assert calls == xids("svcrdma_decode_rqst") == xids("xprtrdma_reply")
        assert len(calls) == len(set(calls)) > 10

    def test_reads_the_same_in_plain_trace_cmd(self, recording):
        def lines(events):
            # An event reads the clock anew for each buffer that records it.
            return Counter(
                re.sub(r"-us=\d+", "-us=", f"{event.name}: {event.text}")
                for event in events)

        kernel, reported = lines(recording.kernel), lines(recording.reported)
        assert list(kernel - reported) == list(reported - kernel) == []


@pytest.mark.pairings("ours-stock")
def test_the_write_pad_is_offered_on_request(pair):
    """Only a length that is not a multiple of four needs one."""
    lengths = [16 * KIB + extra for extra in range(4)]
    with pair.mount("3") as mnt, \
            tracing(pair.client, "rpcrdma/xprtrdma_chunk_w*") as chunks:
        iosweep(pair.server, lengths, f"write buffered {nfs.EXPORT}/file 1")
        iosweep(pair.client, lengths, f"read direct {mnt}/file 1")
        with setting(pair.client, "Y", WRITE_PAD):
            iosweep(pair.client, lengths, f"read direct {mnt}/file 1")
    kinds = [event.name.removeprefix("xprtrdma_chunk_") for event in chunks]
    assert kinds == ["write"] * 4 + ["write"] + ["write", "wp"] * 3


def printf_format(text):
    return re.search(r'^print fmt: "(.*?)"', text, re.M)[1]


@pytest.mark.pairings("ours-stock")
@pytest.mark.kernels("6.1", "6.12", "debug")  # ours follow those of 6.12
def test_known_events_keep_the_stock_field_names(pair):
    ours = formats_of(pair.client, "rpcrdma")
    stock = formats_of(pair.server, "rpcrdma")
    lost = {name: stock[name].fields.keys() - ours[name].fields.keys()
            for name in event_table.KNOWN}
    assert {name: names for name, names in lost.items() if names} == {}


@ours_alone
def test_formats_follow_the_conventions(pair):
    """This reaches the events that no healthy run fires."""
    files = {name: event.text for name, event
             in formats_of(pair.client, "rpcrdma").items()}
    ours = {name: printf_format(text) for name, text in files.items()}
    for name, text in event_table.KNOWN.items():
        assert event_table.skeleton(ours[name]).startswith(
            event_table.skeleton(text)), name
    for name, text in ours.items():
        assert event_table.skeleton(text).endswith("conn=%"), name
        assert not re.search(r"%p(?!I)|cq_id=|mr_id=", text), name

    for name, text in files.items():
        code = re.sub(r'"[^"]*"', "", text.partition("print fmt:")[2])
        calls = set(re.findall(r"\b([A-Za-z_]\w*)\(", code))
        assert calls <= {"__print_symbolic", "__print_flags", "__get_str",
                         "__get_dynamic_array", "__get_sockaddr"}, name
        assert set(re.findall(r"\b[A-Z]\w+", code)) <= {"REC"}, name


@ours_alone
def test_the_manual_lists_exactly_the_events_that_exist(pair):
    manual = (host.CHECKOUT / "Documentation/events.rst").read_text()
    listed = re.findall(r"^``((?:rpc|xprt|svc)rdma_\w+)``  ", manual, re.M)
    assert sorted(listed) == sorted(formats_of(pair.client, "rpcrdma"))

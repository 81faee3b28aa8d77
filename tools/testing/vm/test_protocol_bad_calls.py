# SPDX-License-Identifier: GPL-2.0
"""Our server, and a scripted client that breaks the rules."""

from dataclasses import replace

import pytest

from lab.nfs import EXPORT, mounted
from peer import nfs3, nfs4
from peer.endpoint import Disconnected
from peer.header import (ERR_CHUNK, ERR_VERS, RDMA_DONE, RDMA_ERROR, RDMA_MSGP,
                         RDMA_NOMSG, Header, ReadSegment, Segment)
from peer.rig import SAMPLE
from peer.xdr import u32
from support.faults import server_stalled
from support.marks import cases
from support.observe import connections, wait_for_log
from support.workloads import MIB, PAGE, churning

pytest_plugins = ["peer.fixtures"]

# The server must refuse these headers before it tries their key, which would
# end the connection.
NO_SUCH_KEY = 0x7f7f7f00

FOR_EVER = 7


def assert_discarded(rig, message, event):
    client = rig.connect()
    client.send(message)
    rig.events.wait_for(event)
    client.ping()
    assert rig.events.errors() == [event]


def assert_refused(rig, client, xid, event, error=(ERR_CHUNK,), version=1):
    header = client.receive().header
    assert (header.xid, header.version, header.proc, header.error) == (
        xid, version, RDMA_ERROR, error)
    client.ping()
    assert rig.events.errors() == [event]


@pytest.mark.parametrize("length", [0, 3, 16, 27])
def test_a_runt_is_discarded(rig, length):
    assert_discarded(rig, Header(1).encode()[:length],
                     "svcrdma_decode_short_err")


@pytest.mark.parametrize("header", cases(
    done=Header(1, proc=RDMA_DONE),
    error=Header(1, proc=RDMA_ERROR, error=(ERR_VERS, 1, 1))))
def test_a_procedure_that_needs_no_answer_is_discarded(rig, header):
    assert_discarded(rig, header.encode(), "svcrdma_decode_drop_err")


@pytest.mark.parametrize("version", [0, 2])
def test_another_version_is_told_which_we_speak(rig, version):
    client, call = rig.connect(), nfs3.null()
    client.send(Header(call.xid, version=version).encode() + call.whole)
    assert_refused(rig, client, call.xid, "svcrdma_decode_badvers_err",
                   (ERR_VERS, 1, 1), version)


@pytest.mark.parametrize("proc", cases(msgp=RDMA_MSGP, unknown=5))
def test_an_unsupported_procedure_is_refused(rig, proc):
    client, call = rig.connect(), nfs3.null()
    client.send(Header(call.xid, proc=proc).encode() + call.whole)
    assert_refused(rig, client, call.xid, "svcrdma_decode_badproc_err")


def segment(length, offset=0):
    return Segment(NO_SUCH_KEY, length, offset)


def reads(*positions_and_lengths):
    return [ReadSegment(position, segment(length))
            for position, length in positions_and_lengths]


NULL = nfs3.null()
MSG = Header(NULL.xid)
NOMSG = Header(NULL.xid, proc=RDMA_NOMSG)
END = len(NULL.whole)


def with_call(header=MSG, **fields):
    return replace(header, **fields).encode() + NULL.whole


def alone(header=MSG, **fields):
    return replace(header, **fields).encode()


@pytest.mark.parametrize("message", cases(
    read_list_cut_in_a_segment=alone(reads=reads((END, 8)))[:32],
    read_list_without_an_end=alone(reads=reads((END, 8)))[:40],
    write_chunk_cut=alone(writes=[[segment(8)] * 2])[:52],
    write_list_without_an_end=alone(writes=[[segment(8)]])[:44],
    reply_chunk_cut=alone(reply=[segment(8)])[:44],
    list_link_not_a_boolean=MSG.fixed_fields() + u32(2, 0, 0) + NULL.whole,
    too_many_read_chunks=with_call(
        reads=reads(*((END + 4 * index, 4) for index in range(100)))),
    too_many_write_chunks=with_call(writes=[[segment(8)]] * 100),
    segment_count_overflows=(MSG.fixed_fields() + u32(0, 1, 1 << 28, 0, 0)
                             + NULL.whole),
    read_lengths_overflow=with_call(
        reads=reads((END, 1 << 31), (END, 1 << 31), (END, 8))),
    read_length_overflows_when_padded=with_call(
        reads=reads((END, 0xffffffff))),
    write_lengths_overflow=with_call(writes=[[segment(1 << 31)] * 2]),
    position_overflows=with_call(reads=reads((0xfffffffc, 8))),
    position_beyond_the_call=with_call(reads=reads((END + 4, 8))),
    position_unaligned=with_call(reads=reads((END - 2, 8))),
    positions_descend=with_call(reads=reads((END, 8), (END - 8, 4))),
    read_chunks_overlap=with_call(reads=reads((END, 64), (END + 32, 8))),
    nomsg_without_chunks=alone(NOMSG),
    nomsg_with_only_a_reply_chunk=alone(NOMSG, reply=[segment(PAGE)]),
    nomsg_with_only_a_data_chunk=alone(NOMSG, reads=reads((END, 8))),
    nomsg_with_an_empty_position_zero=alone(NOMSG, reads=reads((0, 0))),
    msg_with_position_zero=with_call(reads=reads((0, END))),
    xids_differ=MSG.encode() + nfs3.null().whole,
    no_rpc_message=alone(),
    rpc_message_of_only_an_xid=alone() + u32(NULL.xid),
    read_chunk_too_long=with_call(reads=reads((END, MIB + PAGE + 4))),
    read_chunks_too_long_together=with_call(
        reads=reads((END, MIB), (END + MIB, 2 * PAGE))),
    position_zero_too_long=alone(NOMSG, reads=reads((0, MIB + PAGE + 4))),
))
def test_a_malformed_call_is_refused(rig, message):
    client = rig.connect()
    client.send(message)
    assert_refused(rig, client, NULL.xid, "svcrdma_decode_parse_err")


def test_a_long_call_with_another_xid_is_refused(rig):
    client = rig.connect()
    chunk, = client.memory.source(nfs3.null().whole)
    client.send(alone(NOMSG, reads=[ReadSegment(0, chunk)]))
    assert_refused(rig, client, NULL.xid, "svcrdma_decode_parse_err")


@pytest.mark.parametrize("offer", cases(
    nothing=lambda sink: {},
    a_short_reply_chunk=lambda sink: {"reply": sink(PAGE, PAGE)},
    a_short_write_chunk=lambda sink: {"writes": [sink(PAGE, PAGE)]},
    an_empty_write_chunk=lambda sink: {"writes": [[]]}))
def test_a_reply_with_no_room_is_refused(rig, offer):
    client = rig.connect()
    call = nfs3.read(client.handle_of("sample"), 0, 3 * PAGE)

    answer = client.call(call, **offer(client.memory.sink))

    assert answer.header.error == (ERR_CHUNK,)
    client.ping()
    assert rig.events.errors() == ["svcrdma_reply_err"]


def test_a_refused_read_leaves_the_page_cache_alone(rig):
    """nfsd splices a last READ, and copies an earlier one to its own pages."""
    rig.guest.put(f"{EXPORT}/target", bytes(3 * PAGE))
    client = rig.connect()
    target, sample = client.handle_of("target"), client.handle_of("sample")

    for _ in range(8):
        spliced = nfs4.Compound(nfs4.putfh(target), nfs4.read(0, 3 * PAGE))
        answer = client.call(spliced, writes=[client.memory.sink(2 * PAGE)])
        assert answer.header.error == (ERR_CHUNK,)
        copied = nfs4.Compound(nfs4.putfh(sample), nfs4.read(0, 3 * PAGE),
                               nfs4.getattr_size())
        client.call(copied, writes=[client.memory.sink(3 * PAGE)])

    assert rig.guest.get(f"{EXPORT}/target") == bytes(3 * PAGE)


def assert_closes(rig, client, message, event):
    """The connection may end before the Send has been acknowledged."""
    with pytest.raises(Disconnected):
        client.send(message)
        client.receive()
    rig.events.wait_for(event)
    rig.connect().ping()


def test_a_bad_key_in_a_read_chunk_closes_the_connection(rig):
    rig.guest.put(f"{EXPORT}/target", b"untouched")
    client = rig.connect()
    call = nfs3.write(client.handle_of("target"), bytes(PAGE))

    header = Header(call.xid, reads=reads((call.positions[0], PAGE)))
    assert_closes(rig, client, header.encode() + call.reduced,
                  "svcrdma_wc_read_err")

    assert rig.guest.get(f"{EXPORT}/target") == b"untouched"


def test_a_bad_key_in_a_write_chunk_closes_the_connection(rig):
    client = rig.connect()
    call = nfs3.read(client.handle_of("sample"), 0, PAGE)

    header = Header(call.xid, writes=[[segment(PAGE)]])
    assert_closes(rig, client, header.encode() + call.whole,
                  "svcrdma_wc_write_err")


def test_a_client_that_exceeds_its_credits_gets_every_reply(rig):
    client = rig.connect()
    handle = client.handle_of("sample")
    greedy = replace(MSG, credits=10000)
    granted = client.take_credits()
    calls = [nfs3.read(handle, index, 8) for index in range(granted + 2)]

    with server_stalled(rig.guest):
        for call in calls:
            client.send(alone(greedy, xid=call.xid) + call.whole)
        rig.events.wait_for("svcrdma_credit_err")

    replies = [client.receive().results() for _ in calls]
    assert {reply.xid: nfs3.read_result(reply) for reply in replies} == {
        call.xid: SAMPLE[index:index + 8] for index, call in enumerate(calls)}
    client.ping()
    assert set(rig.events.errors()) == {"svcrdma_credit_err"}


@pytest.mark.torture
def test_a_client_that_takes_no_replies_holds_up_nobody(rig):
    """Its replies fill its 160 Receives, and then the server's Sends."""
    guest = rig.guest
    client = rig.connect(rnr_retries=FOR_EVER)
    handle = client.handle_of("sample")
    client.take_credits()
    for _ in range(160 + 64 + 40):
        call = nfs3.read(handle, 0, 512)
        client.send(Header(call.xid, credits=64).encode() + call.whole)

    stalled, = connections(guest)
    assert stalled["in_flight"] > 8
    assert stalled["buffer_bytes"] < 3 * MIB // 2
    with mounted(guest, guest) as mnt, churning(guest, mnt):
        wait_for_log(guest, "RNR retry counter exceeded", timeout=10)

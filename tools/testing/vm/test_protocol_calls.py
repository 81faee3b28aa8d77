# SPDX-License-Identifier: GPL-2.0
"""Our server, and legal calls that Linux's client never sends.

ScriptedClient itself checks that each chunk comes back as it was filled, and
that nothing was written outside the bytes that the reply owns up to.
"""

import pytest

from lab import tracing
from lab.nfs import EXPORT
from peer import nfs3, nfs4, private_data, rpc
from peer.endpoint import RECEIVE_COUNT
from peer.header import (ERR_CHUNK, RDMA_MSG, RDMA_NOMSG, Header, lengths,
                         read_chunk)
from peer.private_data import INVALIDATING, PLAIN_SENDS, PrivateData
from peer.rig import SAMPLE
from peer.xdr import pad
from support.observe import connection
from support.settings import setting
from support.workloads import MIB, PAGE, noise

pytest_plugins = ["peer.fixtures"]

# 1 MiB from a buffer that does not start on a page boundary.
PAGE_BY_PAGE = [PAGE - 100, *[PAGE] * 255, 100]

# nfsd garbles the second READ of a COMPOUND, over any transport, unless its
# data starts on a page boundary. After a first READ of this length it does.
FIRST_READ = 2 * PAGE - 19

CACHE_LINE = 64

FOREVER = 7  # as an RNR retry count


@pytest.fixture
def client(rig):
    client = rig.connect()
    yield client
    if rig.guest.running:
        client.ping()
        assert not rig.events.errors()


@pytest.fixture
def source(client):
    """The handle of the sample file."""
    return client.handle_of("sample")


@pytest.fixture
def target(rig, client):
    """The handle of an empty file; written() has its contents."""
    rig.guest.run(f": >{EXPORT}/target")
    return client.handle_of("target")


def written(rig):
    return rig.guest.get(f"{EXPORT}/target")


def assert_traced(rig, event, *chunks):
    """The event has reported each segment that holds bytes, and no other."""
    assert rig.events.segments(event) == [
        segment for chunk in chunks for segment in chunk if segment.length]


@pytest.mark.parametrize("sizes", [
    pytest.param(PAGE_BY_PAGE, id="a_segment_per_page"),
    pytest.param([0, 5000, 0, 0, 3192, 0], id="empty_segments"),
    pytest.param([1, 2, 4094, 5, 902], id="unaligned_segments")])
class TestSegments:
    def test_of_a_read_chunk(self, rig, client, target, sizes):
        data = noise(sum(sizes))
        chunk = client.memory.source(data, sizes[:-1])

        answer = client.call(nfs3.write(target, data), sources=[chunk])

        assert nfs3.write_result(answer.results()) == len(data)
        assert written(rig) == data
        assert_traced(rig, "svcrdma_decode_rseg", chunk)

    def test_of_a_write_chunk(self, rig, client, source, sizes):
        chunk = client.memory.sink(*sizes)

        answer = client.call(nfs3.read(source, 0, sum(sizes)), writes=[chunk])

        assert nfs3.read_result(answer.results()) == SAMPLE[:sum(sizes)]
        assert_traced(rig, "svcrdma_decode_wseg", chunk)
        assert_traced(rig, "svcrdma_encode_wseg", chunk)


@pytest.mark.parametrize("first, rounds", [
    (1, 2), (CACHE_LINE - 1, 2), (CACHE_LINE, 1), (PAGE + 1, 2)])
def test_segments_that_start_in_one_cache_line_are_read_in_turn(
        rig, client, target, first, rounds):
    data = noise(2 * PAGE)
    call = nfs3.write(target, data)

    client.call(call, sources=[client.memory.source(data, [first])])

    assert written(rig) == data
    assert len(rig.events.about("svcrdma_post_read_chunk", call.xid)) == rounds
    assert connection(rig.guest)["read_segments"] == 2


def test_a_reply_chunk_with_a_segment_per_page(rig, client, source):
    chunk = client.memory.sink(*[PAGE] * 257)

    answer = client.call(nfs3.read(source, 0, MIB), reply=chunk)

    assert answer.header.proc == RDMA_NOMSG
    assert nfs3.read_result(answer.results()) == SAMPLE[:MIB]
    assert_traced(rig, "svcrdma_encode_wseg", answer.header.reply)


@pytest.mark.kernels("7.2", "7.3")
def test_payloads_of_four_mib(rig, client, target):
    """nfsd allows them there, though Linux's own client stops at one."""
    data = noise(4 * MIB)

    answer = client.call(nfs3.write(target, data),
                         sources=[client.memory.source(data)])
    assert nfs3.write_result(answer.results()) == len(data)
    assert written(rig) == data

    answer = client.call(nfs3.read(target, 0, len(data)),
                         writes=[client.memory.sink(len(data))])
    assert nfs3.read_result(answer.results()) == data


def test_an_empty_read_chunk(rig, client, target):
    call = nfs3.write(target, b"")

    answer = client.call(call, sources=[client.memory.source(b"")])

    assert nfs3.write_result(answer.results()) == 0
    assert rig.events.about("svcrdma_decode_rqst", call.xid)


def test_an_empty_write_chunk_keeps_its_result_inline(rig, client, source):
    call = nfs4.Compound(nfs4.putfh(source), nfs4.read(0, FIRST_READ - PAGE),
                         nfs4.read(PAGE, 1002))
    chunk = client.memory.sink(1002)

    answer = client.call(call, writes=[[], chunk])

    assert answer.header.writes == [[], chunk]
    assert call.values(answer.results()) == [SAMPLE[:FIRST_READ - PAGE],
                                             SAMPLE[PAGE:PAGE + 1002]]
    assert_traced(rig, "svcrdma_encode_wseg", chunk)


def test_an_empty_reply_chunk(rig, client):
    call = nfs3.null()

    answer = client.call(call, reply=[])

    answer.results().require_success()
    assert answer.header.reply == []
    assert rig.events.about("svcrdma_decode_rqst", call.xid)


@pytest.mark.parametrize("second_length", [502, 3 * PAGE + 2])
def test_two_read_chunks(rig, client, target, second_length):
    """nfsd can take a second WRITE only if it starts in the first page."""
    first, second = noise(1001), noise(second_length)
    call = nfs4.Compound(nfs4.putfh(target), nfs4.write(0, first),
                         nfs4.write(1001, second), nfs4.getattr_size())
    chunks = [client.memory.source(first), client.memory.source(second, [7])]

    answer = client.call(call, sources=chunks)

    assert call.values(answer.results()) == [1001, second_length,
                                             1001 + second_length]
    assert written(rig) == first + second
    assert_traced(rig, "svcrdma_decode_rseg", *chunks)


def test_two_reads_fill_two_write_chunks(rig, client, source):
    call = nfs4.Compound(nfs4.putfh(source), nfs4.read(0, FIRST_READ),
                         nfs4.read(20000, 5002), nfs4.getattr_size())
    chunks = [client.memory.sink(PAGE, 2 * PAGE), client.memory.sink(2 * PAGE)]

    answer = client.call(call, writes=chunks)

    assert call.values(answer.results()) == [
        SAMPLE[:FIRST_READ], SAMPLE[20000:25002], len(SAMPLE)]
    assert_traced(rig, "svcrdma_encode_wseg", *answer.header.writes)


def test_a_second_read_with_no_chunk_goes_inline(rig, client, source):
    call = nfs4.Compound(nfs4.putfh(source), nfs4.read(0, FIRST_READ),
                         nfs4.read(20000, 503))
    chunk = client.memory.sink(FIRST_READ)

    answer = client.call(call, writes=[chunk])

    assert call.values(answer.results()) == [SAMPLE[:FIRST_READ],
                                             SAMPLE[20000:20503]]
    assert_traced(rig, "svcrdma_encode_wseg", chunk)


@pytest.mark.parametrize("length", [1, 3 * PAGE + 1])
def test_a_position_zero_chunk_alone(rig, client, target, length):
    data = noise(length)
    call = nfs3.write(target, data)
    chunk = client.memory.source(call.whole, [6, 50])

    answer = client.long_call(call, chunk)

    assert nfs3.write_result(answer.results()) == length
    assert written(rig) == data
    assert_traced(rig, "svcrdma_decode_rseg", chunk)


def test_a_position_zero_chunk_with_a_data_chunk(rig, client, target):
    data = noise(2 * PAGE + 1)
    call = nfs4.Compound(nfs4.putfh(target), nfs4.write(0, data),
                         nfs4.getattr_size())
    chunks = (client.memory.source(call.reduced, [50]),
              client.memory.source(data, [PAGE]))

    answer = client.long_call(call, chunks[0], sources=chunks[1:])

    assert call.values(answer.results()) == [len(data), len(data)]
    assert written(rig) == data
    assert_traced(rig, "svcrdma_decode_rseg", *chunks)


@pytest.mark.parametrize("pad_is", ["absent", "appended", "a_segment"])
def test_an_odd_length_in_a_read_chunk(rig, client, target, pad_is):
    data = noise(2 * PAGE + 1)
    call = nfs4.Compound(nfs4.putfh(target), nfs4.write(0, data),
                         nfs4.getattr_size())
    chunk = client.memory.source(
        data if pad_is == "absent" else data + pad(len(data)),
        [len(data)] if pad_is == "a_segment" else [])

    answer = client.call(call, sources=[chunk])

    assert call.values(answer.results()) == [len(data), len(data)]
    assert written(rig) == data
    assert_traced(rig, "svcrdma_decode_rseg", chunk)


@pytest.mark.parametrize("offered, returned", [
    pytest.param([5001], [5001], id="no_room"),
    pytest.param([5004], [5001], id="room_in_the_segment"),
    pytest.param([5001, 4], [5001, 0], id="a_pad_segment")])
def test_the_pad_is_never_written(rig, client, source, offered,
                                  returned):
    answer = client.call(nfs3.read(source, 0, 5001),
                         writes=[client.memory.sink(*offered)])

    assert lengths(answer.header.writes[0]) == returned
    assert nfs3.read_result(answer.results()) == SAMPLE[:5001]
    assert_traced(rig, "svcrdma_encode_wseg", *answer.header.writes)


@pytest.mark.parametrize("into", ["write_chunk", "reply_chunk"])
def test_read_plus(rig, client, source, into):
    owner, = client.compound(nfs4.exchange_id(), minor_version=2)
    session, = client.compound(nfs4.create_session(owner), minor_version=2)
    call = nfs4.Compound(nfs4.sequence(session, 1), nfs4.putfh(source),
                         nfs4.read_plus(PAGE, 9001), nfs4.getattr_size(),
                         minor_version=2)
    chunk = client.memory.sink(2 * PAGE, PAGE)

    answer = (client.call(call, writes=[chunk]) if into == "write_chunk"
              else client.call(call, reply=chunk))

    assert call.values(answer.results()) == [SAMPLE[PAGE:PAGE + 9001],
                                             len(SAMPLE)]
    assert_traced(rig, "svcrdma_encode_wseg", answer.header.segments())


def test_readlink_fills_a_write_chunk(rig, client):
    text = "far/" * 250 + "x"
    rig.guest.run(f"ln -sfn {text} {EXPORT}/link")
    call = nfs4.Compound(nfs4.putrootfh(), nfs4.lookup("link"),
                         nfs4.readlink(), nfs4.getattr_size())

    answer = client.call(call, writes=[client.memory.sink(PAGE)])

    assert call.values(answer.results()) == [text.encode(), len(text)]
    assert_traced(rig, "svcrdma_encode_wseg", *answer.header.writes)


def test_unused_write_chunks_come_back_with_no_bytes(rig, client, source):
    call = nfs4.Compound(nfs4.putfh(source), nfs4.read(0, 100))
    chunks = [client.memory.sink(PAGE, PAGE), client.memory.sink(8, 8, 8)]

    answer = client.call(call, writes=chunks)

    assert list(map(lengths, answer.header.writes)) == [[100, 0], [0, 0, 0]]
    assert call.values(answer.results()) == [SAMPLE[:100]]
    assert_traced(rig, "svcrdma_decode_wseg", *chunks)


def test_a_failed_read_leaves_its_write_chunk_unused(rig, client):
    chunk = client.memory.sink(PAGE, PAGE)

    answer = client.call(nfs3.read(b"no handle", 0, 2 * PAGE), writes=[chunk])

    assert nfs3.status(answer.results()) != 0
    assert lengths(answer.header.writes[0]) == [0, 0]
    assert_traced(rig, "svcrdma_decode_wseg", chunk)


def test_a_short_reply_goes_inline_despite_a_reply_chunk(rig, client, source):
    chunk = client.memory.sink(PAGE, PAGE)

    answer = client.call(nfs3.read(source, 0, 1001), reply=chunk)

    assert answer.header.proc == RDMA_MSG
    assert lengths(answer.header.reply) == [0, 0]
    assert nfs3.read_result(answer.results()) == SAMPLE[:1001]
    assert_traced(rig, "svcrdma_decode_wseg", chunk)
    assert not rig.events.named("svcrdma_wc_write")


# What an NFSv3 READ's reply has beside its data, with the transport header.
READ_OVERHEAD = 156


@pytest.mark.parametrize("private, threshold, invalidates", [
    pytest.param(private_data.NONE, 1024, False, id="none"),
    pytest.param(b"some other protocol's", 1024, False, id="foreign"),
    pytest.param(PrivateData(1024, 2048).encode(), 2048, False, id="small"),
    pytest.param(PLAIN_SENDS, 8192, False, id="without_the_r_bit"),
    pytest.param(INVALIDATING, 8192, True, id="with_the_r_bit"),
    pytest.param(b"\x01\x02\x03" + INVALIDATING, 8192, True,
                 id="at_an_offset")])
def test_private_data_sets_the_terms(rig, private, threshold,
                                     invalidates):
    client = rig.connect(private)
    source, most = client.handle_of("sample"), threshold - READ_OVERHEAD
    chunk = client.memory.sink(PAGE)

    fitting = client.call(nfs3.read(source, 0, most))
    excessive = client.call(nfs3.read(source, 0, most + 1))
    chunked = client.call(nfs3.read(source, 0, PAGE), writes=[chunk])

    assert nfs3.read_result(fitting.results()) == SAMPLE[:most]
    assert excessive.header.error == (ERR_CHUNK,)
    assert nfs3.read_result(chunked.results()) == SAMPLE[:PAGE]
    assert chunked.invalidated == (chunk[0].handle if invalidates else None)
    assert last_invalidation(rig) == (chunked.invalidated or 0)
    assert rig.events.errors() == ["svcrdma_reply_err"]


def last_invalidation(rig):
    return rig.events.named("svcrdma_post_send")[-1].number("inv_rkey")


def test_the_first_segment_with_bytes_is_invalidated(rig):
    client = rig.connect(INVALIDATING)
    empty, first, last = (client.memory.sink(size)[0] for size in (0, PAGE, 4))

    answer = client.call(nfs3.read(client.handle_of("sample"), 0, PAGE),
                         writes=[[empty, first, last]],
                         reply=client.memory.sink(PAGE))

    assert nfs3.read_result(answer.results()) == SAMPLE[:PAGE]
    assert answer.invalidated == last_invalidation(rig) == first.handle
    assert client.ping().invalidated is None


def test_a_read_chunk_is_invalidated_before_a_reply_chunk(rig):
    client = rig.connect(INVALIDATING)
    call = nfs3.null()
    chunk = client.memory.source(call.whole)

    answer = client.exchange(Header(call.xid, proc=RDMA_NOMSG,
                                    reads=read_chunk(0, chunk),
                                    reply=client.memory.sink(PAGE)))

    answer.results().require_success()
    assert answer.invalidated == last_invalidation(rig) == chunk[0].handle


def block_replies(rig, client):
    """Leave one more reply unread than the client has Receives for.

    The server's device sends that reply, and all behind it, again and again.
    """
    client.take_credits()
    rig.events.forget()
    for sent in range(1, RECEIVE_COUNT + 2):
        call = nfs3.null()
        client.send(Header(call.xid).encode() + call.whole)
        if sent % 16 == 1:  # to stay within the credits
            rig.events.wait_for("svcrdma_post_send", sent)
    rig.events.wait_for("svcrdma_post_send", RECEIVE_COUNT + 1)
    rig.events.forget()


def test_a_reply_page_is_not_reused_while_a_write_still_reads_it(rig):
    """nfsd leaves the page of a second ACL out of its count of reply pages."""
    rig.guest.run(f"""
        cd {EXPORT}; mkdir 1000 2000
        for id in 1000 2000; do
            seq -f u:%g:r $id $((id + 250)) | sed 'p; s/^/d:/' |
                setfacl -M - $id
        done""")
    # Without private data, no more than 1 KiB goes inline.
    client = rig.connect(b"", rnr_retries=FOREVER)
    handles = [client.handle_of(name) for name in ("1000", "2000")]
    calls = list(map(nfs3.getacl, handles))
    requests = [Header(call.xid, reply=client.memory.sink(2 * PAGE))
                for call in calls]
    expected = [client.call(call, reply=client.memory.sink(2 * PAGE)).payload
                for call in calls]
    assert min(map(len, expected)) > PAGE

    with setting(rig.guest, 1, "/proc/fs/nfsd/threads"):
        block_replies(rig, client)
        for request, call in zip(requests, calls):
            client.send(request.encode() + call.whole)
        rig.events.wait_for("svcrdma_post_send", 2)
        assert not rig.events.named("svcrdma_wc_write*")

    for _ in range(RECEIVE_COUNT + 1):
        client.receive()
    answers = list(map(client.answer_to, requests))
    assert [answer.header.proc for answer in answers] == [RDMA_NOMSG] * 2
    assert [answer.payload for answer in answers] == expected


@pytest.mark.parametrize("control", [rpc.GSS_INIT, rpc.GSS_CONTINUE_INIT])
def test_a_long_gss_token_leaves_at_most_a_page_in_the_head(rig, client,
                                                            control):
    """Older kernels copy the whole head of such a call into one page."""
    call = rpc.gss_context_creation(control, noise(7001))

    with tracing(rig.guest, "sunrpc/svc_xdr_recvfrom", kib=8) as trace:
        answer = client.call(call)

    assert answer.payload == rpc.bad_verifier_denial(call.xid)
    received, = trace
    head = int(received.keys["head"].strip("[]").split(",")[1])
    assert head <= PAGE
    assert head + received.number("page") == len(call.whole)
    # Linux 6.1 has now settled for good on the helper that we do not run.
    if rig.guest.root.release.startswith("6.1."):
        rig.guest.discard()

# SPDX-License-Identifier: GPL-2.0
"""rdmatrace's reasoning, on made-up recordings with exactly known answers."""

import json

import pytest

from support.rdmatrace import cause, missing, report, rpc, text
from support.synthetic_traces import (CLIENT, MEMORY, MR, PORT, SECOND, SERVER,
                                      WRITE, Ours, Stock, sockaddr)

KERNELS = [(5, 10), (6, 1), (6, 12), (7, 3)]
ADDR_RESOLVED, ROUTE_RESOLVED, REJECTED, DISCONNECTED = 0, 2, 8, 10
FLUSHED = 5


def test_figures_of_a_connection(save):
    client = Ours()
    for xid in range(1, 1001):
        client.call(xid * 2000, xid, procedure="READ" if xid % 4 else "WRITE")
        client.reply(xid * 2001, xid, cpu=1)

    summary = report("summary", *save(client))

    conn, = summary["connections"]
    assert (summary["rpcs"], summary["resent"]) == (1000, 0)
    assert (conn["call_bytes"], conn["reply_bytes"]) == (100_000, 40_000)
    assert conn["latency_us"] == pytest.approx({
        "min": 1, "mean": 500.5, "p50": 500, "p90": 900, "p99": 990,
        "p99.9": 999, "max": 1000}, rel=0.01)
    assert [row["rpcs"] for row in conn["histogram"]] == [
        1, 2, 4, 8, 16, 32, 64, 128, 256, 489]
    assert {name: each["rpcs"] for name, each in conn["procedures"].items()
            } == {"NFSv3 READ": 750, "NFSv3 WRITE": 250}
    assert [each["xid"] for each in report("slow", "-n", "2", *save(client))[
        "slowest"]] == ["0x000003e8", "0x000003e7"]


def test_calls_behind_a_stalled_one_wait_for_credit_too(save):
    client = Ours()
    client.emit(100, "rpcrdma_wait_start", resource=0, xid=1, conn=1)
    client.emit(600, "rpcrdma_wait_end", resource=0, xid=1, conn=1)
    client.call(610, 1, age=520)
    client.call(620, 2, age=220)
    client.reply(700, 1)
    client.reply(700, 2)

    assert rpc(1, save(client))["phases_us"]["credit"] == 500
    assert rpc(2, save(client))["phases_us"] == {
        "credit": 200, "client-queue": 20, "wire-and-server": 80}


def test_an_mr_that_outlives_its_rpc_has_leaked(save):
    client = Ours()
    client.call(0, 1, mrs=3)
    client.reply(100, 1, mrs=2)
    client.call(5 * SECOND, 2, mrs=1)

    conn, = report("summary", *save(client))["connections"]
    assert conn["mrs"] == dict(mapped=4, released=2, in_use=1, leaked=1)


def test_an_outage_and_its_resend(save):
    client, server = Ours(), Ours(SERVER, clock=77 * SECOND)
    client.call(0, 7)
    server.serve(10, 7, 5000)
    client.disconnect(1000, "peer-closed")
    client.connect(2000, conn=2, cause="no-listener")
    client.connect(9000, conn=3)
    for time, xid, transmission in (9100, 7, 2), (9200, 8, 1):
        client.call(time, xid, conn=3, transmission=transmission)
        server.serve(time + 10, xid, 30, conn=3)
        client.reply(time + 50, xid, conn=3)
    files = save(client, server)

    summary = report("summary", *files)
    timeline = report("timeline", *files)["timeline"]
    assert (summary["rpcs"], summary["resent"]) == (2, 1)
    assert cause(*files) == "peer-closed"
    assert [entry["kind"] for entry in timeline] == [
        "dropped", "connecting", "failed", "connecting", "connected",
        "outage", "resend"]
    assert timeline[5]["duration_us"] == 9000
    assert rpc(7, files)["phases_us"] == dict(resend=9100, wire=20, nfsd=30)


@pytest.mark.parametrize("order", [1, -1])
def test_two_clients_with_the_same_xids_and_three_clocks(save, order):
    one = Ours(clock=500 * SECOND)
    two = Ours("192.0.2.3", clock=86400 * SECOND)
    server = Ours(SERVER)
    for xid in range(1, 51):
        for client, duration in (one, 100), (two, 300):
            client.call(xid * 1000, xid)
            server.serve(xid * 1000 + 20, xid, duration, client.address)
            client.reply(xid * 1000 + 400, xid)
    files = save(one, server, two)[::order]

    assert report("summary", *files)["joined"] == 100
    assert {each["client"]: each["phases_us"]
            for each in report("rpc", "20", *files)["matches"]} == {
        "192.0.2.2:701": {"wire": 300, "nfsd": 100},
        "192.0.2.3:701": {"wire": 100, "nfsd": 300}}


@pytest.mark.parametrize("rate, offset", [(1.0005, -11), (0.9995, -7)])
def test_stock_hosts_are_joined_while_their_clocks_drift(save, rate, offset):
    client = Stock((6, 12))
    server = Stock((6, 12), clock=9 * SECOND, rate=rate)
    for xid in range(1, 201):
        client.write(xid * 20 * SECOND, xid)
        server.serve_write(xid * 20 * SECOND + 120, xid)

    summary = report("summary", *save(client, server))

    assert (summary["rpcs"], summary["joined"]) == (200, 200)
    assert summary["files"][1]["clock_offset_us"] == pytest.approx(
        offset * SECOND, abs=100)
    assert summary["connections"][0]["mean_phases_us"][
        "rdma-read"] == pytest.approx(400, abs=1)


def test_files_with_nothing_in_common_are_not_joined(save):
    client, server = Ours(), Ours(SERVER)
    client.call(0, 1)
    client.reply(100, 1)
    server.serve(10, 1, 50, client="192.0.2.9")

    summary = report("summary", *save(client, server))
    assert summary["joined"] == 0
    assert "clock" in missing(summary)


@pytest.mark.parametrize("kernel", KERNELS)
def test_stock_kernels_give_the_same_phases(save, kernel):
    client, server = Stock(kernel), Stock(kernel, clock=SECOND)
    client.write(0, 5)
    server.serve_write(120, 5)

    write = rpc(5, save(client, server))

    assert (write["procedure"], write["chunks"]) == (
        "NFSv3 WRITE", "Read chunk 8 KiB, inline reply")
    assert (write["client"], write["server"]) == (CLIENT, f"{SERVER}:{PORT}")
    assert write["phases_us"] == {
        "client-queue": 100, "wire": 50, "server-queue": 90, "rdma-read": 400,
        "authenticate": 10, "nfsd": 200, "client-finish": 50}


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_stock_client_of_two_servers(save, kernel):
    client = Stock(kernel)
    for xid in range(1, 10):
        client.write(xid * 1000, xid, f"192.0.2.{10 + xid % 2}", 1 + xid % 2)

    assert {conn["server"]: (conn["rpcs"], conn["mrs"]["released"])
            for conn in report("summary", *save(client))["connections"]} == {
        f"192.0.2.11:{PORT}": (5, 5), f"192.0.2.10:{PORT}": (4, 4)}


def test_other_users_of_rdma_are_not_nfs(save):
    client = Stock((6, 1))
    client.write(0, 1)
    client.cm(2000, "cm_event_handler", 4420, event=ADDR_RESOLVED, status=0)
    client.cm(3000, "cm_event_handler", 4420, event=REJECTED, status=8)

    assert cause(*save(client)) == "none"


@pytest.mark.parametrize("flush", [None, "svcrdma_wc_send_flush",
                                   "svcrdma_wc_recv_flush"])
def test_a_stock_server_that_hangs_up_after_a_flush_had_a_fault(save, flush):
    server = Stock((6, 12))
    server.serve_write(0, 1)
    if flush:
        server.emit(800, flush, cq_id=20 + ("recv" in flush), status=FLUSHED)
    server.emit(900, "cm_disconnect", srcaddr=sockaddr(SERVER, PORT),
                dstaddr=sockaddr(CLIENT, 700))

    assert cause(*save(server)) == ("transport-error" if flush
                                    else "peer-closed")


@pytest.mark.parametrize("cq_id, time, expected", [
    (3, 1900, "transport-error"), (3, 2050, "none"), (9, 1900, "none")],
    ids=["before", "by_the_disconnect", "of_a_connection_that_has_gone"])
def test_a_flush_as_a_stock_client_unmounts(save, cq_id, time, expected):
    client = Stock((6, 12))
    client.write(0, 1)
    client.emit(time, "xprtrdma_wc_receive", cpu=1, status=FLUSHED,
                cq_id=cq_id)
    client.emit(2000, "xprt_destroy", addr=SERVER, port=str(PORT))
    client.cm(2100, "cm_disconnect")

    assert cause(*save(client)) == expected


@pytest.mark.parametrize("flushed_at, iwarp, expected", [
    (1900, False, "transport-error"), (2050, False, "peer-closed"),
    (1900, True, "peer-closed")], ids=["before", "after", "iwarp"])
def test_a_flush_as_the_server_hangs_up_on_a_stock_client(save, flushed_at,
                                                          iwarp, expected):
    """Only on iWARP does the peer's disconnect flush the queues."""
    client = Stock((6, 12))
    client.write(0, 1)
    client.emit(flushed_at, "xprtrdma_wc_receive", cpu=1, status=FLUSHED,
                cq_id=3)
    client.cm(2000, "cm_event_handler", event=DISCONNECTED, status=0)
    if not iwarp:
        client.cm(2100, "cm_disconnect")

    assert cause(*save(client)) == expected


def test_stock_without_rdma_cma_is_not_guessed_at(save):
    client = Stock((6, 1))
    peer = dict(addr=SERVER, port=str(PORT))
    client.emit(0, "xprtrdma_op_connect", **peer)
    client.emit(900, "xprtrdma_connect", **peer, rc=-111)

    why = report("why", *save(client))
    assert why["cause"] == "unknown"
    assert any("rdma_cma" in gap["text"] and "-e rdma_cma" in gap["record"]
               for gap in why["missing"])


@pytest.mark.parametrize("waited, expected", [
    (SECOND // 10, "unknown"), (5 * SECOND, "no-answer")])
def test_a_request_to_connect_when_the_recording_ends(save, waited, expected):
    client = Stock((5, 10))
    client.emit(0, "xprtrdma_op_connect", addr=SERVER, port=str(PORT))
    client.cm(10, "cm_event_handler", event=ADDR_RESOLVED, status=0)
    client.cm(20, "cm_event_handler", event=ROUTE_RESOLVED, status=0)
    client.cm(30, "cm_send_req")
    client.stop(waited)

    assert cause(*save(client)) == expected


def test_the_last_attempt_decides(save):
    client = Ours()
    client.connect(100, 1, "no-route")
    client.connect(200, 2, "rejected")
    assert cause(*save(client)) == "rejected"
    client.connect(300, 3)
    client.disconnect(400, "closed", 3)
    assert cause(*save(client)) == "none"


def test_the_first_break_decides(save):
    client = Ours()
    client.connect(100, 1)
    client.connect(200, 2)
    client.disconnect(300, "device-removed", 2)
    client.disconnect(400, "peer-closed", 1)
    client.connect(500, 3, "no-device")
    assert cause(*save(client)) == "device-removed"


@pytest.mark.parametrize("lost, count", [(123, 123), (-1, 1)])
def test_a_lost_reply_is_not_a_hang_or_a_leak(save, lost, count):
    client = Ours()
    client.call(0, 1, mrs=1)
    client.stop(9 * SECOND)
    assert cause(*save(client)) == "no-answer"

    client.emit(500, "sched_switch", cpu=1, lost=lost)
    client.reply(600, 2)

    summary = report("summary", *save(client))
    assert cause(*save(client)) == "unknown"
    assert summary["lost_events"] == count
    assert summary["connections"][0]["mrs"]["leaked"] == 0
    assert missing(summary) == {"lost", "mid-flight", "server"}
    assert "trace-cmd record -e rpcrdma -b" in text("slow", *save(client))


def test_a_malformed_reply_is_an_error_and_not_a_hang(save):
    client = Ours()
    client.call(0, 1)
    client.emit(50, "xprtrdma_reply_hdr_err", xid=1, reason="torn", conn=1)
    client.stop(9 * SECOND)

    summary = report("summary", *save(client))
    assert summary["errors"] == {"xprtrdma_reply_hdr_err": 1}
    assert cause(*save(client)) == "none"
    assert "xid 0x00000001: torn" in text("timeline", *save(client))


def test_too_few_events_are_pointed_out(save):
    client = Ours()
    client.emit(0, "xprtrdma_post_recv", conn=1)

    why = report("why", *save(client))
    assert (why["cause"], missing(why)) == ("unknown", {"events"})


@pytest.mark.parametrize("quiet, expected", [
    (100, "none"), (SECOND // 2, "no-answer")])
def test_a_trace_that_was_extracted_long_after_its_last_event(save, quiet,
                                                              expected):
    client = Ours()
    client.extract()
    client.call(0, 1)
    client.reply(100, 1)
    client.call(100 + quiet, 2)
    client.stop(60 * SECOND)

    why = report("why", *save(client))
    assert why["cause"] == expected
    assert ("end" in missing(why)) == (expected == "none")


def test_a_hang_is_joined_though_no_rpc_completes(save):
    client, server = Ours(), Ours(SERVER, clock=40 * SECOND)
    client.call(0, 1)
    server.serve(10, 1, None)
    client.stop(9 * SECOND)

    assert "nfsd had the call" in text("rpc", "1", *save(client, server))
    assert "clock" not in missing(report("why", *save(client, server)))


def test_export_has_nested_slices_on_a_track_for_each_connection(save):
    client = Ours()
    for xid in range(1, 41):
        client.call(xid * 10, xid, conn=1 + xid % 2, age=5)
        client.reply(xid * 10 + 50, xid, conn=1 + xid % 2)

    events = json.loads(text("export", *save(client)))["traceEvents"]

    assert {event["args"]["name"] for event in events
            if event["name"] == "process_name"} == {
        f"{CLIENT}:{port} -> {SERVER}:{PORT}" for port in (701, 702)}
    lanes = {}
    for event in events:
        if event["ph"] == "X":
            lanes.setdefault((event["pid"], event["tid"]), []).append(event)
    assert len(lanes) == 6
    assert sum(map(len, lanes.values())) == 3 * 40
    for lane in lanes.values():
        free = 0
        for whole, first, second in zip(*[iter(lane)] * 3):
            assert free <= whole["ts"] == first["ts"] == second["ts"] - 5
            assert (whole["dur"], first["dur"], second["dur"]) == (55, 5, 50)
            free = whole["ts"] + whole["dur"]


def test_a_server_that_waits_for_mrs_has_one_connection(save):
    server = Ours(SERVER)
    server.wait(0, 50, MR, conn=201, xid=9)
    for xid in 1, 2, 3:
        tag = dict(xid=xid, conn=201)
        server.emit(xid * 1000, "svcrdma_wc_recv", **tag)
        server.emit(xid * 1000 + 10, "svcrdma_decode_rqst", **tag)
        server.wait(xid * 1000 + 10, xid * 1000 + 310, MR, **tag)
        server.emit(xid * 1000 + 310, "svcrdma_post_read_chunk", **tag)
        server.emit(xid * 1000 + 400, "svcrdma_wc_read", **tag)
        server.emit(xid * 1000 + 450, "svcrdma_post_send", **tag)
    server.wait(5000, 5020, MEMORY, conn=201)

    conn, = report("summary", *save(server))["connections"]

    assert (conn["role"], conn["rpcs"]) == ("server", 3)
    assert conn["stalls"] == {
        "credit": None, "mr": dict(count=4, total_us=950),
        "send-queue": dict(count=0, total_us=0),
        "memory": dict(count=1, total_us=20)}
    assert conn["mean_phases_us"] == {
        "server-queue": 10, "server-stall": 300, "rdma-read": 90, "nfsd": 50}


def test_a_joined_connection_has_the_servers_stalls_too(save):
    client, server = Ours(), Ours(SERVER)
    client.call(0, 1)
    server.serve(10, 1, 50)
    server.wait(70, 90, MR, conn=201)
    client.reply(100, 1)

    conn, = report("summary", *save(client, server))["connections"]
    assert conn["stalls"]["mr"]["count"] == 0
    assert conn["server_stalls"]["mr"] == dict(count=1, total_us=20)


@pytest.mark.parametrize("service, version, number, name", [
    ("nfsd", 3, 17, "NFSv3 READDIRPLUS"), ("nfsd", 4, 1, "NFSv4 COMPOUND"),
    ("nfsacl", 3, 1, "nfsaclv3 GETACL"),
    ("nfsd", 4, 99, "NFSv4 procedure 99")])
def test_an_old_kernel_gives_only_the_number_of_a_procedure(
        save, service, version, number, name):
    server = Stock((5, 10))
    server.serve_write(0, 1, service=service, vers=version, proc=number)
    assert rpc(1, save(server))["procedure"] == name


def test_a_stock_stall_does_not_last_through_an_outage(save):
    client = Stock((6, 12))
    peer = dict(addr=SERVER, port=str(PORT))
    client.emit(0, "xprt_transmit", task_id=5, client_id=1, status=-57)
    client.emit(100, "xprtrdma_op_connect", **peer)
    client.emit(SECOND - 50, "xprtrdma_post_recvs", **peer, cq_id=3)
    client.emit(SECOND, "xprtrdma_connect", **peer, rc=0)
    client.emit(SECOND + 40, "xprtrdma_marshal", task_id=5, client_id=1, xid=5)
    client.emit(SECOND + 50, "xprtrdma_post_send", task_id=5, client_id=1,
                cq_id=2)

    conn, = report("summary", *save(client))["connections"]
    assert conn["stalls"]["credit"] == dict(count=1, total_us=40)


@pytest.mark.parametrize("gap", ["loss", "start"])
def test_a_stock_stall_whose_start_is_missing_is_not_queueing(save, gap):
    client = Stock((6, 12))
    stalled = dict(task_id=1, client_id=1)
    if gap == "loss":
        client.emit(0, "rpc_request", **stalled, **WRITE)
        client.emit(50, "sched_switch", cpu=1, lost=1)
    client.emit(150, "xprtrdma_marshal", **stalled, xid=1, headlen=112,
                pagelen=0)
    client.emit(160, "xprtrdma_post_send", **stalled, cq_id=2)
    client.write(100, 2)
    client.write(2000, 3)

    behind, later = (rpc(xid, save(client))["phases_us"] for xid in (2, 3))
    assert (behind["client"], later["client-queue"]) == (100, 100)

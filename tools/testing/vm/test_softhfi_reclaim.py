# SPDX-License-Identifier: GPL-2.0
"""What softhfi does for memory reclaim. test_swap.py exhausts a guest."""

import time

import pytest

from lab import tracing
from lab.providers import ADD_SOFTHFI
from support.faults import disconnect
from support.marks import ours_alone, over
from support.swap import page_out, swap_on
from support.workloads import MIB, exchange

pytestmark = [ours_alone, over("16b")]


def test_no_completion_waits_for_rdmavts_workqueue(pair):
    """It has no rescuer. A disconnect flushes Receives, and drains."""
    client = pair.client
    with pair.mount("3") as mnt, \
            tracing(client, "workqueue/workqueue_queue_work",
                    "softhfi/softhfi_qp_state") as trace:
        disconnect(client)
        client.run(f"touch {mnt}/file")
    assert "ERR" in [event.keys["new"]
                     for event in trace.named("softhfi_qp_state")]
    queues = {event.keys["workqueue"]
              for event in trace.named("workqueue_queue_work")}
    assert "ib-comp-wq" in queues and "rdmavt_cq" not in queues


def swap_out_a_little(pair, mnt):
    swap_on(pair, mnt, 8)
    page_out(pair.client)
    pair.client.run(f"swapoff {mnt}/swap")


@pytest.mark.torture
def test_the_reserves_are_used_only_for_swap_and_a_minute_beyond(pair):
    client = pair.client
    client.run(f"rdma link delete hfi0; {ADD_SOFTHFI}")

    def switches(action):
        with tracing(client, "softhfi/softhfi_reserves", kib=64) as trace:
            action()
        return [event.number("on") for event in trace]

    with pair.mount("3") as mnt:
        assert switches(lambda: exchange(pair, mnt, [MIB], "direct")) == []
        assert switches(lambda: swap_out_a_little(pair, mnt)) == [1]
    assert switches(lambda: time.sleep(30)) == []
    assert switches(lambda: time.sleep(45)) == [0]

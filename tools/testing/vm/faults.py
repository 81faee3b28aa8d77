# SPDX-License-Identifier: GPL-2.0
"""Faults for a busy mount. Each is over when its function returns."""

import time
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import adapter
import scenes

DEBUGFS = "/sys/kernel/debug"


@dataclass
class Stage:
    pair: object
    mnt: str
    mute_buttons: dict
    random: Random

    def either(self):
        return self.random.choice([self.pair.client, self.pair.server])

    def pause(self, longest=1.0):
        """Short pauses are likelier: they land in the midst of a recovery."""
        time.sleep(longest * self.random.random() ** 3)


def disconnect(stage):
    scenes.disconnect(stage.pair.client)


def disconnect_while_reconnecting(stage):
    for _ in range(stage.random.randint(2, 5)):
        scenes.disconnect(stage.pair.client)
        stage.pause(0.3)


def restart(stage):
    with scenes.server_stopped(stage.pair.server):
        stage.pause(3)


def outage(stage):
    """The longest outlast every timer that ends a connection."""
    with stage.mute_buttons[stage.either()]():
        stage.pause(15)


def device_removal(stage):
    with scenes.device_removed(stage.either()):
        stage.pause()


def device_removal_while_connecting(stage):
    with scenes.device_removed(stage.pair.server):
        stage.pause()
        with scenes.device_removed(stage.pair.client):
            pass


def killed_writer(stage):
    with scenes.doomed_writer(stage.pair.client, stage.mnt) as victim:
        victim.kill()


def writer_killed_in_an_outage(stage):
    with scenes.doomed_writer(stage.pair.client, stage.mnt) as victim, \
            stage.mute_buttons[stage.either()]():
        victim.kill()
        stage.pause(4)


def memory_pressure(stage):
    with scenes.short_of_memory(stage.pair.client):
        stage.pair.client.run(f"head -c 4M /dev/zero >{stage.mnt}/dirty")


def broken_adapter(stage):
    adapter.break_queue_pairs(stage.either())
    scenes.disconnect(stage.pair.client)


def full_bounce_pool(stage):
    kib = stage.random.choice([0, 64, 512])
    with adapter.bounce_room(stage.either(), kib):
        stage.pause(3)


@contextmanager
def injecting(guest, names, percent, settings=""):
    """Use the debug kernel's fault injection."""
    folders = " ".join(f"{DEBUGFS}/{name}" for name in names)
    guest.run(f"""
        for folder in {folders}; do
            cd $folder
            {settings}
            echo 0 >verbose; echo -1 >times; echo {percent} >probability
        done""")
    yield
    guest.run(f"for folder in {folders}; do echo 0 >$folder/probability; done")


def allocations_failing(guest, module, percent):
    """Only those that have the module's code on their stack."""
    text = guest.run(f"""
        grep -E ' [tT] .*\\[{module}\\]' /proc/kallsyms | sort | cut -c -16""")
    first, *_, last = text.split()
    return injecting(guest, ["failslab", "fail_page_alloc"], percent, f"""
        echo N >ignore-gfp-wait
        [ ! -e min-order ] || echo 0 >min-order
        echo 0x{first} >require-start; echo 0x{last} >require-end""")


def failed_allocations(stage):
    """A new connection is what needs memory."""
    client, server = stage.pair.client, stage.pair.server
    guest, module = stage.random.choice([(client, "xprtrdma"),
                                         (server, "svcrdma"),
                                         (stage.either(), "rpcrdma")])
    with allocations_failing(guest, module, stage.random.choice([1, 5, 30])):
        if stage.random.random() < 0.7:
            scenes.disconnect(client)
        time.sleep(1)
        stage.pause(2)


def injected_disconnects(stage):
    """sunrpc drops the connection as it sends a call or takes one."""
    with injecting(stage.either(), ["fail_sunrpc"], 10,
                   "echo Y >ignore-cache-wait"):
        time.sleep(1)
        stage.pause(2)


ON_ANY_KERNEL = [disconnect, disconnect_while_reconnecting, restart, outage,
                 device_removal, device_removal_while_connecting,
                 killed_writer, writer_killed_in_an_outage, memory_pressure]
ON_THE_DEBUG_KERNEL = [failed_allocations, injected_disconnects]
ON_DMA = {"": [], "iommu": [broken_adapter],
          "bounce": [broken_adapter, full_bounce_pool]}

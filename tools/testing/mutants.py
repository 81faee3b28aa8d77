# SPDX-License-Identifier: GPL-2.0
"""Shows that the tests notice mistakes with DMA, by making them one at a time.

Arguments choose mutants by name; the default is all of them.
"""

import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from lab import cache, host

CARRIES_DATA = "test_adapters.py -k carries_data"
UNMAPPED = "adapter: DMA at .* which is not mapped"
WRONG_DATA = "iosweep: .*wrong data"
NO_MOUNT = r"(Timeout|LabError): .*\n.*mount -t nfs"


@dataclass(frozen=True)
class Mutant:
    """A change to a file in net/sunrpc, and the failure that must follow."""

    file: str
    old: str
    new: str
    tests: str
    provider: str
    failure: str

    def source(self, checkout: Path) -> Path:
        return checkout / "net/sunrpc" / self.file

    def applied(self) -> str:
        text = self.source(host.CHECKOUT).read_text()
        if text.count(self.old) != 1:
            raise host.LabError(f"{self.file} must have once: {self.old}")
        return text.replace(self.old, self.new)


MUTANTS = {
    "no-sync-for-the-device": Mutant(
        "rpcrdma/send.c", "rpcrdma_buffer_for_device(&send->buffer, length);",
        "rpcrdma_buffer_for_device(&send->buffer, 0);\n"
        "send->sge.length = length;",
        CARRIES_DATA, "hfi1", NO_MOUNT),
    "no-sync-for-the-cpu": Mutant(
        "rpcrdma/recv_queue.c",
        "rpcrdma_buffer_for_cpu(&recv->buffer, wc->byte_len);", "",
        CARRIES_DATA, "hfi1", NO_MOUNT),
    "unmap-before-invalidating": Mutant(
        "xprtrdma/mr.c", "wrs = &mr->invalidation;",
        """wrs = &mr->invalidation;
        ib_dma_unmap_sg(mr->ib_mr->device, mr->pages.sgl, mr->region.nents,
                        mr->region.direction);""",
        CARRIES_DATA, "mlx5+iommu", UNMAPPED),
    "no-invalidation": Mutant(
        "xprtrdma/flight.c", "if (list_empty(&flight->mrs))\n", "if (true)\n",
        CARRIES_DATA, "mlx5", "adapter: an MR is registered while"),
    "client-unmaps-too-few": Mutant(
        "xprtrdma/mr.c", "mr->region.nents = entries;",
        "mr->region.nents = entries - (entries > 16);",
        CARRIES_DATA, "hfi1", WRONG_DATA),
    "server-unmaps-too-few": Mutant(
        "svcrdma/transfer.c",
        "conn->port, ctx->sg, ctx->entries,\n\t\t\t\t ",
        "conn->port, ctx->sg, ctx->entries - "
        "(transfer->direction == DMA_TO_DEVICE),",
        CARRIES_DATA, "hfi1", "still false: .*io_tlb_used"),
    "wrong-direction": Mutant(
        "xprtrdma/mr.c", "mr->region.nents,\n\t\t\tmr->region.direction);",
        "mr->region.nents,\n"
        "mr->region.nents > 64 ? DMA_TO_DEVICE : mr->region.direction);",
        CARRIES_DATA, "hfi1", WRONG_DATA),
    "free-before-the-drain": Mutant(
        "rpcrdma/teardown.c", "int err = drain(conn);",
        "rpcrdma_pool_close(&conn->rq->buffers.pool);\n"
        "int err = drain(conn);",
        CARRIES_DATA, "irdma+iommu", UNMAPPED),
    "free-before-the-late-dma": Mutant(
        "rpcrdma/device.c", "return RPCRDMA_QUIRK_DMA_AFTER_DRAIN;",
        "return 0;",
        CARRIES_DATA, "cxgb4+iommu", UNMAPPED),
    "free-an-unreaped-mr": Mutant(
        "xprtrdma/mr_pool.c", "if (list_empty(&mrs->surplus))", "if (true)",
        "test_adapters.py -k idle_mrs", "qedr", "adapter: an MR is freed"),
    "reuse-a-send-that-tcp-holds": Mutant(
        "rpcrdma/device.c", "RPCRDMA_QUIRK_SENDS_BY_REFERENCE |", "",
        "test_adapters.py -k soft_iwarp --kernel debug", "siw",
        "assert .*(connect_count|md5sum)"),
    "no-fence": Mutant(
        "xprtrdma/flight.c", "flight_in_state(caller, XPRTRDMA_FLIGHT_SENT);",
        "flight_in_state(caller, XPRTRDMA_FLIGHT_EXPOSED);",
        "test_reconnect.py -k a_signal_fences", "cxgb4",
        "still false: .*rpcrdma_disconnect"),
    "no-fence-in-mid-write": Mutant(
        "xprtrdma/flight.c", "& RPCRDMA_QUIRK_KEY_CHECKED_ONCE", "& 0",
        "test_adapters.py -k middle_of_a_write", "hfi1",
        "adapter: a Write goes on"),
}
# What corrupts data must also fail on a user's host.
MUTANTS |= {
    f"verify-{name}": replace(
        mutant, tests="test_rpcrdmactl_verify.py -k an_adapter_passes",
        failure=r"\nE +FAIL .*wrong data")
    for name, mutant in MUTANTS.items() if mutant.failure == WRONG_DATA}


def test(mutant: Mutant, copy: Path) -> str:
    """Return what the tests print in a copy of the checkout, mutated."""
    subprocess.run(["rsync", "--recursive", "--checksum", "--perms",
                    "--delete", "--exclude=.git", "--exclude=__pycache__",
                    f"{host.CHECKOUT}/", copy], check=True)
    mutant.source(copy).write_text(mutant.applied())
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-m", "", "--pairings",
         "ours-ours", "--provider", mutant.provider, *mutant.tests.split()],
        cwd=copy / "tools/testing/vm", text=True, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT).stdout


def is_caught(name: str, copy: Path) -> bool:
    output = test(MUTANTS[name], copy)
    caught = re.search(MUTANTS[name].failure, output)
    print(f"{name}: caught" if caught else f"{output}{name}: NOT CAUGHT",
          flush=True)
    return bool(caught)


def main(names: list[str]) -> None:
    if not MUTANTS.keys() >= set(names):
        sys.exit(f"mutants: choose from {', '.join(MUTANTS)}")
    copy = cache.build_dir("mutant")
    with cache.locked(copy):
        missed = [name for name in names or MUTANTS
                  if not is_caught(name, copy)]
    if missed:
        sys.exit(f"mutants: not caught: {', '.join(missed)}")


if __name__ == "__main__":
    main(sys.argv[1:])

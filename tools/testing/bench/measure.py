# SPDX-License-Identifier: GPL-2.0
"""What is measured, and how."""

import statistics
from dataclasses import dataclass

from lab import Guest, LabError, Program, modules, nfs, providers

OPCOST = Program("opcost", "bench/opcost.c")
BATCHES = 5
MIB = 1 << 20


@dataclass(frozen=True)
class Operation:
    procedure: str
    size: int
    per_batch: int
    target: float = 1.0  # the least speed-up over stock that passes
    softhfi_target: float = 0.0  # of softhfi over soft-RoCE, both with ours


@dataclass(frozen=True)
class Contender:
    transport: str
    proto: str = "rdma"
    sysctls: str = ""
    provider: str = "rxe"


OPERATIONS = {
    "GETATTR": Operation("GETATTR", 0, 256),
    "4K-READ": Operation("READ", 4096, 256),
    "4K-WRITE": Operation("WRITE", 4096, 256, target=1.3),
    "1M-READ": Operation("READ", MIB, 16, softhfi_target=2.0),
    "1M-WRITE": Operation("WRITE", MIB, 16, softhfi_target=2.0),
}

CONTENDERS = {
    "ours": Contender("ours"),
    "stock": Contender("stock"),
    "tuned": Contender("stock", sysctls="sunrpc.rdma_max_inline_read=8192 "
                                        "sunrpc.rdma_max_inline_write=8192 "
                                        "sunrpc.svc_rdma.max_req_size=8192"),
    "tcp": Contender("stock", proto="tcp"),
    "ours-hfi": Contender("ours", provider="16b"),
    "stock-hfi": Contender("stock", provider="16b"),
}


def measure_contender(guest: Guest, contender: Contender,
                      names: list[str]) -> dict[str, float]:
    """Instructions for each named operation, on freshly loaded modules."""
    OPCOST.install(guest)
    providers.use(guest, contender.provider)
    modules.load(guest, contender.transport)
    if contender.sysctls:
        guest.run(f"sysctl {contender.sysctls}")
    nfs.start_server(guest)
    guest.run(f"head -c {MIB} /dev/urandom >{nfs.EXPORT}/file\n"
              f"mkdir -p {nfs.MOUNT_POINT}")
    costs = {name: _measure(guest, contender, OPERATIONS[name])
             for name in names}
    modules.unload(guest)
    return costs


def _measure(guest: Guest, contender: Contender,
             operation: Operation) -> float:
    # One script: an idle guest's clock races ahead, and would expire leases.
    # Over TCP, the client sends READ_PLUS in place of READ.
    *costs, sent = map(int, guest.run(f"""
        {nfs.mount_command(guest, "4.2", proto=contender.proto)}
        opcost {nfs.MOUNT_POINT}/file {operation.procedure} {operation.size} \
            {operation.per_batch} {BATCHES}
        awk '$1 ~ /^{operation.procedure}(_PLUS)?:/ {{ sent += $2 }}
             END {{ print sent }}' /proc/self/mountstats
        umount {nfs.MOUNT_POINT}
    """, timeout=600).split())
    # Mounting and opening send a few GETATTRs of their own.
    calls = operation.per_batch * (BATCHES + 1)
    if not calls <= sent <= calls + 8:
        raise LabError(f"{calls} calls made {sent} {operation.procedure}s")
    return statistics.median(costs)

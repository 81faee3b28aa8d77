# SPDX-License-Identifier: GPL-2.0
"""Measures, prints the table, and fails if a target is missed."""

import argparse
import sys
from collections.abc import Callable, Iterable
from operator import attrgetter

from lab import LabError, Root, build, host, network
from lab.root import DEFAULT_KERNEL, KERNELS

from .measure import CONTENDERS, OPERATIONS, Operation, measure_contender

# Instructions per operation, by contender and then by operation.
Results = dict[str, dict[str, float]]

# Whom each contender is compared with.
RIVALS = {
    "ours": ["stock", "tuned", "tcp"],
    "ours-hfi": ["ours", "stock", "tcp", "stock-hfi"],
}


def measure(root: Root, contenders: list[str],
            operations: list[str]) -> Results:
    results = {}
    with network.single(root, count_instructions=True) as guest:
        host.progress("booting a guest that counts instructions")
        network.boot(guest)
        for name in contenders:
            host.progress(f"measuring {name}")
            try:
                results[name] = measure_contender(guest, CONTENDERS[name],
                                                  operations)
            finally:
                if guest.kernel_trouble():
                    raise LabError(guest.console_tail())
    return results


def speed_ups(results: Results, one: str, other: str) -> dict[str, float]:
    return {name: results[other][name] / cost
            for name, cost in results[one].items()}


def print_line(label: str, cells: Iterable[str]) -> None:
    print(f"{label:<16}" + "".join(f"{cell:>10}" for cell in cells))


def print_table(results: Results, operations: list[str]) -> None:
    print("\nThousands of instructions per operation, under emulation\n")
    print_line("", operations)
    for name, costs in results.items():
        print_line(name, (f"{cost / 1000:,.1f}" for cost in costs.values()))
    for one, rivals in RIVALS.items():
        others = [other for other in rivals if other in results]
        if one in results and others:
            print(f"\nSpeed-up of {one}")
            for other in others:
                print_line(f"over {other}", (
                    f"{ratio:.2f}x"
                    for ratio in speed_ups(results, one, other).values()))


def missed_targets(results: Results, one: str, other: str,
                   target: Callable[[Operation], float]) -> list[str]:
    if not results.keys() >= {one, other}:
        return []
    ratios = speed_ups(results, one, other)
    least = {name: target(OPERATIONS[name]) for name in ratios}
    missed = [name for name, ratio in ratios.items() if ratio < least[name]]
    print(f"\nTargets of {one}, over {other}")
    print_line("at least", (f"{ratio:.2f}x" if ratio else ""
                            for ratio in least.values()))
    print_line("verdict", ("MISSED" if name in missed else "met" if ratio
                           else "" for name, ratio in least.items()))
    return [f"{name} with {one}" for name in missed]


def check_targets(results: Results) -> None:
    missed = (missed_targets(results, "ours", "stock", attrgetter("target"))
              + missed_targets(results, "ours-hfi", "ours",
                               attrgetter("softhfi_target")))
    if missed:
        raise LabError(f"missed the target for {', '.join(missed)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench")
    parser.add_argument("--kernel", choices=KERNELS, default=DEFAULT_KERNEL)
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS,
                        default=list(CONTENDERS))
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS,
                        default=list(OPERATIONS))
    args = parser.parse_args()
    root = Root(args.kernel)
    chosen = [CONTENDERS[name] for name in args.contenders]
    if any(contender.transport == "ours" for contender in chosen):
        build.modules(root)
    if any(contender.provider != "rxe" for contender in chosen):
        build.driver(root)
    results = measure(root, args.contenders, args.operations)
    print_table(results, args.operations)
    check_targets(results)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"bench: {error}")

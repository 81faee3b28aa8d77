# SPDX-License-Identifier: GPL-2.0
"""Measures, prints the table, and fails if a target is missed."""

import argparse
import sys
from collections.abc import Iterable

from lab import LabError, Root, build, host, network
from lab.root import DEFAULT_KERNEL, KERNELS

from .measure import CONTENDERS, OPERATIONS, measure_contender

# Instructions per operation, by contender and then by operation.
Results = dict[str, dict[str, float]]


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


def speed_ups(results: Results, other: str) -> dict[str, float]:
    return {name: results[other][name] / cost
            for name, cost in results["ours"].items()}


def print_line(label: str, cells: Iterable[str]) -> None:
    print(f"{label:<16}" + "".join(f"{cell:>10}" for cell in cells))


def print_table(results: Results, operations: list[str]) -> None:
    print("\nThousands of instructions per operation, under emulation\n")
    print_line("", operations)
    for name, costs in results.items():
        print_line(name, (f"{cost / 1000:,.1f}" for cost in costs.values()))
    if "ours" in results and len(results) > 1:
        print("\nSpeed-up of ours")
        for other in filter(lambda name: name != "ours", results):
            ratios = speed_ups(results, other).values()
            print_line(f"over {other}", (f"{ratio:.2f}x" for ratio in ratios))


def check_targets(results: Results) -> None:
    ratios = speed_ups(results, "stock")
    missed = [name for name, ratio in ratios.items()
              if ratio < OPERATIONS[name].target]
    print("\nTargets, over stock")
    print_line("at least", (f"{OPERATIONS[name].target:.2f}x"
                            for name in ratios))
    print_line("verdict", ("MISSED" if name in missed else "met"
                           for name in ratios))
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
    if "ours" in args.contenders:
        build.modules(root)
    results = measure(root, args.contenders, args.operations)
    print_table(results, args.operations)
    if results.keys() >= {"ours", "stock"}:
        check_targets(results)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"bench: {error}")

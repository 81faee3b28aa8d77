# SPDX-License-Identifier: GPL-2.0
"""Line coverage of the modules, from guests that ran the debug kernel."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from . import cache
from .guest import Guest
from .root import Root

LEAST_PERCENT = 90

# The kernel names each file of counts after where its source was compiled.
COUNTS = "/sys/kernel/debug/gcov/mnt"

# The files' sizes read as 0, so tar needs copies.
DUMP = f"""
    mkdir -p /tmp/counts
    if [ -d {COUNTS} ]; then
        cd {COUNTS}
        find -name '*.gcda' -exec cp --parents -t /tmp/counts {{}} +
    fi
    tar -cC /tmp/counts ."""

# gcov takes one file of counts for each object, so it runs once for each dump.
TO_JSON = """
    cd modules
    for dump in ../coverage/*.tar; do
        tar -xf $dump
        find -name '*.gcda' -exec gcov --json-format --stdout {} +
        find -name '*.gcda' -delete
    done >../coverage/lines.json"""

# Whether it ran, by file and line number.
Lines = dict[str, dict[int, bool]]


def _directory(root: Root) -> Path:
    return cache.build_dir(root.path.name, "coverage")


def collect(guest: Guest) -> None:
    """Keep the guest's counts. Those of unloaded modules are among them."""
    with tempfile.NamedTemporaryFile(dir=_directory(guest.root), suffix=".tar",
                                     delete=False) as dump:
        dump.write(guest.spawn(DUMP).finish())


def forget(root: Root) -> None:
    for dump in _directory(root).iterdir():
        dump.unlink()


def _merge(root: Root) -> Lines:
    root.run(TO_JSON, _directory(root).parent)
    lines: Lines = defaultdict(lambda: defaultdict(bool))
    for text in (_directory(root) / "lines.json").read_text().splitlines():
        for file in json.loads(text)["files"]:
            name = file["file"].removeprefix("/mnt/")
            for line in file["lines"]:
                if name.startswith(("net/", "drivers/")):
                    lines[name][line["line_number"]] |= line["count"] > 0
    return lines


def report(root: Root) -> bool:
    """Print the lines that never ran; return whether each module passes."""
    modules: dict[str, list[bool]] = defaultdict(list)
    for name, lines in sorted(_merge(root).items()):
        modules[Path(name).parent.name] += lines.values()
        if missed := sorted(number for number in lines if not lines[number]):
            print(f"{name}: never ran:", *missed)
    percents = {name: 100 * sum(ran) / len(ran)
                for name, ran in modules.items()}
    for name, percent in percents.items():
        print(f"{name:<10} {percent:.1f}% of {len(modules[name])} lines")
    return min(percents.values(), default=0) >= LEAST_PERCENT


if __name__ == "__main__":
    if sys.argv[1:] == ["forget"]:
        forget(Root("debug"))
    elif not report(Root("debug")):
        sys.exit(f"coverage: a module is below {LEAST_PERCENT}%")

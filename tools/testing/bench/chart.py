# SPDX-License-Identifier: GPL-2.0
"""Draws each contender's speed as a multiple of stock's."""

import subprocess
from pathlib import Path

from .cost import Costs

BARS = {
    "tuned": ("stock, tuned", "#999999"),
    "ours": ("ours", "#0072b2"),
    "ours-hfi": ("ours on softhfi", "#009e73"),
    "tcp": ("TCP", "#e69f00"),
}

SCRIPT = """
set terminal svg size 760,360 font "sans-serif,13" background "white"
set title "Speed-up over the stock module on soft-RoCE, by instructions \
counted under emulation"
set style data histograms
set style fill solid
set border 3
set tics nomirror scale 0
set grid ytics
set key top left reverse Left
set yrange [0:*]
set arrow from graph 0, first 1 to graph 1, first 1 nohead front
"""


def draw(costs: Costs, path: Path) -> None:
    names = [name for name in BARS if name in costs]
    data = "\n".join(
        " ".join([operation, *(f"{cost / costs[name][operation]:.2f}"
                               for name in names)])
        for operation, cost in costs["stock"].items())
    plots = ", ".join(
        f'$data using {column}:xtic(1) title "{BARS[name][0]}" '
        f'linecolor "{BARS[name][1]}"' for column, name in enumerate(names, 2))
    path.write_bytes(subprocess.check_output(
        ["gnuplot"],
        input=f"{SCRIPT}$data << END\n{data}\nEND\nplot {plots}".encode()))

# SPDX-License-Identifier: GPL-2.0
"""Builds tools/tracing, which runs on the host, outside the checkout."""

import functools
import os
import subprocess
from pathlib import Path

from . import cache, host

CFLAGS = {
    "plain": "-O2 -g -Werror",
    "sanitized": "-O1 -g -Werror -fsanitize=address,undefined "
                 "-fno-sanitize-recover=all",
}


@functools.cache
def build(flavour: str = "plain") -> Path:
    """The folder that holds plugins/*.so and rdmatrace/rdmatrace."""
    host.install(["tools"])
    directory = cache.build_dir("tools", flavour)
    with cache.locked(directory):
        subprocess.run(
            ["make", "-s", f"-j{os.cpu_count()}", "-C",
             host.CHECKOUT / "tools/tracing", f"O={directory}",
             f"CFLAGS={CFLAGS[flavour]}"], check=True)
    return directory

# SPDX-License-Identifier: GPL-2.0
"""Records a guest's trace events."""

import itertools
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .guest import Guest
from .host import LabError

TRACEFS = "/sys/kernel/tracing"
RECORDING = "/tmp/trace.dat"

_LINE = re.compile(r" (\d+\.\d+): +(\w+): *(.*)")
_KEY = re.compile(r"(?<![^\s(])([A-Za-z][\w.-]*)=(\S*)")
_LOST = re.compile(r"^(?:overrun|commit overrun|dropped events): (\d+)", re.M)


@dataclass(frozen=True)
class Event:
    time: float
    name: str
    text: str

    @property
    def keys(self) -> dict[str, str]:
        """The key=value words of the text."""
        return dict(_KEY.findall(self.text))

    def number(self, key: str) -> int:
        return int(self.keys[key], 0)


class Trace(list[Event]):
    def named(self, *patterns: str) -> list[Event]:
        """The events whose names match one of these shell patterns."""
        return [event for event in self
                if any(fnmatchcase(event.name, pattern)
                       for pattern in patterns)]

    def names(self) -> set[str]:
        return {event.name for event in self}


def parse(text: str) -> Trace:
    """Parse the kernel's trace file, or the output of trace-cmd report."""
    matches = map(_LINE.search, text.splitlines())
    return Trace(Event(float(match[1]), match[2], match[3].rstrip())
                 for match in matches if match)


@contextmanager
def tracing(guest: Guest, *events: str, kib: int = 4096, only: str = "",
            keep_enabled: bool = False) -> Iterator[Trace]:
    """Yield a trace that is filled in when the block ends.

    Each of events is a shell pattern below tracefs's events folder that must
    match something: "rpcrdma" (the default), "rpcrdma/*_err". Every block has
    its own buffer, of kib per CPU, so blocks may nest. Unloading a module can
    clear the buffer. only is a filter on the events' fields.

    Making a trace instance is slow under emulation, so later blocks use it
    again. So is switching many events: keep_enabled leaves them on for the
    next such block, and is for events that seldom fire.
    """
    kind = zlib.crc32(repr((kib, only, keep_enabled and events)).encode())
    paths = (f"{TRACEFS}/instances/lab-{kind}-{n}" for n in itertools.count())
    instance = next(path for path in paths if path not in guest.installed)
    guest.installed.add(instance)
    switches = " ".join(f"events/{pattern}/enable"
                        for pattern in events or ["rpcrdma"])
    guest.run(f"""
        if [ ! -d {instance} ]; then
            mkdir {instance}
            echo {kib} >{instance}/buffer_size_kb
        fi
        cd {instance}
        for switch in {switches}; do
            {only and f"echo '{only}' >${{switch%enable}}filter"}
            echo 1 >$switch
        done
        echo 1 >tracing_on
    """)
    trace = Trace()
    yield trace
    stats, _, text = guest.run(f"""
        cd {instance}
        echo 0 >tracing_on
        cat per_cpu/cpu*/stats trace
        {"" if keep_enabled else ": >set_event"}
        : >trace
    """).partition("# tracer:")
    guest.installed.discard(instance)
    lost = sum(map(int, _LOST.findall(stats)))
    if lost:
        raise LabError(f"{guest} lost {lost} trace events: raise kib")
    trace.extend(parse(text))


@contextmanager
def trace_cmd(*guests: Guest) -> Iterator[Trace]:
    """Record as a user would, and yield what plain trace-cmd report prints.

    The guests' events follow one another, and arrive when the block ends.
    """
    with ExitStack() as stack:
        recorders = [stack.enter_context(guest.spawn(
            f"trace-cmd record -e rpcrdma -o {RECORDING} "
            "sh -c 'echo recording; read -r _ || true'")) for guest in guests]
        for recorder in recorders:
            while recorder.readline() not in ("recording\n", ""):
                pass
        trace = Trace()
        yield trace
        for recorder in recorders:
            recorder.close_stdin()
        for guest, recorder in zip(guests, recorders):
            recorder.finish()
            trace.extend(parse(report(guest)))


def report(guest: Guest) -> str:
    """Print the guest's RECORDING, on the host's CPU, which is quicker."""
    with tempfile.TemporaryDirectory(prefix="lab-") as name:
        directory = Path(name)
        (directory / "trace.dat").write_bytes(guest.get(RECORDING))
        guest.root.run("trace-cmd report -N >report", directory)
        return (directory / "report").read_text()

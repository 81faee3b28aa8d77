# SPDX-License-Identifier: GPL-2.0
"""Builds trace.dat files, version 6, from format files and made-up records."""

import os
import re
import struct
import subprocess
from dataclasses import dataclass

from lab import tools
from lab.trace import TRACEFS

PAGE = 4096
HEADER_PAGE = b"""\
\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;
"""
FIELD = re.compile(
    r"field:(.*?) ?(\w+)(?:\[[^;]*\])?;\toffset:(\d+);\tsize:(\d+);")


@dataclass(frozen=True)
class Format:
    system: str
    text: str

    @property
    def name(self):
        return re.match(r"name: (\w+)", self.text)[1]

    @property
    def fields(self):
        """The type, offset and size of each, by name."""
        return {name: (kind, int(offset), int(size))
                for kind, name, offset, size in FIELD.findall(self.text)}

    def record(self, fill=0, **values):
        """Give bytes for a dynamic field. The rest are filled with fill."""
        values["common_type"] = int(re.search(r"ID: (\d+)", self.text)[1])
        fields = self.fields
        assert values.keys() <= fields.keys()
        end = max(offset + size for _, offset, size in fields.values())
        data = bytearray([fill] * (end + -end % 4))
        data[:8] = bytes(8)
        for name, (kind, offset, size) in fields.items():
            value = values.get(name, b"x\0" if "__data_loc" in kind else None)
            if isinstance(value, bytes):
                value, data = len(value) << 16 | len(data), data + value
            if value is not None:
                value %= 1 << 8 * size
                data[offset:offset + size] = value.to_bytes(size, "little")
        return bytes(data) + bytes(-len(data) % 4)


def formats_of(guest, *systems):
    """The formats of these systems in a guest's kernel, by event name."""
    events = [Format(system, text) for system in systems
              for text in re.split(r"(?m)^(?=name: )", guest.run(
                  f"cat {TRACEFS}/events/{system}/*/format"))[1:]]
    return {event.name: event for event in events}


def _sized(data, width="Q"):
    return struct.pack(f"<{width}", len(data)) + data


def _page(record):
    """One record a page, at its start, a nanosecond after the page's time."""
    event = struct.pack("<II", 1 << 5, len(record) + 4) + record
    return (struct.pack("<Q", 10 ** 9) + _sized(event)).ljust(PAGE, b"\0")


def write(path, formats, records):
    data = (b"\x17\x08Dtracing6\0" + struct.pack("<BBI", 0, 8, PAGE)
            + b"header_page\0" + _sized(HEADER_PAGE)
            + b"header_event\0" + _sized(b"")
            + struct.pack("<II", 0, len(formats)))
    for event in formats:
        data += (event.system.encode() + b"\0" + struct.pack("<I", 1)
                 + _sized(event.text.encode()))
    # No symbols, printk formats or process names, and one CPU.
    data += struct.pack("<IIQI", 0, 0, 0, 1) + b"flyrecord\0"
    start = (len(data) + 16) // PAGE * PAGE + PAGE
    data += struct.pack("<QQ", start, PAGE * len(records))
    path.write_bytes(data.ljust(start, b"\0") + b"".join(map(_page, records)))


def report(path, *options, flavour="plain"):
    """The text of each event, as the host's trace-cmd prints it."""
    environment = dict(os.environ, TRACEEVENT_PLUGIN_DIR=str(
        tools.build(flavour) / "plugins"))
    if flavour == "sanitized":
        environment.update(ASAN_OPTIONS="detect_leaks=0", LD_PRELOAD=(
            subprocess.getoutput("gcc -print-file-name=libasan.so")))
    output = subprocess.check_output(
        ["trace-cmd", "report", *options, "-i", path], env=environment,
        text=True, errors="replace")
    return texts(output)


def texts(listing):
    """What follows the event's name, with any space at the end kept."""
    return re.findall(r"(?m)^.*? \d+\.\d+: +\w+: +(.*)$", listing)

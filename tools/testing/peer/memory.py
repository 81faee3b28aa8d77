# SPDX-License-Identifier: GPL-2.0
"""The memory behind a scripted client's chunks.

Guard bytes surround every segment. They lie under the segment's own key, so a
stray RDMA Write changes them instead of being refused, and a stray RDMA Read
shows in the data.
"""

from collections.abc import Sequence

from .endpoint import Endpoint
from .header import Chunk, Segment
from .xdr import require

GUARD = b"\xa5"
GUARD_SIZE = 8


class Memory:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._used = 0
        self._sinks: dict[int, tuple[int, Segment]] = {}

    def source(self, data: bytes, sizes: Sequence[int] = ()) -> Chunk:
        """A chunk that holds data. The last segment has what sizes leave."""
        sizes = [*sizes, len(data) - sum(sizes)]
        start, window = self._expose(sizes, writable=False)
        image, taken = bytearray(GUARD * GUARD_SIZE), 0
        for size in sizes:
            image += data[taken:taken + size] + GUARD * GUARD_SIZE
            taken += size
        self._endpoint.store(start, bytes(image))
        return _divide(window, sizes)

    def sink(self, *sizes: int) -> Chunk:
        """A chunk to be written, whose segments share one new key."""
        start, window = self._expose(sizes, writable=True)
        self._endpoint.fill(start, window.length, GUARD[0])
        self._sinks[window.handle] = start, window
        return _divide(window, sizes)

    def collect(self, written: Sequence[Chunk]) -> list[bytes]:
        """The contents of these chunks; all around them must be untouched."""
        handles = {segment.handle for chunk in written for segment in chunk}
        images = {handle: self._load(handle) for handle in handles}
        contents = [b"".join(self._cut(segment, images[segment.handle])
                             for segment in chunk) for chunk in written]
        for handle, image in images.items():
            stray = len(image) - image.count(GUARD)
            require(not stray, f"{stray} stray bytes under key {handle:#x}")
        return contents

    def _expose(self, sizes: Sequence[int],
                writable: bool) -> tuple[int, Segment]:
        length = sum(sizes) + GUARD_SIZE * (len(sizes) + 1)
        start, self._used = self._used, self._used + length
        return start, self._endpoint.expose(start, length, writable)

    def _load(self, handle: int) -> bytearray:
        start, window = self._sinks[handle]
        return bytearray(self._endpoint.load(start, window.length))

    def _cut(self, segment: Segment, image: bytearray) -> bytes:
        """Takes a segment's bytes out of an image, and leaves guard bytes."""
        start = segment.offset - self._sinks[segment.handle][1].offset
        span = slice(start, start + segment.length)
        data, image[span] = bytes(image[span]), GUARD * segment.length
        return data


def _divide(window: Segment, sizes: Sequence[int]) -> Chunk:
    segments, offset = [], window.offset + GUARD_SIZE
    for size in sizes:
        segments.append(Segment(window.handle, size, offset))
        offset += size + GUARD_SIZE
    return segments

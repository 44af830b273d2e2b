"""Uploads and downloads that carry on from where a broken link left them."""

import struct
from binascii import crc32
from bisect import bisect_right
from collections.abc import Callable, Iterator

from companion.errors import CompanionError
from companion.link.session import Session
from shared_spec import protocol

Progress = Callable[[int, int], None]  # bytes done, bytes in all

# With several frames in the window, the next is on its way while one is acknowledged.
_FRAMES_A_WINDOW = 2
_CHUNKS_AT_ONCE = 3  # more would wait in the watch's heap


def put(session: Session, data: bytes, on_progress: Progress | None = None) -> None:
    """Place `data` on the watch's flash, for MODEL_COMMIT or FILE_SAVE to take."""
    if len(data) > protocol.MAX_UPLOAD_BYTES:
        raise CompanionError(f"The upload has {len(data)} bytes and the watch takes {protocol.MAX_UPLOAD_BYTES}.")
    [held] = struct.unpack("<H", session.request(protocol.PUT_BEGIN, struct.pack("<II", len(data), crc32(data))))
    chunks = list(_chunks(data, held, min(session.window_bytes // _FRAMES_A_WINDOW, session.piece_bytes)))
    for _, chunk in zip(session.request_each(protocol.PUT_CHUNK, chunks, _CHUNKS_AT_ONCE), chunks, strict=True):
        held += len(chunk) - 2
        if on_progress:
            on_progress(held, len(data))


def _chunks(data: bytes, start: int, frame_bytes: int) -> Iterator[bytes]:
    def chunk(length: int) -> bytes:
        return struct.pack("<H", start) + data[start : start + length]

    while start < len(data):
        lengths = range(1, min(frame_bytes, len(data) - start) + 1)
        length = bisect_right(lengths, frame_bytes, key=lambda n: protocol.frame_bytes_at_most(chunk(n)))
        yield chunk(length)
        start += length


def download(session: Session, name: str, into: bytearray, on_progress: Progress | None = None) -> None:
    """Make `into` a verified copy of a file. Pass it again after LinkLost: what still matches is not sent twice."""
    size, matching = _compare(session, name, into)
    del into[matching:]
    step = session.piece_bytes
    requests = [_stretch(name, start, min(step, size - start)) for start in range(matching, size, step)]
    for data in session.request_each(protocol.FILE_READ, requests):
        into += data
        if on_progress:
            on_progress(len(into), size)
    if len(into) != size or _compare(session, name, into)[1] != size:
        raise CompanionError(f"{name} changed on the watch while it was being read. Try again.")


def _compare(session: Session, name: str, copy: bytearray) -> tuple[int, int]:
    """The file's size, and how many of the copy's first bytes match it."""
    step = protocol.MAX_CHECK_BYTES
    matching = 0
    while True:
        block = copy[matching : matching + step]
        reply = session.request(protocol.FILE_CHECK, _stretch(name, matching, len(block)))
        size, checksum = struct.unpack("<II", reply)
        if checksum != crc32(block) or matching + len(block) > size:
            return size, matching
        matching += len(block)
        if matching == len(copy):
            return size, matching


def _stretch(name: str, start: int, length: int) -> bytes:
    return struct.pack("<IH", start, length) + name.encode()

"""Finds the entries in a journal of any version, and what each says of its moment."""

import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from companion.recordings import from_watch
from companion.recordings.recording import Samples, later
from shared_spec import journal_file
from shared_spec.frame import RANGE_MG, RATE_HZ
from shared_spec.journal_file import ENTRY_BYTES, READ, ROWS_BYTES, VERSION, WITHDRAWN

# A version, a kind and a small count. Entries are found by this, since a write that was cut short shifts the rest.
_HEADER = re.compile(rb"(?=[\x01-%c]\x00[\x01-%c]\x00.\x00)" % (VERSION, READ), re.DOTALL)
_LARGEST_MG = 2 * RANGE_MG


@dataclass(frozen=True)
class Moment:
    """Formats 1 and 2 hold only the first three."""

    kind: int
    motion: Samples
    lit_samples: int
    at: datetime | None = None  # the end of the motion; None if the clock was unset
    context: str | None = None  # "" if the watch had none
    habits: tuple[int, ...] = ()  # the four numbers after the CRC-32 in `journal_file.NOTES`
    board: str = ""
    release: str = ""
    model: str = ""  # only the glance table, which chose the moment

    @property
    def began(self) -> datetime | None:
        return self.at and later(self.at, -len(self.motion) / RATE_HZ)


def split_entries(data: bytes) -> tuple[list[Moment], int]:
    """Each whole entry, and how many bytes are in none. Raises ValueError for a later format."""
    starts = [match.start() for match in _HEADER.finditer(data)]
    entries, free_from, spare = [], 0, []
    for at, next_at in pairwise([*starts, len(data)]):
        size = ENTRY_BYTES if data[at] >= 3 else ROWS_BYTES
        if free_from <= at <= len(data) - size and (moment := _moment(data[at : at + size], next_at < at + size)):
            entries.append(moment)
            spare.append(data[free_from:at])
            free_from = at + size
    spare.append(data[free_from:])
    for rest in spare:
        version = int.from_bytes(rest[:2], "little")
        if version > VERSION and len(rest) >= ROWS_BYTES and _rows_are_whole(rest[:ROWS_BYTES]):
            raise ValueError(f"it is in journal format {version}, and this release reads format {VERSION}")
    return entries, sum(map(len, spare))


def _moment(entry: bytes, holds_a_header: bool) -> Moment | None:
    rows = np.frombuffer(entry[:ROWS_BYTES], "<i2").astype(np.int16).reshape(-1, 3)
    version, kind, lit_samples = rows[0].tolist()
    if version == 1:  # it has no checksum, so only a cut or an impossible sample shows
        return (
            None
            if holds_a_header or np.abs(rows[1:].astype(int)).max() > _LARGEST_MG
            else Moment(kind, rows[1:], lit_samples)
        )
    if not _rows_are_whole(entry[:ROWS_BYTES]):
        return None
    moment, tail = Moment(kind, rows[1:-1], lit_samples), entry[ROWS_BYTES:]
    if not tail:
        return moment
    if _checksum(tail[:-2], int(rows[-1, 2]) & 0xFFFF) != int.from_bytes(tail[-2:], "little"):
        return None
    table_crc32, *habits, context = struct.unpack_from(journal_file.NOTES, tail, journal_file.NOTES_AT)
    release, _, board = _text(*struct.unpack_from(journal_file.MAKERS, tail, journal_file.MAKERS_AT)).partition(" ")
    model = from_watch.model_name({"glance": table_crc32})
    return Moment(
        kind,
        moment.motion,
        lit_samples,
        from_watch.unpack_stamp(tail),
        _text(context),
        tuple(habits),
        board,
        release,
        model,
    )


def _text(padded: bytes) -> str:
    return padded.rstrip(b"\0").decode(errors="ignore")


def _rows_are_whole(rows: bytes) -> bool:
    *halfwords, written = np.frombuffer(rows, "<u2").tolist()
    return bool(halfwords[-2:] == [0, 0] and _checksum(halfwords) == written)


def _checksum(numbers: Iterable[int], check: int = 1) -> int:
    for number in numbers:
        check = (check * journal_file.CHECK_FACTOR + number) % journal_file.CHECK_MODULUS
    return check


def read_moments(data: bytes) -> list[Moment]:
    return [moment for moment in split_entries(data)[0] if moment.kind != WITHDRAWN]


def kept_moments(wearer_folder: Path) -> list[Moment]:
    """Every moment that `sync` has filed for a wearer, oldest file first, and with those that show no look."""
    files = []
    for original in wearer_folder.glob("originals/*.bin"):
        data = original.read_bytes()
        if not data.startswith(b"WW"):  # the other files there start with a mark
            with suppress(ValueError):
                moments = read_moments(data)
                # A copy of the folder has other times of filing, so those serve only where the clock was unset.
                times_s = (moment.at.timestamp() for moment in moments if moment.at)
                files.append((max(times_s, default=original.stat().st_mtime), moments))
    return [moment for _, moments in sorted(files, key=lambda each: each[0]) for moment in moments]

"""Writes a recording as its samples arrive, so that whatever stops it, everything so far is on disk."""

import os
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Protocol, Self

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.files import file_name, refuse_overwrite, write_atomically, writing
from companion.recordings import labels, store, wall_time
from companion.recordings.from_watch import Reading, with_readings
from companion.recordings.recording import Recording, Samples
from shared_spec.frame import RATE_HZ

_SYNC_EVERY_S = 2.0


def destination(out: Path, person: str, force: bool) -> Path:
    """`out`, checked; in a folder, a file named by person and time."""
    if out.is_dir() or not out.suffix:
        out /= f"{file_name(person or 'recording')}-{datetime.now():%Y%m%d-%H%M%S}.csv"
    store.check_destination(out, force, (".csv",))
    return out


class Witness(Protocol):
    """Knows the watch that the samples come from, and the time."""

    makers: dict[str, str]

    def hear(self, next_sample: int) -> None: ...

    def time_of(self, sample: int) -> datetime: ...


class RecordingWriter:
    """A context manager, which claims the name at once. The first sample fills the file.

    Edit `recording`'s labels, then `save_labels`.
    """

    def __init__(
        self,
        path: Path,
        person: str = "",
        wrist: str = "",
        dataset: str = "",
        force: bool = False,
        witness: Witness | None = None,
    ) -> None:
        store.check_destination(path, force, (".csv",))
        self.path, self._force = path, force
        self.recording = Recording(path.name, np.empty((0, 3), np.int16), person=person, wrist=wrist, dataset=dataset)
        self._witness = witness
        for name, maker in witness.makers.items() if witness else ():
            setattr(self.recording, name, maker)
        self._readings: list[Reading] = []  # whose samples have yet to come
        self.next_sample = 0
        self._first_sample = 0
        self._buffer = np.empty((60 * RATE_HZ, 6), np.int16)
        self._file: IO[bytes] | None = None
        self._synced_s = 0.0

    def __enter__(self) -> Self:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with writing(self.path):
                self.path.touch(exist_ok=False)
        except FileExistsError:
            refuse_overwrite(self.path, self._force)
            self._made = False
        else:
            self._made = True
        self._claimed = self._state()
        return self

    def _state(self) -> tuple[int, ...] | None:
        stat = self.path.stat() if self.path.exists() else None
        return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)

    def __exit__(self, *_: object) -> None:
        if self._file:
            with writing(self.path), self._file:
                self.save_labels()
                os.fsync(self._file.fileno())
        elif self._made and self._state() == self._claimed:
            self.path.unlink()
        self.recording.accel_mg = self.recording.accel_mg.copy()
        self.recording.gyro = None if self.recording.gyro is None else self.recording.gyro.copy()

    @property
    def started(self) -> bool:
        return self._file is not None

    def time_s(self, sample: int) -> float:
        """The time in the recording of the watch's sample with this number."""
        return (sample - self._first_sample) / RATE_HZ

    def hear(self, next_sample: int, readings: list[Reading]) -> None:
        """Call it as samples arrive, before they are added. It empties `readings`; each is written with its sample."""
        if self._witness:
            self._witness.hear(next_sample)
        self._readings += readings
        readings.clear()

    def add(self, first_sample: int, accel_mg: Samples, gyro: Samples | None = None) -> None:
        """A jump in the watch's sample numbers becomes a gap in time."""
        with writing(self.path):
            self._add(first_sample, accel_mg, gyro)

    def _add(self, first_sample: int, accel_mg: Samples, gyro: Samples | None) -> None:
        recording = self.recording
        shown = self._witness.time_of(first_sample) if self._witness else None
        if self._file is None:
            if self._state() not in (self._claimed, None):
                raise CompanionError(f"{self.path} was written by something else meanwhile. Record to another name.")
            self._first_sample = self.next_sample = first_sample
            recording.gyro, recording.start = None if gyro is None else gyro[:0], shown
            self._file = self.path.open("wb")
            self._file.write(store.csv_head(recording))
            self.save_labels()
        columns = store.header(recording)
        batch = self._take(first_sample, accel_mg, gyro)
        if wall_time.note_clock(recording, self.time_s(first_sample), shown):
            batch.clock_changes = recording.clock_changes[-1:]
        if store.header(recording) == columns:
            frame = store.to_frame(batch)
            frame = frame.select(name if name in frame else pl.lit(None).alias(name) for name in columns)
            self._file.write(store.csv_rows(frame))
            self._file.flush()
        else:  # a sensor's first reading, or the clock's first change
            self._file.close()
            try:
                write_atomically(self.path, store.csv_pieces(recording))
            finally:
                self._file = self.path.open("ab")
        if time.monotonic() > self._synced_s + _SYNC_EVERY_S:
            os.fsync(self._file.fileno())
            self._synced_s = time.monotonic()

    def _take(self, first_sample: int, accel_mg: Samples, gyro: Samples | None) -> Recording:
        """Adds the samples and their readings to the recording, and returns them alone."""
        recording, at_s = self.recording, self.time_s(first_sample)
        start, end = len(recording.accel_mg), len(recording.accel_mg) + len(accel_mg)
        if end > len(self._buffer):
            self._buffer = np.resize(self._buffer, (2 * end, 6))
        rows = self._buffer[start:end]
        rows[:, :3], rows[:, 3:] = accel_mg, 0 if gyro is None else gyro
        if first_sample != self.next_sample:
            recording.run_starts.append((start, at_s))
        self.next_sample = first_sample + len(rows)
        recording.accel_mg = self._buffer[:end, :3]
        recording.gyro = None if recording.gyro is None else self._buffer[:end, 3:]
        batch = Recording("", accel_mg, None if recording.gyro is None else rows[:, 3:], [(0, at_s)])
        due = [
            (self.time_s(each.sample), each)
            for each in self._readings
            if first_sample <= each.sample < self.next_sample
        ]
        self._readings = [each for each in self._readings if each.sample >= self.next_sample]
        if due:
            recording.readings = with_readings(recording.readings, due)
            for name, readings in recording.readings.items():
                new = slice(readings.times_s.searchsorted(at_s), None)
                batch.readings[name] = replace(readings, times_s=readings.times_s[new], values=readings.values[new])
        return batch

    def save_labels(self) -> None:
        labels.write_labels(self.recording, labels.labels_path(self.path))

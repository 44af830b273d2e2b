"""This project's recording format: a CSV or Parquet file of samples, and a label file beside it."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.files import refuse_overwrite, write_atomically
from companion.recordings import labels, wall_time
from companion.recordings.formats import own, sensor_columns
from companion.recordings.recording import Recording
from shared_spec.frame import GYRO_COUNTS_PER_DPS, RATE_HZ

SUFFIXES = (".csv", ".parquet")

_PIECE_ROWS = 200_000
_HALF_SAMPLE_S = 0.5 / RATE_HZ + 1e-6


def check_destination(path: Path, force: bool, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes or labels.is_label_file(path):
        raise CompanionError(f"{path} cannot be a recording's name. End it with {' or '.join(suffixes)}.")
    refuse_overwrite(path, force)
    refuse_overwrite(labels.labels_path(path), force)


def write_recording(recording: Recording, path: Path | str, force: bool = False) -> None:
    """Write `path`, as CSV or Parquet by its suffix, and its label file."""
    path = Path(path)
    check_destination(path, force)
    write_atomically(path, _parquet_bytes(recording) if path.suffix.lower() == ".parquet" else csv_pieces(recording))
    labels.write_labels(recording, labels.labels_path(path))


def _parquet_bytes(recording: Recording) -> bytes:
    content = io.BytesIO()
    to_frame(recording).write_parquet(content, metadata=own.facts_of(recording))
    return content.getvalue()


def csv_pieces(recording: Recording) -> Iterator[bytes]:
    """The whole file, a few megabytes at a time."""
    yield csv_head(recording)
    yield from map(csv_rows, to_frame(recording).iter_slices(_PIECE_ROWS))


def csv_rows(frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    frame.write_csv(content, include_header=False)
    return content.getvalue()


def csv_head(recording: Recording) -> bytes:
    """The rows above the samples. The byte-order mark makes spreadsheets read names as UTF-8."""
    facts = [[f"# {name}", value] for name, value in own.facts_of(recording).items()]
    return labels.csv_text([*facts, header(recording)]).encode("utf-8-sig")


def header(recording: Recording) -> list[str]:
    names = [own.TIME, *own.ACCEL, *(own.GYRO if recording.gyro is not None else [])]
    for name, readings in recording.readings.items():
        names += sensor_columns.headings(name, readings.values.shape[1])
    return [*names, own.CLOCK] if recording.clock_changes else names


def to_frame(recording: Recording) -> pl.DataFrame:
    """A row a sample. A reading stands beside the nearest sample, or in a gap on a row of its own."""
    times_s = recording.times_s()
    columns = {own.TIME: times_s.round(3), **dict(zip(own.ACCEL, recording.accel_mg.T, strict=True))}
    if recording.gyro is not None:
        columns |= dict(zip(own.GYRO, recording.gyro.T / GYRO_COUNTS_PER_DPS, strict=True))
    frame = pl.DataFrame(columns)
    if not len(frame):
        return frame
    for name, readings in recording.readings.items():
        nearest_s = times_s[times_s.searchsorted(readings.times_s - _HALF_SAMPLE_S).clip(max=len(times_s) - 1)]
        at_s = np.where(np.abs(nearest_s - readings.times_s) <= _HALF_SAMPLE_S, nearest_s, readings.times_s)
        headings = sensor_columns.headings(name, readings.values.shape[1])
        values = dict(zip(headings, readings.values.T.astype(np.float64), strict=True))
        frame = _with_rows(frame, pl.DataFrame({own.TIME: at_s.round(3), **values}, nan_to_null=True))
    if recording.clock_changes:
        rows = np.unique(times_s.searchsorted([at_s - 1e-6 for at_s, _ in recording.clock_changes]))
        at_s = times_s[rows[rows < len(times_s)]]
        shown = pl.Series([wall_time.to_text(recording.time_at(each)) for each in at_s.tolist()], dtype=pl.String)
        frame = _with_rows(frame, pl.DataFrame({own.TIME: at_s.round(3), own.CLOCK: shown}))
    return frame


def _with_rows(frame: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return frame.join(rows.unique(own.TIME, keep="first"), own.TIME, "full", coalesce=True).sort(own.TIME)

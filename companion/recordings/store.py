"""This project's recording format: a CSV or Parquet file of samples, and a label file beside it."""

import io
from pathlib import Path

import polars as pl

from companion.errors import CompanionError
from companion.files import refuse_overwrite, write_atomically
from companion.recordings import labels
from companion.recordings.formats import own
from companion.recordings.recording import Recording, Samples
from companion.recordings.resample import Floats
from shared_spec.frame import GYRO_COUNTS_PER_DPS

SUFFIXES = (".csv", ".parquet")


def check_destination(path: Path, force: bool, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes or labels.is_label_file(path):
        raise CompanionError(f"{path} cannot be a recording's name. End it with {' or '.join(suffixes)}.")
    refuse_overwrite(path, force)
    refuse_overwrite(labels.labels_path(path), force)


def write_recording(recording: Recording, path: Path | str, force: bool = False) -> None:
    """Write `path`, as CSV or Parquet by its suffix, and its label file."""
    path = Path(path)
    check_destination(path, force)
    frame = _frame(recording.times_s(), recording.accel_mg, recording.gyro)
    content = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        frame.write_parquet(content, metadata=own.facts_of(recording))
    else:
        content.write(csv_head(recording))
        frame.write_csv(content, include_header=False)
    write_atomically(path, content.getvalue())
    labels.write_labels(recording, labels.labels_path(path))


def csv_head(recording: Recording) -> bytes:
    """The rows above the samples. The byte-order mark makes spreadsheets read names as UTF-8."""
    header = [own.TIME, *own.ACCEL, *(own.GYRO if recording.gyro is not None else [])]
    facts = [[f"# {name}", value] for name, value in own.facts_of(recording).items()]
    return labels.csv_text([*facts, header]).encode("utf-8-sig")


def csv_rows(times_s: Floats, accel_mg: Samples, gyro: Samples | None) -> bytes:
    return _frame(times_s, accel_mg, gyro).write_csv(include_header=False).encode()


def _frame(times_s: Floats, accel_mg: Samples, gyro: Samples | None) -> pl.DataFrame:
    columns = {own.TIME: times_s.round(3), **dict(zip(own.ACCEL, accel_mg.T, strict=True))}
    if gyro is not None:
        columns |= dict(zip(own.GYRO, gyro.T / GYRO_COUNTS_PER_DPS, strict=True))
    return pl.DataFrame(columns)

"""This project's recording format: a CSV or Parquet file of samples, and a label file beside it."""

import io
from pathlib import Path

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.files import refuse_overwrite, write_atomically
from companion.recordings import labels
from companion.recordings.formats.timing import Timeline, check_length
from companion.recordings.recording import Recording, Samples
from companion.recordings.resample import Floats
from shared_spec.frame import GYRO_COUNTS_PER_DPS, RATE_HZ

VERSION = 1
SUFFIXES = (".csv", ".parquet")

_ACCEL = ["x_mg", "y_mg", "z_mg"]
_GYRO = ["gyro_x_dps", "gyro_y_dps", "gyro_z_dps"]
_FACTS = ("person", "wrist", "dataset")


def check_destination(path: Path, force: bool, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes or path.name.lower().endswith(labels.SUFFIX):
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
        frame.write_parquet(content, metadata=_facts(recording))
    else:
        content.write(csv_head(recording))
        frame.write_csv(content, include_header=False)
    write_atomically(path, content.getvalue())
    labels.write_labels(recording, labels.labels_path(path))


def csv_head(recording: Recording) -> bytes:
    """The rows above the samples. The byte-order mark makes spreadsheets read names as UTF-8."""
    header = ["t_s", *_ACCEL, *(_GYRO if recording.gyro is not None else [])]
    facts = [[f"# {name}", value] for name, value in _facts(recording).items()]
    return labels.csv_text([*facts, header]).encode("utf-8-sig")


def csv_rows(times_s: Floats, accel_mg: Samples, gyro: Samples | None) -> bytes:
    return _frame(times_s, accel_mg, gyro).write_csv(include_header=False).encode()


def _facts(recording: Recording) -> dict[str, str]:
    known = {name: getattr(recording, name) for name in _FACTS if getattr(recording, name)}
    return {"wristwake recording": str(VERSION)} | known


def _frame(times_s: Floats, accel_mg: Samples, gyro: Samples | None) -> pl.DataFrame:
    columns = {"t_s": times_s.round(3), **dict(zip(_ACCEL, accel_mg.T, strict=True))}
    if gyro is not None:
        columns |= dict(zip(_GYRO, gyro.T / GYRO_COUNTS_PER_DPS, strict=True))
    return pl.DataFrame(columns)


def is_ours(path: Path, facts: dict[str, str]) -> bool:
    if "wristwakerecording" in facts:
        labels.check_version(path, facts["wristwakerecording"], VERSION)
    return "wristwakerecording" in facts


def apply_facts(recording: Recording, facts: dict[str, str]) -> None:
    recording.person, recording.dataset = facts.get("person", ""), facts.get("dataset", "")
    recording.wrist = wrist if (wrist := facts.get("wrist", "").lower()) in ("left", "right") else ""


def timeline(path: Path, times_s: Floats) -> Timeline:
    """Times stay as written, so that labels still fit after rows are deleted, and one missing sample is a gap."""
    if (wrong := np.diff(times_s) < 0.5 / RATE_HZ).any():
        raise CompanionError(
            f"{path}: t_s does not go up by 0.04 after {times_s[wrong.argmax()]:g}. If a spreadsheet sorted or "
            'rounded it, undo that; to read it as any other CSV, delete the "# wristwake recording" row.'
        )
    check_length(path, times_s)
    return Timeline(times_s, slice(None), 1.5 / RATE_HZ)

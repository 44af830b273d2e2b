"""Turns a table's rows into motion in the watch's frame and at its rate, with the labels that its columns hold."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.recordings.formats import own, timing, units
from companion.recordings.formats.columns import MotionColumns
from companion.recordings.formats.tables import LINE, Table
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Look, Recording, Samples, Span
from companion.recordings.resample import Floats, resample, to_samples
from shared_spec.frame import RATE_HZ

_NO = ("0", "0.0", "0,0", "false", "no", "n", "not looking")
_KEPT_ROWS = 50_000


@dataclass(frozen=True)
class Reading:
    """A recording, and what the checks need to know of how it was read."""

    recording: Recording
    seconds: Floats  # (n, samples, 3): whole seconds from all over the file, in its own units and unclipped
    rows: Floats  # (n, 3): rows from all over the file, not resampled
    mg_per_unit: float


def convert(table: Table, columns: MotionColumns, options: ReadOptions) -> list[Reading]:
    """One reading, or one a person where a column names several."""
    people = _rows_by_person(table, columns)
    readings = [_convert_rows(table, people.pop(0), columns, options) for _ in range(len(people))]
    if len(readings) > 1:
        for reading in readings:
            reading.recording.name += f" ({reading.recording.person})"
    return readings


def _rows_by_person(table: Table, columns: MotionColumns) -> list[pl.DataFrame]:
    texts = [name for name in (columns.person, columns.look, columns.context) if name]
    frame = table.read(times=[columns.time] if columns.time else [], narrow=columns.accel + columns.gyro, texts=texts)
    if columns.person and frame[columns.person].drop_nulls().n_unique() > 1:
        return frame.with_columns(frame[columns.person].forward_fill()).partition_by(columns.person)
    return [frame]


def _convert_rows(table: Table, frame: pl.DataFrame, columns: MotionColumns, options: ReadOptions) -> Reading:
    frame, timeline = _in_order_of_time(table, frame, columns, options)
    axes = units.parse_axes(options.axes)
    rows = frame[:, [columns.accel[axis] for axis in axes.order]]
    accel, run_starts = resample(timeline.times_s, rows, timeline.gap_s)
    seconds = units.sample_seconds(accel)
    scale = 1.0 if columns.ours else units.accel_scale(seconds, options.units, columns.accel_units)
    recording = Recording(table.path.name, to_samples(accel, axes.signs * scale), run_starts=run_starts)
    if columns.gyro and frame[columns.gyro[0]].count():
        rates = frame[:, [columns.gyro[axis] for axis in axes.order]]
        recording.gyro = _gyro(table.path, rates, timeline, axes, options.gyro_units or columns.gyro_units)
    own.apply_facts(recording, table.facts())
    _add_labels(recording, frame, columns, timeline.times_s)
    return Reading(recording, seconds, rows.gather_every(len(rows) // _KEPT_ROWS + 1).to_numpy(), scale)


def _in_order_of_time(
    table: Table, frame: pl.DataFrame, columns: MotionColumns, options: ReadOptions
) -> tuple[pl.DataFrame, timing.Timeline]:
    origin = frame[columns.time].drop_nulls().first() if columns.time else None
    frame, positions = _complete_rows(table, frame, [name for name in [columns.time, *columns.accel] if name])
    if not columns.time:
        rows = np.arange(len(frame)) if positions is None else positions.to_numpy()
        timeline = timing.even_timeline(table.path, rows, cast(float, columns.rate_hz))
    elif columns.ours:
        timeline = timing.own_timeline(table.path, frame[columns.time].to_numpy())
    else:
        unit = options.time_unit or columns.time_unit if columns.time in table.numeric_names else "s"
        stamps = frame[columns.time].to_numpy(writable=True)
        timeline = timing.stamped_timeline(table.path, stamps, unit, cast(float, origin))
    return frame[timeline.rows], timeline


def _complete_rows(table: Table, frame: pl.DataFrame, needed: list[str]) -> tuple[pl.DataFrame, pl.Series | None]:
    """The rows that have every needed cell and, if that is not all of them, where they stood."""
    positions = None
    if len(frame) and any(frame[name].has_nulls() for name in needed):
        if empty := [name for name in needed if not frame[name].count()]:
            raise CompanionError(
                f"{table.path}: column {empty[0]} has no readable values. Check the export, or choose other "
                "columns with --columns and --time-column (or --rate)."
            )
        complete = frame[:, needed].select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        lost = frame[LINE].filter(~complete)
        more = f", like {len(lost) - 1} more" if len(lost) > 1 else ""
        warnings.warn(f"{table.path}, line {lost[0]}: the row lacks a value and is left out{more}.", stacklevel=2)
        frame, positions = frame.filter(complete), complete.arg_true()
    if len(frame) < 2:
        found = "only one sample" if len(frame) else "no samples"
        raise CompanionError(f"{table.path} has {found}. Export or record it again.")
    return frame, positions


def _gyro(path: Path, rates: pl.DataFrame, timeline: timing.Timeline, axes: units.Axes, unit: str | None) -> Samples:
    if empty := max(column.null_count() for column in rates):
        warnings.warn(f"{path}: {empty} rows lack a gyroscope value, and repeat the last one.", stacklevel=2)
    gyro = resample(timeline.times_s, rates.fill_null(strategy="forward").fill_null(0), timeline.gap_s)[0]
    return to_samples(gyro, axes.signs * axes.handedness * units.gyro_scale(path, gyro, unit), units.GYRO_LIMIT)


def _add_labels(recording: Recording, frame: pl.DataFrame, columns: MotionColumns, times_s: Floats) -> None:
    if columns.person and frame[columns.person].count():
        recording.person = frame[columns.person].drop_nulls()[0]
    if columns.look:
        looking = ~frame[columns.look].str.to_lowercase().is_in(_NO).fill_null(True)
        recording.looks = [Look(a, b, "edited") for on, a, b in _stretches(looking, times_s) if on]
    if columns.context:
        recording.contexts = [Span(name, a, b) for name, a, b in _stretches(frame[columns.context], times_s) if name]


def _stretches(values: pl.Series, times_s: Floats) -> Iterator[tuple[str, float, float]]:
    """Each stretch of equal values, with its start and end."""
    start = 0
    for length, value in values.rle().struct.unnest().iter_rows():
        end_s = times_s[start + length - 1] + 1 / RATE_HZ
        if start + length < len(times_s):
            end_s = min(end_s, times_s[start + length])
        yield value, round(float(times_s[start]), 3), round(float(end_s), 3)
        start += length

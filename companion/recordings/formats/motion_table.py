"""Reads motion from any table: this project's recordings, a phone's export or a logger's file."""

import re
import warnings
from collections.abc import Iterator
from typing import cast

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.recordings import store
from companion.recordings.formats import units
from companion.recordings.formats.columns import MotionColumns, find_columns
from companion.recordings.formats.tables import LINE, Table
from companion.recordings.formats.timing import even_timeline, stamped_timeline
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.resample import Floats, resample, to_samples
from shared_spec.frame import RATE_HZ

_PERSON = ("person", "subject", "participant", "user", "subject id", "participant id", "user id")
_LOOK = ("look", "looking", "glance")
_CONTEXT = ("context", "activity", "label")
_NO = ("0", "0.0", "0,0", "false", "no", "n", "not looking")


def read_motion(table: Table, options: ReadOptions) -> list[Recording]:
    """One recording, or one a person where a column names several."""
    columns = find_columns(table, options)
    person, look, context = table.find(*_PERSON), table.find(*_LOOK), table.find(*_CONTEXT)
    times = [columns.time] if columns.time else []
    motion = columns.accel + columns.gyro
    texts = [name for name in (person, look, context) if name and name not in times + motion]
    frame = table.read(times=times, narrow=motion, texts=texts)
    people = [frame]
    if person in texts and frame[str(person)].drop_nulls().n_unique() > 1:
        people = frame.with_columns(frame[str(person)].forward_fill()).partition_by(str(person), maintain_order=True)
    del frame
    recordings = []
    while people:
        recording = _read_rows(
            table,
            people.pop(0),
            columns,
            options,
            [name if name in texts else None for name in (person, look, context)],
        )
        recordings.append(recording)
    if len(recordings) > 1:
        for recording in recordings:
            recording.name += f" ({recording.person})"
    return recordings


def _read_rows(
    table: Table, frame: pl.DataFrame, columns: MotionColumns, options: ReadOptions, labels: list[str | None]
) -> Recording:
    path, facts = table.path, table.facts()
    ours = store.is_ours(path, facts)
    origin = frame[columns.time].drop_nulls().first() if columns.time else None
    frame, positions = _complete_rows(table, frame, [name for name in [columns.time, *columns.accel] if name])
    if ours and columns.time:
        timeline = store.timeline(path, frame[columns.time].to_numpy())
    elif columns.time:
        unit = options.time_unit or columns.time_unit if columns.time in table.numeric_names else "s"
        timeline = stamped_timeline(path, frame[columns.time].to_numpy(writable=True), unit, cast(float, origin))
    else:
        rows = np.arange(len(frame)) if positions is None else positions.to_numpy()
        timeline = even_timeline(path, rows, _stated_rate_hz(table) if options.rate_hz is None else options.rate_hz)
    order, signs, handedness = units.parse_axes(options.axes)

    frame = frame[timeline.rows]
    raw = frame[:, [columns.accel[axis] for axis in order]]
    accel, run_starts = resample(timeline.times_s, raw, timeline.gap_s)
    scale = 1.0 if ours else units.accel_scale(path, accel, options.units, columns.accel_units)
    if not ours:
        units.warn_if_clipped(path, raw.gather_every(len(raw) // 50_000 + 1).to_numpy(), scale)
        _warn_of_gaps(table, run_starts)
    recording = Recording(path.name, to_samples(accel, signs * scale), run_starts=run_starts)
    if columns.gyro and frame[columns.gyro[0]].count():
        if empty := max(frame[name].null_count() for name in columns.gyro):
            warnings.warn(f"{path}: {empty} rows lack a gyroscope value, and repeat the last one.", stacklevel=2)
        rates = frame[:, [columns.gyro[axis] for axis in order]].fill_null(strategy="forward").fill_null(0)
        gyro = resample(timeline.times_s, rates, timeline.gap_s)[0]
        scale = units.gyro_scale(path, gyro, options.gyro_units or columns.gyro_units)
        recording.gyro = to_samples(gyro, signs * scale * handedness, units.GYRO_LIMIT)  # a mirror reverses turns

    store.apply_facts(recording, facts)
    person, look, context = (frame[name] if name else None for name in labels)
    if person is not None and person.count():
        recording.person = person.drop_nulls()[0]
    if look is not None:
        looking = ~look.str.to_lowercase().is_in(_NO).fill_null(True)
        recording.looks = [Look(a, b, "edited") for on, a, b in _stretches(looking, timeline.times_s) if on]
    if context is not None:
        recording.contexts = [Span(name, a, b) for name, a, b in _stretches(context, timeline.times_s) if name]
    return recording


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


def _stated_rate_hz(table: Table) -> float:
    number = r"(\d+(?:[.,]\d+)?)"
    for row in table.preamble:
        text = " ".join(row)
        if match := re.search(rf"{number}\s*hz\b|(?:rate|frequency)\W*(?:hz\W*)?{number}", text, re.IGNORECASE):
            return float((match[1] or match[2]).replace(",", "."))
    raise CompanionError(
        f"{table.path} has no time among its columns ({table.listing()}). "
        "Give the samples a second with --rate, or name the column with --time-column."
    )


def _warn_of_gaps(table: Table, run_starts: list[tuple[int, float]]) -> None:
    if len(run_starts) > 1:
        missing_s = run_starts[-1][1] - run_starts[0][1] - run_starts[-1][0] / RATE_HZ
        warnings.warn(
            f"{table.path}: {missing_s:.1f} s are missing in {len(run_starts) - 1} gap{'s' * (len(run_starts) > 2)}, "
            f"first at {run_starts[1][0] / RATE_HZ:.1f} s. Detection starts afresh after a gap.",
            stacklevel=2,
        )


def _stretches(values: pl.Series, times_s: Floats) -> Iterator[tuple[str, float, float]]:
    """Each stretch of equal values, with its start and end."""
    start = 0
    for length, value in values.rle().struct.unnest().iter_rows():
        end_s = times_s[start + length - 1] + 1 / RATE_HZ
        if start + length < len(times_s):
            end_s = min(end_s, times_s[start + length])
        yield value, round(float(times_s[start]), 3), round(float(end_s), 3)
        start += length

"""A labelled table of features, each column a named sensor, and the watch's decisions on its rows."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.context.features import ACCEL_INPUTS, SPECTRAL_INPUTS, WINDOW_S, recording_windows
from companion.parts.context.follow import decide, separately
from companion.parts.context.in_order import deal_in_order
from companion.parts.context.names import UNKNOWN, labelled_spans
from companion.parts.context.table import ContextModel, Floats, SensorScale, features_in
from companion.people import deal_folds, person_of
from companion.recordings.formats.tables import Table, open_table
from companion.recordings.recording import Recording
from wristwake.context_table import parse_table
from wristwake.kernels.window import ALL_FEATURES

_LABELS = ("context", "label", "class", "activity", "target")
_PEOPLE = ("person", "subject", "user", "participant", "speaker")
_NOT_FEATURES = ("id", "index", "row", "t", "time", "timestamp", "date", "time_s", "unnamed: 0")
_MOST_REACH = 64
_MOST_ROWS_COMPARED = 20_000
_ALIKE = 0.1  # a correlation


@dataclass(frozen=True)
class Rows:
    columns: list[str]  # `feature_N` is the watch's own feature N; any other name is a sensor
    values: Floats  # NaN where absent
    labels: NDArray[np.str_]
    people: NDArray[np.str_] | None = None

    def __getitem__(self, chosen: Any) -> "Rows":
        people = None if self.people is None else self.people[chosen]
        return Rows(self.columns, self.values[chosen], self.labels[chosen], people)

    @property
    def has_people(self) -> bool:
        return self.people is not None and len(set(self.people)) > 1

    def split(self, folds: int) -> list[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
        """The rows to train on and those to score, in each fold: by person if the table names several.

        Else each fold is one period of each label, and the rows next to it that resemble their neighbours sit out.
        """
        if self.people is not None and self.has_people:
            of_person = deal_folds(dict.fromkeys(self.people.tolist(), ""), folds)
            fold_of, reach = np.array([of_person[person] for person in self.people.tolist()]), 0
        else:
            fold_of, reach = self._deal_in_order(folds), self._reach()
        found = []
        for left_out in fold_of == np.unique(fold_of)[:, None]:
            training = np.convolve(left_out, np.ones(2 * reach + 1))[reach : reach + len(left_out)] == 0
            # A label whose rows are all near those left out would otherwise not be learned at all.
            found.append((training | ~left_out & ~np.isin(self.labels, self.labels[training]), left_out))
        return found

    def _deal_in_order(self, folds: int) -> NDArray[np.int64]:
        fold_of = np.empty(len(self.labels), np.int64)
        edges = np.flatnonzero(np.r_[True, self.labels[1:] != self.labels[:-1], True])
        starts, lengths = edges[:-1], np.diff(edges)
        for label in np.unique(self.labels):
            own = self.labels[starts] == label
            firsts = starts[own].tolist()
            for number, start, end, fold in deal_in_order(lengths[own].tolist(), folds):
                fold_of[firsts[number] + round(start) : firsts[number] + round(end)] = fold
        return fold_of

    def _reach(self) -> int:
        """How far apart rows still resemble each other, beyond having one label."""
        _, numbers = np.unique(self.labels, return_inverse=True)
        rest = np.nan_to_num(self.values - np.ma.masked_invalid(self.values).mean(0).filled(0))
        for number in range(numbers.max() + 1):
            rest[numbers == number] -= rest[numbers == number].mean(0)
        rest = rest[:_MOST_ROWS_COMPARED] / rest.std(0).clip(1e-12)
        most, by_chance = min(_MOST_REACH, len(rest) // 20), 3 / len(rest) ** 0.5
        for lag in range(1, most + 1):
            if np.quantile((rest[lag:] * rest[:-lag]).mean(0), 0.75) < max(_ALIKE, by_chance):
                return lag - 1
        return most


def feature_table(recordings: Iterable[Recording], features: Sequence[int] = ACCEL_INPUTS) -> pl.DataFrame:
    """The watch's own features, a row a window: `person`, `recording`, `t`, `context`, and each `feature_N`.

    `t` is the time of the window's last sample. `context` is null unless one label covers the whole window.
    """
    if not all(0 <= number < ALL_FEATURES for number in features):
        raise CompanionError(f"Features are numbered 0 to {ALL_FEATURES - 1}. FEATURE_NAMES says what each one is.")
    parts = []
    for recording in recordings:
        windows = recording_windows(recording, spectral=any(number in SPECTRAL_INPUTS for number in features))
        labels = np.full(len(windows.times_s), None)
        for span in labelled_spans(recording):
            labels[slice(*np.searchsorted(windows.times_s, [span.from_s + WINDOW_S - 0.05, span.to_s]))] = span.name
        about = pl.DataFrame({"t": windows.times_s, "context": pl.Series(labels.tolist(), dtype=pl.String)})
        columns = {f"feature_{number}": windows.features[:, number] for number in features}
        whose = {"person": pl.lit(person_of(recording)), "recording": pl.lit(recording.name)}
        parts.append(about.with_columns(**whose, **columns).select(*whose, *about.columns, *columns))
    if not parts:
        raise CompanionError("There are no recordings to take features from. Read some with read_recordings().")
    return pl.concat(parts)


def read_rows(paths: Sequence[Path], label: str | None = None, ignore: Sequence[str] = ()) -> Rows:
    parts = [_read_file(open_table(path), label, ignore) for path in paths]
    columns = parts[0].columns
    for path, part in zip(paths, parts, strict=True):
        if odd := sorted(set(part.columns) ^ set(columns)):
            raise CompanionError(
                f"{path} and {paths[0]} differ in the columns {', '.join(odd)}. Use --ignore on those."
            )
    values = np.vstack([part.values[:, [part.columns.index(name) for name in columns]] for part in parts])
    people = [part.people for part in parts if part.people is not None]
    labels = np.concatenate([part.labels for part in parts])
    return Rows(columns, values, labels, np.concatenate(people) if len(people) == len(parts) else None)


def _read_file(table: Table, label: str | None, ignore: Sequence[str]) -> Rows:
    person, ignored = table.find(*_PEOPLE), [table.column(name, "--ignore") for name in ignore]
    texts = [name for name in table.names if name not in (*table.numeric_names, person, *ignored)]
    label = table.column(label, "--label") if label else table.find(*_LABELS) or (texts[0] if len(texts) == 1 else None)
    if not label:
        raise CompanionError(f"Which column of {table.path} is the label? Give --label one of: {table.listing()}.")
    person = None if person in (label, *ignored) else person
    bookkeeping = [name for name in map(table.find, _NOT_FEATURES) if name]
    if unused := [name for name in dict.fromkeys(texts + bookkeeping) if name not in (label, *ignored)]:
        warnings.warn(
            f"{table.path}: {', '.join(unused)} left out, being text, a time or a row's number.", stacklevel=2
        )
    columns = [name for name in table.numeric_names if name not in (label, person, *ignored, *unused)]
    frame = table.read(numbers=columns, texts=[label, *filter(None, [person])])
    labelled = frame.filter(frame[label].fill_null(UNKNOWN) != UNKNOWN)
    if not columns or labelled.is_empty():
        raise CompanionError(f"{table.path} needs a column of numbers, and labels in {label}. Check --label.")
    if unlabelled := len(frame) - len(labelled):
        warnings.warn(f"{table.path}: {unlabelled} rows have no label, and are left out.", stacklevel=2)
    values = pl.DataFrame([labelled[name] for name in columns]).to_numpy()
    people = labelled[person].fill_null("").to_numpy().astype(str) if person else None
    return Rows([_sensor_name(name) for name in columns], values, labelled[label].to_numpy().astype(str), people)


def inputs_of(model: ContextModel, rows: Rows) -> NDArray[np.uint8]:
    wanted = [sensor.name for sensor in model.sensors] + [f"feature_{number}" for number in model.features]
    if missing := [name for name in wanted if name not in rows.columns]:
        raise CompanionError(
            f"The table lacks the model's inputs {', '.join(missing[:8])}{', ...' * (len(missing) > 8)}. "
            "Give --model a model that was trained on these columns."
        )
    columns = [rows.values[:, rows.columns.index(name)] for name in wanted]
    own = np.array(columns[len(model.sensors) :])
    if not np.all((own >= 0) & (own <= 255)):
        raise CompanionError("Columns named feature_N are the watch's own bytes, 0 to 255. Rename any that are not.")
    codes = [sensor.codes(column) for sensor, column in zip(model.sensors, columns, strict=False)]
    return np.column_stack([*codes, *own.astype(np.uint8)])


def names_shown(table: bytes, rows: Rows) -> NDArray[np.str_]:
    """Each row is decided alone, by the watch's kernels."""
    model = ContextModel([], [], features_in(table), [SensorScale(*scale) for scale in parse_table(table)[2]])
    inputs, features = inputs_of(model, rows), np.zeros((len(rows.labels), ALL_FEATURES), np.uint8)
    features[:, model.features] = inputs[:, len(model.sensors) :]
    timeline = decide(table, separately(features), inputs[:, : len(model.sensors)])
    return np.array(timeline.names)[timeline.choices]


def feature_number(column: str) -> int | None:
    match = re.fullmatch(r"feature_(0|[1-9]\d*)", column)
    return int(match[1]) if match and int(match[1]) < ALL_FEATURES else None


def _sensor_name(column: str) -> str:
    return " ".join(column.split())

"""A labelled table of features, each column a named sensor, and the watch's decisions on its rows."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.context.follow import decide, separately
from companion.parts.context.names import UNKNOWN
from companion.parts.context.table import ContextModel, Floats
from companion.people import deal_folds
from companion.recordings.formats.tables import Table, open_table
from wristwake.kernels.window import ALL_FEATURES

_LABELS = ("context", "label", "class", "activity", "target")
_PEOPLE = ("person", "subject", "user", "participant", "speaker")
_NOT_FEATURES = ("id", "index", "row", "t", "time", "timestamp", "date", "time_s", "unnamed: 0")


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

    def deal(self, folds: int, seed: int = 0) -> NDArray[np.int64]:
        """Each row's fold: by person if the table names several, else with each label's rows dealt in turn."""
        if self.people is not None and self.has_people:
            fold_of = deal_folds(dict.fromkeys(self.people.tolist(), ""), folds)
            return np.array([fold_of[person] for person in self.people.tolist()])
        return np.lexsort([np.random.default_rng(seed).random(len(self.labels)), self.labels]).argsort() % folds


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
    model = ContextModel.from_table(table)
    inputs, features = inputs_of(model, rows), np.zeros((len(rows.labels), ALL_FEATURES), np.uint8)
    features[:, model.features] = inputs[:, len(model.sensors) :]
    timeline = decide(table, separately(features), inputs[:, : len(model.sensors)])
    return np.array(timeline.names)[timeline.choices]


def feature_number(column: str) -> int | None:
    match = re.fullmatch(r"feature_(0|[1-9]\d*)", column)
    return int(match[1]) if match and int(match[1]) < ALL_FEATURES else None


def _sensor_name(column: str) -> str:
    return " ".join(column.split())

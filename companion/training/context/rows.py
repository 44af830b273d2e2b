"""A context model from a labelled table of features, each column a named sensor."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedKFold

from companion.errors import CompanionError
from companion.evaluation.context.scoring import Score
from companion.parts.context.follow import decide, separately
from companion.parts.context.table import (
    UNKNOWN,
    ContextModel,
    ContextSpec,
    Floats,
    Layer,
    SensorScale,
    check_shape,
)
from companion.recordings.formats.tables import Table, open_table
from companion.training.context.network import best_thresholds, fit_layers
from companion.training.context.small import MOST_CONTEXTS, SMALL_BELOW_ROWS, lead_over_discriminant, shrunk_rows
from wristwake.kernels.window import ALL_FEATURES

MAX_COLUMNS = 128

_LABELS = ("context", "label", "class", "activity", "target")
_PEOPLE = ("person", "subject", "user", "participant", "speaker")
_NOT_FEATURES = ("id", "index", "row", "t", "time", "timestamp", "date", "time_s", "unnamed: 0")
_MOST_NEEDS = 3


@dataclass(frozen=True)
class Rows:
    columns: list[str]  # `feature_N` is the watch's own feature N; any other name is a sensor
    values: Floats  # NaN where absent
    labels: NDArray[np.str_]
    people: NDArray[np.str_] | None = None

    def __getitem__(self, chosen: Any) -> "Rows":
        people = None if self.people is None else self.people[chosen]
        return Rows(self.columns, self.values[chosen], self.labels[chosen], people)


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


def fit_rows(rows: Rows, hidden: Sequence[int] | None = None, seed: int = 0, table_rows: int = 0) -> ContextModel:
    """`hidden` is each hidden layer's width; none gives one layer and thresholds. Default: one, sized to the table.

    A fold gives the whole table's length as `table_rows`, so that it is trained in the same way.
    """
    names, numbers, counts = np.unique(rows.labels, return_inverse=True, return_counts=True)
    if len(names) < 2 or len(names) > len(numbers) / 2:
        raise CompanionError(
            f"The label has {len(names)} values in {len(numbers)} rows. It needs two or more, each in several rows. "
            "Check --label."
        )
    targets = numbers[:, None] == np.arange(len(names))
    telling = _telling_columns(rows, targets, counts)
    kept = np.sort(np.argsort(-telling.max(0), kind="stable")[: min(MAX_COLUMNS, np.count_nonzero(telling.max(0)))])
    if not len(kept):
        raise CompanionError("No column varies with the label, so there is nothing to learn. Check --label.")
    features = tuple(number for at in kept if (number := _feature_number(rows.columns[at])) is not None)
    sensor_columns = [at for at in kept if _feature_number(rows.columns[at]) is None]
    sensors = [SensorScale.fit(rows.columns[at], rows.values[:, at]) for at in sensor_columns]
    small = hidden is None and (table_rows or len(numbers)) < SMALL_BELOW_ROWS and len(names) <= MOST_CONTEXTS
    hidden = [int(np.clip((len(kept) + len(names)) // 2, 16, 64))] if hidden is None else hidden
    check_shape([len(kept), *hidden, len(names)], [*names.tolist(), *(sensor.name for sensor in sensors)])

    contexts = []
    for name, tells in zip(names.tolist(), telling, strict=True):
        best = sorted(sensor_columns, key=lambda at: -tells[at])[:_MOST_NEEDS]
        contexts.append(ContextSpec(name, ("accel", *(rows.columns[at] for at in best if tells[at] >= 0.5))))
    model = ContextModel(contexts, [], features, sensors)
    inputs = inputs_of(model, rows)
    # The more the contexts, the longer each takes to learn.
    round_rows = int(np.clip(max(len(inputs), 250 * len(names)), 4000, 25_000))
    fit = partial(fit_layers, hidden=hidden, rounds=20, round_rows=round_rows, rate=0.02, seed=seed)

    def learn(inputs: NDArray[np.uint8], targets: NDArray[np.bool_]) -> list[Layer]:
        return fit(inputs, targets, decay=min(400 / len(inputs), 1.0))  # the fewer the rows, the more decay

    if small and (lead := lead_over_discriminant(learn, inputs, targets, rows.people)) <= 1:
        layers = fit(*shrunk_rows(inputs, targets, lead, seed), decay=0.02, noise=0)
    else:
        layers = learn(inputs, targets)
    model = replace(model, layers=layers)
    if hidden:
        return model
    thresholds = best_thresholds(model.activations(inputs)[-1], targets)
    return replace(model, contexts=[replace(c, threshold=t) for c, t in zip(contexts, thresholds, strict=True)])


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


def score_rows(table: bytes, rows: Rows) -> Score:
    """Each row is decided alone, by the watch's kernels, and counts as a second."""
    model = ContextModel.from_table(table)
    inputs, features = inputs_of(model, rows), np.zeros((len(rows.labels), ALL_FEATURES), np.uint8)
    features[:, model.features] = inputs[:, len(model.sensors) :]
    timeline = decide(table, separately(features), inputs[:, : len(model.sensors)])
    return Score(Counter(zip(rows.labels.tolist(), np.array(timeline.names)[timeline.choices].tolist(), strict=True)))


def cross_validate(rows: Rows, folds: int, hidden: Sequence[int] | None = None, seed: int = 0) -> Score:
    """Folds are by person if the table names several; else they are stratified."""
    people = 0 if rows.people is None else len(set(rows.people))
    if people > 1:
        splits = GroupKFold(min(folds, people)).split(rows.values, groups=rows.people)
    else:
        name, fewest = Counter(rows.labels.tolist()).most_common()[-1]
        if fewest < 2:
            raise CompanionError(f"Only one row is labelled {name!r}. Add more, remove it, or check --label.")
        splits = StratifiedKFold(min(folds, fewest), shuffle=True, random_state=seed).split(rows.values, rows.labels)
    score = Score()
    for training, left_out in splits:
        model = fit_rows(rows[training], hidden, seed, len(rows.labels))
        score += score_rows(model.to_table(inputs_of(model, rows[training])), rows[left_out])
    return score


def _telling_columns(rows: Rows, targets: NDArray[np.bool_], counts: NDArray[np.int64]) -> Floats:
    """(contexts, columns): how many deviations a context's mean lies from everyone's. 0 for a constant column."""
    present = np.ma.masked_invalid(rows.values)
    varies = (present.max(0) > present.min(0)).filled(False)
    standard = ((present - present.mean(0)) / present.std(0)).filled(0)
    return (abs(targets.T @ standard) / counts[:, None] + 1e-9) * varies


def _feature_number(column: str) -> int | None:
    match = re.fullmatch(r"feature_(0|[1-9]\d*)", column)
    return int(match[1]) if match and int(match[1]) < ALL_FEATURES else None


def _sensor_name(column: str) -> str:
    return " ".join(column.split())

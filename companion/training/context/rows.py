"""A context model from a labelled table of features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.evaluation.context.scoring import Score, score_rows
from companion.parts.context.rows import Rows, feature_number, inputs_of
from companion.parts.context.table import ContextModel, ContextSpec, Floats, Layer, SensorScale, check_shape
from companion.training.context.network import fit_layers, with_best_thresholds
from companion.training.context.small import MOST_CONTEXTS, SMALL_BELOW_ROWS, lead_over_discriminant, shrunk_rows

MAX_COLUMNS = 128

_MOST_NEEDS = 3
_INNER_FOLDS = 3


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
    features = tuple(number for at in kept if (number := feature_number(rows.columns[at])) is not None)
    sensor_columns = [at for at in kept if feature_number(rows.columns[at]) is None]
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

    if small and (lead := lead_over_discriminant(learn, inputs, targets, rows.split(_INNER_FOLDS))) <= 1:
        layers = fit(*shrunk_rows(inputs, targets, lead, seed), decay=0.02, noise=0)
    else:
        layers = learn(inputs, targets)
    model = replace(model, layers=layers)
    return model if hidden else with_best_thresholds(model, inputs, targets)


def fit_folds(rows: Rows, folds: int, hidden: Sequence[int] | None = None, seed: int = 0) -> list[tuple[Rows, bytes]]:
    """Each fold's rows, and the table that was trained without them."""
    name, fewest = Counter(rows.labels.tolist()).most_common()[-1]
    if fewest < 2 and not rows.has_people:
        raise CompanionError(f"Only one row is labelled {name!r}. Add more, remove it, or check --label.")
    found = []
    for training, left_out in rows.split(folds):
        model = fit_rows(rows[training], hidden, seed, len(rows.labels))
        found.append((rows[left_out], model.to_table(inputs_of(model, rows[training]))))
    return found


def cross_validate(rows: Rows, folds: int, hidden: Sequence[int] | None = None, seed: int = 0) -> Score:
    return sum((score_rows(table, left_out) for left_out, table in fit_folds(rows, folds, hidden, seed)), Score())


def _telling_columns(rows: Rows, targets: NDArray[np.bool_], counts: NDArray[np.int64]) -> Floats:
    """(contexts, columns): how many deviations a context's mean lies from everyone's. 0 for a constant column."""
    present = np.ma.masked_invalid(rows.values)
    varies = (present.max(0) > present.min(0)).filled(False)
    standard = ((present - present.mean(0)) / present.std(0)).filled(0)
    return (abs(targets.T @ standard) / counts[:, None] + 1e-9) * varies

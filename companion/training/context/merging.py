"""Gives a new model the taught contexts of an old one, with no recordings of either.

The new network goes on training, towards what the two say about rehearsed windows and about windows that either takes
for a context of its own.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from companion.errors import CompanionError
from companion.parts.context.features import Features
from companion.parts.context.names import ACTIVE, SHIPPED_NAMES
from companion.parts.context.table import ContextModel, SensorScale, check_shape, names_in
from companion.training.context.adding import can_learn_more
from companion.training.context.examples import Examples
from companion.training.context.network import fit_layers
from companion.training.context.rehearsal import Rehearsal
from companion.training.context.sensors import (
    joined_scales,
    logits_of,
    names_shown,
    taking,
    with_any_readings,
)
from companion.training.context.teaching import blend, recall

_DRAWS = 4
_ROUNDS = 20
_LEAST_KEPT = 0.7


def with_contexts_of(new_table: bytes, old_table: bytes, names: Sequence[str], tell: Callable[[str], None]) -> bytes:
    """The new table as it is, if it was made from scratch, or the two cannot be joined."""
    if not (ACTIVE in names_in(new_table) and can_learn_more(new_table) and can_learn_more(old_table)):
        return new_table
    new, old = map(ContextModel.from_table, (new_table, old_table))
    scales, rng = joined_scales(old.sensors, new.sensors), np.random.default_rng(0)
    rehearsal = with_any_readings(Rehearsal.load().rows, len(scales), rng)
    owners = {name: (new, new_table) for name in new.names if name not in SHIPPED_NAMES}
    owners |= dict.fromkeys(names, (old, old_table))
    draws = {
        name: [recall(model, name, rehearsal, scales, rng) for _ in range(_DRAWS + 1)]
        for name, (model, _) in owners.items()
    }
    recalled = [Examples(rows, np.full(len(rows), name)) for name in draws for rows in draws[name][1:]]
    try:
        table = _joined(new, old, names, rehearsal, recalled, scales, rng)
    except CompanionError as error:
        tell(f"{', '.join(names)} cannot be kept. {error}")
        return new_table
    kept = {
        name: _share_kept(name, draws[name][0], scales, own_table, table) for name, (_, own_table) in owners.items()
    }
    listed = ", ".join(f"{name} {share:.0%}" for name, share in kept.items())
    if min(kept.values()) < _LEAST_KEPT:
        tell(f"The old and new contexts are too alike to join without recordings. Each would keep about: {listed}.")
        return new_table
    tell(f"Keeping {', '.join(names)}. Of its time, each taught context is estimated to keep: {listed}.")
    return table


def _joined(
    new: ContextModel,
    old: ContextModel,
    names: Sequence[str],
    rehearsal: Examples,
    recalled: Sequence[Examples],
    scales: Sequence[SensorScale],
    rng: np.random.Generator,
) -> bytes:
    features = tuple(dict.fromkeys(new.features + old.features))
    hidden = [len(biases) for _, biases in new.layers[:-1]]
    check_shape([len(scales) + len(features), *hidden, len(new.names) + len(names)], [*new.names, *names])
    inputs = blend(rehearsal, recalled, len(scales), features, rng).features
    new_says, old_says = (expit(logits_of(model, inputs, scales, features)) for model in (new, old))
    # What both claim for a taught context is shared between them.
    taught = new_says[:, [name not in SHIPPED_NAMES for name in new.names]].sum(1, keepdims=True).clip(0, 1)
    kept = old_says[:, [old.names.index(name) for name in names]] * (1 - taught / 2)
    targets = np.hstack([new_says * (1 - kept.sum(1, keepdims=True).clip(0, 1)), kept])

    layers = taking(new, scales, features).layers
    layers[-1] = np.pad(layers[-1][0], ((0, 0), (0, len(names)))), np.append(layers[-1][1], [-3.0] * len(names))
    layers = fit_layers(inputs, targets, hidden, start=layers, rounds=_ROUNDS, rate=0.006, decay=0.01, noise=0.0)
    contexts = new.contexts + [old.contexts[old.names.index(name)] for name in names]
    return ContextModel(contexts, layers, features, list(scales)).to_table(inputs)


def _share_kept(name: str, rows: Features, scales: Sequence[SensorScale], own_table: bytes, table: bytes) -> float:
    before, after = (names_shown(each, rows, scales) == name for each in (own_table, table))
    return float(after[before].mean()) if before.any() else 1.0

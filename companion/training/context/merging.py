"""Gives a new model an old one's taught contexts, and own ways of doing shipped ones, with no recordings of either.

The new network goes on training, towards what the two say about rehearsed windows and about windows that either takes
for a context of its own.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from companion.errors import CompanionError
from companion.models import load_model
from companion.parts.context.features import Features
from companion.parts.context.names import ACTIVE, SHIPPED_NAMES, called
from companion.parts.context.table import ContextModel, Floats, SensorScale, check_shape, names_in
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
from shared_spec.model_file import CONTEXT

_DRAWS, _LEAST_DRAWS = 24, 4  # in all, and for each context
_ROUNDS = 20
_LEAST_KEPT = 0.7


def with_contexts_of(new_table: bytes, old_table: bytes, names: Sequence[str], tell: Callable[[str], None]) -> bytes:
    """The new table as it is, if it was made from scratch, or the two cannot be joined."""
    if not (ACTIVE in names_in(new_table) and can_learn_more(new_table) and can_learn_more(old_table)):
        return new_table
    new, old, shipped = map(ContextModel.from_table, (new_table, old_table, load_model().tables[CONTEXT]))
    scales, rng = joined_scales(old.sensors, new.sensors), np.random.default_rng(0)
    rehearsal = with_any_readings(Rehearsal.load().rows, len(scales), rng)
    owners = {name: (new, new_table) for name in _taught(new)}
    owners |= dict.fromkeys(names, (old, old_table))
    draws = {
        name: [
            recall(model, name, rehearsal, scales, rng, shipped if name in SHIPPED_NAMES else None)
            for _ in range(max(_DRAWS // len(owners), _LEAST_DRAWS) + 1)
        ]
        for name, (model, _) in owners.items()
    }
    recalled = [Examples(rows, np.full(len(rows), called(name))) for name in draws for rows in draws[name][1:]]
    try:
        table = _joined(new, old, shipped, names, rehearsal, recalled, scales, rng)
    except CompanionError as error:
        tell(f"It cannot keep {', '.join(map(called, names))}. {error}")
        return new_table
    kept = {
        name: _share_kept(name, draws[name][0], scales, own_table, table) for name, (_, own_table) in owners.items()
    }
    shares = {name: f"{called(name)} {share:.0%}" for name, share in kept.items()}
    if min(kept.values()) < _LEAST_KEPT:
        listed = ", ".join(shares.values())
        tell(f"The old and new contexts are too alike to join without recordings. Each would keep about: {listed}.")
        return new_table
    tell(f"Keeping {', '.join(map(called, names))}.")
    if listed := ", ".join(share for name, share in shares.items() if name not in SHIPPED_NAMES):
        tell(f"Of its time, each taught context is estimated to keep: {listed}.")
    if shares.keys() & SHIPPED_NAMES:  # their estimates run above what real motion keeps
        tell("Your own ways can weaken in this. If one does, `upload --rollback`, and train with --from-watch.")
    return table


def _taught(model: ContextModel) -> list[str]:
    return [name for name in model.names if name not in SHIPPED_NAMES or name in model.own_ways]


def _joined(
    new: ContextModel,
    old: ContextModel,
    shipped: ContextModel,
    names: Sequence[str],
    rehearsal: Examples,
    recalled: Sequence[Examples],
    scales: Sequence[SensorScale],
    rng: np.random.Generator,
) -> bytes:
    features = tuple(dict.fromkeys(new.features + old.features + shipped.features))
    hidden = [len(biases) for _, biases in new.layers[:-1]]
    added = [name for name in names if name not in new.names]
    all_names = [*new.names, *added]
    check_shape([len(scales) + len(features), *hidden, len(all_names)], all_names)
    inputs = blend(rehearsal, recalled, len(scales), features, rng).features
    new_says, old_says, shipped_says = (
        expit(logits_of(each, inputs, scales, features)) for each in (new, old, shipped)
    )

    def claims(model: ContextModel, says: Floats, wanted: Sequence[str]) -> Floats:
        """Beyond what the shipped model says."""
        found = np.zeros((len(inputs), len(all_names)), np.float32)
        for name in wanted:
            usual = shipped_says[:, shipped.names.index(name)] if name in SHIPPED_NAMES else 0
            found[:, all_names.index(name)] = (says[:, model.names.index(name)] - usual).clip(0)
        return found

    # What both claim is shared between two taught contexts, but an own way of doing a shipped one yields all of it.
    taught = claims(new, new_says, _taught(new)).sum(1, keepdims=True).clip(0, 1)
    kept = claims(old, old_says, names) * (1 - taught * np.where(np.isin(all_names, added), 0.5, 1))
    left = 1 - kept.sum(1, keepdims=True).clip(0, 1)
    targets = np.pad(new_says * left, ((0, 0), (0, len(added)))) + kept

    layers = taking(new, scales, features).layers
    layers[-1] = np.pad(layers[-1][0], ((0, 0), (0, len(added)))), np.append(layers[-1][1], [-3.0] * len(added))
    layers = fit_layers(inputs, targets, hidden, start=layers, rounds=_ROUNDS, rate=0.006, decay=0.01, noise=0.0)
    contexts = new.contexts + [old.contexts[old.names.index(name)] for name in added]
    own_ways = (*new.own_ways, *(name for name in names if name in SHIPPED_NAMES))
    return ContextModel(contexts, layers, features, list(scales), own_ways).to_table(inputs)


def _share_kept(name: str, rows: Features, scales: Sequence[SensorScale], own_table: bytes, table: bytes) -> float:
    before, after = (names_shown(each, rows, scales) == name for each in (own_table, table))
    return float(after[before].mean()) if before.any() else 1.0

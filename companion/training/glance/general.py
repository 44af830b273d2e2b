"""Trains a glance model from nothing. This is the recipe of the shipped one, and it wants days of background motion."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.glance.features import BANK, Feature, with_operands
from companion.parts.glance.table import Forest, GlanceModel, most_trees
from companion.people import deal_folds
from companion.training.glance import examples
from companion.training.glance.boosting import Bags, Growth, boost
from companion.training.glance.examples import ENDING, VARIED, Events
from companion.training.glance.gathering import Gathered
from companion.training.glance.looks import NOBODY
from wristwake.glance_table import MAX_DEPTH

MOST_FEATURES = 30
_FEATURE_INSTRUCTIONS = 12_800  # what the trees and the gate leave of 25,000 a sample
_THRIFT = 0.1  # how far a feature's cost counts against its gain
_START_POINTS = -64

# Both on people left out, by forests that saw only two thirds of the data and so do worse than the final one.
_INNER_FOLDS = 3
_WAKES_GOAL = 0.55  # a set that was never seen wakes it more often than these do
_LEAST_CATCH = 0.88

# What each kind of mistake costs. Missing every recorded look costs 1.
_MISS_COSTS = {
    VARIED: 0.8,
    "reversed": 0.3,
    "flat": 0.35,
    "seated": 0.05,
    "twist": 0.06,
    "on foot": 0.05,
    "running": 0.02,
    "driving": 0.02,
    "on the back": 0.03,
    "on the side": 0.015,
    "driving, from rest": 0.015,
    "on foot, from rest": 0.1,
    "seated, from rest": 0.04,
    "twist, from rest": 0.06,
    "on the back, from rest": 0.13,
    "handlebars, from rest": 0.13,
}
_SIMULATED_WAKE_COSTS = {ENDING: 0.05, "corner": 0.07, "turn in bed": 0.06, "riding": 0.03}
_WAKES_COST = 0.06
_EMPHASIS = {"shifts": 3.5, "wisdm": 2.5, "driving": 1.1, "sleep": 0.9}  # busy hands are the hardest to keep quiet
_HURRY = 0.03


@dataclass(frozen=True)
class General:
    model: GlanceModel
    events: Events  # with the model's features as their columns


def check_shape(trees: int, depth: int) -> None:
    if not 1 <= depth <= MAX_DEPTH or not 1 <= trees <= most_trees(MOST_FEATURES, depth):
        room = f"at most {most_trees(MOST_FEATURES, depth)} trees of depth {depth}" if 1 <= depth <= MAX_DEPTH else ""
        raise CompanionError(
            f"The watch holds {room or f'trees of depth 1 to {MAX_DEPTH}'}. Change --trees or --depth."
        )


def train_general(
    gathered: Gathered,
    trees: int,
    depth: int,
    rng: np.random.Generator,
    on_step: Callable[[str], None] = lambda _: None,
) -> General:
    if not (gathered.events.kind == VARIED).any():
        raise CompanionError(examples.NO_LOOKS)
    on_step(f"Choosing {MOST_FEATURES} of {len(BANK)} features")
    features = _select_features(gathered.events, _bags(gathered), rng)
    columns = [BANK.index(feature) for feature in features]
    events = replace(gathered.events, values=gathered.events.values.take(columns, axis=1))
    gathered = replace(gathered, events=events)

    on_step("Growing trees, and setting the threshold on people left out")
    growth = Growth(trees, depth, max(0.45, trees**-0.5), feature_share=1.0 if trees < 8 else 0.4, regrowths=1)
    folds = _folds(events)
    forest, *partial_forests = Parallel(n_jobs=-1, prefer="threads")(
        delayed(_grow)(gathered.without(people), growth, child)
        for people, child in zip([[], *folds], rng.spawn(1 + len(folds)), strict=True)
    )
    peaks = events.peaks(forest.scores(events.values))
    for people, judge in zip(folds, partial_forests, strict=True):
        chosen = np.isin(events.person, people)
        unseen = events.where(chosen)
        peaks[chosen] = unseen.peaks(judge.scores(unseen.values))
    return General(GlanceModel(features, forest, _threshold(gathered, peaks)), events)


def _threshold(gathered: Gathered, peaks: NDArray[np.int32]) -> int:
    """Set by wakes, and lowered if too few looks would be caught. Their variations give a steadier count than they."""
    quiet = examples.threshold_allowing(peaks, gathered.relative_wakes({}), _WAKES_GOAL)
    catching = np.quantile(peaks[gathered.events.kind == VARIED], 1 - _LEAST_CATCH, method="lower") - 1
    return int(min(0 if quiet == examples.ANY_SCORE else quiet, catching))


def _grow(gathered: Gathered, growth: Growth, rng: np.random.Generator) -> Forest:
    values = gathered.events.values
    return boost(values, _bags(gathered), np.full(len(values), _START_POINTS, np.int32), growth, rng)[0]


def _folds(events: Events) -> list[list[str]]:
    """The people of each; none when too few people looked."""
    lookers = set(events.person[events.kind == VARIED].tolist())
    fold_of = deal_folds({name: name in lookers for name in set(events.person.tolist()) - {NOBODY}}, _INNER_FOLDS)
    folds = range(_INNER_FOLDS if len(lookers) >= _INNER_FOLDS else 0)
    return [[name for name in fold_of if fold_of[name] == fold] for fold in folds]


def _bags(gathered: Gathered) -> Bags:
    events = gathered.events
    weight = examples.spread(events, _MISS_COSTS, True) + examples.spread(events, _SIMULATED_WAKE_COSTS, False)
    return examples.as_bags(events, weight + _WAKES_COST * gathered.relative_wakes(_EMPHASIS), _HURRY)


def _select_features(events: Events, bags: Bags, rng: np.random.Generator) -> list[Feature]:
    """Drops the least useful in rounds, so that one of two near twins inherits the other's share."""
    features, start_points = BANK, np.full(len(events.values), _START_POINTS, np.int32)
    for most in (70, 45, MOST_FEATURES):
        values = events.values.take([BANK.index(feature) for feature in features], axis=1)
        _, gains = boost(values, bags, start_points, Growth(40, 5, 0.5, 16_000, 0.4), rng)
        kept: list[Feature] = []
        costs = np.array([feature.instructions for feature in features])
        for column in np.argsort(-gains / costs**_THRIFT):
            with_it = with_operands([*kept, features[column]])
            affordable = (
                sum(each.instructions for each in with_it) <= _FEATURE_INSTRUCTIONS * (most / MOST_FEATURES) ** 2
            )
            kept = with_it if len(with_it) <= most and affordable else kept
        features = kept
    return features

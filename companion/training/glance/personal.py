"""Adds a few trees to the shipped glance model, for one wearer's way of looking."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from companion.errors import CompanionError
from companion.parts.glance.table import GlanceModel, most_trees
from companion.recordings.recording import Recording
from companion.training.glance import examples
from companion.training.glance.boosting import Growth, boost
from companion.training.glance.examples import ENDING, Events
from companion.training.glance.looks import recorded_clips, vary
from companion.training.glance.rehearsal import SHIPPED_REHEARSAL, load_rehearsal

_OWN = "own"
_VARIED_LOOKS = 1200
_REACH = 0.5  # one wearer's looks vary less than everyone's
_OWN_BACKGROUND_S = 3600  # less is seen several times, through different sensors
_MOST_PASSES = 6

# Missing every one of the wearer's looks costs 1.
_OTHER_LOOKS_COST = 0.25  # so that situations that were not recorded still work
_WAKING_LIKE_SHIPPED_COST = 0.27  # on any one rehearsal set
_OWN_WAKE_COST = 0.002
_HURRY = 0.05
_QUIET_MARGIN = 0.8  # the rehearsal set is a sample, so aim a little below the shipped model's wakes
_INFERRED_QUIET_MARGIN = 0.55  # some inferred looks are really false wakes, and nobody watches `sync` upload


def train_personal(
    recordings: Sequence[Recording], seed: int = 0, rehearsal_path: Path = SHIPPED_REHEARSAL
) -> GlanceModel:
    rng = np.random.default_rng(seed)
    shipped, rehearsal = load_rehearsal(rehearsal_path)
    own = _own_events(recordings, shipped, rng)

    # Half of the rehearsal's false events train the trees; the other half set the threshold.
    known = rehearsal.events
    checks = ~known.is_look & (known.kind != ENDING) & (rng.random(len(known)) < 0.5)
    check_rows = np.repeat(checks, known.rows)
    events = examples.join([own, known.where(~checks)])
    points = np.r_[shipped.forest.scores(own.values), rehearsal.points[~check_rows]]

    other_looks = np.unique(known.kind[known.is_look]).tolist()
    costs = {_OWN: 1.0} | dict.fromkeys(other_looks, _OTHER_LOOKS_COST / len(other_looks))
    weight = examples.spread(events, costs, True)
    woke = events.peaks(points) > shipped.threshold
    for kind in np.unique(events.kind[~events.is_look]):
        chosen = ~events.is_look & (events.kind == kind)
        cost = _WAKING_LIKE_SHIPPED_COST / max(events.share[chosen & woke].sum(), 30)
        weight[chosen] = events.share[chosen] * (_OWN_WAKE_COST if kind == _OWN else cost)

    depth = shipped.forest.depth
    trees = most_trees(len(shipped.features), depth) - len(shipped.forest)
    growth = Growth(
        trees, depth, learning_rate=0.8, rows_a_tree=8000, feature_share=0.7, damping=2e-3, least_rows_a_leaf=40
    )
    added, _ = boost(events.values, examples.as_bags(events, weight, _HURRY), points - shipped.threshold, growth, rng)

    check = known.where(checks)
    before = check.peaks(rehearsal.points[check_rows]) > shipped.threshold
    after = check.peaks(rehearsal.points[check_rows] + added.scores(check.values))
    inferred = any(look.source == "inferred" for recording in recordings for look in recording.looks)
    margin = _INFERRED_QUIET_MARGIN if inferred else _QUIET_MARGIN
    thresholds = []
    for kind in np.unique(check.kind):
        chosen = check.kind == kind
        order = np.argsort(-after[chosen])
        allowed = check.share[chosen & before].sum() * margin
        thresholds.append(after[chosen][order][np.searchsorted(np.cumsum(check.share[chosen][order]), allowed)])
    return replace(shipped, forest=shipped.forest + added, threshold=int(max(thresholds)))


def _own_events(recordings: Sequence[Recording], shipped: GlanceModel, rng: np.random.Generator) -> Events:
    clips = list(recorded_clips(recordings))
    varied = (vary(clip, rng, _REACH) for clip in clips for _ in range(-(-_VARIED_LOOKS // len(clips))))
    pieces = [*examples.look_events(varied, shipped.features, _OWN)]
    if not pieces:
        raise CompanionError(examples.NO_LOOKS)
    watched = [recording for recording in recordings if recording.all_looks_labelled]
    passes = min(1 + int(_OWN_BACKGROUND_S / (1 + sum(recording.recorded_s for recording in watched))), _MOST_PASSES)
    for recording in watched:
        pieces += examples.background_events(recording, shipped.features, rng, passes)
    events = examples.join(pieces)
    return replace(events, kind=np.full(len(events), _OWN))

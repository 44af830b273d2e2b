"""Trains a glance model from nothing. This is the recipe of the shipped one, and it wants days of background motion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import score
from companion.parts.glance.features import BANK, Feature, with_operands
from companion.parts.glance.table import Forest, GlanceModel, most_trees
from companion.people import deal_folds, person_of, set_of
from companion.recordings.recording import Recording
from companion.training.glance import examples
from companion.training.glance.boosting import Bags, Growth, boost
from companion.training.glance.examples import ENDING, RECORDED, VARIED, Events
from companion.training.glance.looks import Backgrounds, Clip, recorded_clips, reversed_lowerings, vary
from companion.wearer.arm import draw_flat_style
from wristwake.glance_table import MAX_DEPTH

MOST_FEATURES = 30
_FEATURE_INSTRUCTIONS = 13_200  # what the trees and the gate leave of 25,000 a sample

PeerWakes = Counter[tuple[str, str]]  # by set and person

# Both on people left out, by forests that saw only two thirds of the data and so do worse than the final one.
_WAKES_GOAL = 1.0
_LEAST_CATCH = 0.9
_THRIFT = 0.1  # how far a feature's cost counts against its gain
_INNER_FOLDS = 3
_START_POINTS = -64
_VARIATIONS_A_LOOK = 50
_SIMULATED_A_POSTURE = 1500
_BACKGROUND_HOURS_A_SET = 70  # a shorter set is seen several times, through different sensors
_MOST_PASSES = 4
_FLAT_POSTURES = ("seated", "on foot")

# What each kind of mistake costs. Missing every recorded look costs 1.
_MISS_COSTS = {
    VARIED: 0.8,
    "reversed": 0.3,
    "flat": 0.35,
    "seated": 0.05,
    "twist": 0.045,
    "on foot": 0.05,
    "running": 0.02,
    "driving": 0.03,
    "on the back": 0.03,
    "on the side": 0.015,
}
_WAKES_COST = 0.06
_EMPHASIS = {"shifts": 2.5, "wisdm": 1.9, "driving": 0.7, "sleep": 0.55}  # busy hands are the hardest to keep quiet
_ENDING_COST = 0.05
_HURRY = 0.03


@dataclass(frozen=True)
class General:
    model: GlanceModel
    events: Events  # with the model's features as their columns


def train_general(
    recordings: Sequence[Recording],
    trees: int = 46,
    depth: int = 5,
    seed: int = 0,
    on_step: Callable[[str], None] = lambda _: None,
) -> General:
    if not 1 <= depth <= MAX_DEPTH or not 1 <= trees <= most_trees(MOST_FEATURES, depth):
        room = f"at most {most_trees(MOST_FEATURES, depth)} trees of depth {depth}" if 1 <= depth <= MAX_DEPTH else ""
        raise CompanionError(
            f"The watch holds {room or f'trees of depth 1 to {MAX_DEPTH}'}. Change --trees or --depth."
        )
    rng = np.random.default_rng(seed)
    on_step("Varying the looks and simulating more")
    events = _gather(recordings, rng)
    peer_wakes = _peer_wakes(recordings)

    on_step(f"Choosing {MOST_FEATURES} of {len(BANK)} features")
    features = _select_features(events, peer_wakes, rng)
    events = replace(events, values=events.values.take([BANK.index(feature) for feature in features], axis=1))

    on_step("Growing trees, and setting the threshold on people left out")
    growth = Growth(trees, depth, learning_rate=max(0.4, trees**-0.5), feature_share=1.0 if trees < 8 else 0.3)
    fold = _folds(events)
    parts = [fold >= 0] + [fold != left_out for left_out in range(_INNER_FOLDS) if fold.any()]
    forest, *partial_forests = Parallel(n_jobs=-1, prefer="threads")(
        delayed(_grow)(events.where(part), peer_wakes, growth, child)
        for part, child in zip(parts, rng.spawn(len(parts)), strict=True)
    )
    peaks = np.zeros(len(events), int)
    for left_out, judge in enumerate(partial_forests or [forest]):
        unseen = events.where(fold == left_out)
        peaks[fold == left_out] = unseen.peaks(judge.scores(unseen.values))
    return General(GlanceModel(features, forest, _threshold(events, peaks, peer_wakes)), events)


def _threshold(events: Events, peaks: NDArray[np.int64], peer_wakes: PeerWakes) -> int:
    """Set by wakes, of which there are thousands to count, and lowered if too few of the looks would be caught."""
    relative = _relative_wakes(events, peer_wakes, {})
    order = np.argsort(-peaks)
    over = np.searchsorted(np.cumsum(relative[order]), _WAKES_GOAL)
    looks = peaks[events.is_look & (events.kind == RECORDED)]
    catching = np.quantile(looks, 1 - _LEAST_CATCH, method="lower") - 1 if len(looks) else 0
    return int(min(peaks[order[over]] if over < len(order) else 0, catching))


def _gather(recordings: Sequence[Recording], rng: np.random.Generator) -> Events:
    backgrounds, clips = Backgrounds(recordings), list(recorded_clips(recordings))

    def variations(originals: Iterable[Clip], copies: int, kind: str) -> Iterator[Events]:
        varied = (vary(backgrounds.lead_into(clip, rng), rng) for clip in originals for _ in range(copies))
        return examples.look_events(varied, BANK, kind)

    pieces = [*variations(clips, _VARIATIONS_A_LOOK, VARIED)]
    if not pieces:
        raise CompanionError(examples.NO_LOOKS)
    pieces += examples.look_events((clip for clip in clips if clip.look.scored), BANK, RECORDED)
    pieces += variations(reversed_lowerings(recordings), _VARIATIONS_A_LOOK // 2, "reversed")
    for posture in backgrounds.postures:
        pieces += examples.look_events(backgrounds.simulate(posture, _SIMULATED_A_POSTURE, rng), BANK, posture)
        if posture in _FLAT_POSTURES:
            flat = backgrounds.simulate(posture, _SIMULATED_A_POSTURE, rng, draw_flat_style)
            pieces += examples.look_events(flat, BANK, "flat")
    watched = [recording for recording in recordings if recording.all_looks_labelled]
    hours: dict[str, float] = defaultdict(float)
    for recording in watched:
        hours[set_of(recording)] += recording.recorded_s / 3600
    for recording in watched:
        passes = min(1 + int(_BACKGROUND_HOURS_A_SET / hours[set_of(recording)]), _MOST_PASSES)
        pieces += examples.background_events(recording, BANK, rng, passes)
    events = examples.join(pieces)
    if events.is_look.all():
        raise CompanionError("The recordings hold looks and nothing to tell them from. Add motion with no looks in it.")
    return events


def _peer_wakes(recordings: Sequence[Recording]) -> PeerWakes:
    """The yardstick is InfiniTime's rule, the quietest that catches half of the looks."""
    counts: PeerWakes = Counter()
    for recording in recordings:
        if recording.all_looks_labelled:
            unasked = score(recording, PEERS["infinitime"].wakes(recording)).unasked
            counts[set_of(recording), person_of(recording)] += len(unasked)
    return counts


def _relative_wakes(events: Events, peer_wakes: PeerWakes, emphasis: dict[str, float]) -> NDArray[np.float64]:
    """Weights by which waking as often as the peer, on every set, adds up to 1."""
    relative, people, names = np.zeros(len(events)), np.unique(events.person), {name for name, _ in peer_wakes}
    for name in names:
        chosen = ~events.is_look & (events.kind == name)
        allowed = max(sum(peer_wakes[name, person] for person in people), 1)
        relative[chosen] = events.share[chosen] * emphasis.get(name, 1) / allowed / len(names)
    return relative


def _bags(events: Events, peer_wakes: PeerWakes) -> Bags:
    weight = examples.spread(events, _MISS_COSTS, True) + examples.spread(events, {ENDING: _ENDING_COST}, False)
    return examples.as_bags(events, weight + _WAKES_COST * _relative_wakes(events, peer_wakes, _EMPHASIS), _HURRY)


def _grow(events: Events, peer_wakes: PeerWakes, growth: Growth, rng: np.random.Generator) -> Forest:
    return boost(
        events.values, _bags(events, peer_wakes), np.full(len(events.values), _START_POINTS, np.int32), growth, rng
    )[0]


def _select_features(events: Events, peer_wakes: PeerWakes, rng: np.random.Generator) -> list[Feature]:
    """Drops the least useful in rounds, so that one of two near twins inherits the other's share."""
    features, bags = BANK, _bags(events, peer_wakes)
    start_points = np.full(len(events.values), _START_POINTS, np.int32)
    for most in (70, 45, MOST_FEATURES):
        values = events.values.take([BANK.index(feature) for feature in features], axis=1)
        _, gains = boost(
            values, bags, start_points, Growth(40, 5, 0.5, 8000, min(16 / len(features), 1), least_rows_a_leaf=60), rng
        )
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


def _folds(events: Events) -> NDArray[np.int64]:
    """By person; all in one fold when too few people looked."""
    lookers = np.unique(events.person[events.kind == VARIED])
    if len(lookers) < _INNER_FOLDS:
        return np.zeros(len(events), int)
    people, person = np.unique(events.person, return_inverse=True)
    fold_of = deal_folds({name: name in lookers for name in people.tolist()}, _INNER_FOLDS)
    return np.array([fold_of[name] for name in people.tolist()])[person]

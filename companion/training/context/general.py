"""A context model from scratch. On the public sets, this is the shipped one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.parts.context.features import ACCEL_INPUTS, GYRO_INPUTS, POOLED_INPUTS, SPECTRAL_INPUTS, Features
from companion.parts.context.names import ASLEEP, DRIVING, OFF_WRIST, SHIPPED_NAMES, labelled_spans
from companion.parts.context.table import ContextModel, ContextSpec, check_shape
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.training.context import examples as make
from companion.training.context.examples import Examples, Stretch, activity_of, context_of
from companion.training.context.network import fit_layers, with_best_thresholds
from companion.training.context.personal import choose_rehearsal, save_rehearsal
from shared_spec.frame import RATE_HZ

HIDDEN = (64, 32)
COPIES = 9
ROUNDS = 40

_RULES = {
    # These two last long, and are seldom entered or left.
    DRIVING: ContextSpec(DRIVING, hold=26),
    ASLEEP: ContextSpec(ASLEEP, hold=12),
    OFF_WRIST: ContextSpec(OFF_WRIST, needs=()),
}
_MINUTE = 60 * RATE_HZ
_LONG_STRETCH = 10 * _MINUTE


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...] = HIDDEN  # none: one layer and thresholds
    gyro: bool = False
    spectral: bool = False
    activities: bool = False  # each activity is a context of its own
    seed: int = 0


def train_from_scratch(
    recordings: Sequence[Recording],
    recipe: Recipe,
    rehearsal_path: Path | None = None,
    on_step: Callable[[str], None] = lambda _: None,
) -> tuple[ContextModel, Features]:
    """The model, and the inputs that it was trained on."""
    if recipe.gyro:
        _check_gyro(recordings)
    on_step(f"Varying {sum(each.recorded_s for each in recordings if each.contexts) / 60:,.0f} minutes of motion")
    by_person = gather_examples(recordings, replace(recipe, spectral=recipe.spectral or bool(rehearsal_path)))
    examples = Examples.join(list(by_person.values()))
    on_step(f"Training on {len(examples.labels):,} windows")
    model = fit_model(examples, recipe)
    if rehearsal_path:
        save_rehearsal(rehearsal_path, choose_rehearsal(examples, recipe.seed))
    return model, examples.features[:, model.features]


def gather_examples(recordings: Sequence[Recording], recipe: Recipe) -> dict[str, Examples]:
    """By person, and from that person's motion alone, so that folds can be made from them afterwards."""
    by_person: dict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        if labelled_spans(recording):
            by_person[person_of(recording)].append(recording)
    if not by_person:
        raise CompanionError("No recording has a context label. Make some with `companion record --context NAME`.")
    with_sleep = any(map(_is_night, recordings))
    found = {}
    for number, (person, own) in enumerate(by_person.items()):
        rng = np.random.default_rng([recipe.seed, number])
        own = [replace(each, gyro=each.gyro if recipe.gyro else None) for each in own]
        days = _days(own, rng, with_sleep)
        found[person] = Examples.join([make.examples(parts, rng, recipe.spectral, every) for parts, every in days])
    return found


def fit_model(examples: Examples, recipe: Recipe, rounds: int = ROUNDS) -> ContextModel:
    """The activities within a context are learned as further outputs and then dropped, which helps the context."""
    labels, numbers = np.unique(examples.labels, return_inverse=True)
    groups = [(activity_of if recipe.activities else context_of)(label) for label in labels.tolist()]
    names = sorted(set(groups), key=lambda name: (SHIPPED_NAMES.index(name) if name in SHIPPED_NAMES else 99, name))
    if len(names) < 2:
        raise CompanionError("A model from scratch needs two contexts or more. Record another, or drop --from-scratch.")
    # Without sleep to tell from sitting, the long memory would only learn the order of the recordings.
    features = ACCEL_INPUTS if ASLEEP in names else POOLED_INPUTS
    features += GYRO_INPUTS * recipe.gyro + SPECTRAL_INPUTS * recipe.spectral
    check_shape([len(features), *recipe.hidden, len(names)], names)

    is_named = np.array(groups)[:, None] == names
    is_single = np.eye(len(labels), dtype=bool)[:, is_named @ is_named.sum(0) > 1]
    targets = np.hstack([is_named, is_single])[numbers]
    inputs = examples.features[:, features]
    chances = (_shares(labels, is_named) / np.bincount(numbers))[numbers]
    *hidden, (weights, biases) = fit_layers(
        inputs, targets, recipe.hidden, rounds=rounds, chances=chances, seed=recipe.seed
    )
    layers = [*hidden, (weights[:, : len(names)], biases[: len(names)])]
    model = ContextModel([_RULES.get(name, ContextSpec(name)) for name in names], layers, features)
    return model if recipe.hidden else with_best_thresholds(model, inputs, targets[:, : len(names)])


def _shares(labels: NDArray[np.str_], is_named: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each label's share of the training: a context that is one label counts as much as two activities of a group."""
    alone = is_named @ is_named.sum(0) == 1
    return np.where(alone, np.where(labels == OFF_WRIST, 1.0, 2.0), 1.0)


def _days(own: list[Recording], rng: np.random.Generator, with_sleep: bool) -> Iterator[tuple[list[Stretch], int]]:
    """Sequences to play from a cold start, each with how many of its windows go to one example."""
    nights = [make.whole(each, ASLEEP) for each in own if _is_night(each)]
    for night in nights:
        for _ in range(COPIES // 3):
            start = int(rng.integers(len(night.accel_mg) // 2) * rng.integers(2))
            # Sleepers lie in more ways than a few nights show, and either end of the band may point to the hand.
            part = make.excerpt(night, start, len(night.accel_mg))
            part = replace(part, accel_mg=part.accel_mg * np.array([1, rng.choice([-1, 1]), 1], np.int16))
            yield [_once_memory_settles(make.varied(part, rng, turn_deg=25))], 4

    blocks = [block for each in own for block in make.stretches(each)]
    blocks = [block for block in blocks if block.label != ASLEEP or not nights]
    pieces = [
        make.excerpt(block, start, _LONG_STRETCH)
        for block in blocks
        for start in range(0, max(len(block.accel_mg) - _MINUTE, 1), _LONG_STRETCH)
    ]
    for copy in range(COPIES if pieces else 0):
        parts = [make.varied(pieces[at], rng) for at in rng.permutation(len(pieces))]
        if copy % 3:
            yield parts, 2
        else:
            yield from (([part], 2) for part in parts)
    if with_sleep and pieces:
        for piece in pieces:
            if context_of(piece.label) in ("still", "desk") and len(piece.accel_mg) < _LONG_STRETCH:
                yield [make.varied(make.prolonged(piece, 1200), rng)], 6
        for seconds, every in [(60, 1)] * 12 + [(300, 3)] * 6 + [(1800, 12)] * 2 + [(10_000, 30)]:
            before = make.excerpt(make.varied(pieces[rng.integers(len(pieces))], rng), 0, _MINUTE)
            after = make.excerpt(make.varied(pieces[rng.integers(len(pieces))], rng), 0, _MINUTE // 2)
            yield [before] * rng.integers(2) + [make.put_down(rng, seconds, OFF_WRIST), after], every


def _is_night(recording: Recording) -> bool:
    return any(span.name == ASLEEP and span.to_s - span.from_s > 600 for span in recording.contexts)


def _once_memory_settles(night: Stretch) -> Stretch:
    """The first minutes of lying still look just like sitting still."""
    later = make.excerpt(night, 3 * _MINUTE, len(night.accel_mg))
    return replace(night, labels=((0, make.UNLABELLED), *((at + 3 * _MINUTE, label) for at, label in later.labels)))


def _check_gyro(recordings: Sequence[Recording]) -> None:
    """A context that was never seen with the gyroscope on would never be chosen while it is."""
    names = [(span.name, each.gyro is not None) for each in recordings for span in labelled_spans(each)]
    if without := sorted({name for name, _ in names} - {name for name, has_gyro in names if has_gyro}):
        raise CompanionError(f"No recording of {', '.join(without)} has a gyroscope. Leave those out, or drop --gyro.")

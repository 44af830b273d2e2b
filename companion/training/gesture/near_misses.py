"""Learns a template's check, which tells several people's gesture from the other movements that come near it.

It is a linear support vector machine on how far the frames lie from the steps that they meet. It corrects the
template's own distance, so with nothing to learn from it changes little.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from companion.parts.gesture import table
from companion.parts.gesture.detect import match_frames
from companion.parts.gesture.table import Check, Frames, GestureModel, Template
from companion.training.gesture.aligning import align
from companion.training.gesture.everyday import load_everyday
from companion.training.gesture.examples import Example
from companion.training.gesture.templates import Way, are_repetitions, with_limit
from wristwake.gesture_table import MAX_GESTURES
from wristwake.kernels.gesture import CHANGE, FRAME_SAMPLES
from wristwake.kernels.gesture_check import WEIGHT_SHIFT

Floats = NDArray[np.float32]

# In the units of a template's limit.
_LEEWAY = 6  # more catches no more, and keeps the watch busier. Beyond five gestures it shrinks, to save work
_NEAR = 20  # a movement so far beyond the limit still teaches
_INSIDE = 4  # the limit, where the fit's boundary starts
_MARGIN = 20  # that the fit wants either side of its boundary
_FLOOR = 3  # with a limit lower by more than this, many true gestures would be missed
# The more that the fit has seen of other movements, the stricter it is, and the less caution it needs on top.
_CAUTION = 7
_RELIEF_BY_GESTURES = 5  # in full with four times as many examples of the others
_RELIEF_BY_MOVEMENTS = 10  # in full with twice as many unlabelled near misses

_KNOTS = 8  # the weights change smoothly along the template, between so many places
_STIFFNESS = 90
_MISS_IMPORTANCE = 0.375  # beside an example's
_MOST_STRETCHES = 300  # of each kind
_EVERYDAY_HOURS = 8
_EVERYDAY_SEED = 1 << 32  # not one that rehearsal draws, which must count on motion that the fit never saw
_EVERYDAY_MISSES = 5  # for each example
_VARIANTS = 8
_TURN_DEGREES = (20, 9, 9)  # a strap slips round the wrist more than it tilts
_SIZE_SPREAD = 0.26


def with_check(way: Way, examples: Sequence[Example], other_motion: Frames) -> Way:
    """`examples` are of all the gestures."""
    template, steps = way.template, len(way.template.frames)
    members = [each for each in examples if each.name == template.name]
    own, rivals = _views(members), _views([each for each in examples if each.name != template.name])
    misses = _near_misses(template, other_motion, _NEAR, _MOST_STRETCHES)
    misses = list(compress(misses, ~are_repetitions(misses, members)))
    drawn = load_everyday().draw(_EVERYDAY_HOURS, _EVERYDAY_SEED)
    everyday = _near_misses(template, drawn, 2 * _LEEWAY, min(_EVERYDAY_MISSES * len(own), _MOST_STRETCHES))
    stretches = own + rivals + misses + everyday
    lengths = [len(each) for each in stretches]
    distances, met = align(template.frames, template.pose_weights, _varied(stretches), lengths * _VARIANTS)
    near = distances < template.limit + _NEAR
    is_own = np.tile(np.arange(len(stretches)) < len(own), _VARIANTS)[near]
    if not is_own.any():
        return way
    gaps, shares = met[near, :, 1].astype(np.float32) - template.frames, _knot_shares(steps)
    features = (shares.T @ np.concatenate([gaps, abs(gaps)], axis=2)).reshape(len(gaps), -1)
    weights, bias = _fit(features, is_own, (template.limit - _INSIDE - distances[near]) / _MARGIN)

    signed, sized = np.split(_MARGIN * steps * shares[::2] @ weights.reshape(shares.shape[1], -1), 2, axis=1)
    by_side = np.rint(np.stack([sized + signed, sized - signed], axis=1) * 2**WEIGHT_SHIFT).clip(-128, 127)
    caution = _CAUTION - _RELIEF_BY_GESTURES * min(len(rivals) / len(own) / 4, 1)
    caution -= _RELIEF_BY_MOVEMENTS * min(len(misses) / len(own) / 2, 1)
    leeway = int(np.interp(len({each.name for each in examples}), (5, MAX_GESTURES), (_LEEWAY, 1)))
    check = Check(leeway, by_side.astype(np.int8), round(steps * (leeway + _INSIDE + caution - _MARGIN * bias)))
    return Way(with_limit(replace(template, check=check), template.limit), template.limit - _FLOOR)


def _views(examples: Sequence[Example]) -> list[Frames]:
    few = examples[:: len(examples) // _MOST_STRETCHES + 1]
    return [each.views[number % FRAME_SAMPLES] for number, each in enumerate(few)]


def _near_misses(template: Template, frames: Frames, beyond: int, most: int) -> list[Frames]:
    """The stretches that come nearest, up to so far beyond the limit."""
    found = match_frames(GestureModel((replace(template, limit=template.limit + beyond),)).to_table(), frames)
    ends = found[np.argsort(-found[:, 2], kind="stable")[:most], 0]
    return [frames[max(end - 2 * len(template.frames) - 3, 0) : end + 1] for end in ends]


def _varied(stretches: Sequence[Frames]) -> Frames:
    """All of them as they are, and then again and again with the watch turned and the movement resized."""
    rng, frames, lengths = np.random.default_rng(0), np.concatenate(stretches), [len(each) for each in stretches]
    shaking_mg, levels_mg = table.mg_of_shaking(frames[:, :CHANGE]), table.mg_of_levels(frames[:, CHANGE:])
    variants = [frames]
    for _ in range(_VARIANTS - 1):
        rotations = Rotation.from_rotvec(rng.normal(0, _TURN_DEGREES, (len(lengths), 3)), degrees=True)
        turns = np.repeat(rotations.as_matrix().astype(np.float32), lengths, axis=0)
        sizes = np.repeat(rng.lognormal(0, _SIZE_SPREAD, (len(lengths), 1)).astype(np.float32), lengths, axis=0)
        change_mg, pose_mg = (np.einsum("nij,nj->ni", turns, each) for each in np.split(levels_mg, 2, axis=1))
        shaking = table.shaking_of(sizes * np.sqrt(np.einsum("nij,nj->ni", turns**2, shaking_mg**2)))
        variant = np.hstack([shaking, table.levels_of(sizes * change_mg), table.levels_of(pose_mg)])
        variants.append(np.rint(variant).astype(np.uint8))
    return np.concatenate(variants)


def _knot_shares(steps: int) -> Floats:
    """Each step's part in each knot's mean. The watch has one row of weights for two steps."""
    knots = np.linspace(0, steps - 1, min(_KNOTS, (steps + 1) // 2))
    shares = np.maximum(1 - abs((np.arange(steps) // 2 * 2 + 0.5)[:, None] - knots) / knots[1], 0)
    return (shares / shares.sum(axis=0)).astype(np.float32)


def _fit(features: Floats, is_own: NDArray[np.bool_], scores: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """Weights and a bias that take the scores of examples past 1, and of the rest past -1. Squared hinge, by Newton."""
    centre, bias_input = features[is_own].mean(axis=0), 30
    rows = np.column_stack([features - centre, np.full(len(features), bias_input, np.float32)])
    sides = np.where(is_own, 1, -1)
    importance = (np.where(is_own, 1, _MISS_IMPORTANCE) / (2 * is_own.sum())).astype(np.float32)
    wanted, solution = sides - scores, np.zeros(rows.shape[1])
    for _ in range(5):
        short = sides * (wanted - rows @ solution) > 0
        weighted = rows[short].T * importance[short]
        solution = np.linalg.solve(
            weighted @ rows[short] + _STIFFNESS * np.eye(len(solution)), weighted @ wanted[short]
        )
    return solution[:-1], float(bias_input * solution[-1] - centre @ solution[:-1])

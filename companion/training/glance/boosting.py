"""Gradient boosting of trees on events rather than samples.

One high score lights the screen, so an event's score is the soft maximum of its rows'. A look then needs only one good
moment, and a false wake is blamed on its worst, which mines hard negatives as training goes. Each tree's leaves are
rounded to whole points before the next is fitted, so the table is the trained model and not an approximation of it.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.parts.glance.table import Forest
from companion.training.glance.growing import Binned, grow_tree, leaves_of

POINTS_PER_LOGIT = 32


@dataclass(frozen=True)
class Bags:
    """Ranges of rows, which may overlap, of which at least one should (or none should) score above zero."""

    first: NDArray[np.int64]
    end: NDArray[np.int64]
    positive: NDArray[np.bool_]
    weight: NDArray[np.float64]


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    learning_rate: float = 0.4
    rows_a_tree: int = 40_000
    feature_share: float = 0.5
    damping: float = 1e-3  # a leaf with this share of all curvature moves half as far
    doubt: float = 0.2
    regrowths: int = 0  # rounds in which each tree in turn is grown again, given all the others


@numba.njit(cache=True, nogil=True, fastmath=True)
def _derivatives(
    points: Any, first: Any, end: Any, positive: Any, weight: Any, odds_of: Any, doubt: float
) -> tuple[Any, Any]:
    """Of the weighted log loss, by row: which way to move each score, and the curvature."""
    pull, curvature = np.zeros(len(points), np.float32), np.zeros(len(points), np.float32)
    middle = len(odds_of) // 2
    for bag in range(len(first)):
        odds = 0.0
        for row in range(first[bag], end[bag]):
            odds += odds_of[min(max(points[row] + middle, 0), 2 * middle)]
        chance = odds / (1 + odds)
        # Labels are by rule, and backgrounds hide a few true looks: trust an event less, the more absurd it seems.
        trust = (1.001 - abs(positive[bag] - chance)) ** doubt
        for row in range(first[bag], end[bag]):
            blame = trust * weight[bag] * odds_of[min(max(points[row] + middle, 0), 2 * middle)] / odds
            pull[row] += blame * (positive[bag] - chance)
            # The floor bounds the step for an event that the model has entirely wrong.
            curvature[row] += blame * max(chance * (1 - chance), 0.25 * abs(positive[bag] - chance))
    return pull, curvature


_ODDS = np.exp(np.arange(-800, 801) / POINTS_PER_LOGIT)


def boost(
    values: NDArray[np.int16], bags: Bags, start_points: NDArray[np.int32], growth: Growth, rng: np.random.Generator
) -> tuple[Forest, NDArray[np.float64]]:
    """Trees to add to the scores that the rows start with, and how much each column of `values` gained."""
    points, gains, binned = start_points.copy(), np.zeros(values.shape[1]), Binned.of(values, rng)
    trees: list[Forest] = []
    for step in range(growth.trees * (1 + growth.regrowths)):
        if step >= growth.trees:
            oldest = trees.pop(0)
            points -= oldest.leaves[0].astype(np.int32)[leaves_of(oldest, values)]
        doubt = growth.doubt * min(step / 15, 1)
        pull, curvature = _derivatives(points, bags.first, bags.end, bags.positive, bags.weight, _ODDS, doubt)
        # Nearly all rows are already right. Draw those that matter, weighted to stand for the rest.
        total = float(curvature.sum())
        chance = curvature * np.float32(growth.rows_a_tree / total)
        drawn = np.flatnonzero(rng.random(len(chance), np.float32) < chance)
        chance = np.minimum(chance[drawn], 1)
        tried = rng.random((2**growth.depth - 1, len(gains))).argsort(axis=1) < growth.feature_share * len(gains)
        damping = growth.damping * total
        tree = grow_tree(binned, drawn, pull[drawn] / chance, curvature[drawn] / chance, tried, damping, gains)

        leaf, count = leaves_of(tree, values), 2**growth.depth
        logits = np.bincount(leaf, pull, count) / (np.bincount(leaf, curvature, count) + damping)
        tree.leaves[0] = np.rint(logits * growth.learning_rate * POINTS_PER_LOGIT).clip(-128, 127)
        points += tree.leaves[0].astype(np.int32)[leaf]
        trees.append(tree)
    return sum(trees[1:], trees[0]), gains

"""Gradient boosting of scikit-learn trees on events rather than samples.

One high score lights the screen, so an event's score is the soft maximum of its rows'. A look then needs only one good
moment, and a false wake is blamed on its worst, which mines hard negatives as training goes. Each tree's leaves are
rounded to whole points before the next is fitted, so the table is the trained model and not an approximation of it.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from companion.parts.glance.table import NEVER_ABOVE, Forest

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
    rows_a_tree: int = 24_000
    feature_share: float = 0.5
    damping: float = 1e-3  # a leaf with this share of all curvature moves half as far
    least_rows_a_leaf: int = 120
    doubt: float = 0.2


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
    points, gains = start_points.copy(), np.zeros(values.shape[1])
    trees: list[Forest] = []
    floats = values.astype(np.float32)
    for _ in range(growth.trees):
        doubt = growth.doubt * min(len(trees) / 15, 1)
        pull, curvature = _derivatives(points, bags.first, bags.end, bags.positive, bags.weight, _ODDS, doubt)
        # Nearly all rows are already right. Draw those that matter, weighted to stand for the rest.
        chance = np.minimum(curvature * (growth.rows_a_tree / curvature.sum()), 1)
        drawn = np.flatnonzero(rng.random(len(chance), np.float32) < chance)
        weights = curvature[drawn] / chance[drawn]
        tree = DecisionTreeRegressor(
            max_depth=growth.depth,
            min_samples_leaf=min(growth.least_rows_a_leaf, 1 + len(drawn) // 100),
            max_features=growth.feature_share,
            random_state=int(rng.integers(1 << 31)),
        ).fit(floats[drawn], pull[drawn] / curvature[drawn], weights)
        gains += tree.tree_.compute_feature_importances(normalize=False) * weights.sum()

        node, nodes = tree.apply(floats, check_input=False), tree.tree_.node_count
        step = np.bincount(node, pull, nodes) / (np.bincount(node, curvature, nodes) + growth.damping * curvature.sum())
        node_points = np.rint(step * growth.learning_rate * POINTS_PER_LOGIT).clip(-128, 127).astype(np.int32)
        points += node_points[node]
        trees.append(complete_tree(tree.tree_, node_points, growth.depth))
    return sum(trees[1:], trees[0]), gains


def complete_tree(tree: Any, node_points: NDArray[np.int32], depth: int) -> Forest:
    """scikit-learn sends value <= threshold to the first child; for whole values, so does the threshold's floor."""
    level, columns, thresholds = np.zeros(1, int), [], []
    for _ in range(depth):
        is_leaf = tree.children_left[level] < 0
        columns.append(np.where(is_leaf, 0, tree.feature[level]))
        thresholds.append(np.where(is_leaf, NEVER_ABOVE, np.floor(tree.threshold[level]).astype(int)))
        children = np.column_stack([tree.children_left[level], tree.children_right[level]])
        level = np.where(is_leaf[:, None], level[:, None], children).ravel()
    return Forest(np.concatenate(columns)[None], np.concatenate(thresholds)[None], node_points[level].astype(int)[None])

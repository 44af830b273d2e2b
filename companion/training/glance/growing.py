"""Grows one complete tree from histograms, with the whole thresholds that the watch tests."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.parts.glance.table import NEVER_ABOVE, Forest

_BINS = 64
_ROWS_FOR_EDGES = 20_000


@dataclass(frozen=True)
class Binned:
    bins: NDArray[np.uint8]  # a row's value is above so many of its column's edges
    edges: NDArray[np.int64]  # (columns, _BINS - 1)

    @classmethod
    def of(cls, values: NDArray[np.int16], rng: np.random.Generator) -> "Binned":
        some = np.sort(values[rng.integers(len(values), size=_ROWS_FOR_EDGES)], axis=0)
        edges = some[np.arange(1, _BINS) * len(some) // _BINS].T.astype(int)
        bin_of = np.array([np.searchsorted(column, np.arange(NEVER_ABOVE + 1)) for column in edges], np.uint8)
        return cls(_look_up(bin_of, values), edges)


def grow_tree(
    binned: Binned,
    rows: NDArray[np.int64],
    pull: NDArray[np.float32],
    curvature: NDArray[np.float32],
    tried: NDArray[np.bool_],
    damping: float,
    gains: NDArray[np.float64],
) -> Forest:
    """With leaves of 0. `tried` says which columns each node may test, and what each gains is added to `gains`."""
    columns, cuts = _best_cuts(binned.bins[rows], pull, curvature, tried, damping, gains)
    thresholds = np.where(cuts < 0, NEVER_ABOVE, binned.edges[columns, cuts])
    return Forest(columns[None], thresholds[None], np.zeros((1, len(tried) + 1), int))


def leaves_of(tree: Forest, values: NDArray[np.int16]) -> NDArray[np.int64]:
    return _descend(tree.columns[0], tree.thresholds[0], tree.depth, values)


@numba.njit(cache=True, nogil=True)
def _look_up(bin_of: Any, values: Any) -> Any:
    bins = np.empty(values.shape, np.uint8)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            bins[row, column] = bin_of[column, values[row, column]]
    return bins


@numba.njit(cache=True, nogil=True)
def _descend(columns: Any, thresholds: Any, depth: int, values: Any) -> Any:
    leaves = np.empty(len(values), np.int64)
    for row in range(len(values)):
        node = 0
        for _ in range(depth):
            node = 2 * node + 1 + (values[row, columns[node]] > thresholds[node])
        leaves[row] = node - len(columns)
    return leaves


@numba.njit(cache=True, nogil=True, fastmath=True)
def _best_cuts(bins: Any, pull: Any, curvature: Any, tried: Any, damping: float, gains: Any) -> tuple[Any, Any]:
    """Each node's column, and the last bin that goes to its first child: -1 where no cut gains."""
    columns, cuts = np.zeros(len(tried), np.int64), np.full(len(tried), -1)
    node_of = np.zeros(len(bins), np.int64)
    first = 0  # the level's first node
    while first < len(tried):
        sums = np.zeros((first + 1, bins.shape[1], _BINS, 2), np.float32)
        for row in range(len(bins)):
            of_node = sums[node_of[row] - first]
            for column in range(bins.shape[1]):
                of_node[column, bins[row, column], 0] += pull[row]
                of_node[column, bins[row, column], 1] += curvature[row]
        for node in range(first, 2 * first + 1):
            of_node, best = sums[node - first], 0.0
            all_pull, all_curvature = of_node[0, :, 0].sum(), of_node[0, :, 1].sum()
            for column in range(bins.shape[1]):
                below_pull = below_curvature = 0.0
                for cut in range(_BINS - 1 if tried[node, column] else 0):
                    below_pull += of_node[column, cut, 0]
                    below_curvature += of_node[column, cut, 1]
                    gain = (
                        below_pull**2 / (below_curvature + damping)
                        + (all_pull - below_pull) ** 2 / (all_curvature - below_curvature + damping)
                        - all_pull**2 / (all_curvature + damping)
                    )
                    if gain > best:
                        best, columns[node], cuts[node] = gain, column, cut
            gains[columns[node]] += best
        for row in range(len(bins)):
            node = node_of[row]
            node_of[row] = 2 * node + 1 + (0 <= cuts[node] < bins[row, columns[node]])
        first = 2 * first + 1
    return columns, cuts

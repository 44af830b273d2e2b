"""Pareto ranks, and Friedman's and Nemenyi's tests as Demšar (JMLR 7, 2006) sets them out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

SIGNIFICANCE = 0.05


def pareto_ranks(points: ArrayLike) -> NDArray[np.float64]:
    """Lower is better in every coordinate. Fronts are peeled off in turn, and a front's points share their ranks."""
    points = np.asarray(points)
    beats = np.asarray((points[:, None] <= points).all(axis=2) & (points[:, None] < points).any(axis=2))
    fronts, left = np.zeros(len(points)), np.ones(len(points), bool)
    while left.any():
        left &= beats[left].any(axis=0)
        fronts += left
    return np.asarray(stats.rankdata(fronts))


@dataclass(frozen=True)
class RankTest:
    trials: int
    mean_ranks: NDArray[np.float64]
    friedman_f: float  # Iman and Davenport's form
    critical_f: float
    p_value: float
    critical_difference: float  # Nemenyi's

    def differ(self, first: int, second: int) -> bool:
        apart = abs(self.mean_ranks[first] - self.mean_ranks[second])
        return bool(self.p_value < SIGNIFICANCE and apart > self.critical_difference)


def compare_ranks(ranks: ArrayLike) -> RankTest:
    """`ranks` has a row for each trial and a column for each method."""
    trials, methods = np.shape(ranks)
    means = np.asarray(ranks).mean(axis=0)
    chi_square = 12 * trials / (methods * (methods + 1)) * ((means - (methods + 1) / 2) ** 2).sum()
    statistic = (trials - 1) * chi_square / max(trials * (methods - 1) - chi_square, 1e-12)
    null = stats.f(methods - 1, (methods - 1) * (trials - 1))
    spread = stats.studentized_range.isf(SIGNIFICANCE, methods, np.inf) / np.sqrt(2)
    difference = spread * np.sqrt(methods * (methods + 1) / (6 * trials))
    return RankTest(trials, means, float(statistic), null.isf(SIGNIFICANCE), null.sf(statistic), float(difference))

"""Small tables: the rows are shrunk towards a linear discriminant's Gaussians, as far as cross-validation favours it.

The discriminant's own scores compare only with each other, and would overflow the watch's outputs. So it supplies
rows, from which the network learns a probability for each context.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import ledoit_wolf
from threadpoolctl import threadpool_limits

from companion.parts.context.table import ContextModel, Floats, Layer

SMALL_BELOW_ROWS = 1000
MOST_CONTEXTS = 16  # with more, each fit takes too long to repeat

_DRAWN_ROWS = 40_000
_ROUNDING_VARIANCE = 1 / 12  # of a byte; it keeps the covariance invertible

Fit = Callable[[NDArray[np.uint8], NDArray[np.bool_]], list[Layer]]


@dataclass(frozen=True)
class Discriminant:
    """A Gaussian for each context, all with one covariance, shrunk towards its diagonal by Ledoit and Wolf's rule."""

    means: Floats  # (contexts, inputs)
    covariance: Floats
    shares: Floats

    @classmethod
    def fit(cls, inputs: NDArray[np.uint8], targets: NDArray[np.bool_]) -> "Discriminant":
        counts = targets.sum(0)
        means = targets.T @ inputs.astype(float) / counts.clip(1)[:, None]
        residuals = inputs - targets @ means
        deviations = residuals.std(0).clip(1)
        correlation, _ = ledoit_wolf(residuals / deviations, assume_centered=True)
        covariance = correlation * np.outer(deviations, deviations) + _ROUNDING_VARIANCE * np.eye(len(deviations))
        return cls(means, covariance, counts / counts.sum())

    def choices(self, inputs: NDArray[np.uint8]) -> NDArray[np.intp]:
        weights = np.linalg.solve(self.covariance, self.means.T)
        scores = inputs @ weights - (self.means.T * weights).sum(0) / 2 + np.log(self.shares.clip(1e-9))
        return np.asarray(scores.argmax(1))


def shrunk_rows(
    inputs: NDArray[np.uint8], targets: NDArray[np.bool_], lead: float, seed: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Many inputs and targets to train on, each a row with part of its distance from its context's mean redrawn.

    That part of the variance is the chance that the discriminant is the better learner, given the network's `lead`.
    """
    rng, discriminant = np.random.default_rng(seed), Discriminant.fit(inputs, targets)
    share = NormalDist().cdf(-lead)
    rows = rng.integers(len(inputs), size=_DRAWN_ROWS)
    means = targets[rows] @ discriminant.means
    noise = rng.multivariate_normal(np.zeros(inputs.shape[1]), discriminant.covariance, _DRAWN_ROWS)
    return means + np.sqrt(1 - share) * (inputs[rows] - means) + np.sqrt(share) * noise, targets[rows]


def lead_over_discriminant(
    learn: Fit, inputs: NDArray[np.uint8], targets: NDArray[np.bool_], folds: Sequence[tuple[Any, Any]]
) -> float:
    """By how many standard errors `learn` is ahead on rows left out. Each fold is the rows to train on, and those."""
    numbers = targets.argmax(1)
    gains = np.zeros(len(numbers), int)
    with threadpool_limits(1):
        for kept, left_out in folds:
            training, wanted = (inputs[kept], targets[kept]), numbers[left_out]
            if len(training[0]) > 1:
                logits = ContextModel([], learn(*training)).activations(inputs[left_out])[-1]
                gains[left_out] += logits.argmax(1) == wanted
                gains[left_out] -= Discriminant.fit(*training).choices(inputs[left_out]) == wanted
    return float(gains.sum() / np.sqrt(np.count_nonzero(gains) or 1))

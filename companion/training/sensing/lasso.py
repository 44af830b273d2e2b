"""The published method's loss model: extend the data with stale values, then fit a positive Lasso to their loss."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from companion.parts.sensing.encoder import Encoded, Floats
from companion.parts.sensing.table import LONGEST_LASSO
from wristwake.kernels.policy import LATENT

RANDOM_COPIES = 20
_MOST_ROWS = 20_000  # of each copy, which makes a million in all
_STRENGTHS = (1e-5, 1e-4, 1e-3, 1e-2)  # as shares of the loss's deviation; the last quarter of the records chooses

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class LassoTerms:
    """Those with a distance in them. The context's own terms are fitted too, but do not move the policy."""

    slopes: Floats
    squares: Floats
    interactions: Floats  # (sensors, LATENT)


def extend(steps: Indices, sensors: int, seed: int = 0) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Each copy of the records: its rows, the record that each sensor's value comes from, and their distances.

    A distance is in intervals, not rows. One that falls in a gap goes to the record before the gap, as a watch's
    would, and the row is dropped if that is too far back.
    """
    rng, times = np.random.default_rng(seed), np.cumsum(steps)
    rows = np.arange(0, len(steps), 1 + len(steps) // _MOST_ROWS)
    earlier = np.searchsorted(times, times[rows, None] - np.arange(LONGEST_LASSO + 1), side="right") - 1
    systematic = (np.full((len(rows), sensors), distance) for distance in range(LONGEST_LASSO + 1))
    random = (rng.integers(1, LONGEST_LASSO + 1, (len(rows), sensors)) for _ in range(RANDOM_COPIES))
    for copies in (systematic, random):
        for wanted in copies:
            held = np.take_along_axis(earlier, wanted, axis=1)
            distances = times[rows, None] - times[held]
            kept = ((held >= 0) & (distances <= LONGEST_LASSO)).all(axis=1)
            yield rows[kept], held[kept], distances[kept]


def fit_lasso(encoded: Encoded, seed: int = 0) -> LassoTerms:
    sensors, contexts = encoded.shares.shape[1], encoded.contexts
    width = 2 + 2 * LATENT + (2 + LATENT) * sensors
    # Sums of products hold all that least squares needs, so the extended records are never in memory together.
    early, late = np.zeros((2, width, width))
    for rows, held, distances in extend(encoded.steps, sensors, seed):
        context, distance = contexts[rows], distances / LONGEST_LASSO
        crossed = (distance[:, :, None] * context[:, None, :]).reshape(len(rows), sensors * LATENT)
        terms = [np.ones(len(rows)), context, context**2, distance, distance**2, crossed, encoded.loss(rows, held)]
        first, second = np.split(np.column_stack(terms), [np.searchsorted(rows, 0.75 * len(contexts))])
        early += first.T @ first
        late += second.T @ second

    def held_out_error(strength: float) -> float:
        residual = np.r_[_solve(early, strength), -1]
        return float(residual @ late @ residual)

    fitted = _solve(early + late, min(_STRENGTHS, key=held_out_error))[1 + 2 * LATENT :] / LONGEST_LASSO
    slopes, squares, interactions = np.split(fitted, [sensors, 2 * sensors])
    return LassoTerms(slopes, squares / LONGEST_LASSO, interactions.reshape(sensors, LATENT))


def _solve(products: Floats, strength: float) -> Floats:
    """The intercept and coefficients, from the products of (1, terms, loss)."""
    from sklearn.linear_model import lasso_path

    means = products[0, 1:] / products[0, 0]
    covariance = products[1:, 1:] / products[0, 0] - np.outer(means, means)
    deviations = np.sqrt(np.maximum(np.diag(covariance), 1e-12))
    # A few rows with the same correlations as the many.
    values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    rows = np.sqrt(len(values) * np.maximum(values, 0))[:, None] * vectors.T
    with warnings.catch_warnings(action="ignore"):  # near-duplicate terms converge slowly, to the same predictions
        _, path, _ = lasso_path(rows[:, :-1], rows[:, -1], alphas=[strength], positive=True, max_iter=50_000, tol=1e-3)
    coefficients = path[:, 0] * deviations[-1] / deviations[:-1]
    return np.r_[means[-1] - coefficients @ means[:-1], coefficients]

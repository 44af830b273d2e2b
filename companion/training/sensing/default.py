"""The default loss model: a measured curve of loss against age, scaled by what the sensors have lately shown.

The curve can be concave, as real ones are. Its scale is log-linear in the kernel's features, so a change seen by a
cheap sensor shortens an expensive one's distance at once.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from companion.parts.sensing.encoder import Encoded, Floats
from companion.parts.sensing.simulation import held_records, run_watch
from companion.parts.sensing.table import Rule, SensingModel, runnable_weights
from wristwake.kernels.policy import LATENT

PRIOR_RECORDS = 1000  # the general policy counts for as much as this many personal records

_ROUNDS = 2
_TRAINING_DISTANCES = (24, 8, 3)  # the policy learns from its own runs, at five times the alphas that suit these
_RIDGE = 0.02
_LATENT_RIDGE = 0.5  # a context that was restless last week often is not this week
_NEWTON_STEPS = 6
_MOST_ROWS = 30_000


def measured_ages(longest: int) -> Floats:
    return np.unique(np.rint(np.geomspace(1, longest - 1, 12)))


def measure_curve(encoded: Encoded, sensor: int, longest: int, prior: Floats | None = None) -> Floats:
    """Mean loss at each age from 0, with only this sensor stale. `prior` holds losses at `measured_ages`."""
    times, ages, losses = np.cumsum(encoded.steps), [], []
    for number, age in enumerate(measured_ages(longest)):
        held = np.searchsorted(times, times - age)
        rows = np.flatnonzero(times[held] == times - age)
        total, count = encoded.sensor_loss(sensor, rows, held[rows]).sum(), len(rows)
        if prior is not None:
            total, count = total + PRIOR_RECORDS * prior[number], count + PRIOR_RECORDS
        if count:
            ages.append(age)
            losses.append(total / count)
    return curve_through(ages or [1], losses or [0], longest)


def curve_through(ages: ArrayLike, losses: ArrayLike, longest: int) -> Floats:
    return np.r_[0, 1e-7 + np.interp(np.log(np.arange(1, longest)), np.log(ages), np.maximum.accumulate(losses))]


def fit_scales(model: SensingModel, encoded: Encoded, priors: Sequence[Floats | None]) -> SensingModel:
    """Fits each observed sensor's weights to the loss that waiting one more record caused, under the policy itself.

    The last rule, for a sensor that nobody trained on, is how the dearest sensor's loss follows the cheapest's signs.
    """
    observed = len(model.encoder.inputs)
    paid = [rule for rule in model.rules[:observed] if rule.cost]
    alphas = [5 * _alpha_for(paid, distance) for distance in _TRAINING_DISTANCES] if paid else []
    times = np.cumsum(encoded.steps)
    rows = np.flatnonzero(encoded.steps[1:] == 1)[:: 1 + 3 * len(times) // _MOST_ROWS] + 1
    costs = np.array([rule.cost for rule in model.rules[:observed]])
    for _ in range(_ROUNDS if len(rows) and paid else 0):
        table, rules = model.to_table(), list(model.rules)
        runs = [run_watch(table, encoded, "default", alpha) for alpha in alphas]
        for sensor, rule in enumerate(rules[:observed]):
            held = np.concatenate([held_records(run.reads[:, sensor, None])[rows - 1, 0] for run in runs])
            now = np.tile(rows, len(runs))
            expected = rule.curve[np.minimum(times[now] - times[held], len(rule.curve) - 1)]
            features = np.concatenate([run.features_of(sensor)[rows - 1] for run in runs]).astype(float)
            losses = encoded.sensor_loss(sensor, now, held) + 1e-7
            # A dearer sensor may be off for good, so nothing leans on it.
            uses = {sensor: np.r_[np.ones(LATENT), np.tile(costs <= rule.cost, 3)]}
            if sensor == costs.argmax():
                uses[-1] = np.r_[np.zeros(LATENT), np.tile(costs == costs.min(), 3)]
            for number, used in uses.items():
                prior = priors[sensor] if number == sensor else None
                weights = runnable_weights(used * _fit_poisson(features * used, losses, expected, prior, len(times)))
                scores = features @ weights
                bias = np.log(losses.sum() / (expected @ np.exp(scores - scores.max()))) - scores.max()
                rules[number] = replace(rules[number], weights=weights, bias=float(bias))
        model = replace(model, rules=tuple(rules))
    return model


def _alpha_for(rules: Sequence[Rule], distance: int) -> float:
    """Where the cost saved by distances longer than this one is about the loss that they add."""
    cost = sum(rule.cost for rule in rules) / distance
    return float(np.clip(cost / sum(rule.curve[:distance].mean() for rule in rules), 1e-6, 1e8))


def _fit_poisson(features: Floats, losses: Floats, expected: Floats, prior: Floats | None, records: int) -> Floats:
    """Poisson regression, which gets the mean right where most of the loss is. scikit-learn's takes no prior."""
    deviations = np.maximum(features.std(axis=0), 16)
    standard = np.column_stack([(features - features.mean(axis=0)) / deviations, np.ones(len(features))])
    ridge = np.r_[np.full(LATENT, _LATENT_RIDGE), np.full(len(deviations) - LATENT, _RIDGE), 1e-9]
    centre = np.zeros(len(ridge))
    if prior is not None:
        centre[:-1] = prior * deviations
        ridge[:-1] += PRIOR_RECORDS / records
    weights = centre.copy()
    weights[-1] = np.log(losses.sum() / (expected @ np.exp(standard @ centre)))
    for _ in range(_NEWTON_STEPS):
        means = expected * np.exp(standard @ weights)
        slope = standard.T @ (losses - means) / losses.sum() - ridge * (weights - centre)
        step = np.linalg.solve((standard.T * means) @ standard / losses.sum() + np.diag(ridge), slope)
        weights += step / max(np.abs(standard @ step).max() / 4, 1)
    return weights[:-1] / deviations

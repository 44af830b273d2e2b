"""Adds a maker's sensors to a model of the watch's own two, whose encoder and rules stay as they are."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from companion.jit import with_kernels
from companion.parts.context.readings import least_reach
from companion.parts.sensing.encoder import Encoded, Encoder, Floats, Inputs, Scale, encode
from companion.parts.sensing.table import Rule, SensingModel
from companion.recordings.sensor_records import Records
from companion.training.sensing.autoencoder import WEIGHT_STEPS, choose_scale
from companion.training.sensing.default import measure_curve
from companion.training.sensing.lasso import fit_lasso
from wristwake.kernels import drift
from wristwake.kernels.drift import DRIFTS, EFFORTS, LAG, SPAN_STEPS, WORDS, smooth
from wristwake.kernels.policy import LATENT
from wristwake.sensing_own import GENERAL_LAG, GENERAL_WEIGHTS

_SPAN_DEVIATIONS = 6  # a column's range is this many either side of its mean
_BITS_A_SPAN = SPAN_STEPS**2 / 4096
_LAGS = (GENERAL_LAG, 5, 7, 14, 20, 30, 60)
_AGES = (2, 4, 8, 16, 32)
_PATIENCE = 8
_PRIOR_PAIRS = 30  # what the general rule counts for, so that a quiet recording leaves a trigger from motion
_MOST_PAIRS = 50_000
_REWEIGHTINGS = 4
_LEAST_LOSS = 8.0  # in the kernel's units; it keeps unchanged readings from counting without limit


def with_own_sensors(built_in: SensingModel, records: Records, seed: int) -> SensingModel:
    known, longest = len(built_in.encoder.inputs), len(built_in.rules[0].curve)
    sensors, columns = records.sensors[known:], records.by_sensor()[known:]
    directions = _spare_directions(encode(built_in.encoder, records.of_sensors(records.sensors[:known])))
    firsts = np.cumsum([0, *(len(sensor.columns) for sensor in sensors)])
    inputs = [
        _inputs_for(values, np.roll(directions, -first, 0)) for values, first in zip(columns, firsts, strict=False)
    ]
    encoder = Encoder((*built_in.encoder.inputs, *inputs), built_in.encoder.biases)
    encoded = encode(encoder, records)
    lasso = fit_lasso(encoded, seed)

    def widened(rule: Rule) -> Rule:
        sizes = np.pad(rule.weights[LATENT:].reshape(3, known), ((0, 0), (0, len(sensors))))
        return replace(rule, weights=np.r_[rule.weights[:LATENT], sizes.ravel()])

    rules = [widened(rule) for rule in built_in.rules]
    for number, (sensor, packed) in enumerate(zip(sensors, inputs, strict=True), known):
        there = records.where(records.paid()[:, number])
        own = replace(
            rules[-1],
            name=sensor.name,
            cost=sensor.cost,
            curve=measure_curve(encode(encoder, there), number, longest),
            slope=lasso.slopes[number],
            square=lasso.squares[number],
            interactions=lasso.interactions[number],
            own_rule=_fit_rule(there, there.by_sensor()[number], packed.scale),
        )
        rules.insert(number, own)
    return replace(built_in, encoder=encoder, rules=tuple(rules))


def _spare_directions(encoded: Encoded) -> Floats:
    """Rows of logits, first those along which motion varies least. A step along one loses a bit, while it is small."""
    directions = np.linalg.eigh(np.cov(encoded.logits.T))[1].T
    curvatures = (encoded.contexts * (1 - encoded.contexts)).mean(axis=0).clip(0.05) / (2 * np.log(2))
    return np.asarray(directions / np.sqrt(directions**2 @ curvatures)[:, None])


def _inputs_for(values: Floats, directions: Floats) -> Inputs:
    scale = Scale(*np.array([choose_scale(_range_of(column[~np.isnan(column)])) for column in values.T]).T)
    columns = np.arange(values.shape[1])
    weights = directions[columns % LATENT] * np.sqrt(_BITS_A_SPAN) / 128 * WEIGHT_STEPS
    return Inputs.pack(columns, np.full(len(columns), 128), scale, np.rint(weights))


def _range_of(values: Floats) -> Floats:
    if not len(values):
        return np.array([-1.0, 1.0]) * drift.LEAST_SPAN
    reach = max(_SPAN_DEVIATIONS * values.std(), least_reach(values))
    ends = values.mean() + np.array([-reach, reach])
    return np.r_[np.floor(ends[0]), np.ceil(ends[1])] if (values == np.rint(values)).all() else ends


def _fit_rule(records: Records, values: Floats, scale: Scale) -> tuple[int, ...]:
    """The lag and weights that best predict the loss between two records, leaning on the general rule's."""
    times = np.cumsum(records.steps)
    ages = np.repeat(_AGES, len(times))
    later = np.tile(np.arange(len(times)), len(_AGES))
    earlier = np.searchsorted(times, times[later] - ages)
    pairs = np.flatnonzero(times[earlier] == times[later] - ages)
    pairs = pairs[:: 1 + len(pairs) // _MOST_PAIRS]
    if len(pairs) < _PRIOR_PAIRS or records.efforts is None:
        return GENERAL_LAG, _PATIENCE, *GENERAL_WEIGHTS
    ages, later, earlier = ages[pairs], later[pairs], earlier[pairs]
    changes = np.abs(values[later] - values[earlier]) * 10.0**scale.exponents / (scale.spans / 2)
    losses = np.nansum((SPAN_STEPS * changes.clip(0, 1)) ** 2, axis=1)

    fits = {}
    for lag in _LAGS:
        efforts = _smoothed(records.efforts, lag)
        drifts = np.abs(efforts[later] - efforts[earlier]).clip(0, drift.MOST_DRIFT)
        terms = [drifts**2 / 2**drift.DRIFT_SHIFT, ages / 2**drift.AGE_SHIFT]
        fits[lag] = _fit_terms(np.column_stack(terms), losses)
    lag = min(fits, key=lambda lag: fits[lag][1])
    return lag, _PATIENCE, *np.rint(fits[lag][0]).clip(1, drift.MOST_WEIGHT).astype(int).tolist()


def _fit_terms(terms: Floats, losses: Floats) -> tuple[NDArray[Any], float]:
    """Weights that are not negative, and their misfit. A squared change scatters in proportion to its mean."""
    weights = np.array(GENERAL_WEIGHTS, float)
    prior = np.diag(_PRIOR_PAIRS**0.5 / weights)
    for _ in range(_REWEIGHTINGS):
        predicted = terms @ weights + _LEAST_LOSS
        weights = nnls(
            np.vstack([terms / predicted[:, None], prior]), np.r_[losses / predicted, prior @ GENERAL_WEIGHTS]
        )[0]
    predicted = terms @ weights + _LEAST_LOSS
    return weights, float(np.mean(losses / predicted + np.log(predicted)))


@with_kernels(drift)
def _smoothed(efforts: Any, lag: int) -> Any:
    own, smoothed = np.zeros(WORDS, np.int64), np.empty((len(efforts), DRIFTS), np.int64)
    own[LAG] = lag
    for record in range(len(efforts)):
        smooth(own, efforts[record])
        for term in range(DRIFTS):  # a slice would take numba over a second to compile
            smoothed[record, term] = own[EFFORTS + term]
    return smoothed

"""A made-up person who rests and bustles in turn, and the floating-point search that the watch is checked against."""

from functools import cache

import numpy as np

from companion.parts.sensing.encoder import LOGIT_STEPS
from companion.parts.sensing.simulation import held_records, run_watch
from companion.parts.sensing.table import LONGEST_LASSO
from companion.recordings.sensor_records import LONG_GAP, Records, Sensor
from companion.training.sensing.fitting import fit_sensing

SENSORS = (
    Sensor("status", 0, ("status:charging",)),
    Sensor("acc", 1, ("acc:level", "acc:tilt", "acc:roll")),
    Sensor("gps", 20, ("gps:north", "gps:east", "gps:speed")),
)


def make_records(count=1200, seed=0):
    """The place changes only while the cheap sensor shows movement."""
    rng = np.random.default_rng(seed)
    lengths = rng.geometric(np.tile([1 / 50, 1 / 10], count))
    moving = np.repeat(np.tile([0.0, 1.0], count), lengths)[:count]
    wander = np.sin(np.cumsum(moving[:, None] * rng.normal(0, 0.5, (count, 4)), axis=0))
    charging = np.repeat(rng.integers(2, size=count), 90)[:count]
    values = np.column_stack([charging, moving, wander, moving * rng.uniform(1, 3, count)])
    values[:, 1:] += rng.normal(0, 0.01, (count, 6))
    values[:, 4] = 47.6 + values[:, 4] / 100
    return Records("made.csv", "", SENSORS, values, np.r_[LONG_GAP, np.ones(count - 1, int)], 60.0)


@cache
def fitted_model():
    return fit_sensing(make_records())


def write_csv(records, path, separator=",", decimal="."):
    header = ["time", *(column for sensor in records.sensors for column in sensor.columns)]
    rows = np.column_stack([60 * np.cumsum(records.steps), records.values]).tolist()
    lines = [separator.join(header), *(separator.join(map(repr, row)).replace(".", decimal) for row in rows)]
    path.write_text("\n".join(lines) + "\n")
    return path


def excess_over_search(fitted, encoded, method, alpha, exact_context=False):
    """For each record, by what share the watch's objective exceeds the least that any distances give.

    The search takes the watch's own latent context, or for the Lasso the exact logistic function's.
    """
    run = run_watch(fitted.to_table(), encoded, method, alpha)
    sensors = np.arange(run.reads.shape[1])
    logits = encoded.shares[held_records(run.reads), sensors].sum(axis=1) + fitted.encoder.biases / LOGIT_STEPS
    chosen = least = 0
    for sensor, rule in zip(sensors, fitted.rules, strict=False):
        if method == "default":
            distances = np.arange(1, len(rule.curve) + 1)
            losses = np.exp(run.features_of(sensor) @ rule.weights + rule.bias)[:, None] * rule.mean_curve
        else:
            distances = np.arange(1, LONGEST_LASSO + 1)
            contexts = 1 / (1 + np.exp(-logits)) if exact_context else run.features[:, :8] / 256
            slopes = rule.slope + contexts @ rule.interactions
            losses = slopes[:, None] * distances + rule.square * distances**2
        objective = rule.cost / distances + alpha * losses
        chosen += objective[np.arange(len(objective)), run.distances[:, sensor] - 1]
        least += objective.min(axis=1)
    return chosen / least - 1

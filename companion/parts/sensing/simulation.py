"""Plays a person's records through each sampling method. A method sees a value only by paying for it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.sensing.encoder import Encoded, Floats, Integers, divergence
from companion.recordings.sensor_records import Records
from wristwake.kernels import drift, policy, window
from wristwake.kernels.drift import POLICY_SLOT, SEEN_A_COLUMN, WORDS, change_of, note, replan
from wristwake.kernels.policy import (
    AGE,
    DISTANCE,
    FEATURES,
    LATENT,
    LONGEST,
    SIZES,
    SLOT,
    SLOTS,
    count_down,
    observe,
    plan,
)
from wristwake.sensing import Sensing

Reads = NDArray[np.bool_]  # (records, sensors)


@dataclass(frozen=True)
class Run:
    reads: Reads
    distances: NDArray[np.int32]  # the policy after each record
    features: NDArray[np.int32]  # and what the kernel chose it from

    def features_of(self, sensor: int) -> NDArray[np.int32]:
        """In the order of that sensor's weights."""
        observed = self.reads.shape[1]
        own = LATENT + (2 + sensor) * observed
        return np.hstack([self.features[:, : LATENT + 2 * observed], self.features[:, own : own + observed]])


def run_watch(table: bytes, encoded: Encoded, method: str, alpha: float, own: Records | None = None) -> Run:
    """The watch's own kernels, on the sensors that the encoder sees, then on any others of `own`.

    `own` holds the sensors that a program has added, at the costs that it gave.
    """
    sensing = Sensing(table)
    count, observed = encoded.levels.shape[:2]
    del sensing.names[observed:]
    sensing.costs = {sensor.name: sensor.cost for sensor in own.sensors} if own else {}
    sensing.configure(method, alpha)
    sensing.restart()
    state, sensors = np.array(sensing.state, np.int32), len(sensing.names)
    features = np.zeros((count, state[SIZES] - state[FEATURES]), np.int32)
    run = Run(np.zeros((count, sensors), np.bool_), np.zeros((count, sensors), np.int32), features)
    added = _added_sensors(sensing, own, count)
    _run_kernels(state, np.array(sensing.table, np.int32), encoded.levels, encoded.steps, added, *vars(run).values())
    return run


class _Added(NamedTuple):
    """What `OwnSensors` holds, as arrays."""

    words: Integers  # (sensors, WORDS); no rows unless the method is the default
    values: Floats  # (records, columns)
    slots: Integers  # of each column's sensor
    spans: Floats
    efforts: Integers
    motion_slot: int


def _added_sensors(sensing: Sensing, own: Records | None, count: int) -> _Added:
    if not (own and sensing.own and own.efforts is not None and sensing.method == "default"):
        no_integers = np.zeros(0, np.int64)
        return _Added(np.zeros((0, WORDS), np.int64), np.zeros((count, 0)), no_integers, np.zeros(0), no_integers, 0)
    trained = dict(zip(sensing.own.numbers, sensing.own.spans, strict=True))
    slots, spans = [], []
    for sensor in own.sensors:
        width = len(sensor.columns)
        slots += [sensing.slot(sensor.name)] * width
        spans += [*trained[sensing.names.index(sensor.name)], *[0] * width][:width]
    words = np.array([each for each in sensing.own.words if each[POLICY_SLOT] in slots], np.int64)
    values, efforts = np.ascontiguousarray(own.values), np.ascontiguousarray(own.efforts)
    return _Added(words, values, np.array(slots), np.array(spans, float), efforts, sensing.own.motion_slot)


def run_fixed(encoded: Encoded, distances: Any) -> Reads:
    """Constant distances are Rachuri's method with a probability that never moves."""
    return run_rachuri(encoded, np.asarray(distances) / 2, 0.0, np.zeros(len(distances)))


def run_rachuri(encoded: Encoded, scales: Floats, rate: float, thresholds: Floats) -> Reads:
    """A sensor's distance is its scale over its probability, which rises when a reading moves the context."""
    reads = np.zeros(encoded.shares.shape[:2], np.bool_)
    biases = encoded.logits[0] - encoded.shares[0].sum(axis=0)
    _run_rachuri(encoded.shares, biases, encoded.steps, scales, rate, thresholds, reads)
    return reads


def held_records(reads: Reads) -> NDArray[np.int64]:
    """For each record and sensor, the record whose value is in hand."""
    return np.maximum.accumulate(np.where(reads, np.arange(len(reads))[:, None], 0), axis=0)


def cost_and_loss(encoded: Encoded, costs: Floats, reads: Reads) -> tuple[float, float]:
    """Means for one record. Every method is scored by this alone."""
    loss = encoded.loss(np.arange(len(reads)), held_records(reads))
    return float((reads & encoded.paid).mean(axis=0) @ costs), float(loss.mean())


@with_kernels(policy, window, drift)
def _run_kernels(
    state: Any, table: Any, levels: Any, steps: Any, added: Any, reads: Any, distances: Any, features: Any
) -> None:
    seen = np.full(SEEN_A_COLUMN * len(added.slots), np.nan)
    for record in range(len(steps)):
        due = count_down(state, steps[record])
        for words in added.words:
            slot = words[POLICY_SLOT]
            if state[slot + AGE] >= state[slot + DISTANCE]:
                loss = age = 0
                for column in range(len(added.slots)):
                    value, first = added.values[record, column], SEEN_A_COLUMN * column
                    if added.slots[column] == slot and np.isfinite(value):
                        if np.isnan(seen[first]):
                            seen[first : first + 3], seen[first + 3] = value, 1
                        else:
                            loss += change_of(seen, first, value, added.spans[column])
                            age = state[slot + AGE]
                note(words, loss, age)
        for sensor in range(reads.shape[1]):
            if due >> sensor & 1:
                observe(state, table, levels[record, min(sensor, levels.shape[1] - 1)], SLOTS + SLOT * sensor)
                reads[record, sensor] = True
        plan(state, table)
        for words in added.words:
            replan(words, state, added.efforts[record], table[LONGEST], added.motion_slot)
        for sensor in range(reads.shape[1]):
            distances[record, sensor] = state[SLOTS + SLOT * sensor + DISTANCE]
        for feature in range(features.shape[1]):
            features[record, feature] = state[state[FEATURES] + feature]


@numba.njit(cache=True, nogil=True)
def _run_rachuri(shares: Any, biases: Any, steps: Any, scales: Any, rate: float, thresholds: Any, reads: Any) -> None:
    sensors = len(scales)
    probabilities, countdowns, held = np.full(sensors, 0.5), np.zeros(sensors), np.zeros(sensors, np.int64)
    for record in range(len(steps)):
        for sensor in range(sensors):
            countdowns[sensor] -= steps[record]
            if countdowns[sensor] > 0:
                continue
            before, held[sensor] = held[sensor], record
            reads[record, sensor] = True
            if rate and record:
                bits = 0.0
                for unit in range(LATENT):
                    logit = biases[unit]
                    for other in range(sensors):
                        logit += shares[held[other], other, unit]
                    bits += divergence(logit, shares[before, sensor, unit] - shares[record, sensor, unit])
                now = probabilities[sensor]
                now += rate * (1 - now) if bits > thresholds[sensor] else -rate * now
                probabilities[sensor] = min(max(now, 0.1), 0.9)
            countdowns[sensor] = np.rint(scales[sensor] / probabilities[sensor])

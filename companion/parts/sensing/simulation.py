"""Plays a person's records through each sampling method. A method sees a value only by paying for it."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.sensing.encoder import Encoded, Floats, divergence
from wristwake.kernels import policy, window
from wristwake.kernels.policy import DISTANCE, FEATURES, LATENT, SIZES, SLOT, SLOTS, count_down, observe, plan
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


def run_watch(table: bytes, encoded: Encoded, method: str, alpha: float) -> Run:
    """The watch's own kernels, on the sensors that the encoder sees."""
    sensing = Sensing(table)
    count, sensors = encoded.levels.shape[:2]
    del sensing.names[sensors:]
    sensing.configure(method, alpha)
    sensing.restart()
    state = np.array(sensing.state, np.int32)
    features = np.zeros((count, state[SIZES] - state[FEATURES]), np.int32)
    run = Run(np.zeros((count, sensors), np.bool_), np.zeros((count, sensors), np.int32), features)
    _run_kernels(state, np.array(sensing.table, np.int32), encoded.levels, encoded.steps, *vars(run).values())
    return run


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
    return float(reads.mean(axis=0) @ costs), float(loss.mean())


@with_kernels(policy, window)
def _run_kernels(state: Any, table: Any, levels: Any, steps: Any, reads: Any, distances: Any, features: Any) -> None:
    for record in range(len(steps)):
        due = count_down(state, steps[record])
        for sensor in range(reads.shape[1]):
            if due >> sensor & 1:
                observe(state, table, levels[record, sensor], SLOTS + SLOT * sensor)
                reads[record, sensor] = True
        plan(state, table)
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

"""The integer encoder, and information loss between two latent contexts.

Each latent unit is logistic, and is read as the probability that one hidden factor is present. A context is then a
product of Bernoulli distributions, and the loss is its KL divergence from the true one, in bits.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.recordings.sensor_records import Records
from wristwake.kernels import policy, window
from wristwake.kernels.policy import INPUT, LATENT, SHARE, SHARE_ZERO, SLOT, SLOTS, ZERO, observe

LOGIT_STEPS = 128

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Scale(NamedTuple):
    """For each column a power of ten, and the range that fills a byte once its values are multiplied by that."""

    exponents: Integers
    lows: Integers
    spans: Integers

    def levels(self, values: Floats) -> Floats:
        """As `Sensing.observe` scales one value."""
        scaled = np.clip(values, -1e30, 1e30) * 10.0**self.exponents
        whole = np.trunc(np.clip(scaled, self.lows, self.lows + self.spans))
        return np.floor((whole - self.lows) * 255 / np.maximum(self.spans, 1))


@dataclass(frozen=True)
class Inputs:
    """One sensor's columns, in the layout that kernels/policy.py gives."""

    halfwords: Integers  # (columns, INPUT)

    @classmethod
    def pack(cls, sources: Integers, centres: Floats, scale: Scale, weights: Floats) -> "Inputs":
        halfwords = np.empty((len(sources), INPUT), np.int64)
        halfwords[:, 0] = sources | centres.astype(np.int64) << policy.CENTRE_SHIFT
        halfwords[:, policy.EXPONENT] = scale.exponents + ZERO
        halfwords[:, policy.LOW + 1], halfwords[:, policy.LOW] = np.divmod(scale.lows + policy.LOW_ZERO, 1 << 16)
        halfwords[:, policy.SPAN] = scale.spans
        halfwords[:, policy.UNIT_WEIGHTS :] = weights + ZERO
        return cls(halfwords)

    def __len__(self) -> int:
        return len(self.halfwords)

    @property
    def sources(self) -> Integers:
        return self.halfwords[:, 0] & policy.SOURCE_MASK

    @property
    def centres(self) -> Integers:
        return self.halfwords[:, 0] >> policy.CENTRE_SHIFT

    @property
    def scale(self) -> Scale:
        field = self.halfwords.T
        lows = (field[policy.LOW] | (field[policy.LOW + 1] & policy.LOW_TOP_MASK) << 16) - policy.LOW_ZERO
        return Scale(field[policy.EXPONENT] - ZERO, lows, field[policy.SPAN])


@dataclass(frozen=True)
class Encoder:
    """As the table holds it."""

    inputs: tuple[Inputs, ...]  # for each sensor
    biases: Integers

    def levels(self, records: Records) -> NDArray[np.uint8]:
        """(records, sensors, sources): the bytes that the kernel takes. An absent value counts as its mean."""
        width = 1 + max(int(inputs.sources.max()) for inputs in self.inputs)
        levels = np.zeros((len(records), len(self.inputs), width), np.uint8)
        for sensor, (inputs, values) in enumerate(zip(self.inputs, records.by_sensor(), strict=True)):
            scaled = inputs.scale.levels(values)
            levels[:, sensor, inputs.sources] = np.where(np.isnan(scaled), inputs.centres, scaled)
        return levels


@dataclass(frozen=True)
class Encoded:
    """Records through a frozen encoder."""

    levels: NDArray[np.uint8]
    steps: NDArray[np.int64]
    shares: Floats  # (records, sensors, LATENT) logits
    logits: Floats  # (records, LATENT): the true context
    paid: NDArray[np.bool_] | bool = True  # as Records.paid
    efforts: Integers | None = None

    def loss(self, rows: NDArray[np.int64], held: NDArray[np.int64]) -> Floats:
        """Bits lost at each of `rows` when every sensor's value is that of the record named in `held`."""
        return _divergences(self.shares, self.logits, rows, np.ascontiguousarray(held))

    def sensor_loss(self, sensor: int, rows: NDArray[np.int64], held: NDArray[np.int64]) -> Floats:
        """The same with only one sensor stale."""
        all_held = np.repeat(rows[:, None], self.shares.shape[1], axis=1)
        all_held[:, sensor] = held
        return self.loss(rows, all_held)

    @property
    def contexts(self) -> Floats:
        return 1 / (1 + np.exp(-self.logits))


def encode(encoder: Encoder, records: Records) -> Encoded:
    levels = encoder.levels(records)
    shares = np.empty((len(records), len(encoder.inputs), LATENT))
    for sensor, inputs in enumerate(encoder.inputs):
        table = np.r_[2, len(inputs), inputs.halfwords.ravel()].astype(np.int32)
        _share_all(np.zeros(SLOTS + SLOT, np.int32), table, levels, sensor, shares)
    logits = shares.sum(axis=1) + encoder.biases / LOGIT_STEPS
    return Encoded(levels, records.steps, shares, logits, records.paid(), records.efforts)


@with_kernels(policy, window)
def _share_all(state: Any, table: Any, levels: Any, sensor: int, shares: Any) -> None:
    for record in range(len(levels)):
        observe(state, table, levels[record, sensor], SLOTS)
        for unit in range(LATENT):
            shares[record, sensor, unit] = (state[SLOTS + SHARE + unit] - SHARE_ZERO) / LOGIT_STEPS


@numba.njit(cache=True, nogil=True)
def _divergences(shares: Any, logits: Any, rows: Any, held: Any) -> Any:
    losses = np.zeros(len(rows))
    for number in range(len(rows)):
        row = rows[number]
        for unit in range(LATENT):
            shift = 0.0
            for sensor in range(shares.shape[1]):
                shift += shares[held[number, sensor], sensor, unit] - shares[row, sensor, unit]
            losses[number] += divergence(logits[row, unit], shift)
    return losses


@numba.njit(cache=True, nogil=True)
def divergence(logit: float, shift: float) -> float:
    """KL divergence in bits, of the Bernoulli distribution at `logit + shift` from the true one at `logit`."""
    if not shift:
        return 0.0
    p = 1 / (1 + np.exp(-min(max(logit, -30.0), 30.0)))
    return max(np.log(1 - p + p * np.exp(shift)) - p * shift, 0.0) / np.log(2)

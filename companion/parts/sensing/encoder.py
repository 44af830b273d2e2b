"""The autoencoder, its integer encoder, and information loss between two latent contexts.

Each latent unit is logistic, and is read as the probability that one hidden factor is present. A context is then a
product of Bernoulli distributions, and the loss is its KL divergence from the true one, in bits.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.recordings.sensor_records import Records
from wristwake.kernels import policy, window
from wristwake.kernels.policy import INPUT, LATENT, SHARE, SHARE_ZERO, SLOT, SLOTS, observe

LOGIT_STEPS = 128
_WEIGHT_STEPS = 8192
_CLIP_DEVIATIONS = 4
_UPDATES = 1200
_BATCH = 128

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Encoder:
    """As the table holds it."""

    inputs: tuple[NDArray[np.int64], ...]  # for each sensor, a row of INPUT halfwords a column
    biases: NDArray[np.int64]

    def levels(self, records: Records) -> NDArray[np.uint8]:
        """(records, sensors, sources): the bytes that the kernel takes, scaled as `Sensing.observe` scales them."""
        width = 1 + max(int((inputs[:, 0] & 255).max()) for inputs in self.inputs)
        levels = np.zeros((len(records), len(self.inputs), width), np.uint8)
        for sensor, (inputs, values) in enumerate(zip(self.inputs, records.by_sensor(), strict=True)):
            scaled = _scale(values, inputs[:, 1] - 0x8000, (inputs[:, 2] | inputs[:, 3] << 16) - 2**29, inputs[:, 4])
            levels[:, sensor, inputs[:, 0] & 255] = np.where(np.isnan(scaled), inputs[:, 0] >> 8, scaled)
        return levels


@dataclass(frozen=True)
class Encoded:
    """Records through a frozen encoder."""

    levels: NDArray[np.uint8]
    steps: NDArray[np.int64]
    shares: Floats  # (records, sensors, LATENT) logits
    logits: Floats  # (records, LATENT): the true context

    def loss(self, rows: NDArray[np.int64], held: NDArray[np.int64]) -> Floats:
        """Bits lost at each of `rows` when every sensor's value is that of the record named in `held`."""
        return _divergences(self.shares, self.logits, rows, held)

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
        table = np.r_[2, len(inputs), inputs.ravel()].astype(np.int32)
        _share_all(np.zeros(SLOTS + SLOT, np.int32), table, levels, sensor, shares)
    return Encoded(levels, records.steps, shares, shares.sum(axis=1) + encoder.biases / LOGIT_STEPS)


def train_encoder(records: Records, seed: int = 0) -> Encoder:
    from sklearn.neural_network import MLPRegressor

    scales = np.array([_choose_scale(column) for column in records.values.T])
    if records.sensors[0].sources:
        scales[:] = 0, 0, 255
    levels = _scale(records.values, *scales.T)
    present = ~np.isnan(levels)
    counts = np.maximum(present.sum(axis=0), 1)
    centres = np.rint(np.nansum(levels, axis=0) / counts)
    centred = np.nan_to_num(levels - centres)
    # A rare flag, scaled by its own deviation, would drown the other columns.
    deviations = np.maximum(np.sqrt((centred**2).sum(axis=0) / counts), np.abs(centred).max(axis=0) / _CLIP_DEVIATIONS)
    gains = np.where(deviations > 0, 1 / np.maximum(deviations, 1), 0)
    standard = (centred * gains).astype(np.float32)

    batch = min(_BATCH, len(records))
    epochs = -(-_UPDATES * batch // len(records))
    # tanh(z) is the logistic function of 2z, centred, and trains faster.
    network = MLPRegressor(
        hidden_layer_sizes=(LATENT,),
        activation="tanh",
        alpha=0.01,
        batch_size=batch,
        learning_rate_init=0.01,
        max_iter=min(epochs, 200),
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):  # it is stopped before it has converged
        network.fit(standard, standard)
    weights = np.clip(np.rint(2 * _WEIGHT_STEPS * network.coefs_[0] * gains[:, None]), -0x7FFF, 0x7FFF)

    sources = np.concatenate([sensor.sources or range(len(sensor.columns)) for sensor in records.sensors])
    exponents, lows, spans = scales.T
    head = [sources + 256 * centres, exponents + 0x8000, (lows + 2**29) & 0xFFFF, (lows + 2**29) >> 16, spans]
    inputs = np.column_stack([*head, weights + 0x8000]).astype(np.int64)
    assert inputs.shape[1] == INPUT
    ends = np.cumsum([len(sensor.columns) for sensor in records.sensors[:-1]], dtype=int)
    return Encoder(tuple(np.split(inputs, ends)), np.rint(2 * LOGIT_STEPS * network.intercepts_[0]).astype(np.int64))


def _choose_scale(column: Floats) -> tuple[int, int, int]:
    """A power of ten, and the low end and span of the range that fills a byte once values are multiplied by it."""
    values = np.clip(column[~np.isnan(column)], -1e17, 1e17)
    if not len(values):
        return 0, 0, 1
    reach = _CLIP_DEVIATIONS * values.std()
    low, high = max(values.min(), values.mean() - reach), min(values.max(), values.mean() + reach)
    for exponent in range(0 if (values == np.rint(values)).all() else 9, -10, -1):
        if (high - low) * 10.0**exponent < 60_000 and max(-low, high) * 10.0**exponent < 5e8:
            break
    first = int(np.floor(low * 10.0**exponent))
    return exponent, first, int(np.clip(np.ceil(high * 10.0**exponent) - first, 1, 0xFFFF))


def _scale(values: Floats, exponents: Any, lows: Any, spans: Any) -> Floats:
    whole = np.trunc(np.clip(np.clip(values, -1e30, 1e30) * 10.0**exponents, lows, lows + spans))
    return np.floor((whole - lows) * 255 / np.maximum(spans, 1))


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

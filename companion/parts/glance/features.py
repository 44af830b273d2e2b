"""The bank of glance features, and their values on recorded motion as the watch's kernels compute them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.glance.gate import GENERAL_GATE, Gate
from companion.recordings.recording import Samples
from shared_spec.frame import RATE_HZ
from wristwake.kernels import features as bank
from wristwake.kernels import glance
from wristwake.kernels.features import compute
from wristwake.kernels.glance import CURSOR, GATE_AGE, HEAD, POSE, POSE_OFFSET, STATE_WORDS, push, scan
from wristwake.kernels.trees import FEATURE_SHIFT

X, Y, Z, JERK = 1, 2, 4, 8
XYZ = X | Y | Z

_STATISTIC_NAMES = {
    bank.MEAN: "mean",
    bank.CHANGE: "change",
    bank.BEND: "second difference",
    bank.DEVIATION: "standard deviation",
    bank.RSI: "RSI",
    bank.LOWEST: "lowest",
    bank.HIGHEST: "highest",
    bank.MAGNITUDE: "magnitude",
    bank.POSE_CHANGE: "pose change",
    bank.GATE_AGE: "time in view",
}
_SLOW_NAMES = ("jerk over 10 s", "turning over 20 s", "false starts over 20 s")


@dataclass(frozen=True)
class Feature:
    statistic: int
    series: int = 0
    lag_samples: int = 0
    window_samples: int = 1
    from_gate: bool = False  # the lag counts back from the moment that the gate opened
    shift: int = 2
    operands: tuple["Feature", ...] = ()

    @property
    def instructions(self) -> int:
        """Its cost on Xtensa, fitted to counts under qemu."""
        axes = self.series.bit_count()
        if self.statistic >= bank.GATE_AGE:
            return 170
        if self.statistic >= bank.DEVIATION:
            return (240 if self.statistic >= bank.LOWEST else 520) + (114 + 10 * axes) * self.window_samples
        return 820 if self.statistic >= bank.MAGNITUDE else 220 + (55, 95, 0, 135)[self.statistic] * axes

    def __str__(self) -> str:
        if self.operands:
            return "({}) less ({})".format(*self.operands)
        if self.statistic == bank.SLOW:
            return _SLOW_NAMES[self.lag_samples]
        if not self.series:
            return _STATISTIC_NAMES[self.statistic]
        series = "+".join(name for bit, name in enumerate(["X", "Y", "Z", "jerk"]) if self.series >> bit & 1)
        text = f"{_STATISTIC_NAMES[self.statistic]} of {series}, {self.window_samples / RATE_HZ:g} s window"
        if self.from_gate:
            return f"{text}, {self.lag_samples / RATE_HZ:g} s before coming into view"
        return f"{text}, {self.lag_samples / RATE_HZ:g} s back" if self.lag_samples else text


def difference(first: Feature, second: Feature) -> Feature:
    return Feature(bank.DIFFERENCE, shift=0, operands=(first, second))


def with_operands(features: Sequence[Feature]) -> list[Feature]:
    """The features in an order that the kernel can compute: each difference after its operands."""
    return list(dict.fromkeys(needed for feature in features for needed in (*feature.operands, feature)))


def _whole_bank() -> list[Feature]:
    features = [
        Feature(bank.GATE_AGE, shift=0),
        *(Feature(bank.SLOW, 0, which, shift=int(which < 2)) for which in range(3)),
    ]
    recent = [(0, 1), (0, 2), (0, 4), (0, 8), (4, 4), (8, 4), (16, 8), (32, 32)]
    before_gate = [(0, 2), (3, 2), (6, 4), (10, 4), (16, 8), (28, 16)]
    for series in (X, Y, Z):
        features += [Feature(bank.MEAN, series, lag, window) for lag, window in recent]
        features += [Feature(bank.MEAN, series, lag, window, True) for lag, window in before_gate]
        features += [Feature(bank.CHANGE, series, lag, window) for lag, window in [(1, 1), (2, 2), (4, 4), (12, 4)]]
        features += [Feature(bank.CHANGE, series, lag, 4, True) for lag in (0, 6, 16)]
        features += [Feature(bank.BEND, series, lag, window) for lag, window in [(1, 1), (2, 2), (4, 4)]]
        for extreme in (bank.LOWEST, bank.HIGHEST):
            features += [
                Feature(extreme, series, 0, 4),
                Feature(extreme, series, 0, 8),
                Feature(extreme, series, 0, 16, True),
            ]
    for series in (X | Y, Y | Z, Z | X, XYZ):
        features += [Feature(bank.MEAN, series, 0, 4), Feature(bank.MEAN, series, 6, 4, True)]
        features += [Feature(bank.CHANGE, series, lag, 4) for lag in (4, 24)]
    for series in (X, Y, Z, XYZ):
        short, middle, long = (Feature(bank.DEVIATION, series, 0, window) for window in (4, 8, 16))
        features += [short, middle, long, difference(long, short), Feature(bank.DEVIATION, series, 12, 16, True)]
        features += [Feature(bank.RSI, series, 0, 8, shift=0), Feature(bank.RSI, series, 0, 16, True, shift=0)]
    jerks = [Feature(bank.MEAN, JERK, lag, window, shift=1) for lag, window in recent]
    earlier_jerks = [Feature(bank.MEAN, JERK, lag, window, True, 1) for lag, window in [(0, 8), (8, 8), (16, 32)]]
    features += [*jerks, *earlier_jerks, difference(earlier_jerks[0], jerks[2]), difference(jerks[2], earlier_jerks[2])]
    features += [Feature(bank.MAGNITUDE, XYZ, lag, window) for lag, window in [(0, 2), (0, 4), (4, 4)]]
    features += [Feature(bank.MAGNITUDE, XYZ, lag, 4, True) for lag in (0, 4, 8)]
    changes = [(2, 2), (4, 4), (8, 4), (12, 4), (24, 4), (35, 4)]
    features += [Feature(bank.POSE_CHANGE, XYZ, lag, window) for lag, window in changes]
    features += [Feature(bank.POSE_CHANGE, XYZ, lag, 4, True) for lag in (0, 6, 16)]
    return with_operands(features)


BANK = _whole_bank()


def encode_specs(features: Sequence[Feature], gate: Gate) -> NDArray[np.uint16]:
    specs = [len(features)]
    for feature in features:
        window = [feature.lag_samples, feature.window_samples.bit_length() - 1]
        arguments = [features.index(operand) for operand in feature.operands] or window
        specs += [feature.statistic | feature.series << 4 | feature.from_gate << 8, *arguments, feature.shift]
    return np.array(specs + gate.encode(), np.uint16)


def decode_specs(specs: Sequence[int]) -> tuple[list[Feature], Gate]:
    features: list[Feature] = []
    gate_at = 1 + bank.SPEC_HALFWORDS * specs[0]
    for kind, lag, scale, shift in np.reshape(specs[1:gate_at], (-1, bank.SPEC_HALFWORDS)).tolist():
        if kind & 15 == bank.DIFFERENCE:
            features.append(Feature(bank.DIFFERENCE, shift=shift, operands=(features[lag], features[scale])))
        else:
            features.append(Feature(kind & 15, kind >> 4 & 15, lag, 1 << scale, bool(kind >> 8), shift))
    return features, Gate.decode(specs[gate_at:])


class Gated(NamedTuple):
    """The samples at which the watch, with its screen dark, would ask the trees."""

    sample: NDArray[np.int32]
    values: NDArray[np.int16]  # a column a feature
    pose_mg: NDArray[np.int16]


@with_kernels(glance, bank)
def _gated_rows(samples: Any, wanted: Any, specs: Any, taught: bool, found: Any, rows: Any, poses: Any) -> int:
    state = np.zeros(STATE_WORDS, np.int32)
    values = np.zeros(specs[0] + 1, np.int32)
    done = count = 0
    while done < len(wanted):
        done = push(state, samples, done, len(wanted))
        while scan(state, specs):
            sample = done - 1 - ((state[HEAD] - state[CURSOR]) & 511) // 4
            if wanted[sample] and taught == (not state[GATE_AGE]):
                found[count] = sample
                compute(0, 0, state, specs, values)
                for column in range(specs[0]):
                    rows[count, column] = values[column] >> FEATURE_SHIFT
                for axis in range(3):
                    poses[count, axis] = state[POSE + axis] - POSE_OFFSET
                count += 1
    return count


class FeatureReader:
    """Reads the moments that the general trees would judge, or with `taught` those that the taught trees would."""

    def __init__(self, features: Sequence[Feature], gate: Gate = GENERAL_GATE, taught: bool = False) -> None:
        self._specs = encode_specs(features, gate).astype(np.int32)
        self._taught = taught

    def gated(self, accel_mg: Samples, wanted: NDArray[np.bool_]) -> Gated:
        """For one unbroken run of samples; `wanted` masks those to look at."""
        most = min(int(np.count_nonzero(wanted)), len(wanted) // glance.STRIDE + 1)
        found, rows = np.empty(most, np.int32), np.empty((most, self._specs[0]), np.int16)
        poses = np.empty((most, 3), np.int16)
        count = _gated_rows(accel_mg.ravel(), wanted, self._specs, self._taught, found, rows, poses)
        return Gated(found[:count].copy(), rows[:count].copy(), poses[:count].copy())

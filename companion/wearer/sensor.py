"""One randomised sensor for all training data, so that a model cannot tell which device recorded a sample."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.recordings.recording import Samples
from shared_spec.frame import RANGE_MG, RATE_HZ

_NOISE = np.random.default_rng(0).standard_normal(1 << 16)


@dataclass(frozen=True)
class Sensor:
    rate_hz: float
    step_mg: float
    range_mg: float
    noise_mg: float = 0.0
    gain: float = 1.0
    turn_deg: tuple[float, float, float] = (0, 0, 0)  # about X, Y and Z: a strap never sits quite straight
    noise_start: int = 0

    @classmethod
    def draw(cls, rng: np.random.Generator, turn_deg: float = 3.0) -> "Sensor":
        x, y, z = rng.normal(0, turn_deg, 3)
        return cls(
            rate_hz=(20, 25, 25, 25, 32, 50)[rng.integers(6)],
            step_mg=(1, 2, 4, 8, 15.6, 15.6, 31)[rng.integers(7)],
            range_mg=(2000, RANGE_MG)[rng.integers(2)],
            noise_mg=rng.uniform(0, 3) ** 2,
            gain=rng.normal(1, 0.02),
            turn_deg=(x, y, z),
            noise_start=int(rng.integers(len(_NOISE))),
        )

    def read(self, motion_mg: NDArray[Any], speed: float = 1.0) -> Samples:
        """What this sensor would report at 25 Hz, were the motion made `speed` times as fast."""
        turn = np.eye(3) * self.gain
        for axis, angle in enumerate(np.radians(self.turn_deg)):
            plane = [(axis + 1) % 3, (axis + 2) % 3]
            turn[plane] = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ turn[plane]
        noise_mg = _NOISE[self.noise_start % 1024 * 60 :][:4099] * self.noise_mg
        turned_mg = motion_mg @ turn.T
        return _read(turned_mg, speed, self.rate_hz / RATE_HZ, float(self.step_mg), float(self.range_mg), noise_mg)


EMPATICA_E4 = Sensor(rate_hz=32, step_mg=1000 / 64, range_mg=2000)


@numba.njit(cache=True, nogil=True)
def _read(motion: Any, speed: float, rate_ratio: float, step: float, limit: float, noise: Any) -> Any:
    last = len(motion) - 1
    count = int(last / speed) + 1
    readings = np.empty((int(count * rate_ratio) + 2, 3))
    for reading in range(len(readings)):
        position = min(reading / rate_ratio * speed, last)
        before = int(position)
        for axis in range(3):
            value = motion[before, axis]
            value += (motion[min(before + 1, last), axis] - value) * (position - before)
            value += noise[(3 * reading + axis) % len(noise)]
            readings[reading, axis] = min(max(np.rint(value / step) * step, -limit), limit)
    samples = np.empty((count, 3), np.int16)
    for sample in range(count):
        before = int(sample * rate_ratio)
        for axis in range(3):
            value = readings[before, axis]
            samples[sample, axis] = np.rint(
                value + (readings[before + 1, axis] - value) * (sample * rate_ratio - before)
            )
    return samples

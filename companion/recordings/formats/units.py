"""Brings another device's units and axes to the watch's, checking them against gravity."""

import math
import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.recordings.resample import Floats
from shared_spec.frame import GYRO_COUNTS_PER_DPS, ONE_G_MG, RANGE_MG, RATE_HZ

MG_PER_UNIT = {"g": float(ONE_G_MG), "m/s2": ONE_G_MG / 9.80665, "mg": 1.0}
GYRO_COUNTS_PER_UNIT = {"dps": float(GYRO_COUNTS_PER_DPS), "rad/s": math.degrees(GYRO_COUNTS_PER_DPS)}
GYRO_LIMIT = 32767

_GRAVITY_MG = (650, 1550)  # what a second's mean can be on a wrist, even when running
_FASTEST_RAD_S = 40  # beyond any wearable gyroscope's range
_CLIPPED_SHARE = 0.01


def accel_scale(path: Path, accel: Floats, given: str | None, stated: str | None) -> float:
    """Milli-g a unit of `accel`, which is at the watch's rate. `given` is the user's word, `stated` the header's."""
    gravity, size = _gravity_and_size(accel)
    fitting = [name for name, scale in MG_PER_UNIT.items() if _is_gravity(gravity * scale)]
    if given is not None:
        scale = _given_scale(given)
        if not _is_gravity(gravity * scale):
            found_g = gravity * scale / ONE_G_MG
            warnings.warn(f"{path}: with --units {given}, gravity is {found_g:.2g} g instead of 1.", stacklevel=2)
        return scale
    if gravity < 0.4 * size or gravity * MG_PER_UNIT[stated or "g"] < 200:
        raise CompanionError(
            f"{path} has had gravity removed, so it does not show which way the face points. Export the raw "
            '("total" or "with g") acceleration, or choose its --columns. To read it as it is, give --units.'
        )
    if fitting and stated in (None, fitting[0]):
        return MG_PER_UNIT[fitting[0]]
    if not fitting and stated in (None, "g") and gravity * ONE_G_MG <= RANGE_MG * math.sqrt(3) + 1:
        warnings.warn(
            f"{path} is read as g, but gravity is {gravity:.2g}. If that is wrong, give --units.", stacklevel=2
        )
        return MG_PER_UNIT["g"]
    says = f", though the header says {stated}" if stated else ""
    advice = fitting[0] if fitting else f"g, mg, m/s2, or the counts in one g (about {gravity:.4g})"
    raise CompanionError(f"{path}: gravity reads {gravity:.4g}{says}. Give --units {advice}.")


def _gravity_and_size(accel: Floats) -> tuple[float, float]:
    """The typical length of a second's mean, and of a single sample."""
    length = min(RATE_HZ, len(accel))
    seconds = accel[: len(accel) // length * length].reshape(-1, length, 3)
    seconds = seconds[:: len(seconds) // 2000 + 1].astype(np.float64)
    gravity = np.median(np.linalg.norm(seconds.mean(axis=1), axis=1))
    return float(gravity), float(np.median(np.linalg.norm(seconds, axis=2)))


def _is_gravity(size_mg: float) -> bool:
    return _GRAVITY_MG[0] < size_mg < _GRAVITY_MG[1]


def _given_scale(units: str) -> float:
    name = units.lower().replace("²", "2").replace("^", "")
    if name in MG_PER_UNIT:
        return MG_PER_UNIT[name]
    if re.fullmatch(r"\d+(\.\d+)?", name) and float(name) > 0:
        return ONE_G_MG / float(name)
    raise CompanionError(f"--units cannot be {units!r}. Give g, mg, m/s2, or the counts in one g, such as 16384.")


def gyro_scale(path: Path, gyro: Floats, units: str | None) -> float:
    if units is None:
        units = "dps" if np.abs(gyro).max() > _FASTEST_RAD_S else "rad/s"
        if units == "rad/s" and gyro.any():
            warnings.warn(f"{path}: the gyroscope is read as rad/s. If it is not, give --gyro-units dps.", stacklevel=2)
    if units not in GYRO_COUNTS_PER_UNIT:
        raise CompanionError(f"--gyro-units cannot be {units!r}. Give dps or rad/s.")
    return GYRO_COUNTS_PER_UNIT[units]


def warn_if_clipped(path: Path, accel: Floats, scale: float) -> None:
    """`accel` holds samples as the file had them, where a saturated sensor repeats its limit."""
    sizes = np.abs(accel)
    limit_mg = min(float(sizes.max()) * scale, RANGE_MG)
    share = (sizes * scale >= limit_mg * 0.99).any(axis=1).mean()
    if limit_mg > 1400 and share > max(_CLIPPED_SHARE, 3 / len(sizes)):
        warnings.warn(
            f"{path}: {share:.0%} of the samples are clipped at {limit_mg / ONE_G_MG:.2g} g. "
            f"Quick moves will look weaker than they were; record at ±{RANGE_MG // ONE_G_MG} g if you can.",
            stacklevel=2,
        )


def parse_axes(axes: str | None) -> tuple[list[int], NDArray[np.float32], int]:
    """For "-y,x,z": the file's column and sign for each of the watch's axes, and -1 if that is a mirror image."""
    terms = re.findall(r"([-+]?)([xyz])", (axes or "xyz").lower())
    if sorted(axis for _, axis in terms) != list("xyz") or re.search(r"[^-+xyz, ]", (axes or "").lower()):
        raise CompanionError(f"--axes cannot be {axes!r}. Name x, y and z once each, with signs, as in --axes=-y,x,z.")
    order = ["xyz".index(axis) for _, axis in terms]
    signs = np.array([-1 if sign == "-" else 1 for sign, _ in terms], np.float32)
    return order, signs, round(np.linalg.det(np.eye(3)[order] * signs[:, None]))

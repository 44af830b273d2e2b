"""Brings another device's units and axes to the watch's."""

import math
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.recordings.resample import Floats
from shared_spec.frame import GYRO_COUNTS_PER_DPS, ONE_G_MG, RATE_HZ

MG_PER_UNIT = {"g": float(ONE_G_MG), "m/s2": ONE_G_MG / 9.80665, "mg": 1.0}
GYRO_COUNTS_PER_UNIT = {"dps": float(GYRO_COUNTS_PER_DPS), "rad/s": math.degrees(GYRO_COUNTS_PER_DPS)}
GYRO_LIMIT = 32767
SWUNG = 0.75  # a wrist that turns far within each second averages some of its gravity away

_GRAVITY_MG = (650, 1550)  # what a second's mean can be on a wrist, even when running
_FASTEST_RAD_S = 40  # beyond any wearable gyroscope's range


class Axes(NamedTuple):
    order: list[int]  # the file's column for each of the watch's axes
    signs: NDArray[np.int16]
    handedness: int  # -1 for a mirror image, which reverses turns


def sample_seconds(accel: Floats) -> Floats:
    """Up to 2,000 whole seconds, from all over motion at the watch's rate. Zeros are a logger's filling."""
    length = min(RATE_HZ, len(accel))
    seconds = accel[: len(accel) // length * length].reshape(-1, length, 3)
    seconds = seconds[:: len(seconds) // 2000 + 1].astype(np.float64)
    return seconds[sensed] if (sensed := seconds.any(axis=(1, 2))).any() else seconds


def gravity_of(seconds: Floats) -> float:
    """The typical length of a second's mean."""
    return float(np.median(np.linalg.norm(seconds.mean(axis=1), axis=1)))


def fitting_unit(gravity: float) -> str | None:
    return next((name for name, scale in MG_PER_UNIT.items() if is_gravity(gravity * scale)), None)


def accel_scale(seconds: Floats, given: str | None, stated: str | None, otherwise: str | None) -> float:
    """Milli-g a unit, by the user's word, or else the heading's, or else the size of gravity."""
    if given is not None:
        return scale_of(given)
    gravity = gravity_of(seconds)
    return scale_of(stated or fitting_unit(gravity) or fitting_unit(gravity / SWUNG) or otherwise or "g")


def is_gravity(size_mg: float) -> bool:
    return _GRAVITY_MG[0] < size_mg < _GRAVITY_MG[1]


def scale_of(units: str) -> float:
    name = units.lower().replace("²", "2").replace("^", "")
    if name in MG_PER_UNIT:
        return MG_PER_UNIT[name]
    if re.fullmatch(r"\d+(\.\d+)?", name) and float(name) > 0:
        return ONE_G_MG / float(name)
    raise CompanionError(f"--units cannot be {units!r}. Give g, mg, m/s2, or the counts in one g, such as 16384.")


def parse_offset(offset: str) -> NDArray[np.float32]:
    if not re.fullmatch(r"{0}(,{0},{0})?".format(r" ?-?\d{1,9}(\.\d+)?"), str(offset)):
        raise CompanionError(f"--offset cannot be {offset!r}. Give one number or three, as in --offset 127.5.")
    return np.array(str(offset).split(","), np.float32)


def gyro_scale(path: Path, gyro: Floats, units: str | None) -> float:
    if units is None:
        units = "dps" if np.abs(gyro).max() > _FASTEST_RAD_S else "rad/s"
        if units == "rad/s" and gyro.any():
            warnings.warn(f"{path}: the gyroscope is read as rad/s. If it is not, give --gyro-units dps.", stacklevel=2)
    if units not in GYRO_COUNTS_PER_UNIT:
        raise CompanionError(f"--gyro-units cannot be {units!r}. Give dps or rad/s.")
    return GYRO_COUNTS_PER_UNIT[units]


def parse_axes(axes: str | None) -> Axes:
    """From text such as "-y,x,z"."""
    terms = re.findall(r"([-+]?)([xyz])", (axes or "xyz").lower())
    if sorted(axis for _, axis in terms) != list("xyz") or re.search(r"[^-+xyz, ]", (axes or "").lower()):
        raise CompanionError(f"--axes cannot be {axes!r}. Name x, y and z once each, with signs, as in --axes=-y,x,z.")
    order = ["xyz".index(axis) for _, axis in terms]
    signs = np.array([-1 if sign == "-" else 1 for sign, _ in terms], np.int16)
    return Axes(order, signs, round(np.linalg.det(np.eye(3)[order] * signs[:, None])))

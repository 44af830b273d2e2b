"""The form that a virtual watch's motion takes."""

import numpy as np
from numpy.typing import ArrayLike

from companion.errors import CompanionError
from companion.recordings.recording import Samples
from shared_spec.frame import GYRO_COUNTS_PER_DPS, RATE_HZ


def motion_arrays(accel_mg: ArrayLike, gyro: ArrayLike | None) -> tuple[Samples, Samples]:
    accel = np.asarray(accel_mg)
    if accel.ndim != 2 or accel.shape[1] != 3 or (gyro is not None and np.shape(gyro) != accel.shape):
        raise CompanionError(f"Motion is rows of x, y and z, as many for the gyroscope; this has shape {accel.shape}.")
    return _as_int16(accel), _as_int16(_turning_of_gravity(accel) if gyro is None else gyro)


def _as_int16(values: ArrayLike) -> Samples:
    if np.isnan(values).any():
        raise CompanionError("The motion holds a value that is not a number. Fill its gaps or cut them out.")
    return np.ascontiguousarray(np.clip(np.rint(np.asarray(values, np.float32)), -32767, 32767), np.int16)


def _turning_of_gravity(accel_mg: np.ndarray) -> np.ndarray:
    """The gyroscope's reading if the wrist only turned. It misses any turn about the vertical."""
    up = accel_mg.astype(np.float32)
    up /= np.maximum(np.linalg.norm(up, axis=1, keepdims=True), 1)
    return np.degrees(np.cross(up, np.concatenate([up[:1], up[:-1]]))) * RATE_HZ * GYRO_COUNTS_PER_DPS

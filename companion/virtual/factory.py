"""What a virtual watch is given before it boots, and the form that its motion takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion.errors import CompanionError
from companion.link.package import device_files
from companion.recordings.recording import Samples
from companion.virtual.hardware.boards.generic import CHIPS, Generic
from companion.virtual.hardware.wiring import BOARDS, IMUS
from shared_spec import settings as watch_settings
from shared_spec.frame import GYRO_COUNTS_PER_DPS, RATE_HZ

_FIRMWARE_BYTES = 2 << 20


def find_board(name: str, imu: str | None = None, chip: str | None = None) -> type[Generic]:
    if name not in BOARDS:
        raise CompanionError(
            f"There is no board called {name!r} among the virtual ones. Choose one of {', '.join(BOARDS)}."
        )
    if imu and imu not in IMUS:
        raise CompanionError(f"There is no virtual IMU called {imu!r}. Choose one of {', '.join(IMUS)}.")
    if chip and (name != "generic" or chip not in CHIPS):
        raise CompanionError(f"Only the generic board has a choice of chips, which is: {', '.join(CHIPS)}.")
    return CHIPS[chip] if chip else BOARDS[name]


def filesystem_bytes(board: type[Generic]) -> int:
    return (board.flash_mb << 20) - _FIRMWARE_BYTES


def installed_files(board: str, settings: Mapping[str, Any] | None) -> dict[str, bytes]:
    """The flash after `companion install` and `calibrate`. Pass `{"axes": ""}` to leave the second undone."""
    values = {"board": board} | dict(settings or {})
    if not BOARDS[board].axes_built_in:
        values.setdefault("axes", BOARDS[board].axes.replace(" ", ""))
    files = {path: source.read_bytes() for path, source in device_files().items()}
    return files | {watch_settings.PATH: watch_settings.encode(values).encode()}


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

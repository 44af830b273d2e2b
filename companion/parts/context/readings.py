"""The readings of a maker's sensors, as the watch would hold them at each window."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.parts.context.table import SensorScale
from companion.recordings.recording import Readings, Recording
from wristwake.kernels.drift import LEAST_SPAN
from wristwake.sensing_setup import BUILT_IN

_LONGEST_HELD_S = 180  # longer than the policy ever waits


def own_readings(recording: Recording, named: Collection[str] = ()) -> dict[str, Readings]:
    """Those of sensors that a watch had, which have a cost, and any other columns that are `named`."""
    return {
        name: readings
        for name, readings in recording.readings.items()
        if name not in BUILT_IN and (readings.cost is not None or name in named)
    }


def column_names(sensor: str, count: int) -> tuple[str, ...]:
    return (sensor,) if count == 1 else tuple(f"{sensor}[{column}]" for column in range(count))


def sensor_and_column(name: str) -> tuple[str, int]:
    match = re.fullmatch(r"(.+)\[(\d+)]", name)
    return (match[1], int(match[2])) if match else (name, 0)


def least_reach(values: NDArray[np.float64]) -> float:
    """How far from these a sensor is taken to stray, however steady they are. Its noise then does not pass for news.

    As in `change_of`, the unit is 1, or the usual change from one reading to the next if that is less.
    """
    changes = np.abs(np.diff(values))
    unit = min(float(np.median(changes[changes > 0])), 1) if (changes > 0).any() else 1
    return min(float(np.nanmax(np.abs(values))) / 2, LEAST_SPAN * unit) or LEAST_SPAN


def values_in_hand(readings: Readings, times_s: NDArray[Any]) -> NDArray[np.float64]:
    """The latest reading at each time; NaN before the first, and once the sensor has fallen silent."""
    latest = np.searchsorted(readings.times_s, times_s, "right")
    values = np.vstack([np.full(readings.values.shape[1], np.nan), readings.values])[latest]
    values[times_s - np.r_[-np.inf, readings.times_s][latest] > _LONGEST_HELD_S] = np.nan
    return np.where(np.isfinite(values), values, np.nan)


def columns_in_hand(recording: Recording, names: Sequence[str], times_s: NDArray[Any]) -> NDArray[np.float64]:
    """(times, names). A column that the recording lacks is all NaN."""
    columns = np.full((len(times_s), len(names)), np.nan)
    for at, (sensor, column) in enumerate(map(sensor_and_column, names)):
        if (readings := recording.readings.get(sensor)) and column < readings.values.shape[1]:
            columns[:, at] = values_in_hand(readings, times_s)[:, column]
    return columns


def codes_in_hand(recording: Recording, scales: Sequence[Any], times_s: NDArray[Any]) -> NDArray[np.uint8]:
    """(times, scales): the bytes that a context model with these sensors' scales takes."""
    columns = columns_in_hand(recording, [scale[0] for scale in scales], times_s)
    codes = [SensorScale(*scale).codes(column) for scale, column in zip(scales, columns.T, strict=True)]
    return np.array(codes, np.uint8).reshape(len(scales), len(times_s)).T

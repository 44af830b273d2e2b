"""The watch's own two sensors, and their records in a motion recording."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from companion.errors import CompanionError
from companion.parts.context.features import FEATURE_NAMES, WINDOW_S, recording_windows
from companion.parts.sensing.table import encoder_of
from companion.recordings.recording import Recording
from companion.recordings.sensor_records import LONG_GAP, Records, Sensor, join
from wristwake.kernels.window import GYRO_AGE
from wristwake.sensing_table import parse_table


def _sensor(name: str, cost: float, kinds: Sequence[str], lifetime: int = LONG_GAP) -> Sensor:
    columns = tuple(f"{kind}_{axis}" for kind in kinds for axis in "xyz")
    return Sensor(name, cost, columns, tuple(map(FEATURE_NAMES.index, columns)), lifetime)


# A cost of 1 is about 100 microcoulombs. A window of gyroscope is 18 on a QMI8658 and 70 on an MPU6886.
# The context drops a gyroscope reading after 15 windows.
WATCH_SENSORS = (
    _sensor("accel", 1, ("mean_pose", "mean_fast", "mean_slow", "mean_middle_share")),
    _sensor("gyro", 40, ("gyro_mean_fast", "gyro_mean_slow", "gyro_mean_middle_share"), 15),
)


def records_of(recording: Recording, costs: Mapping[str, float] | None = None) -> Records:
    """A record for each window. Without a gyroscope, its values are absent."""
    costs = costs or {}
    if unknown := costs.keys() - {sensor.name for sensor in WATCH_SENSORS}:
        raise CompanionError(
            f"{recording.name} is a motion recording, whose sensors are accel and gyro. It has no {min(unknown)!r}."
        )
    sensors = tuple(replace(sensor, cost=costs.get(sensor.name, sensor.cost)) for sensor in WATCH_SENSORS)
    windows = recording_windows(recording)
    accel, gyro = (windows.features[:, sensor.sources].astype(float) for sensor in sensors)
    gyro[windows.features[:, GYRO_AGE] > 0] = np.nan
    steps = np.clip(np.rint(np.diff(windows.times_s, prepend=-np.inf) / WINDOW_S), 1, LONG_GAP).astype(np.int64)
    values = np.hstack([accel, gyro])
    return Records(recording.name, recording.person, sensors, values, steps, WINDOW_S, recording.dataset)


def joined_records(recordings: Sequence[Recording], costs: Mapping[str, float] | None = None) -> Records:
    with_gyro = [recording for recording in recordings if recording.gyro is not None]
    if 0 < len(with_gyro) < len(recordings):
        warnings.warn(
            f"{len(recordings) - len(with_gyro)} recordings have no gyroscope, and are left out.", stacklevel=2
        )
    return join([records_of(recording, costs) for recording in with_gyro or recordings])


def runs_on_recordings(table: bytes) -> bool:
    """Whether the table was trained on the watch's own sensors, and not on a table of others."""
    sources = [tuple(inputs.sources) for inputs in encoder_of(table).inputs]
    return parse_table(table)[1][:2] == ["accel", "gyro"] and sources == [sensor.sources for sensor in WATCH_SENSORS]

"""Sensing for the watch's own sensors: records from recordings, and a personal model judged on what it has not seen."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.sensing import ALPHAS, TRAINING_SHARE, Point, cost_ratio
from companion.models import Model, load_model
from companion.parts.context.features import FEATURE_NAMES, WINDOW_S, recording_windows
from companion.parts.sensing.encoder import encode
from companion.parts.sensing.simulation import cost_and_loss, run_watch
from companion.parts.sensing.table import encoder_of
from companion.recordings.recording import Recording
from companion.recordings.sensor_records import LONG_GAP, Records, Sensor, join
from companion.training.sensing import LEAST_RECORDS, as_model, fit_sensing
from shared_spec.model_file import SENSING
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
_WORTHWHILE = 0.97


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
    return Records(recording.name, recording.person, sensors, np.hstack([accel, gyro]), steps, WINDOW_S)


def joined_records(recordings: Sequence[Recording], costs: Mapping[str, float] | None = None) -> Records:
    with_gyro = [recording for recording in recordings if recording.gyro is not None]
    if 0 < len(with_gyro) < len(recordings):
        warnings.warn(
            f"{len(recordings) - len(with_gyro)} recordings have no gyroscope, and are left out.", stacklevel=2
        )
    return join([records_of(recording, costs) for recording in with_gyro or recordings])


def train_sensing(recordings: Sequence[Recording], current: Model | None = None) -> Model:
    return train_personal(joined_records(recordings), current)


def train_personal(records: Records, current: Model | None = None, seed: int = 0) -> Model:
    """Refines the shipped policy. On recordings, the notes compare it with `current` on unseen records."""
    shipped = load_model()
    model = as_model(fit_sensing(records, shipped, seed), records)
    if records.sensors[0].sources:
        table = (current.over(shipped) if current else shipped).tables[SENSING]
        ratio = _held_out_ratio(records, shipped, table, seed)
        comparison = (
            "These records are too few or too even to compare the new policy with the old, or their sensors differ."
        )
        if ratio is not None:
            comparison = f"On the last 40% of the records, the new policy costs {ratio:.2f} of the old at equal loss."
        better, worse = ratio is not None and ratio < _WORTHWHILE, ratio is not None and ratio > 1 / _WORTHWHILE
        model.notes["sensing"] |= {"better": better, "worse": worse, "comparison": comparison}
    return model


def _held_out_ratio(records: Records, shipped: Model, old: bytes, seed: int) -> float | None:
    """Both policies are scored through the old encoder, which cannot favour the new one."""
    split = int(TRAINING_SHARE * len(records))
    if split < LEAST_RECORDS or not runs_on_recordings(old):
        return None
    new = fit_sensing(records[:split], shipped, seed).to_table()
    future = records[split:]
    judge = encode(encoder_of(old), future)
    costs = records.costs * [count < len(future) for count in future.absent().values()]

    def trace(table: bytes) -> list[Point]:
        encoded = encode(encoder_of(table), future)
        return [Point(*cost_and_loss(judge, costs, run_watch(table, encoded, "default", a).reads), a) for a in ALPHAS]

    return cost_ratio(trace(new), trace(old))


def runs_on_recordings(table: bytes) -> bool:
    """Whether the table was trained on the watch's own sensors, and not on a table of others."""
    sources = [tuple(inputs[:, 0] & 255) for inputs in encoder_of(table).inputs]
    return parse_table(table)[1][:2] == ["accel", "gyro"] and sources == [sensor.sources for sensor in WATCH_SENSORS]

"""The watch's context decisions, on a recording or on rows of features."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.context.features import Windows, recording_windows
from companion.parts.context.names import ASLEEP, OFF_WRIST, UNKNOWN
from companion.parts.context.readings import codes_in_hand, sensor_and_column
from companion.recordings.recording import Recording
from shared_spec.frame import RATE_HZ
from shared_spec.settings import default_settings
from wristwake.context_table import parse_table
from wristwake.kernels import forest, glance, network, pace, window
from wristwake.kernels.forest import vote
from wristwake.kernels.glance import push
from wristwake.kernels.network import (
    BARRED,
    CONTEXT_SLOTS,
    FOREST_VERSION,
    NEEDS_ULAB,
    UNSURE,
    USES_GYRO,
    choose,
    forward,
)
from wristwake.kernels.pace import conclude, price_of_window, take_window
from wristwake.kernels.window import ALL_FEATURES, POOLED, WINDOW_SAMPLES, lies_alone, report, resume

Choices = NDArray[np.int64]
DEFAULT_ALPHA = float(default_settings()["sensing_alpha"])


@dataclass(frozen=True)
class Timeline:
    """A row for each window, whose choice holds until the next. `names[choice]` is its name; the last is `unknown`."""

    times_s: NDArray[np.float64]
    choices: Choices
    names: list[str]
    lies_alone: NDArray[np.bool_] | bool = False  # by its pose and rest, at each decision
    described: NDArray[np.bool_] | bool = True  # whether each window was gathered, or stood in for by the last
    decided: NDArray[np.bool_] | bool = True  # whether the network ran, or the choice was held

    def changes(self) -> list[dict[str, Any]]:
        changed = np.flatnonzero(np.diff(self.choices, prepend=UNSURE))
        return [{"at_s": round(float(self.times_s[at]), 3), "name": self.names[self.choices[at]]} for at in changed]

    def seems_put_down(self) -> NDArray[np.bool_]:
        """At each decision, as `Context.seems_put_down`."""
        if OFF_WRIST in self.names:
            return np.equal(self.choices, self.names.index(OFF_WRIST))
        return np.broadcast_to(self.lies_alone, len(self.choices))

    def steady_s(self) -> NDArray[np.float64]:
        """The times at which the policy begins and ceases, in turn, to pass over windows. It lengthens batches then."""
        return self.times_s[np.diff(np.broadcast_to(self.decided, len(self.choices)), prepend=True)]

    def at(self, times_s: NDArray[Any]) -> Choices:
        return self._from_the_start[np.searchsorted(self.times_s, times_s, "right")]

    @cached_property
    def _from_the_start(self) -> Choices:
        return np.r_[UNSURE, self.choices]


@with_kernels(network, forest)
def _decide(table: Any, features: Any, readings: Any, fresh: Any, values: Any, scores: Any, outputs: Any) -> Any:
    choices = np.empty(len(features), np.int64)
    for row in range(len(features)):
        for at in range(readings.shape[1]):
            values[at] = readings[row, at]
        if table[0] == FOREST_VERSION:
            rows_end = vote(0, 0, table, features[row], values)
        else:
            rows_end = forward(0, 0, table, features[row], values)
        for at in range(outputs.shape[1]):
            values[len(values) - outputs.shape[1] + at] = outputs[row, at]
        choices[row] = choose(0, 0, rows_end, len(values), table, values, scores, int(fresh[row]))
    return choices


@with_kernels(network, forest, window, pace, glance)
def _keep_pace(table: Any, accel: Any, runs: Any, pacing: Any, values: Any, scores: Any, outputs: int) -> Any:
    """As `Scheduler.follow`. Each run is its first sample, its end, and the samples lost before it.

    A row is a window's choice, whether it was described and decided, and the last two features.
    """
    rows = np.empty((len(accel) // (3 * WINDOW_SAMPLES), 5), np.int64)
    ring, state = np.zeros(glance.STATE_WORDS, np.int32), np.zeros(window.STATE_WORDS, np.int32)
    samples, features = np.zeros(3 * pace.PIECE_SAMPLES, np.int16), np.zeros(ALL_FEATURES, np.uint8)
    state[window.LENGTH] = WINDOW_SAMPLES
    count, choice = 0, UNSURE
    for run in range(len(runs)):
        done = runs[run, 0]
        ring[glance.PRIMED] = 0
        resume(state, runs[run, 2])
        for end in range(done + WINDOW_SAMPLES, runs[run, 1] + 1, WINDOW_SAMPLES):
            while done < end:
                done = push(ring, accel, done, end)
            decided = take_window(pacing, ring, state, samples, False)
            if decided:
                report(state, state, features, 0)
                if table[0] == FOREST_VERSION:
                    rows_end = vote(0, 0, table, features, values)
                else:
                    rows_end = forward(0, 0, table, features, values)
                choice = conclude(pacing, rows_end, outputs, table, values, scores, int(state[POOLED] == 1))
            rows[count, 0], rows[count, 1], rows[count, 2] = choice, pacing[pace.UNDESCRIBED] == 0, decided
            rows[count, 3], rows[count, 4] = features[window.FEATURES - 2], features[window.FEATURES - 1]
            count += 1
    return rows[:count]


def _paced(recording: Recording, table: bytes, alpha: float | None, absent: set[str]) -> Timeline:
    size, contexts, _ = parse_table(table)
    scores = np.zeros(pace.SCORE_SLOTS * len(contexts), np.int32)
    scores[: CONTEXT_SLOTS * len(contexts)] = _first_scores(contexts, absent)
    pacing = np.zeros(pace.STATE_WORDS, np.int32)
    pacing[pace.PRICE] = price_of_window(alpha)
    runs, times_s, last_end_s = [], [], 0.0
    for run, start_s in recording.runs():
        runs.append((run.start, run.stop, round((start_s - last_end_s) * RATE_HZ)))
        times_s.append(start_s + np.arange(WINDOW_SAMPLES - 1, run.stop - run.start, WINDOW_SAMPLES) / RATE_HZ)
        last_end_s = start_s + (run.stop - run.start) / RATE_HZ
    words, accel = np.frombuffer(table, np.uint8).astype(np.int32), recording.accel_mg.ravel()
    rows = _keep_pace(words, accel, np.array(runs, np.int64), pacing, np.zeros(size, np.int32), scores, len(contexts))
    choices, described, decided, resting, off_axis = rows.T
    names = [*(name for name, _, _ in contexts), UNKNOWN]
    alone = lies_alone({window.FEATURES - 2: resting, window.FEATURES - 1: off_axis}, _awake(names, choices))
    return Timeline(np.concatenate(times_s), choices, names, alone, described > 0, decided > 0)


def _first_scores(contexts: list[Any], absent: set[str]) -> NDArray[np.int32]:
    scores = np.zeros((len(contexts), CONTEXT_SLOTS), np.int32)
    scores[:, BARRED] = [not absent.isdisjoint(needs) for _, _, needs in contexts]
    return scores.ravel()


def _awake(names: list[str], choices: Choices) -> Any:
    return (np.array(names) != ASLEEP)[choices]


def decide(table: bytes, windows: Windows, readings: Any = None, absent: Any = (), outputs: Any = None) -> Timeline:
    """`readings` are the named sensors' bytes, a row a window; without them, those sensors are absent.

    A context that needs an absent sensor is barred. `outputs` stand in for the integer network's own.
    """
    size, contexts, scales = parse_table(table)
    rows = len(windows.features)
    absent = {*absent, *(scale[0] for scale in scales if readings is None)}
    choices = _decide(
        np.frombuffer(table, np.uint8).astype(np.int32),
        windows.features,
        np.full((rows, len(scales)), 128, np.uint8) if readings is None else np.ascontiguousarray(readings, np.uint8),
        windows.fresh,
        np.zeros(size, np.int32),
        _first_scores(contexts, absent),
        np.empty((rows, 0), np.uint8) if outputs is None else np.ascontiguousarray(outputs, np.uint8),
    )
    names = [*(name for name, _, _ in contexts), UNKNOWN]
    return Timeline(windows.times_s, choices, names, lies_alone(windows.features.T, _awake(names, choices)))


def separately(features: Any, run_windows: int = 1) -> Windows:
    """Rows, or runs of so many, that have nothing to do with each other, so that no smoothing joins them."""
    numbers = np.arange(len(features))
    return Windows(numbers.astype(float), features, numbers % run_windows == 0)


def follow(recording: Recording, table: bytes, gyro_on: Any = True, alpha: float | None = DEFAULT_ALPHA) -> Timeline:
    """`gyro_on` is one truth value, or one for each window. `alpha` is `sensing_alpha`, or None for `sensing=off`."""
    absent = {"gyro"} if recording.gyro is None else set()
    scales = parse_table(table)[2]
    if not table[1] and not scales:
        return _paced(recording, table, alpha, absent)
    if lacking := [scale[0] for scale in scales if sensor_and_column(scale[0])[0] not in recording.readings]:
        absent |= {*lacking, *(sensor_and_column(name)[0] for name in lacking)}
        names = ", ".join(lacking[:3])
        warnings.warn(
            f"This context model reads sensors that a recording lacks, such as {names}. They count as average, so"
            " the contexts shown may be wrong. Record with those sensors registered, or score it on a table.",
            stacklevel=2,
        )
    windows = recording_windows(recording, gyro_on if table[1] & USES_GYRO else False, bool(table[1] & NEEDS_ULAB))
    return decide(table, windows, codes_in_hand(recording, scales, windows.times_s), absent)

"""The watch's context decisions, on a recording or on rows of features."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.context.features import Windows, recording_windows
from companion.parts.context.names import ASLEEP, OFF_WRIST, UNKNOWN
from companion.recordings.recording import Recording
from wristwake.context_table import parse_table
from wristwake.kernels import forest, network
from wristwake.kernels.forest import vote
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
from wristwake.kernels.window import lies_alone

Choices = NDArray[np.int64]


@dataclass(frozen=True)
class Timeline:
    """A decision holds from its time until the next. `names[choice]` is its name, since the last is `unknown`."""

    times_s: NDArray[np.float64]
    choices: Choices
    names: list[str]
    lies_alone: NDArray[np.bool_] | bool = False  # by its pose and rest, at each decision

    def changes(self) -> list[dict[str, Any]]:
        changed = np.flatnonzero(np.diff(self.choices, prepend=UNSURE))
        return [{"at_s": round(float(self.times_s[at]), 3), "name": self.names[self.choices[at]]} for at in changed]

    def seems_put_down(self) -> NDArray[np.bool_]:
        """At each decision, as `Context.seems_put_down`."""
        if OFF_WRIST in self.names:
            return np.equal(self.choices, self.names.index(OFF_WRIST))
        return np.broadcast_to(self.lies_alone, len(self.choices))

    def at(self, times_s: NDArray[Any]) -> Choices:
        return np.append(self.choices, UNSURE)[np.searchsorted(self.times_s, times_s, "right") - 1]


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


def decide(table: bytes, windows: Windows, readings: Any = None, absent: Any = (), outputs: Any = None) -> Timeline:
    """`readings` are the named sensors' bytes, a row a window; without them, those sensors are absent.

    A context that needs an absent sensor is barred. `outputs` stand in for the integer network's own.
    """
    size, contexts, scales = parse_table(table)
    rows = len(windows.features)
    absent = {*absent, *(scale[0] for scale in scales if readings is None)}
    scores = np.zeros((len(contexts), CONTEXT_SLOTS), np.int32)
    scores[:, BARRED] = [not absent.isdisjoint(needs) for _, _, needs in contexts]
    choices = _decide(
        np.frombuffer(table, np.uint8).astype(np.int32),
        windows.features,
        np.full((rows, len(scales)), 128, np.uint8) if readings is None else np.ascontiguousarray(readings, np.uint8),
        windows.fresh,
        np.zeros(size, np.int32),
        scores.ravel(),
        np.empty((rows, 0), np.uint8) if outputs is None else np.ascontiguousarray(outputs, np.uint8),
    )
    names = [*(name for name, _, _ in contexts), UNKNOWN]
    return Timeline(
        windows.times_s, choices, names, lies_alone(windows.features.T, (np.array(names) != ASLEEP)[choices])
    )


def separately(features: Any) -> Windows:
    """Rows that have nothing to do with each other, so that no smoothing joins them."""
    return Windows(np.arange(len(features), dtype=float), features, np.ones(len(features), bool))


def follow(recording: Recording, table: bytes, gyro_on: Any = True) -> Timeline:
    """`gyro_on` is one truth value, or one for each window."""
    if scales := parse_table(table)[2]:
        names = ", ".join(scale[0] for scale in scales[:3])
        warnings.warn(
            f"This context model reads sensors that a recording lacks, such as {names}. They count as average, so"
            " the contexts shown may be wrong. Score it on a table with `companion evaluate context`.",
            stacklevel=2,
        )
    windows = recording_windows(recording, gyro_on if table[1] & USES_GYRO else False, bool(table[1] & NEEDS_ULAB))
    return decide(table, windows, absent=["gyro"] if recording.gyro is None else [])

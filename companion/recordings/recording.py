"""Motion and its labels, in the watch's frame and at its rate."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shared_spec.frame import RATE_HZ

Samples = NDArray[np.int16]
ClockMark = tuple[float, datetime | None]  # a time in the recording, and the wall clock's then; None if unknown
Stamp = tuple[float, float, float]  # seconds into a file, what its time column reads there, and that column's unit in s

LOOK = "look"
MAKERS = ("board", "watch", "release", "model")  # the fields that say what made a recording


@dataclass(frozen=True)
class Look:
    """The face comes into view at `in_view_s` and is held there until `until_s`."""

    in_view_s: float
    until_s: float
    source: str = "cue"  # cue, edited, rule, simulated or inferred
    scored: bool = True  # False: good enough to train on, too short or unsure to score
    scenario: str = ""


@dataclass(frozen=True)
class Span:
    """A named stretch of time."""

    name: str
    from_s: float
    to_s: float


@dataclass(frozen=True)
class Readings:
    """What one of the user's own sensors read, whenever it was read."""

    times_s: NDArray[np.float64]  # (n,), rising
    values: NDArray[np.float64]  # (n, values a reading); NaN for a value that a reading lacks
    cost: float | None = None  # as given to add_sensor


@dataclass
class Recording:
    """Samples are evenly spaced within a run; a gap starts a new run. Times count from the file's first sample."""

    name: str
    accel_mg: Samples  # (n, 3), C-contiguous, clipped to the watch's range
    gyro: Samples | None = None  # (n, 3), in 1/GYRO_COUNTS_PER_DPS degrees a second
    run_starts: list[tuple[int, float]] = field(default_factory=lambda: [(0, 0.0)])  # (sample index, seconds)
    looks: list[Look] = field(default_factory=list)
    contexts: list[Span] = field(default_factory=list)
    scenarios: list[Span] = field(default_factory=list)
    person: str = ""
    wrist: str = ""  # left, right or unknown ("")
    dataset: str = ""  # a public set's name, or "simulated"
    all_looks_labelled: bool = True  # so any other wake was unasked
    completeness_assumed: bool = False  # nobody said whether all looks are labelled
    axes_given: bool = False  # the user vouched for axes that the looks contradict
    source: str = ""  # the file that it was read from, beside which its labels stand
    origin: str = ""  # a digest of the other device's file that it came from, which an import keeps
    gestures: list[Span] = field(default_factory=list)  # each from the start of the movement to its end
    start: datetime | None = None  # the wall clock at 0 s. Naive: a local time, whose zone is unknown
    clock_changes: list[ClockMark] = field(default_factory=list)  # where the clock no longer follows from `start`
    board: str = ""  # these four made it
    watch: str = ""  # the chip's serial number
    release: str = ""
    model: str = ""  # each part's name and its table's CRC-32
    readings: dict[str, Readings] = field(default_factory=dict)  # by the sensor's name
    folder: str = ""  # of the public sets, if it was read with them. `name` is then its path in that folder
    cut_from_s: float = 0.0  # how far into its file it begins
    stamps: list[Stamp] = field(default_factory=list)  # of another device's file: at its start and after each reset
    dismissed: list[Span] = field(default_factory=list)  # a review said: no LOOK here, or no gesture of this name

    @property
    def file(self) -> str:
        """A path that `companion replay` takes."""
        return self.source or (str(Path(self.folder, self.name)) if self.folder else self.name)

    @property
    def duration_s(self) -> float:
        """From the first sample to the end of the last, gaps included."""
        index, start_s = self.run_starts[-1]
        return start_s + (len(self.accel_mg) - index) / RATE_HZ

    @property
    def recorded_s(self) -> float:
        return len(self.accel_mg) / RATE_HZ

    @property
    def dismissed_looks(self) -> list[Span]:
        """Where a wake is known to be unasked, though other looks may have no label."""
        return [] if self.all_looks_labelled else [span for span in self.dismissed if span.name == LOOK]

    def runs(self) -> Iterator[tuple[slice, float]]:
        """Each unbroken run's samples and start time."""
        ends = [index for index, _ in self.run_starts[1:]] + [len(self.accel_mg)]
        for (index, start_s), end in zip(self.run_starts, ends, strict=True):
            yield slice(index, end), start_s

    def times_s(self) -> NDArray[np.float64]:
        times_s = np.arange(len(self.accel_mg), dtype=np.float64)
        for run, start_s in self.runs():
            part = times_s[run]
            part -= run.start
            part /= RATE_HZ
            part += start_s
        return times_s

    def time_at(self, at_s: float) -> datetime | None:
        """What the wall clock showed; None where that is unknown."""
        passed = bisect_right(self.clock_changes, at_s + 1e-6, key=lambda mark: mark[0])
        mark_s, shown = self.clock_changes[passed - 1] if passed else (0.0, self.start)
        return shown and later(shown, at_s - mark_s)

    def stamp_at(self, at_s: float) -> float | None:
        """What the time column of another device's file reads there; None if it has no column of numbers."""
        if not self.stamps:
            return None
        at_s += self.cut_from_s
        passed = bisect_right(self.stamps, at_s + 1e-6, key=lambda stamp: stamp[0])
        stamp_s, value, unit_s = self.stamps[max(passed - 1, 0)]
        return value + (at_s - stamp_s) / unit_s


def later(moment: datetime, seconds: float) -> datetime:
    """Unlike `+`, it counts the seconds that really pass across a change to or from summer time."""
    step = timedelta(seconds=seconds)
    return (moment.astimezone(UTC) + step).astimezone(moment.tzinfo) if moment.tzinfo else moment + step

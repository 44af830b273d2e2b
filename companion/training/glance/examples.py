"""Training examples. An event is a few consecutive chances to light the screen: a look, or a movement that is none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.evaluation.scoring import CATCH_WITHIN_S
from companion.parts.glance.features import Feature, FeatureReader
from companion.people import person_of, set_of
from companion.recordings.recording import Recording
from companion.training.glance.boosting import Bags
from companion.training.glance.looks import LEAD_SAMPLES, Clip
from companion.wearer.sensor import Sensor
from shared_spec.frame import RATE_HZ

RECORDED = "recorded look"  # the kind of a look as it was labelled
VARIED = "varied"  # and of a variation on one
ENDING = "ending"  # the movement that ends a simulated look
NO_LOOKS = (
    "The recordings hold no labelled look in which the face comes into view. "
    "Make some with `companion record`, or check the labels and axes with `companion show`."
)

_EARLIEST_S = -0.2
_LATEST_S = 0.9  # leaves room for a batch
_PROMPT_S = 0.26
_HELD_MOMENT_COST = 0.05
_SAME_EVENT_SAMPLES = RATE_HZ // 2
_SENSOR_SAMPLES = 10 * 60 * RATE_HZ


@dataclass(frozen=True)
class Events:
    """Each event owns the next `rows` rows of `values` and `delay_s`."""

    values: NDArray[np.int16]
    delay_s: NDArray[np.float32]  # since a look came into view
    rows: NDArray[np.int64]
    is_look: NDArray[np.bool_]
    kind: NDArray[np.str_]
    person: NDArray[np.str_]
    share: NDArray[np.float64]  # 1 for a look; for another event, the wakes that it stands for

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def first_row(self) -> NDArray[np.int64]:
        return np.cumsum(self.rows) - self.rows

    def where(self, kept: NDArray[np.bool_]) -> "Events":
        kept_rows = np.repeat(kept, self.rows)
        by_event: tuple[Any, ...] = (self.rows, self.is_look, self.kind, self.person, self.share)
        return Events(self.values[kept_rows], self.delay_s[kept_rows], *(column[kept] for column in by_event))

    def peaks(self, scores: NDArray[np.int32]) -> NDArray[np.int32]:
        """Each event's highest score, which decides whether it lights the screen."""
        return np.maximum.reduceat(scores, self.first_row)


def join(pieces: Iterable[Events]) -> Events:
    return Events(*map(np.concatenate, zip(*(vars(piece).values() for piece in pieces), strict=True)))


def _events(
    values: NDArray[np.int16], delay_s: NDArray[np.float64], rows: Sequence[int], kind: str, person: str, share: float
) -> Events:
    """A share of 0 marks looks."""
    same: list[Any] = [np.full(len(rows), value) for value in (not share, kind, person, float(share or 1))]
    return Events(values, delay_s.astype(np.float32), np.array(rows, int), *same)


def look_events(clips: Iterable[Clip], features: Sequence[Feature], kind: str) -> Iterator[Events]:
    """A look that never opens the gate gives no event: no tree could catch it."""
    reader = FeatureReader(features)
    for clip in clips:
        delays_s = np.arange(len(clip.accel_mg)) / RATE_HZ - clip.look.in_view_s
        in_time = (delays_s >= _EARLIEST_S) & (delays_s <= _LATEST_S)
        lowered = (delays_s > clip.look.until_s - clip.look.in_view_s + 0.2) & (clip.style is not None)
        sample, values = reader.gated(clip.accel_mg, in_time | lowered)
        for part, name, share in (in_time[sample], kind, 0), (lowered[sample], ENDING, 1):
            if part.any():
                yield _events(values[part], delays_s[sample[part]], [part.sum()], name, clip.person, share)


def background_events(
    recording: Recording, features: Sequence[Feature], rng: np.random.Generator, passes: int
) -> Iterator[Events]:
    """Everything that opens the gate outside a look, seen `passes` times, each through other sensors."""
    reader = FeatureReader(features)
    no_look = np.ones(len(recording.accel_mg), bool)
    if recording.looks:
        spans_s = [(look.in_view_s - CATCH_WITHIN_S, look.until_s + 0.3) for look in recording.looks]
        for first, end in np.searchsorted(recording.times_s(), spans_s):
            no_look[first:end] = False
    for run, _ in list(recording.runs()) * passes:
        for first in range(run.start, run.stop, _SENSOR_SAMPLES):
            piece = slice(max(first - LEAD_SAMPLES, run.start), min(first + _SENSOR_SAMPLES, run.stop))
            wanted = no_look[piece] & (np.arange(piece.start, piece.stop) >= first)
            sample, values = reader.gated(Sensor.draw(rng).read(recording.accel_mg[piece]), wanted)
            starts = np.flatnonzero(np.diff(sample, prepend=-RATE_HZ) > _SAME_EVENT_SAMPLES)
            rows = np.diff(starts, append=len(sample)).tolist()
            yield _events(values, np.zeros(len(sample)), rows, set_of(recording), person_of(recording), 1 / passes)


def as_bags(events: Events, weight: NDArray[np.float64], hurry: float) -> Bags:
    """Missing an event costs its weight. Catching a look, but late, costs `hurry` times that.

    Each held moment of a look also counts a little on its own, or the trees would learn one lucky instant of it.
    """
    first = events.first_row
    prompt_rows = np.add.reduceat(events.delay_s <= _PROMPT_S, first, dtype=int)
    prompt = events.is_look & (prompt_rows > 0)
    held = np.flatnonzero(np.repeat(events.is_look, events.rows) & (events.delay_s > _PROMPT_S))
    return Bags(
        np.r_[first, first[prompt], held],
        np.r_[first + events.rows, (first + prompt_rows)[prompt], held + 1],
        np.r_[events.is_look, np.ones(prompt.sum() + len(held), bool)],
        np.r_[weight, hurry * weight[prompt], _HELD_MOMENT_COST * np.repeat(weight, events.rows)[held]],
    )


def spread(events: Events, totals: dict[str, float], is_look: bool) -> NDArray[np.float64]:
    """Weights for the looks, or for the other events, that add up to each kind's total."""
    weight = np.zeros(len(events))
    for kind, total in totals.items():
        chosen = (events.kind == kind) & (events.is_look == is_look)
        weight[chosen] = total * events.share[chosen] / events.share[chosen].sum()
    return weight

"""How much of the labelled time a context model names rightly, and how soon it follows a change."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from companion.evaluation.mistakes import Mistake
from companion.parts.context.follow import Choices, Timeline
from companion.parts.context.names import ACTIVE, UNKNOWN, labelled_spans
from companion.recordings.recording import Recording, Span
from shared_spec.frame import RATE_HZ

if TYPE_CHECKING:
    from companion.parts.context.rows import Rows

SETTLE_S = 20.0
_TICK_S = 1.0
_LONGEST_PAUSE_S = 10.0  # unlabelled, between the two contexts of a change


@dataclass
class Score:
    """`seconds` by (label, name shown). A delay is infinite if the right name never showed."""

    seconds: Counter[tuple[str, str]] = field(default_factory=Counter)
    delays_s: list[float] = field(default_factory=list)

    def __add__(self, other: "Score") -> "Score":
        return Score(self.seconds + other.seconds, self.delays_s + other.delays_s)

    @property
    def total_s(self) -> int:
        return self.seconds.total()

    @property
    def right_s(self) -> int:
        return sum(seconds for (label, shown), seconds in self.seconds.items() if label == shown)

    @property
    def accuracy(self) -> float:
        return self.right_s / self.total_s if self.total_s else float("nan")

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for label, _ in self.seconds))

    @property
    def misnamed(self) -> float:
        """The share with a wrong name. `active` and `unknown` are misses, but name nothing."""
        wrong_s = sum(n for (label, shown), n in self.seconds.items() if shown not in (label, ACTIVE, UNKNOWN))
        return wrong_s / max(self.total_s, 1)

    def measures(self, name: str) -> dict[str, float | None]:
        """Precision, recall and F1. Precision is None for a name that never showed."""
        right_s, labelled_s = self.seconds[name, name], self.of(name).total_s
        shown_s = sum(seconds for (_, shown), seconds in self.seconds.items() if shown == name)
        return {
            "precision": round(right_s / shown_s, 4) if shown_s else None,
            "recall": round(right_s / labelled_s, 4),
            "f1": round(2 * right_s / (shown_s + labelled_s), 4),
        }

    def of(self, *labels: str) -> "Score":
        return Score(Counter({key: seconds for key, seconds in self.seconds.items() if key[0] in labels}))

    def share_shown(self, *names: str) -> float:
        return sum(seconds for (_, shown), seconds in self.seconds.items() if shown in names) / max(self.total_s, 1)


def score(recording: Recording, timeline: Timeline, settle_s: float = SETTLE_S, short_spans: bool = False) -> Score:
    """Every second of each labelled span after its first `settle_s`, gaps apart. `unknown` is wrong.

    With `short_spans`, no more than half of a span goes unscored. A delay is measured only where one context follows
    another in unbroken motion.
    """
    result, before = Score(), None
    starts_s = np.array([start_s for _, start_s in recording.run_starts])
    for span, _, choices in _scored_times(recording, timeline, settle_s, short_spans):
        for choice, count in zip(*np.unique(choices, return_counts=True), strict=True):
            result.seconds[span.name, timeline.names[choice]] += int(count)
        if (
            before
            and before.name != span.name
            and span.name in timeline.names
            and span.to_s - span.from_s > settle_s
            and span.from_s - before.to_s <= _LONGEST_PAUSE_S
            and starts_s.searchsorted(before.to_s - _TICK_S, "right") >= starts_s.searchsorted(span.from_s + _TICK_S)
        ):
            during = slice(*timeline.times_s.searchsorted([span.from_s, span.to_s], "right"))
            shown_s = timeline.times_s[during][timeline.choices[during] == timeline.names.index(span.name)]
            result.delays_s.append(float(shown_s[0] - span.from_s) if len(shown_s) else float("inf"))
        before = span
    return result


def wrong_stretches(recording: Recording, timeline: Timeline, settle_s: float) -> Iterator[Mistake]:
    """The seconds that `score` counts as wrong, joined where one name shows without a break."""
    for span, ticks_s, choices in _scored_times(recording, timeline, settle_s):
        breaks = (np.diff(choices) != 0) | (np.diff(ticks_s) > 1.5 * _TICK_S)
        for first, end in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(ticks_s)]):
            if first < end and (shown := timeline.names[choices[first]]) != span.name:
                detail = f"{span.name} shown as {shown} for {end - first:,} s"
                facts = {"labelled": span.name, "shown": shown, "lasted_s": end - first}
                kind = "no name" if shown in (ACTIVE, UNKNOWN) else "wrong name"
                yield Mistake(kind, recording, float(ticks_s[first]), detail, facts)


def _scored_times(
    recording: Recording, timeline: Timeline, settle_s: float, short_spans: bool = False
) -> Iterator[tuple[Span, NDArray[np.float64], Choices]]:
    """Each span, the seconds of it that are scored, and the choice at each. Of two that overlap, the later holds."""
    starts_s = np.array([start_s for _, start_s in recording.run_starts])
    ends_s = starts_s + np.diff([*(index for index, _ in recording.run_starts), len(recording.accel_mg)]) / RATE_HZ
    spans = sorted(labelled_spans(recording, timeline.names), key=lambda span: (span.from_s, -span.to_s))
    for after, span in enumerate(spans, 1):
        unscored_s = min(settle_s, (span.to_s - span.from_s) / 2) if short_spans else settle_s
        ticks_s = np.arange(span.from_s + unscored_s, span.to_s, _TICK_S)
        ticks_s = ticks_s[ticks_s < ends_s[np.searchsorted(starts_s, ticks_s, "right") - 1]]
        for later in spans[after : bisect_left(spans, span.to_s, key=lambda each: each.from_s)]:
            ticks_s = ticks_s[(ticks_s < later.from_s) | (ticks_s >= later.to_s)]
        yield span, ticks_s, timeline.at(ticks_s)


def score_rows(table: bytes, rows: "Rows") -> Score:
    """Each row counts as a second."""
    from companion.parts.context.rows import names_shown

    return Score(Counter(zip(rows.labels.tolist(), names_shown(table, rows).tolist(), strict=True)))


def total(recordings: Sequence[Recording], timelines: Sequence[Timeline], settle_s: float = SETTLE_S) -> Score:
    return sum((score(*pair, settle_s) for pair in zip(recordings, timelines, strict=True)), Score())


def accuracy(recordings: Sequence[Recording], timelines: Sequence[Timeline]) -> float:
    return total(recordings, timelines).accuracy

"""The shipped contexts, and the name that a labelled span has under a model."""

from collections.abc import Container
from dataclasses import replace

from companion.recordings.recording import Recording, Span

UNKNOWN = "unknown"
ACTIVE, ASLEEP, DRIVING, OFF_WRIST = "active", "asleep", "driving", "off-wrist"
SHIPPED_NAMES = ("walking", "running", "still", "desk", "eating", "sport", "chores", ASLEEP, DRIVING, OFF_WRIST, ACTIVE)

_LEAST_DAY_S = 1200


def activities(recording: Recording) -> list[tuple[Span, str]]:
    """Each context span, and what exactly was done in it: the scenario of the very same time, or else the context."""
    finer = {(span.from_s, span.to_s): span.name for span in recording.scenarios}
    return [
        (each, finer.get((each.from_s, each.to_s), each.name)) for each in recording.contexts if each.name != UNKNOWN
    ]


def labelled_spans(recording: Recording, known: Container[str] = ()) -> list[Span]:
    """Each is named for its activity if that is `known`, and else for its context."""
    return [replace(span, name=activity) if activity in known else span for span, activity in activities(recording)]


def called(taught: str) -> str:
    """In a sentence about what a model was taught."""
    return f"your own {taught}" if taught in SHIPPED_NAMES else taught


def is_ordinary_day(recording: Recording) -> bool:
    """Whether it is a long stretch of life as it comes, with no script and no label."""
    return recording.recorded_s >= _LEAST_DAY_S and not (recording.contexts or recording.scenarios)

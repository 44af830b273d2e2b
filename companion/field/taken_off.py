"""Keeps `sync` from teaching a context or gesture again that the user has since taken off the watch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from companion.field.archive import Archive
from companion.models import Model
from companion.recordings.recording import Recording, Span
from shared_spec.model_file import CONTEXT, GESTURE, PART_NAMES

_LEAST_NEW_S = 0.2  # less is rounding


def note_taught(archive: Archive, kind: int, recordings: Sequence[Recording], sent: Model) -> None:
    """How much had been recorded of each name that the watch was sent."""
    for name, labelled_s in _labelled_s(kind, recordings).items():
        if name in _names(kind, sent):
            archive.trained_on[_key(archive, kind, name)] = labelled_s


def taken_off(archive: Archive, kind: int, recordings: Sequence[Recording], current: Model) -> list[str]:
    """The names that the watch was sent and now lacks, and of which no more has been recorded."""
    return [
        name
        for name, labelled_s in _labelled_s(kind, recordings).items()
        if kind in current.tables
        and name not in _names(kind, current)
        and labelled_s < archive.trained_on.get(_key(archive, kind, name), -1) + _LEAST_NEW_S
    ]


def without(names: Sequence[str], kind: int, recording: Recording) -> Recording:
    kept = [span for span in _spans(kind, recording) if span.name.casefold() not in names]
    if len(kept) == len(_spans(kind, recording)):
        return recording
    return replace(recording, contexts=kept) if kind == CONTEXT else replace(recording, gestures=kept)


def _spans(kind: int, recording: Recording) -> list[Span]:
    return {CONTEXT: recording.contexts, GESTURE: recording.gestures}.get(kind, [])


def _labelled_s(kind: int, recordings: Sequence[Recording]) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    for span in (span for each in recordings for span in _spans(kind, each)):
        found[span.name.casefold()] += span.to_s - span.from_s
    return found


def _names(kind: int, model: Model) -> set[str]:
    from companion.parts.context.table import names_in  # slow, and `sync` often has nothing to train
    from companion.parts.gesture.table import gesture_names

    return {name.casefold() for name in (names_in if kind == CONTEXT else gesture_names)(model.tables[kind])}


def _key(archive: Archive, kind: int, name: str) -> str:
    return f"{archive.wearer}/{PART_NAMES[kind]}:{name.replace('/', ':')}"

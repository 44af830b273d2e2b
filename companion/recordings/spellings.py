"""Knock and knock are one gesture, and Walking and walking one context, whichever file they were typed in."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from companion.recordings.formats.cells import spelling_key
from companion.recordings.recording import Recording, Span

_MEANT = 3  # labels with each of two spellings in one recording, such as of the letters a and A


def with_gestures_spelled_alike(recordings: Sequence[Recording], known: Iterable[str] = ()) -> list[Recording]:
    changed = _respellings([[span.name for span in each.gestures] for each in recordings], list(known), "Gestures")
    return [
        replace(each, gestures=_renamed(each.gestures, changed), dismissed=_renamed(each.dismissed, changed))
        if changed
        else each
        for each in recordings
    ]


def with_contexts_spelled_alike(recordings: Sequence[Recording], known: Iterable[str]) -> list[Recording]:
    changed = _respellings([[span.name for span in each.contexts] for each in recordings], list(known), "Contexts")
    return [replace(each, contexts=_renamed(each.contexts, changed)) if changed else each for each in recordings]


def with_people_spelled_alike(recordings: Sequence[Recording]) -> list[Recording]:
    """Or one wearer would be both trained on and scored. Each set has its own people."""
    changed = {
        dataset: _respellings([[each.person] for each in recordings if each.dataset == dataset], [], "People")
        for dataset in dict.fromkeys(each.dataset for each in recordings)
    }
    return [replace(each, person=changed[each.dataset].get(each.person, each.person)) for each in recordings]


def _respellings(labels: Sequence[list[str]], known: list[str], things: str) -> dict[str, str]:
    """Each name takes the spelling that is `known`, or else its commonest. `labels` has a list for each recording."""
    counts = list(map(Counter, labels))
    groups = [known, *([name for name in each if each[name] >= _MEANT] for each in counts)]
    meant = {
        key for group in groups for key, spellings in Counter(map(spelling_key, set(group))).items() if spellings > 1
    }
    names = [name for name, _ in Counter(name for each in labels for name in each).most_common()]
    usual = {spelling_key(name): name for name in reversed([*known, *names])}
    keys = {name: spelling_key(name) for name in names}
    changed = {name: usual[key] for name, key in keys.items() if usual[key] != name and key not in meant}
    if changed:
        pairs = "; ".join(f"{name!r} as {spelling!r}" for name, spelling in changed.items())
        warnings.warn(f"{things} that are spelled two ways are read as one: {pairs}.", stacklevel=3)
    return changed


def _renamed(spans: list[Span], changed: dict[str, str]) -> list[Span]:
    return [replace(span, name=changed.get(span.name, span.name)) for span in spans]

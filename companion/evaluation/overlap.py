"""Whom a model learnt from, and whether it is being scored on them."""

from collections.abc import Sequence
from typing import Any

from companion.people import person_of
from companion.recordings.formats.cells import spelling_key
from companion.recordings.public_sets import SET_NAMES
from companion.recordings.recording import Recording

_MOST_SOURCES = 100  # notes share the model file's size limit


def sources(recordings: Sequence[Recording]) -> list[str]:
    """The public sets and people in these recordings, so that `evaluate` can caution against scoring on them."""
    names = {each.dataset if each.dataset in SET_NAMES else person_of(each) for each in recordings}
    return sorted(names)[:_MOST_SOURCES]


def training_overlap(recordings: Sequence[Recording], notes: dict[str, Any]) -> str:
    """A caution if the model's notes say that it learnt from any of these people or public sets, else nothing."""
    trained_on = set(map(spelling_key, notes.get("trained_on", [])))
    seen = sum(spelling_key(person_of(each)) in trained_on or each.dataset in trained_on for each in recordings)
    if not seen:
        return ""
    which = "These" if seen == len(recordings) else f"{seen} of these {len(recordings)}"
    return (
        f"{which} recordings are of people whom this model was trained on."
        " Expect lower figures on other people, and on the same people unless these recordings were left out."
    )

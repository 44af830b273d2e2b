"""Adds to, and takes from, a trained model: which one to start from, and what the recordings teach it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from companion.errors import CompanionError
from companion.parts.context.names import ACTIVE, SHIPPED_NAMES, labelled_spans
from companion.parts.context.table import SensorScale, features_in, is_forest, names_in, own_ways_in
from companion.recordings.recording import Recording
from companion.training.context import examples as make
from companion.training.context.examples import Stretch
from companion.training.context.rehearsal import KEPT_COLUMNS
from shared_spec.frame import RATE_HZ

LEAST_S = 30


def relabelled(
    recordings: Sequence[Recording], known: Sequence[str], renamed: Mapping[str, str], removed: Collection[str]
) -> list[Recording]:
    """The labelled recordings, under the names that the model will have. Labels that differ only in case are one."""
    spellings = {name.casefold(): name for name in (*known, *removed)}
    spellings |= {old.casefold(): new for old, new in renamed.items()}
    found = []
    for recording in recordings:
        spans = [replace(s, name=spellings.setdefault(s.name.casefold(), s.name)) for s in labelled_spans(recording)]
        if spans := [span for span in spans if span.name not in removed]:
            found.append(replace(recording, gyro=None, contexts=spans, scenarios=[]))
    return found


def stretches_of(recordings: Sequence[Recording], scales: Sequence[SensorScale] = ()) -> list[Stretch]:
    return [stretch for recording in recordings for stretch in make.stretches(recording, scales)]


def taught_names(recordings: Sequence[Recording]) -> list[str]:
    """Refuses a context with too little motion."""
    seconds = Counter({span.name: 0 for recording in recordings for span in recording.contexts})
    for stretch in stretches_of(recordings):
        seconds[stretch.label] += len(stretch.accel_mg) // RATE_HZ
    if short := [f"{name} has {found} s" for name, found in seconds.items() if found < LEAST_S]:
        raise CompanionError(
            f"Each context needs {LEAST_S} s of motion, in stretches of over 5 s, and {', '.join(short)}. "
            "Record more with `companion record --context NAME`; three minutes is a good start."
        )
    return list(seconds)


def can_learn_more(table: bytes) -> bool:
    """Whether it is a network over motion that the rehearsal has, with or without a maker's sensors."""
    return not is_forest(table) and set() < set(features_in(table)) <= set(KEPT_COLUMNS)


def shipped_will_do(table: bytes, taught: Collection[str]) -> bool:
    """Whether the shipped model and the recordings give all that this table knows, and nothing that it has shed."""
    rest = {name for name in names_in(table) if name in SHIPPED_NAMES or name not in taught}
    has_all_names = rest <= set(taught) or rest | {ACTIVE} == set(SHIPPED_NAMES)
    return has_all_names and set(own_ways_in(table)) <= set(taught)

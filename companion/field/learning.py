"""Retrains what has enough new data, and keeps a model only if it is better on data left out of its training."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from companion.errors import CompanionError
from companion.field.archive import Archive
from companion.link import RemoteWatch
from companion.models import Model
from companion.recordings.recording import Recording
from shared_spec.frame import RATE_HZ

_LEAD_SAMPLES = 40 * RATE_HZ
_OPENING_SAMPLES = 20


@dataclass(frozen=True)
class Learner:
    part: str
    unit: str
    enough: float
    amount: Callable[[Recording], float]
    train: Callable[[list[Recording], Model], Model]
    uses_all: bool = False  # even the recordings that add nothing to the amount


@dataclass(frozen=True)
class Lesson:
    part: str
    uploaded: bool
    outcome: str


def _train_glance(recordings: list[Recording], current: Model) -> Model:
    from companion.training.glance import train_glance

    return train_glance([piece for recording in recordings for piece in moments(recording)], current)


def _train_context(recordings: list[Recording], current: Model) -> Model:
    from companion.training.context import train_context

    return train_context(recordings, current)


def _train_sensing(recordings: list[Recording], current: Model) -> Model:
    from companion.training.sensing_watch import train_sensing

    return train_sensing(recordings, current)


def _labelled_s(recording: Recording) -> float:
    return sum(span.to_s - span.from_s for span in recording.contexts)


def _unscripted_s(recording: Recording) -> float:
    return 0 if recording.looks or _is_journal(recording) else recording.recorded_s


def _is_journal(recording: Recording) -> bool:
    return recording.name.startswith("journal/")


LEARNERS = [
    Learner("glance", "looks", 12, lambda recording: len(recording.looks), _train_glance, uses_all=True),
    Learner("context", "seconds of labelled contexts", 100, _labelled_s, _train_context),
    Learner("sensing", "seconds without cues", 1800, _unscripted_s, _train_sensing),
]


def moments(recording: Recording) -> Iterator[Recording]:
    """A journal's moments one by one, so that each stays on its side of the split as the journal grows."""
    if not _is_journal(recording):
        yield recording
        return
    for run, start_s in recording.runs():
        motion = recording.accel_mg[run]
        # The detector also weighs the last half minute, which the journal lacks. More of the opening stands in for it.
        lead = np.pad(motion[:_OPENING_SAMPLES], ((_LEAD_SAMPLES, 0), (0, 0)), "reflect")[:_LEAD_SAMPLES]
        later_s = _LEAD_SAMPLES / RATE_HZ - start_s
        looks = [
            replace(look, in_view_s=look.in_view_s + later_s, until_s=look.until_s + later_s)
            for look in recording.looks
            if start_s <= look.in_view_s < start_s + len(motion) / RATE_HZ
        ]
        accel_mg = np.concatenate([lead, motion])
        yield Recording("", accel_mg, looks=looks, person=recording.person, all_looks_labelled=not looks)


def improve(watch: RemoteWatch, archive: Archive) -> Iterator[Lesson]:
    """Learns from the present wearer's data on this watch, and from nothing else."""
    folder = archive.wearer_folder(archive.wearer)
    if not any(folder.rglob("*.csv")):
        return
    with watch.kept_listening():
        from companion.recordings.read import read_recordings

        recordings = read_recordings(folder)
    for learner in LEARNERS:
        key, amount = f"{archive.wearer}/{learner.part}", sum(map(learner.amount, recordings))
        # Less than before means that the user has weeded the data, which is worth learning from.
        new = abs(amount - archive.trained_on.get(key, 0))
        if new >= learner.enough:
            yield _learn(watch, archive, learner, recordings)
            archive.trained_on[key] = amount
            archive.save_state()
        elif new:
            yield Lesson(learner.part, False, f"It has {new:.0f} new {learner.unit}, and waits for {learner.enough}.")


def _learn(watch: RemoteWatch, archive: Archive, learner: Learner, recordings: list[Recording]) -> Lesson:
    current = watch.read_model()
    try:
        with watch.kept_listening():
            model = learner.train([each for each in recordings if learner.amount(each) or learner.uses_all], current)
    except CompanionError as error:
        return Lesson(learner.part, False, str(error))
    notes = model.notes[learner.part]
    if notes.get("better"):
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{learner.part}.wwm"
        model.save(archive.wearer_folder(archive.wearer) / "models" / name)
        watch.upload(model)
    return Lesson(learner.part, bool(notes.get("better")), notes.get("comparison", "It could not be compared."))

"""Retrains what has enough new data, and keeps a model only if it is better on data left out of its training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from companion.errors import CompanionError
from companion.field.archive import Archive
from companion.field.habits import as_labelled, noted
from companion.field.journal import moments
from companion.field.journal_entries import kept_moments
from companion.field.learnt import upload_learnt
from companion.field.taken_off import note_taught, taken_off, without
from companion.link import RemoteWatch
from companion.recordings.labels import is_journal
from companion.recordings.read import read_recordings
from companion.recordings.recording import Recording
from companion.training.behaviour import BehaviourLearner
from companion.training.context import ContextLearner
from companion.training.gesture import GestureLearner
from companion.training.glance import GlanceLearner
from companion.training.learner import Learner
from companion.training.sensing import SensingLearner

# Each learned part, and whether the journal's few seconds at a time have anything to teach it.
LEARNERS: list[tuple[Learner, bool]] = [
    (GlanceLearner(), True),
    (ContextLearner(), False),
    (SensingLearner(), False),
    (GestureLearner(), False),
]


@dataclass(frozen=True)
class Lesson:
    part: str
    uploaded: bool
    outcome: str


def improve(watch: RemoteWatch, archive: Archive) -> Iterator[Lesson]:
    """Learns from the present wearer's data on this watch, and from nothing else."""
    folder, settings = archive.wearer_folder(archive.wearer), watch.settings()
    with watch.kept_listening():
        found = read_recordings(folder) if archive.has_recordings() else []
        logs = [each for each in found if not is_journal(each)]
        everything = [piece for each in found for piece in (moments(each) if is_journal(each) else [each])]
        evidence = list(noted(as_labelled(kept_moments(folder), filter(is_journal, found))))
    for learner, uses_journal in LEARNERS if found else []:
        yield from _learn_if_due(watch, archive, learner, everything if uses_journal else logs)
    # Last, since it asks what the new glance model still misses.
    behaviour = BehaviourLearner(sensitivity=settings["sensitivity"], timeout_s=settings["timeout_s"])
    yield from _learn_if_due(watch, archive, behaviour, evidence)


def _learn_if_due(
    watch: RemoteWatch, archive: Archive, learner: Learner, recordings: Sequence[Recording]
) -> Iterator[Lesson]:
    key, amount = f"{archive.wearer}/{learner.part}", sum(map(learner.amount, recordings))
    # Less than before means that the user has weeded the data, which is worth learning from.
    new = abs(amount - archive.trained_on.get(key, 0))
    if new >= learner.enough:
        yield _learn(watch, archive, learner, recordings)
        archive.trained_on[key] = amount
        archive.save_state()
    elif new:
        yield Lesson(learner.part, False, f"It has {new:.0f} new {learner.unit}, and waits for {learner.enough}.")


def _learn(watch: RemoteWatch, archive: Archive, learner: Learner, recordings: Sequence[Recording]) -> Lesson:
    current = watch.read_model()
    unwanted = taken_off(archive, learner.kind, recordings, current)
    recordings = [without(unwanted, learner.kind, each) for each in recordings]
    left_out = f" Left out until you record more, since the watch no longer has it: {', '.join(unwanted)}."
    try:
        with watch.kept_listening():
            model = learner.train(learner.usable(recordings), current)
    except CompanionError as error:
        return Lesson(learner.part, False, str(error) + left_out * bool(unwanted))
    verdict = model.verdict(learner.part)
    if verdict.better:
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{learner.part}.wwm"
        model.save(archive.wearer_folder(archive.wearer) / "models" / name)
        upload_learnt(watch, model)
        note_taught(archive, learner.kind, recordings, model)
    return Lesson(learner.part, verdict.better, verdict.comparison + left_out * bool(unwanted))

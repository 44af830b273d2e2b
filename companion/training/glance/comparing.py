"""Compares a personal model with the one that it would replace, on recordings left out of its training."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.dismissals import still_woken
from companion.evaluation.scoring import CATCH_WITHIN_S, Score, score
from companion.models import Verdict
from companion.parts.glance.detect import detect
from companion.recordings.labels import WRONG_WAKE
from companion.recordings.recording import Recording
from companion.training.glance.personal import ENOUGH_LOOKS, describe_unused, train_personal
from companion.wording import counted

_LEFT_OUT_ONE_IN = 4
_LEAST_CUT_S = 40
_WAKE_IN_MISSES = 0.5
_NOTABLY_FEWER = 0.95
_LEAST_OTHERS_KEPT = 0.8
_MOST_WAKES_LEFT_UNCHECKED = 0.05
_CHANCE_LOOKS = _CHANCE_WAKES = 1
_NOT_COMPARED = "There was too little to leave any out, so the new model has not been compared with the old one."


@dataclass(frozen=True)
class Tally:
    looks: int
    caught: int
    unasked_wakes: int

    @property
    def mistakes(self) -> float:
        """A missed look annoys more than a needless wake."""
        return self.looks - self.caught + _WAKE_IN_MISSES * self.unasked_wakes

    def fails_to_learn(self, old: "Tally") -> bool:
        """It misses most looks, or misses many and no fewer than the old model did."""
        return 2 * self.caught < self.looks or (4 * self.caught < 3 * self.looks and self.caught <= old.caught)


def train_and_compare(
    recordings: Sequence[Recording], old_table: bytes, seed: int
) -> tuple[bytes, Verdict, dict[str, Any]]:
    """A table trained on everything, the verdict on one trained without what was left out, and the counts behind it."""
    with ThreadPoolExecutor() as pool:  # the kernels release the interpreter's lock
        trial = pool.submit(_on_left_out, recordings, old_table, seed)
        personal = train_personal(recordings, seed)
        table = personal.model.to_table()
        old_on_all, new_on_all = pool.map(partial(tally, recordings), (old_table, table))
    compared = trial.result()
    old, new = compared or (Tally(0, 0, 0), Tally(0, 0, 0))

    sentences = [_compared(old, new) if compared else _NOT_COMPARED]
    sentences.append(
        f"Trained on all of the recordings, it wakes unasked {counted(new_on_all.unasked_wakes, 'time')} in them, where"
        f" the old one wakes {counted(old_on_all.unasked_wakes, 'time')}"
        + (
            f", and catches {new_on_all.caught} of their {counted(looks, 'look')}."
            if (looks := new_on_all.looks)
            else "."
        )
    )
    if personal.unused_looks:
        count = sum(personal.unused_looks.values())
        sentences.append(f"{count} of the looks could not be used: {describe_unused(personal.unused_looks)}.")
    if personal.others_kept < _NOTABLY_FEWER:
        sentences.append(
            f"On average it keeps about {personal.others_kept:.0%} of the shipped model's looks in other situations."
        )
    if poses := len(personal.model.gate.taught):
        sentences.append(
            f"It lights in {counted(poses, 'pose')} that the shipped model ignores, so over a whole day it may wake"
            " unasked more often."
        )
    failed = new.fails_to_learn(old) or new_on_all.fails_to_learn(old_on_all)
    if failed:
        sentences.append("It does not catch the looks that it was taught. Check them with `companion show`.")
    if not new_on_all.looks and new_on_all.unasked_wakes >= old_on_all.unasked_wakes:
        failed = True
        sentences.append("It gains nothing here. Record the motion that wakes it a dozen times or more.")
    deaf = personal.others_kept < _LEAST_OTHERS_KEPT
    if deaf and new_on_all.looks:
        sentences.append("That is too few. Add looks in each situation in which you wear the watch.")
    elif deaf:
        sentences.append("These wakes are too like looks to remove alone. Add a recording of your looks.")
    # Any stricter model removes some of the old one's wakes. Only the wearer's looks could show what that costs.
    only_stricter = (
        new_on_all.looks < ENOUGH_LOOKS
        and new.caught <= old.caught + _CHANCE_LOOKS
        and new_on_all.unasked_wakes < old_on_all.unasked_wakes
        and (_leaves_wakes(old, new) or _leaves_wakes(old_on_all, new_on_all))
    )
    if only_stricter and not deaf:
        sentences.append(
            "These wakes are not all one movement, so removing them may cost looks, and there are too few of yours to"
            " check that. Add a recording of your looks."
        )
    elif not (deaf or failed or new_on_all.looks):
        sentences.append("A look that is made like these wakes will be missed too.")
    unsafe = deaf or only_stricter
    verdict = Verdict.of_gains(" ".join(sentences), old.mistakes - new.mistakes)
    findings = {"old": old, "new": new, "old_on_all": old_on_all, "new_on_all": new_on_all}
    return (
        table,
        replace(verdict, better=verdict.better and not (failed or unsafe), worse=verdict.worse or unsafe),
        {name: asdict(counts) for name, counts in findings.items()}
        | {
            "unused_looks": personal.unused_looks,
            "learnt": not failed,
            "taught_poses": poses,
        },
    )


def _on_left_out(recordings: Sequence[Recording], old_table: bytes, seed: int) -> tuple[Tally, Tally] | None:
    """The old model's, and that of one trained on the rest."""
    training, left_out = leave_out(recordings)
    if not left_out:
        return None
    try:
        trial = train_personal(training, seed).model.to_table()
    except CompanionError:  # all that there is to learn was left out
        return None
    return tally(left_out, old_table), tally(left_out, trial)


def _leaves_wakes(old: Tally, new: Tally) -> bool:
    """Training removes nearly all the wakes of one movement."""
    return new.unasked_wakes > max(_MOST_WAKES_LEFT_UNCHECKED * old.unasked_wakes, _CHANCE_WAKES)


def _compared(old: Tally, new: Tally) -> str:
    if not new.looks:
        return (
            f"On motion left out of training, the new model wakes {counted(new.unasked_wakes, 'time')}, and the old"
            f" one {counted(old.unasked_wakes, 'time')}."
        )
    return (
        f"On recordings left out of training, the new model catches {new.caught} of {counted(new.looks, 'look')} with "
        f"{counted(new.unasked_wakes, 'unasked wake')}; the old one catches {old.caught} with {old.unasked_wakes}."
    )


def tally(recordings: Sequence[Recording], table: bytes, sensitivity: int = 50) -> Tally:
    scores = [score(recording, detect(recording, table, sensitivity).wakes) for recording in recordings]
    caught = [outcome.caught for each in scores for outcome in each.outcomes]
    return Tally(len(caught), sum(caught), sum(map(_unasked_wakes, scores)))


def _unasked_wakes(judged: Score) -> int:
    count = len(judged.unasked) + len(still_woken(judged))
    return min(count, 1) if _is_marked_wake(judged.recording) else count


def _is_marked_wake(recording: Recording) -> bool:
    """Such a moment is played several times over for training, but it happened once."""
    return [span.name for span in recording.scenarios] == [WRONG_WAKE]


def leave_out(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Every fourth recording with looks, and of those without. Given fewer, the last quarter of each."""
    with_looks = [recording for recording in recordings if recording.looks]
    without = [recording for recording in recordings if not recording.looks]
    training: list[Recording] = []
    left_out: list[Recording] = []
    for group in with_looks, without:
        for number, recording in enumerate(group, 1):
            if len(group) >= _LEFT_OUT_ONE_IN:
                (training if number % _LEFT_OUT_ONE_IN else left_out).append(recording)
            elif len(recording.looks) >= _LEFT_OUT_ONE_IN or (
                not recording.looks and recording.recorded_s > _LEAST_CUT_S and not _is_marked_wake(recording)
            ):
                before, after = _cut(recording)
                training.append(before)
                left_out.append(after)
            else:
                training.append(recording)
    return training, left_out


def _cut(recording: Recording) -> tuple[Recording, Recording]:
    looks = sorted(recording.looks, key=lambda look: look.in_view_s)
    kept = len(looks) - len(looks) // _LEFT_OUT_ONE_IN
    times_s = recording.times_s()
    cut = len(times_s) - len(times_s) // _LEFT_OUT_ONE_IN
    if looks:
        last, following = looks[kept - 1 : kept + 1]
        cut_s = min(last.until_s + CATCH_WITHIN_S, (last.in_view_s + following.in_view_s) / 2)
        cut = int(np.searchsorted(times_s, cut_s).clip(1, len(times_s) - 1))
    earlier = [(index, start_s) for index, start_s in recording.run_starts if index < cut]
    later = [(0, times_s[cut])] + [(index - cut, start_s) for index, start_s in recording.run_starts if index > cut]
    return (
        replace(recording, accel_mg=recording.accel_mg[:cut], gyro=None, run_starts=earlier, looks=looks[:kept]),
        replace(recording, accel_mg=recording.accel_mg[cut:], gyro=None, run_starts=later, looks=looks[kept:]),
    )

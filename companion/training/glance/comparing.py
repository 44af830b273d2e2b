"""Compares a personal model with the one that it would replace, on recordings left out of its training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from companion.evaluation.scoring import CATCH_WITHIN_S, score
from companion.models import Verdict
from companion.parts.glance.detect import detect
from companion.recordings.recording import Recording

_LEFT_OUT_ONE_IN = 4
_WAKE_IN_MISSES = 0.5


@dataclass(frozen=True)
class Tally:
    looks: int
    caught: int
    unasked_wakes: int

    @property
    def mistakes(self) -> float:
        """A missed look annoys more than a needless wake."""
        return self.looks - self.caught + _WAKE_IN_MISSES * self.unasked_wakes


def judge(old: Tally, new: Tally) -> Verdict:
    return Verdict.of_gains(
        f"On recordings left out of training, the new model catches {new.caught} of {new.looks} looks with "
        f"{new.unasked_wakes} unasked wakes; the old one catches {old.caught} with {old.unasked_wakes}.",
        old.mistakes - new.mistakes,
    )


def tally(recordings: Sequence[Recording], table: bytes) -> Tally:
    scores = [score(recording, detect(recording, table).wakes) for recording in recordings]
    caught = [outcome.caught for each in scores for outcome in each.outcomes]
    return Tally(len(caught), sum(caught), sum(len(each.unasked) for each in scores))


def leave_out(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Every fourth recording with looks, and of those without. Given fewer, the last quarter of each one's looks."""
    with_looks = [recording for recording in recordings if recording.looks]
    without = [recording for recording in recordings if not recording.looks]
    training: list[Recording] = []
    left_out: list[Recording] = []
    for group in with_looks, without:
        for number, recording in enumerate(group, 1):
            if len(group) >= _LEFT_OUT_ONE_IN:
                (training if number % _LEFT_OUT_ONE_IN else left_out).append(recording)
            elif len(recording.looks) >= _LEFT_OUT_ONE_IN:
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
    cut_s = min(looks[kept - 1].until_s + CATCH_WITHIN_S, (looks[kept - 1].in_view_s + looks[kept].in_view_s) / 2)
    cut = int(np.searchsorted(times_s, cut_s).clip(1, len(times_s) - 1))
    earlier = [(index, start_s) for index, start_s in recording.run_starts if index < cut]
    later = [(0, times_s[cut])] + [(index - cut, start_s) for index, start_s in recording.run_starts if index > cut]
    return (
        replace(recording, accel_mg=recording.accel_mg[:cut], gyro=None, run_starts=earlier, looks=looks[:kept]),
        replace(recording, accel_mg=recording.accel_mg[cut:], gyro=None, run_starts=later, looks=looks[kept:]),
    )

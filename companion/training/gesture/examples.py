"""The labelled gestures of some recordings, and the motion around them, as the matcher's frames."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from companion.errors import CompanionError
from companion.parts.gesture.detect import find_gestures, frames_of
from companion.parts.gesture.table import Frames
from companion.people import person_of
from companion.recordings.cutting import cut
from companion.recordings.recording import Recording, Samples, Span
from shared_spec.frame import RATE_HZ
from wristwake.gesture_table import MAX_STEPS
from wristwake.kernels.gesture import FRAME_SAMPLES

_BEFORE_SAMPLES = 12
_AFTER_SAMPLES = 24
_MOVING_SHARE = 0.12  # of the farthest that the wrist goes
_LEAST_MOVEMENT_MG = 120
_LONGEST_SAMPLES = (MAX_STEPS - 2) * FRAME_SAMPLES


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    person: str
    place: str  # for the user to find it
    views: tuple[Frames, ...]  # with the motion either side, once for each sample that a frame may start at
    movement: slice  # of the first view
    sets_off: frozenset[str]  # these built-in gestures

    @property
    def frames(self) -> Frames:
        return self.views[0][self.movement]


def gather_examples(recordings: Sequence[Recording], wrist: str) -> tuple[list[Example], list[str]]:
    """As they would be made on that wrist, and why any label was of no use."""
    examples, unused = [], []
    for recording in recordings:
        for label in dict.fromkeys(recording.gestures):  # a repeated row would be tested on itself
            place = f"{label.name} at {label.from_s:.1f} s of {recording.name}"
            try:
                examples.append(_example(recording, label, place, is_other_wrist(recording, wrist)))
            except CompanionError as error:
                unused.append(f"{place} {error}")
    return examples, unused


def is_other_wrist(recording: Recording, wrist: str) -> bool:
    return bool(wrist and recording.wrist and recording.wrist != wrist)


def _example(recording: Recording, label: Span, place: str, mirrored: bool) -> Example:
    samples, first, end = _around(recording, label)
    smooth = uniform_filter1d(samples[first:end].astype(float), 3, axis=0, mode="nearest")
    leaving, arriving = (np.linalg.norm(smooth - smooth[at], axis=1) for at in (0, -1))
    if leaving.max() < _LEAST_MOVEMENT_MG:
        raise CompanionError("holds no movement")
    end -= int(np.argmax(arriving[::-1] > _MOVING_SHARE * arriving.max()))
    first += int(np.argmax(leaving > _MOVING_SHARE * leaving.max()))
    if end - first > _LONGEST_SAMPLES:
        raise CompanionError(f"moves for {(end - first) / RATE_HZ:.1f} s, and a gesture should take at most 3")
    # From the frame that first feels the movement to the one that is centred on its end.
    start = max(first - 2, 0) // FRAME_SAMPLES
    movement = slice(start, max((end + 3) // FRAME_SAMPLES, start + 3) + 1)
    views = tuple(frames_of(samples[phase:], mirrored) for phase in range(FRAME_SAMPLES))
    sets_off = frozenset(each.name for each in find_gestures(Recording("", samples)))
    return Example(label.name, person_of(recording), place, views, movement, sets_off)


def _around(recording: Recording, label: Span) -> tuple[Samples, int, int]:
    """Samples from before the label to after it, and its place in them. Where its run ends, the wrist stays still."""
    starts = recording.run_starts
    number = max(bisect_right(starts, (label.from_s + label.to_s) / 2, key=lambda start: start[1]) - 1, 0)
    index, start_s = starts[number]
    run = recording.accel_mg[index : starts[number + 1][0] if number + 1 < len(starts) else None]
    first, end = (int(np.clip(round((at_s - start_s) * RATE_HZ), 0, len(run))) for at_s in (label.from_s, label.to_s))
    if end - first < FRAME_SAMPLES:
        raise CompanionError("holds no samples")
    places = np.arange(first - _BEFORE_SAMPLES, end + _AFTER_SAMPLES).clip(0, len(run) - 1)
    return run[places], _BEFORE_SAMPLES, _BEFORE_SAMPLES + end - first


def dismissed_motion(recordings: Sequence[Recording], name: str, wrist: str) -> Frames:
    """What a review said was not this gesture, once for each sample that a frame may start at."""
    pieces = [
        cut(each, span.from_s - (_AFTER_SAMPLES + phase) / RATE_HZ, span.to_s + _AFTER_SAMPLES / RATE_HZ)
        for each in recordings
        for span in each.dismissed
        if span.name == name
        for phase in range(FRAME_SAMPLES)
    ]
    return other_motion(pieces, wrist)


def other_motion(recordings: Sequence[Recording], wrist: str) -> Frames:
    """All that is not labelled as a gesture, end to end. Frames that match nothing stand between the pieces."""
    barrier = np.zeros((8, 9), np.uint8)
    pieces = [barrier]
    for recording in recordings:
        labels = np.array([(each.from_s, each.to_s) for each in recording.gestures]).reshape(-1, 2)
        for run, start_s in recording.runs():
            frames = frames_of(recording.accel_mg[run], is_other_wrist(recording, wrist))
            covered = ((labels - start_s) * RATE_HZ / FRAME_SAMPLES + [0, 3]).astype(int).clip(0, len(frames))
            for first, end in covered[covered[:, 0] < covered[:, 1]]:
                frames[first:end] = 0
            pieces += [frames, barrier]
    return np.concatenate(pieces)

"""The day on which rules are compared: 8 h asleep, 1 h driving and 15 h at work, with five 3 s looks a waking hour."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from companion.evaluation.energy import Usage, added_up
from companion.recordings.recording import Look, Recording
from companion.recordings.resample import to_samples
from companion.wearer.habits import Looker
from shared_spec.frame import RATE_HZ

HOURS = {"sleep": 8, "driving": 1, "shifts": 15}
LOOKS_AN_HOUR = 5
LOOK_S = 3.0

_POSTURES = {"sleep": (), "driving": ("driving",), "shifts": ("on foot", "seated")}
_PIECE_SAMPLES = 12 * RATE_HZ
_LEAD_SAMPLES = 2 * RATE_HZ


def has_standard_day(recordings: Sequence[Recording]) -> bool:
    return HOURS.keys() <= {recording.dataset for recording in recordings}


def standard_day(recordings: Sequence[Recording], count: Callable[[Recording], dict[str, Usage]]) -> dict[str, Usage]:
    """Every hour of each set is counted, and the set is then scaled to its hours of the day."""
    parts = []
    for dataset, hours in HOURS.items():
        chosen = [recording for recording in recordings if recording.dataset == dataset]
        counted = added_up(
            count(with_looks(recording, seed, _POSTURES[dataset])) for seed, recording in enumerate(chosen)
        )
        parts.append({rule: usage.lasting(3600 * hours) for rule, usage in counted.items()})
    return added_up(parts)


def with_looks(recording: Recording, seed: int, postures: Sequence[str], an_hour: int = LOOKS_AN_HOUR) -> Recording:
    """Simulated looks in real motion, each at the first moment from which one can start."""
    if not postures:
        return recording
    wearer = Looker(seed, recording.wrist or "left")
    accel_mg, looks = np.array(recording.accel_mg), list[Look]()
    apart = 3600 * RATE_HZ // an_hour
    due = apart // 2
    for run, start_s in recording.runs():
        at = max(due, run.start)
        while at + _PIECE_SAMPLES <= run.stop:
            piece = slice(at, at + _PIECE_SAMPLES)
            if made := wearer.look_over(accel_mg[piece], _LEAD_SAMPLES, postures[len(looks) % len(postures)], LOOK_S):
                accel_mg[piece] = to_samples(made.accel_mg, 1)
                piece_s = start_s + (at - run.start) / RATE_HZ
                looks.append(Look(piece_s + made.in_view_s, piece_s + made.until_s, "simulated"))
                due += apart
            at = max(due, at + _PIECE_SAMPLES)
    return replace(recording, accel_mg=accel_mg, looks=looks)

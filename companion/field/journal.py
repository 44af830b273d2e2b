"""Turns a watch's journal into a recording with one run for each telling moment, and infers its labels."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from companion.field.journal_entries import Moment, split_entries
from companion.models import load_model
from companion.recordings import wall_time
from companion.recordings.labels import JOURNAL_SCENARIOS, WRONG_WAKE
from companion.recordings.placing import angle_deg
from companion.recordings.recording import Look, Recording, Samples, Span
from companion.wording import counted
from shared_spec.frame import RATE_HZ
from shared_spec.journal_file import CONFIRMED, DROPPED, ENTRY_BYTES, MISSED, WRONG
from shared_spec.model_file import GLANCE

KINDS = dict(zip((MISSED, DROPPED, CONFIRMED, WRONG), JOURNAL_SCENARIOS, strict=True))

_APART_S = 10  # between the starts of moments, whatever the clock showed
_SMOOTH_SAMPLES = 5
_HELD_SAMPLES = 10
_LEAST_LEAD_SAMPLES = 25
_LEAST_TURN_DEG = 20
_READABLE_WITHIN_DEG = 35
_HANGING_SHARE = 0.92  # of gravity along the forearm; any other pose may be taught
_LEAD_SAMPLES = 40 * RATE_HZ
_OPENING_SAMPLES = 20
_REPEATS = 4
_ENTRY_ROWS = 128  # a longer moment was marked in `live`
_HELD_WAKE_S = 1
_PAUSE_SAMPLES = 3 * RATE_HZ


def read_journal(data: bytes, name: str = "") -> Recording:
    """Raises ValueError for a later format. A damaged moment is left out, as is a press that shows no look."""
    entries, damaged_bytes = split_entries(data)
    if damaged := -(-damaged_bytes // ENTRY_BYTES):
        warnings.warn(f"{name} has {counted(damaged, 'damaged moment')}, left out.", stacklevel=2)
    recording = Recording(name, np.empty((0, 3), np.int16), run_starts=[])
    kept: list[Moment] = []
    kept_samples = 0
    for moment in entries:
        if moment.kind not in KINDS:
            continue
        start_s = _APART_S * len(kept)
        end_s = start_s + len(moment.motion) / RATE_HZ
        if moment.kind in (MISSED, CONFIRMED):
            if (in_view := came_into_view(moment.motion)) is None:
                continue
            recording.looks.append(Look(start_s + in_view / RATE_HZ, end_s, "inferred", True, KINDS[moment.kind]))
        recording.scenarios.append(Span(KINDS[moment.kind], start_s, end_s))
        recording.run_starts.append((kept_samples, start_s))
        kept.append(moment)
        kept_samples += len(moment.motion)
    recording.accel_mg = np.concatenate([recording.accel_mg, *(moment.motion for moment in kept)])
    recording.run_starts = recording.run_starts or [(0, 0.0)]
    wall_time.set_clock(recording, [(_APART_S * number, moment.began) for number, moment in enumerate(kept)])
    for maker in ("board", "release", "model"):
        setattr(recording, maker, " ".join(dict.fromkeys(filter(None, (getattr(moment, maker) for moment in kept)))))
    return recording


def moments(journal: Recording) -> Iterator[Recording]:
    """One by one, so that each stays on its side of a training's split as the journal grows."""
    for run, start_s in journal.runs():
        motion = journal.accel_mg[run]
        # The detector also weighs the last half minute, which the journal lacks. More of the opening stands in for it.
        lead = np.pad(motion[:_OPENING_SAMPLES], ((_LEAD_SAMPLES, 0), (0, 0)), "reflect")[:_LEAD_SAMPLES]
        later_s = _LEAD_SAMPLES / RATE_HZ - start_s
        looks = [
            replace(look, in_view_s=look.in_view_s + later_s, until_s=look.until_s + later_s)
            for look in journal.looks
            if start_s <= look.in_view_s < start_s + len(motion) / RATE_HZ
        ]
        kinds = [
            Span(span.name, span.from_s + later_s, span.to_s + later_s)
            for span in journal.scenarios
            if start_s <= (span.from_s + span.to_s) / 2 < start_s + len(motion) / RATE_HZ
        ]
        pieces = [lead, motion]
        if not looks and len(motion) < _ENTRY_ROWS and _follows_a_held_wake(np.concatenate(pieces)):
            continue
        if not looks and any(span.name == WRONG_WAKE for span in kinds):
            # Done again and again, as sips are, or the trees would learn to refuse it only after so calm a lead.
            back = np.linspace(motion[-1], lead[-_PAUSE_SAMPLES], RATE_HZ).astype(np.int16)
            pieces += [back, lead[-_PAUSE_SAMPLES:], motion] * _REPEATS
        moment = Recording("", np.concatenate(pieces), looks=looks, all_looks_labelled=not looks)
        yield replace(moment, scenarios=kinds, person=journal.person, dataset=journal.dataset)


def _follows_a_held_wake(motion: Samples) -> bool:
    """Lowering the arm can light the screen again. The look before it must not be unlearned with that wake."""
    from companion.parts.glance.detect import detect  # slow, and fetching a journal has no use for it

    wakes = detect(Recording("", motion), _shipped_table()).wakes
    return bool(np.any(np.diff(wakes[:-1]) >= _HELD_WAKE_S))


@cache
def _shipped_table() -> bytes:
    return load_model().tables[GLANCE]


def came_into_view(motion: Samples) -> int | None:
    """The sample from which the wrist stays near the pose that it ends in; None unless it was raised to be read."""
    padded = np.pad(motion.astype(np.float64), ((_SMOOTH_SAMPLES // 2,) * 2, (0, 0)), "edge")
    smooth = np.lib.stride_tricks.sliding_window_view(padded, _SMOOTH_SAMPLES, axis=0).mean(axis=2)
    pose = np.median(smooth[-_HELD_SAMPLES:], axis=0)
    if abs(pose[0]) > _HANGING_SHARE * np.linalg.norm(pose):
        return None
    away_deg = angle_deg(smooth, pose)[:-3]  # the press itself jolts the watch
    turned = np.flatnonzero(away_deg > _LEAST_TURN_DEG)
    if not len(turned):
        return None
    turn_deg = away_deg[max(turned[-1] - RATE_HZ * 3 // 2, 0) : turned[-1] + 1].max()
    in_view = int(np.flatnonzero(away_deg > min(_READABLE_WITHIN_DEG, turn_deg / 2))[-1]) + 1
    return in_view if _LEAST_LEAD_SAMPLES <= in_view <= len(motion) - _HELD_SAMPLES else None

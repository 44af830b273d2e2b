"""Turns a watch's journal into a recording with one run for each telling moment, and infers its labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from companion.recordings.placing import angle_deg
from companion.recordings.recording import Look, Recording, Samples, Span
from shared_spec import journal_file
from shared_spec.frame import RATE_HZ

KINDS = {
    journal_file.MISSED: "missed look",
    journal_file.DROPPED: "dropped wake",
    journal_file.CONFIRMED: "confirmed wake",
}

_APART_S = 10  # between the starts of moments; the journal keeps no times
_SMOOTH_SAMPLES = 5
_HELD_SAMPLES = 10
_LEAST_LEAD_SAMPLES = 25
_LEAST_TURN_DEG = 20
_READABLE_WITHIN_DEG = 35
_LEAD_SAMPLES = 40 * RATE_HZ
_OPENING_SAMPLES = 20


def read_journal(data: bytes, name: str = "") -> Recording:
    """Raises ValueError if it is no journal of a known version. A press that shows no look is left out."""
    if len(data) % journal_file.ENTRY_BYTES:
        raise ValueError("it is not a Wristwake journal")
    entries = np.frombuffer(data, "<i2").astype(np.int16).reshape(-1, journal_file.ENTRY_BYTES // 6, 3)
    if unknown := set(entries[:, 0, 0].tolist()) - {journal_file.VERSION}:
        raise ValueError(
            f"it is in journal format {max(unknown)}, and this release reads format {journal_file.VERSION}"
        )
    recording = Recording(name, np.empty((0, 3), np.int16), run_starts=[])
    kept: list[Samples] = []
    for entry in entries:
        kind, motion = int(entry[0, 1]), entry[1:]
        start_s = _APART_S * len(kept)
        end_s = start_s + len(motion) / RATE_HZ
        if kind in (journal_file.MISSED, journal_file.CONFIRMED):
            if (in_view := came_into_view(motion)) is None:
                continue
            recording.looks.append(Look(start_s + in_view / RATE_HZ, end_s, "inferred", True, KINDS[kind]))
        elif kind != journal_file.DROPPED:
            continue
        recording.scenarios.append(Span(KINDS[kind], start_s, end_s))
        recording.run_starts.append((len(kept) * len(motion), start_s))
        kept.append(motion)
    recording.accel_mg = np.concatenate([recording.accel_mg, *kept])
    recording.run_starts = recording.run_starts or [(0, 0.0)]
    return recording


def is_journal(recording: Recording) -> bool:
    """A journal's labels name the kind of each moment."""
    return any(span.name in KINDS.values() for span in recording.scenarios)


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
        moment = Recording("", np.concatenate([lead, motion]), looks=looks, all_looks_labelled=not looks)
        yield replace(moment, person=journal.person, dataset=journal.dataset)


def came_into_view(motion: Samples) -> int | None:
    """The sample from which the wrist stays near the pose that it ends in; None unless it was raised to be read."""
    padded = np.pad(motion.astype(np.float64), ((_SMOOTH_SAMPLES // 2,) * 2, (0, 0)), "edge")
    smooth = np.lib.stride_tricks.sliding_window_view(padded, _SMOOTH_SAMPLES, axis=0).mean(axis=2)
    pose = np.median(smooth[-_HELD_SAMPLES:], axis=0)
    x_mg, y_mg, z_mg = pose
    if abs(x_mg) > 750 or y_mg < -300 or max(y_mg, z_mg) < 450:
        return None
    away_deg = angle_deg(smooth, pose)[:-3]  # the press itself jolts the watch
    turned = np.flatnonzero(away_deg > _LEAST_TURN_DEG)
    if not len(turned):
        return None
    turn_deg = away_deg[max(turned[-1] - RATE_HZ * 3 // 2, 0) : turned[-1] + 1].max()
    in_view = int(np.flatnonzero(away_deg > min(_READABLE_WITHIN_DEG, turn_deg / 2))[-1]) + 1
    return in_view if _LEAST_LEAD_SAMPLES <= in_view <= len(motion) - _HELD_SAMPLES else None

"""Turns a watch's journal into a recording with one run for each telling moment, and infers its labels."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from companion.recordings.labels import JOURNAL_SCENARIOS, WRONG_WAKE
from companion.recordings.placing import angle_deg
from companion.recordings.recording import Look, Recording, Samples, Span
from shared_spec import journal_file
from shared_spec.frame import RANGE_MG, RATE_HZ
from shared_spec.journal_file import CONFIRMED, DROPPED, ENTRY_BYTES, MISSED, WITHDRAWN, WRONG

KINDS = dict(zip((MISSED, DROPPED, CONFIRMED, WRONG), JOURNAL_SCENARIOS, strict=True))

# A version, a kind and a small count. Entries are found by this, since a write that was cut short shifts the rest.
_HEADER = re.compile(rb"(?=[\x01\x02]\x00[%s]\x00.\x00)" % bytes([*KINDS, WITHDRAWN]), re.DOTALL)
_LARGEST_MG = 2 * RANGE_MG
_APART_S = 10  # between the starts of moments; the journal keeps no times
_SMOOTH_SAMPLES = 5
_HELD_SAMPLES = 10
_LEAST_LEAD_SAMPLES = 25
_LEAST_TURN_DEG = 20
_READABLE_WITHIN_DEG = 35
_HANGING_SHARE = 0.92  # of gravity along the forearm; any other pose may be taught
_LEAD_SAMPLES = 40 * RATE_HZ
_OPENING_SAMPLES = 20
_REPEATS = 4
_PAUSE_SAMPLES = 3 * RATE_HZ


def split_entries(data: bytes) -> tuple[list[tuple[int, Samples]], int]:
    """Each whole entry's kind and motion, and how many bytes are in none. Raises ValueError for a later format."""
    starts = [match.start() for match in _HEADER.finditer(data)]
    entries, free_from = [], 0
    for at, next_at in pairwise([*starts, len(data)]):
        if at < free_from or at + ENTRY_BYTES > len(data):
            continue
        rows = np.frombuffer(data[at : at + ENTRY_BYTES], "<i2").astype(np.int16).reshape(-1, 3)
        if rows[0, 0] == 1:  # it has no checksum, so only a cut or an impossible sample shows
            motion = rows[1:]
            whole = next_at >= at + ENTRY_BYTES and np.abs(motion.astype(int)).max() <= _LARGEST_MG
        else:
            motion, whole = rows[1:-1], _holds_checksum(data[at : at + ENTRY_BYTES])
        if whole:
            entries.append((int(rows[0, 1]), motion))
            free_from = at + ENTRY_BYTES
    for at in range(0, len(data) - ENTRY_BYTES + 1, ENTRY_BYTES):
        version = int.from_bytes(data[at : at + 2], "little")
        if version > journal_file.VERSION and _holds_checksum(data[at : at + ENTRY_BYTES]):
            raise ValueError(f"it is in journal format {version}, and this release reads format {journal_file.VERSION}")
    return entries, len(data) - ENTRY_BYTES * len(entries)


def _holds_checksum(entry: bytes) -> bool:
    *halfwords, written = np.frombuffer(entry, "<u2").tolist()
    check = 1
    for halfword in halfwords:
        check = (check * journal_file.CHECK_FACTOR + halfword) % journal_file.CHECK_MODULUS
    return bool(check == written and halfwords[-2:] == [0, 0])


def read_journal(data: bytes, name: str = "") -> Recording:
    """Raises ValueError for a later format. A damaged moment is left out, as is a press that shows no look."""
    entries, damaged_bytes = split_entries(data)
    if damaged := -(-damaged_bytes // ENTRY_BYTES):
        warnings.warn(f"{name} has {damaged} damaged moment{'s' * (damaged > 1)}, left out.", stacklevel=2)
    recording = Recording(name, np.empty((0, 3), np.int16), run_starts=[])
    kept: list[Samples] = []
    kept_samples = 0
    for kind, motion in entries:
        if kind == WITHDRAWN:
            continue
        start_s = _APART_S * len(kept)
        end_s = start_s + len(motion) / RATE_HZ
        if kind in (MISSED, CONFIRMED):
            if (in_view := came_into_view(motion)) is None:
                continue
            recording.looks.append(Look(start_s + in_view / RATE_HZ, end_s, "inferred", True, KINDS[kind]))
        recording.scenarios.append(Span(KINDS[kind], start_s, end_s))
        recording.run_starts.append((kept_samples, start_s))
        kept.append(motion)
        kept_samples += len(motion)
    recording.accel_mg = np.concatenate([recording.accel_mg, *kept])
    recording.run_starts = recording.run_starts or [(0, 0.0)]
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
        if any(span.name == WRONG_WAKE for span in kinds):
            # Done again and again, as sips are, or the trees would learn to refuse it only after so calm a lead.
            back = np.linspace(motion[-1], lead[-_PAUSE_SAMPLES], RATE_HZ).astype(np.int16)
            pieces += [back, lead[-_PAUSE_SAMPLES:], motion] * _REPEATS
        moment = Recording("", np.concatenate(pieces), looks=looks, all_looks_labelled=not looks)
        yield replace(moment, scenarios=kinds, person=journal.person, dataset=journal.dataset)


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

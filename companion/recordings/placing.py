"""Places a label from its cues and the change in motion. It knows nothing of what a look or a gesture should be."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from companion.recordings.recording import Look, Recording, Span
from companion.recordings.resample import Floats
from companion.recordings.sequences import GESTURE_S
from shared_spec.frame import RATE_HZ

BEFORE_S = 2.0  # of motion needed before the cue to look, and after the cue to lower
AFTER_S = 1.5

_HELD_S = 1.0
_SMOOTH_SAMPLES = 5
_READABLE_WITHIN_DEG = 35
_LEAST_TURN_DEG = 15
_STAY_SAMPLES = 12

_LONGEST_GESTURE_S = 3.0
_BLUR_S = 0.3  # that smoothing adds to a label
_SHORTEST_GESTURE_SAMPLES = 8
_EARLY_S = 0.4  # by which a wearer may beat the cue
_PAUSE_SAMPLES = 12  # a longer stillness in the resting pose parts two movements
_HELD_AWAY_DEG = 20
_STIR_MG = (35, 70)  # the least change that is movement: from one sample to the next, and over a fifth of a second
_TYPING_MG = (180, 100)  # typing may raise that so far, or to a share of the movement's peak
_TYPING_SHARE = 0.4
_TYPING_QUANTILE = 0.9  # of the changes around the movement
_CLEAR_SAMPLES = 5  # between a movement and what is around it
_ABOVE_USUAL = 1.8
_LEAST_PEAK = 1.8
_EDGE_SHARE = 0.1  # of the peak, below which a brisk arm is only settling


def place_look(recording: Recording, cue_s: float, lower_s: float, scenario: str = "") -> Look | None:
    """The look made between the cue to look and the cue to lower; None if the arm did not answer.

    The pose just before the second cue is taken to be the one in view. The look starts when the wrist comes near
    that pose to stay, and ends when it leaves. One that a gap cuts into is kept, but not scored.
    """
    times_s = recording.times_s()
    window = slice(*np.searchsorted(times_s, [cue_s - BEFORE_S, lower_s + AFTER_S]))
    times_s, accel = times_s[window], recording.accel_mg[window].astype(np.float64)
    before = times_s < cue_s + 0.1
    held = (times_s >= max(lower_s - _HELD_S, (cue_s + lower_s) / 2)) & (times_s < lower_s)
    if before.sum() < _SMOOTH_SAMPLES or held.sum() < _SMOOTH_SAMPLES:
        return None
    smooth = _smoothed(accel, _SMOOTH_SAMPLES)
    pose = np.median(smooth[held], axis=0)
    away_deg = angle_deg(smooth, pose)
    wobble_deg = float(np.median(away_deg[held]))
    turn_deg = float(angle_deg(accel[before][-RATE_HZ:].mean(axis=0), pose))
    calmed = np.median(away_deg[before]) > max(_LEAST_TURN_DEG, 3 * wobble_deg)
    if turn_deg < max(_LEAST_TURN_DEG, 1.5 * wobble_deg) and not calmed:
        return None

    near = away_deg < min(_READABLE_WITHIN_DEG, max(turn_deg / 2, _LEAST_TURN_DEG, 2 * wobble_deg))
    stays = np.convolve(near, np.ones(_STAY_SAMPLES))[_STAY_SAMPLES - 1 :] >= _STAY_SAMPLES - 2
    arrivals = np.flatnonzero(near & stays & (times_s >= cue_s) & (times_s < lower_s))
    if not len(arrivals):
        return None
    gone = away_deg > max(_LEAST_TURN_DEG, 3 * wobble_deg)
    leavings = np.flatnonzero(gone & (times_s >= lower_s))
    in_view_s, until_s = times_s[arrivals[0]], times_s[leavings[0] if len(leavings) else -1]
    unbroken = np.diff(times_s[(times_s > cue_s - 1) & (times_s <= until_s)]).max() < 1.5 / RATE_HZ
    scored = bool(unbroken and until_s - in_view_s >= 0.8)
    return Look(round(float(in_view_s), 2), round(float(max(until_s, in_view_s + 0.04)), 2), "cue", scored, scenario)


def place_gesture(recording: Recording, cue_s: float, stop_s: float, name: str) -> tuple[Span | None, str]:
    """The gesture made between two cues, if there was one, and anything that the wearer should be told about it.

    It is the largest movement that stands out from what the wrist does around it. A pause belongs to it if it is
    brief, or if the wrist is held away from its resting pose and then comes back, as in a sip.
    """
    times_s = recording.times_s()
    window = slice(*np.searchsorted(times_s, [cue_s - BEFORE_S, stop_s + AFTER_S]))
    times_s, accel = times_s[window], recording.accel_mg[window].astype(np.float64)
    before = times_s < cue_s
    if min(before.sum(), (~before).sum()) < _SMOOTH_SAMPLES:
        return None, f"The motion around the cue at {cue_s:.1f} s was lost, so it has no label."
    changes_mg = _changes_mg(accel)
    usual_mg = np.median(changes_mg[before], axis=0)
    least_mg = np.maximum(_STIR_MG, _ABOVE_USUAL * usual_mg)
    away = angle_deg(accel, np.median(accel[before], axis=0)) > _HELD_AWAY_DEG

    def largest(edge_mg: ArrayLike) -> tuple[int, int] | None:
        unrest = (changes_mg / np.maximum(least_mg, edge_mg)).max(axis=1) * (times_s >= cue_s - _EARLY_S)
        movements = [(first, end) for first, end in _movements(unrest, away) if times_s[first] < stop_s]
        return max(movements, key=lambda each: unrest[each[0] : each[1]].sum(), default=None)

    found = largest(0)
    # Typing comes in bursts, of which the usual change says little. So on a busy wrist, look again above those.
    if found and (changes_mg[before] > _STIR_MG).any():
        first, end = largest(_TYPING_MG) or found
        around_mg = np.delete(changes_mg, np.s_[max(first - _CLEAR_SAMPLES, 0) : end + _CLEAR_SAMPLES], axis=0)
        bursts_mg = _ABOVE_USUAL * np.quantile(np.vstack([around_mg, usual_mg]), _TYPING_QUANTILE, axis=0)
        found = largest(
            np.minimum(bursts_mg, np.maximum(_TYPING_MG, _TYPING_SHARE * changes_mg[first:end].max(axis=0)))
        )
    if not found:
        seen = "Nothing moved" if (changes_mg < 2 * np.array(_STIR_MG)).all() else "No movement stood out from the rest"
        return None, f"{seen} after the cue at {cue_s:.1f} s, so it has no label."
    first, end = found
    if end > len(times_s) - _PAUSE_SAMPLES and times_s[-1] < stop_s - _EARLY_S:
        return None, f"The recording stops during the {name} at {times_s[first]:.1f} s, so it has no label."
    spare = max(_SHORTEST_GESTURE_SAMPLES - (end - first), 0)
    first = max(first - spare // 2, 0)
    last = min(end + (spare + 1) // 2, len(times_s)) - 1
    span = Span(name, round(float(times_s[first]), 2), round(float(times_s[last]) + 1 / RATE_HZ, 2))
    if (took_s := span.to_s - span.from_s) > _LONGEST_GESTURE_S + _BLUR_S:
        return span, f"The {name} at {span.from_s:.1f} s took {took_s:.1f} s. Keep it within {_LONGEST_GESTURE_S:g} s."
    return span, ""


def place_gestures(recording: Recording, cues_s: list[float], stops_s: list[float], name: str) -> list[Span]:
    """For a recording that is already whole. What the wearer should be told goes by `warnings`."""
    gestures = []
    for cue_s in cues_s:
        stop_s = min((time_s for time_s in stops_s if time_s > cue_s), default=cue_s + GESTURE_S)
        gesture, remark = place_gesture(recording, cue_s, stop_s, name)
        gestures += [gesture] if gesture else []
        if remark:
            warnings.warn(f"{recording.name}: {remark}", stacklevel=2)
    return gestures


def _changes_mg(accel: Floats) -> Floats:
    """Two columns, since a knock shows from sample to sample, and a slow lift only over several."""
    slopes = np.gradient(_smoothed(accel, _SMOOTH_SAMPLES), axis=0) * _SMOOTH_SAMPLES
    return _smoothed(np.linalg.norm([np.diff(accel, axis=0, prepend=accel[:1]), slopes], axis=2).T, 3)


def _movements(unrest: Floats, away: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Each one's first sample and the sample after its last. An unrest of 1 is the edge of a movement."""
    stirs = unrest > max(1, _EDGE_SHARE * unrest.max())
    joined: list[tuple[int, int]] = []
    for first, end in np.flatnonzero(np.diff(stirs, prepend=False, append=False)).reshape(-1, 2).tolist():
        if unrest[first:end].max() < _LEAST_PEAK and not away[first:end].any():
            continue
        pause = slice(joined[-1][1], first) if joined else None
        comes_back = not away[end : end + RATE_HZ].all()
        if pause and (first - pause.start <= _PAUSE_SAMPLES or (away[pause].all() and comes_back)):
            first = joined.pop()[0]
        joined.append((first, end))
    return [(first, end) for first, end in joined if unrest[first:end].max() >= _LEAST_PEAK]


def _smoothed(values: Floats, samples: int) -> Floats:
    padded = np.pad(values, ((samples // 2,) * 2, (0, 0)), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, samples, axis=0).mean(axis=2)


def angle_deg(vectors: Floats, pose: Floats) -> Floats:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(vectors, pose), axis=-1), vectors @ pose))

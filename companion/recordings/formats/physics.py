"""What motion shows of how it was read. Gravity lies on a sphere about zero, and a watch is worn with its face out.

`seconds` are (n, samples, 3), as `units.sample_seconds` gives them.
"""

import math
from typing import NamedTuple

import numpy as np

from companion.recordings.formats.units import sample_seconds
from companion.recordings.recording import Recording
from companion.recordings.resample import Floats
from shared_spec.frame import RATE_HZ

_CALM = 0.15  # of a second's mean: it wobbles less than this while the arm is held
_ON_SPHERE = 0.04  # of the radius: a cheap sensor's poses stray by a few hundredths
_MIDDLES = 2.0 ** np.arange(5, 16) - 0.5  # of unsigned counts of 6 to 16 bits
_DIAGONAL_DEG = 28  # a ±1.5 g sensor's unsigned counts stay this near the diagonal
_MOVING_MG = 25
_FACING_MG = 500


class Gravity(NamedTuple):
    typical: float  # the length of a second's mean
    low: float  # that of the fifth of the seconds with least
    size: float  # the length of a single sample
    calm: float | None  # the length while the arm is held, if it ever is
    only_turns: bool  # single samples keep their length, as gravity does on a turning wrist

    def is_absent(self, unit_known: bool) -> bool:
        """Gravity outlasts averaging, and does not come and go. A size that only happens to fit a unit proves less."""
        if self.only_turns:
            return False
        comes_and_goes = self.low < (0.5 if unit_known else 0.68) * self.typical and self.typical < 0.8 * self.size
        return self.typical <= 0.4 * self.size or comes_and_goes


def measure_gravity(seconds: Floats) -> Gravity:
    lengths, sizes = np.linalg.norm(seconds.mean(axis=1), axis=1), np.linalg.norm(seconds, axis=2)
    typical, size = float(np.median(lengths)), float(np.median(sizes))
    calm = _wobble(seconds) < _CALM * lengths
    return Gravity(
        typical,
        float(np.percentile(lengths, 20)),
        size,
        float(np.median(lengths[calm])) if calm.mean() >= 0.1 else None,
        bool(typical > size / 4 and (np.abs(sizes - size) < 0.3 * size).mean() > 0.6),
    )


def _wobble(seconds: Floats) -> Floats:
    return np.linalg.norm(seconds.std(axis=1), axis=1)


def looks_unsigned(seconds: Floats, within_deg: float = _DIAGONAL_DEG) -> bool:
    """Whether all three axes stay near one positive value, as counts about an offset do."""
    means = seconds.mean(axis=1)
    along = means.sum(axis=1) / math.sqrt(3)
    near = along > math.cos(math.radians(within_deg)) * np.linalg.norm(means, axis=1)
    return bool(seconds.min() >= 0 and near.mean() > 0.95)


def sphere_off_zero(seconds: Floats) -> tuple[Floats, float] | None:
    """The centre and radius of a sphere that the held poses lie on, if they do not lie on one about zero."""
    wobble = _wobble(seconds)
    means = seconds.mean(axis=1)
    poses = means[wobble < 0.4 * np.linalg.norm(means.std(axis=0))]
    if len(poses) < 8:
        return None
    spread, about_zero = float(np.linalg.norm(poses.std(axis=0))), np.linalg.norm(poses, axis=1).std()
    if about_zero < 0.1 * spread:
        return None
    # |pose|² = 2 centre·pose + a constant. Poses on one circle cannot place each axis, but can place a shared offset.
    all_round = len(poses) >= 20 and np.linalg.eigvalsh(np.cov(poses.T))[0] > (0.2 * spread) ** 2
    if not all_round and not looks_unsigned(seconds):
        return None
    terms = poses if all_round else poses.sum(axis=1, keepdims=True)
    fitted = np.linalg.lstsq(np.column_stack([2 * terms, np.ones(len(poses))]), (poses**2).sum(axis=1))[0][:-1]
    radius = float(np.median(np.linalg.norm(poses - fitted, axis=1)))
    middle = _MIDDLES[np.abs(_MIDDLES - fitted.mean()).argmin()]
    centre = np.array([middle]) if np.abs(fitted - middle).max() < 0.1 * radius else fitted
    radii = np.linalg.norm(poses - centre, axis=1)
    fits = radii.std() < min(_ON_SPHERE * radius, about_zero / 3) and spread > 0.3 * radius
    return (centre, float(np.median(radii))) if fits and np.linalg.norm(centre * np.ones(3)) > radius / 5 else None


class Facing(NamedTuple):
    seconds: float
    down: float  # the share of them with the face down
    up: float

    def mostly_down(self, share: float, for_s: float) -> bool:
        return self.seconds >= for_s and self.down > max(share, 5 * self.up)


def facing(recording: Recording) -> tuple[Facing, Facing]:
    """Over all of the recording, and while it moves: a watch may lie on a table or a bed either way up."""
    seconds = sample_seconds(recording.accel_mg)  # type: ignore[arg-type]
    z_mg, each_s = seconds[:, :, 2].mean(axis=1), recording.recorded_s / len(seconds)
    always, moving = (
        Facing(len(z) * each_s, *((sign * z > _FACING_MG).sum() / max(len(z), 1) for sign in (-1, 1)))
        for z in (z_mg, z_mg[seconds.std(axis=1).max(axis=1) > _MOVING_MG])
    )
    return always, moving


def look_poses_mg(recording: Recording) -> Floats:
    """The pose in each look's first two seconds. Inferred looks are no evidence."""
    looks = [look for look in recording.looks if look.source != "inferred"]
    if not looks:
        return np.empty((0, 3))
    starts = np.searchsorted(recording.times_s(), [look.in_view_s for look in looks])
    held = (
        recording.accel_mg[start : start + max(1, round(min(look.until_s - look.in_view_s, 2) * RATE_HZ))]
        for start, look in zip(starts, looks, strict=True)
    )
    return np.array([np.median(samples, axis=0) for samples in held if len(samples)]).reshape(-1, 3)

"""A look as a movement of the arm, grafted onto whatever the wrist was doing.

The model is a left forearm with a moving elbow; a right one is its mirror image. Pitch lifts the hand, tilt rolls the
face towards the wearer, and sweep brings the forearm across the body.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shared_spec.frame import ONE_G_MG, RATE_HZ

Motion = NDArray[np.float64]

POSTURES = ("seated", "twist", "on foot", "running", "driving", "handlebars", "on the back", "on the side")
LYING = ("on the back", "on the side")

_GRAVITY_M_S2 = 9.81
_WRIST_RADIUS_M = 0.028
_LEAST_TURN_DEG = 28
_LEAST_TWIST_DEG = 24
_READABLE_WITHIN_DEG = 35
# The share of the body's own jolts that still reaches an arm held up.
_SHAKE = {"on foot": (0.0, 0.6), "running": (0.05, 0.5), "driving": (0.3, 1.0)}


@dataclass(frozen=True)
class Style:
    """How one look is made."""

    posture: str
    tilt_deg: float
    pitch_deg: float
    raise_s: float
    hold_s: float
    lower_s: float
    tremor_mg: float

    @property
    def samples(self) -> int:
        return round((self.raise_s + self.hold_s + self.lower_s) * RATE_HZ) + 2


def draw_style(rng: np.random.Generator, posture: str, hold_s: float | None = None) -> Style:
    """Far wider than the recorded looks, which are all upright and rather flat."""
    tilt_deg, pitch_deg = rng.uniform(0, 70), np.clip(rng.normal(0, 9), -24, 24)
    if posture == "on the back":
        tilt_deg, pitch_deg = rng.uniform(50, 182), np.clip(rng.normal(15, 16), -20, 46)
    elif posture in ("driving", "handlebars"):
        tilt_deg = 15 + tilt_deg * 55 / 70  # flatter is a hand at the top of the wheel
    elif posture == "on the side":
        tilt_deg, pitch_deg = rng.uniform(45, 125), rng.choice([-1, 1]) * rng.uniform(18, 34)
    return Style(
        posture,
        tilt_deg,
        pitch_deg,
        raise_s=0.3 * (4 if posture in LYING else 5) ** rng.uniform(),
        hold_s=rng.uniform(1.2, 3.5) if hold_s is None else hold_s,
        lower_s=rng.uniform(0.35, 1.0),
        tremor_mg=2 * 20 ** rng.uniform(),
    )


def draw_flat_style(rng: np.random.Generator, posture: str) -> Style:
    """Fitted to the recorded looks: a face barely turned, on an arm that is not quite level or still."""
    return replace(
        draw_style(rng, posture),
        tilt_deg=rng.triangular(-4, 3, 38),
        pitch_deg=np.clip(rng.normal(-5, 12), -29, 23),
        tremor_mg=9 * 7 ** rng.uniform(),
    )


@dataclass(frozen=True)
class Graft:
    accel_mg: Motion
    style: Style  # as made: a twist takes its pose from the background
    in_view_s: float
    until_s: float


def graft(background_mg: Motion, at: int, style: Style, wrist: str, rng: np.random.Generator) -> Graft | None:
    """The background with a look that starts at sample `at`; None if no look could start from the pose there.

    The arm returns to wherever the background has it when the look ends, which gives endings of every kind.
    """
    mirror = np.array([1.0 if wrist == "left" else -1.0, 1, 1])
    motion = background_mg * mirror
    end = at + style.samples
    rest_before, rest_after = motion[max(at - 6, 0) : at + 3].mean(axis=0), motion[end - 3 : end + 6].mean(axis=0)
    before, after = _angles(rest_before, rng), _angles(rest_after, rng)
    if style.posture == "twist":
        if abs(before[0]) > np.radians(22) or not np.radians(-25) < before[1] < np.radians(20):
            return None
        tilt_deg, pitch_deg = np.degrees(before[1]) + rng.uniform(26, 42), np.degrees(before[0]) + rng.normal(2, 3)
        style = replace(style, tilt_deg=tilt_deg, pitch_deg=pitch_deg)
    held = np.radians([style.pitch_deg, style.tilt_deg])
    turn_deg = float(_apart_deg(gravity(*before), gravity(*held)))
    least_deg = _LEAST_TWIST_DEG if style.posture == "twist" else _LEAST_TURN_DEG
    already_facing = abs(before[0]) < np.radians(40) and before[1] > held[1] - np.radians(least_deg)
    if turn_deg < least_deg or already_facing:
        return None

    seconds = np.arange(-1, style.samples + 1) / RATE_HZ
    lowering_s = style.raise_s + style.hold_s
    # The elbow bends first and the wrist rolls last, by a margin that differs from look to look.
    lead = rng.uniform(-0.1, 0.35) * style.raise_s
    lift = smooth_step(seconds / (style.raise_s - max(lead, 0) * rng.uniform()))
    roll = smooth_step((seconds - max(lead, 0)) / (style.raise_s - abs(lead)))
    drop = smooth_step((seconds - lowering_s) / style.lower_s)
    raised = lift * (1 - drop)

    def path(start: float, middle: float, finish: float, progress: Motion) -> Motion:
        # Most of the way is one stroke; the rest, or an overshoot, is corrected slowly.
        miss = (middle - start) * rng.normal(-0.02, 0.06)
        settled = smooth_step((seconds - 0.7 * style.raise_s) / rng.uniform(0.3, 0.9))
        sway = np.radians(rng.uniform(0, 2.5)) * np.sin(rng.uniform(1, 7) * seconds + rng.uniform(0, 7))
        return start + (middle + miss - start) * progress - miss * settled + (finish - middle) * drop + sway * raised

    effort = 0.15 if style.posture == "twist" else min(turn_deg / 70, 1)
    pitch, tilt = path(before[0], held[0], after[0], lift), path(before[1], held[1], after[1], roll)
    axes = _watch_axes(pitch, tilt, -np.radians(rng.uniform(0, 75)) * effort * raised)
    elbow_m = np.outer(raised, rng.normal([0.06, 0.0, 0.06], 0.05) * effort)
    position_m = elbow_m + rng.uniform(0.2, 0.27) * axes[:, 0] + _WRIST_RADIUS_M * axes[:, 2]
    # Nobody swings a forearm through its whole reach in 0.3 s: the quickest looks are the shortest.
    force_g = np.diff(position_m, 2, axis=0) * RATE_HZ**2 / _GRAVITY_M_S2 * min(style.raise_s / 0.6, 1) + [0, 0, 1]

    original = motion[at:end]
    jolt_mg = np.linalg.norm(original, axis=1)
    shake = rng.uniform(*_SHAKE.get(style.posture, (0.0, 0.1)))
    force_g[:, 2] += shake * raised[1:-1] * (jolt_mg - jolt_mg.mean()) / ONE_G_MG
    look = np.einsum("nij,nj->ni", axes[1:-1], force_g) * ONE_G_MG
    look[1:-1] -= shake * 0.15 * raised[2:-2, None] * np.diff(original, 2, axis=0)
    look += raised[1:-1, None] * rng.normal(0, style.tremor_mg, look.shape)
    look += (1 - lift[1:-1, None]) ** 3 * (original - gravity(*before) * ONE_G_MG)
    look += drop[1:-1, None] ** 3 * (original - gravity(*after) * ONE_G_MG)
    motion[at:end] = look

    away_deg = _apart_deg(axes[:, :, 2], gravity(*held))
    in_view_s = seconds[np.argmax(away_deg < min(_READABLE_WITHIN_DEG, turn_deg / 2))]
    leaves = (seconds > lowering_s) & (away_deg > 15)
    until_s = seconds[np.argmax(leaves)] if leaves.any() else seconds[-1]
    return Graft(motion * mirror, style, at / RATE_HZ + in_view_s, at / RATE_HZ + until_s)


def _angles(rest_mg: Motion, rng: np.random.Generator) -> tuple[float, float]:
    """Pitch and tilt. Gravity says nothing of a hanging arm's tilt; its face is then turned outwards."""
    level_mg = np.hypot(rest_mg[1], rest_mg[2])
    tilt = np.arctan2(rest_mg[1], rest_mg[2])
    if level_mg < 0.3 * abs(rest_mg[0]):
        tilt = np.radians(rng.uniform(-100, -25))
    elif tilt > np.radians(150):
        tilt -= 2 * np.pi
    return np.arctan2(rest_mg[0], level_mg), tilt


def gravity(pitch: float, tilt: float) -> Motion:
    return np.array([np.sin(pitch), np.cos(pitch) * np.sin(tilt), np.cos(pitch) * np.cos(tilt)])


def _apart_deg(directions: Motion, other: Motion) -> Motion:
    return np.degrees(np.arccos(np.clip(directions @ other, -1, 1)))


def _watch_axes(pitch: Motion, tilt: Motion, sweep: Motion) -> Motion:
    """(samples, the watch's axis, the world's), with the world's Z up."""
    along = np.stack([np.cos(pitch) * np.cos(sweep), np.cos(pitch) * np.sin(sweep), np.sin(pitch)], axis=1)
    level = np.stack([-np.sin(sweep), np.cos(sweep), np.zeros_like(sweep)], axis=1)
    above = np.stack([-np.sin(pitch) * np.cos(sweep), -np.sin(pitch) * np.sin(sweep), np.cos(pitch)], axis=1)
    cos, sin = np.cos(tilt)[:, None], np.sin(tilt)[:, None]
    return np.stack([along, cos * level + sin * above, cos * above - sin * level], axis=1)


def smooth_step(progress: Motion) -> Motion:
    """The minimum-jerk profile that reaching movements follow."""
    u = np.clip(progress, 0, 1)
    return u**3 * (10 - 15 * u + 6 * u * u)

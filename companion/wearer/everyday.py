"""Motion that the public sets lack: resting and shaken wrists, flicks, corners, and turns in bed. All of a left arm."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from companion.wearer.arm import Motion, gravity, smooth_step
from shared_spec.frame import ONE_G_MG, RATE_HZ

# Ranges of pitch and tilt, in degrees.
_REST_POSES = {
    "on foot": ((-88, -60), (-120, -30)),
    "seated": ((-35, 15), (-100, -10)),
    "twist": ((-12, 12), (-20, 12)),
    "on the back": ((-25, 25), (-130, 25)),
    "handlebars": ((-40, 10), (-45, 10)),
    "driving": ((0, 50), (-115, -35)),
}
RESTS = tuple(_REST_POSES)
_REACH_M = {"on foot": 0.5, "on the back": 0.5, "seated": 0.25}


def resting(posture: str, samples: int, rng: np.random.Generator) -> Motion:
    """A wrist that hangs, or lies on a lap, a desk, a mattress, a handlebar or a wheel, with a slow sway."""
    return _swaying(gravity(*np.radians([rng.uniform(*span) for span in _REST_POSES[posture]])), samples, rng)


def vibration(posture: str, samples: int, rng: np.random.Generator) -> Motion:
    """What the road adds, to a raised arm as well."""
    least_mg, most_mg = {"handlebars": (50, 250), "driving": (10, 80)}.get(posture, (1, 6))
    return rng.normal(0, rng.uniform(least_mg, most_mg) * rng.uniform(0.8, 1.2, 3), (samples, 3))


def reach(posture: str, samples: int, at: int, raise_s: float, rng: np.random.Generator) -> Motion:
    """What a brisk arm adds to a raise from sample `at`, by moving its elbow as well."""
    progress = smooth_step((np.arange(samples) - at) / RATE_HZ / max(raise_s, 0.5))
    return _shove(progress, rng.normal(0, rng.uniform(0, _REACH_M.get(posture, 0.05)), 3))


def corner(at: int, rng: np.random.Generator) -> Motion:
    """From sample `at`, a hand goes round with the wheel and comes back. The face never turns towards the driver."""
    motion = resting("driving", at + 7 * RATE_HZ, rng)
    tilt_deg = np.degrees(np.arctan2(*motion[at, 1:]))
    turn_s, hold_s = rng.uniform(0.6, 1.8), rng.uniform(0.3, 3)
    seconds = (np.arange(len(motion)) - at) / RATE_HZ
    progress = smooth_step(seconds / turn_s) - smooth_step((seconds - turn_s - hold_s) / turn_s)
    roll_deg = min(rng.uniform(35, 110), rng.uniform(-5, 12) - tilt_deg) * rng.choice([1, 1, -1])
    motion = _turned(motion, np.array([1, *rng.normal(0, 0.2, 2)]), roll_deg * progress)
    motion[:, 1:] += np.outer(progress, rng.normal(0, 90, 2))  # the car's own acceleration
    return motion + vibration("driving", len(motion), rng)


def turn_in_bed(at: int, rng: np.random.Generator) -> Motion:
    """From sample `at`, the wrist rolls over from any pose to any other, and lies there."""
    start, end = (pose / np.linalg.norm(pose) for pose in rng.normal(size=(2, 3)))
    motion = _swaying(start, at + 6 * RATE_HZ, rng)
    progress = smooth_step((np.arange(len(motion)) - at) / RATE_HZ / rng.uniform(1.1, 3))
    motion = _turned(motion, np.cross(end, start), np.degrees(np.arccos(start @ end)) * progress)
    return motion + _shove(progress, rng.normal(0, 0.1, 3)) + vibration("", len(motion), rng)


def flicked(motion_mg: Motion, at: int, away_deg: float, flick_s: float) -> Motion:
    """From sample `at`, the wrist rolls away and straight back. This one is the same on either arm."""
    share = (np.arange(len(motion_mg)) - at) / RATE_HZ / flick_s
    return _turned(motion_mg, np.array([1, 0, 0]), -away_deg * smooth_step(1 - abs(2 * share - 1)))


def _shove(progress: NDArray[np.float64], way_m: Motion) -> Motion:
    return np.outer(np.gradient(np.gradient(progress)), way_m) * RATE_HZ**2 / 9.81 * ONE_G_MG


def _swaying(pose: Motion, samples: int, rng: np.random.Generator) -> Motion:
    sway = gaussian_filter1d(rng.normal(size=(samples, 3)), rng.uniform(3, 12), axis=0)
    return pose * ONE_G_MG + sway * rng.uniform(1, 25) / sway.std()


def _turned(motion_mg: Motion, axis: Motion, angles_deg: NDArray[np.float64]) -> Motion:
    """What the watch reads as it turns about one of its own axes. A turn about X adds to the tilt."""
    moved, turned_mg = angles_deg != 0, motion_mg.astype(float)
    turns = Rotation.from_rotvec(np.outer(-angles_deg[moved], axis / np.linalg.norm(axis)), degrees=True)
    turned_mg[moved] = turns.apply(turned_mg[moved])
    return turned_mg

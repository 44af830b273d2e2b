"""The window kernels' features against their definitions in floating point."""

import numpy as np
import pytest
from scipy.signal import lfilter

from companion.parts.context.features import FEATURE_NAMES, window_features
from companion.virtual.wearer import Wearer
from wristwake.kernels.window import FEATURES

WINDOW = 64
RESTING = np.random.default_rng(0).normal([300, -500, 810], 4, (1600, 3)).astype(np.int16)
MOTION = np.vstack([*(Wearer(1).perform(name, 40).accel_mg for name in ("dancing", "walking", "couch")), RESTING])


def low_pass(values, share, start):
    """Each output moves this share of the way to the input."""
    return lfilter([share], [1, share - 1], values - start, axis=0) + start


def in_windows(values, length):
    return values.reshape(-1, length, 3)


def size(values, floor_mg):
    """The mean absolute value over a floor, in octaves."""
    return octaves(abs(values).mean(1) + floor_mg, 8 * values.shape[1])


def octaves(value, unit=8):
    """A base-2 logarithm, on straight lines between the powers of two of `value * unit`."""
    fraction, exponent = np.frexp(value * unit)
    return exponent + 2 * fraction - 2 - np.log2(unit)


def together(band):
    """How much each axis moves with the next."""
    other = np.roll(band, -1, axis=1)
    return 128 + 64 * (size(in_windows(band + other, 32), 6) - size(in_windows(band - other, 32), 6))


def one_window(motion):
    """The 36 features of each window by itself, and its widest range and pose in mg."""
    low = low_pass(motion, 1 / 2, motion[0])
    lower = low_pass(low, 1 / 4, motion[0])
    fast, middle = motion - low, (lower - low)[::2]
    slow = lower[1::2] - low_pass(lower[1::2], 1 / 4, motion[0])
    slow_before = np.vstack([np.zeros(3), slow[:-1]])
    bend = np.diff(motion, 2, axis=0, prepend=motion[[0, 0]])

    pose, smooth = in_windows(motion, WINDOW).mean(1), in_windows(low, WINDOW)
    above, below = smooth.max(1) - pose, pose - smooth.min(1)
    fast_size, middle_size = size(in_windows(fast, WINDOW), 6), size(in_windows(middle, 32), 6)
    slow_size = size(in_windows(slow, 32), 6)
    eighths = abs(fast).reshape(-1, 8, 24).mean(2)
    quieter = octaves(eighths.mean(1, keepdims=True) + 6, 192) - octaves(eighths + 6, 192)
    columns = [
        128 + pose * 13 / 128,
        28 * (fast_size - 2.25),
        28 * (slow_size - 2.25),
        (above + below) / 16,
        80 * (middle_size - fast_size + 1),
        64 * (size(in_windows(bend, WINDOW), 12) - fast_size + 0.5),
        64 * (octaves(abs(in_windows(fast, WINDOW)).max(1) + 20) - fast_size - 0.5),
        128 + 64 * (octaves(above.clip(0) + 30) - octaves(below.clip(0) + 30)),
        together(slow_before),
        together(fast[::2]),
        128 + 64 * (slow_size - middle_size),
        64 * quieter.max(1),
        8 + 32 * quieter.sum(1),
        -128 * quieter.min(1),
    ]
    return np.column_stack(columns).clip(0, 256), (above + below).max(1), pose


def running(values, first_shares):
    means = np.zeros_like(values)
    for at, value in enumerate(values):
        means[at] = means[at - 1] + (value - means[at - 1]) * (first_shares[at] if at < 2 else 1 / 4)
    return means


def memory(widest_mg):
    moved = ((widest_mg - 60) / 128).clip(0, 1)
    stirs = [low_pass(moved, share, 0.5) for share in (1 / 16, 1 / 64, 1 / 256)]
    at_turn, resting = [0.5], [0]
    for width_mg, stir_before in zip(widest_mg, [0.5, *stirs[2]], strict=False):
        at_turn.append(stir_before if width_mg > 350 else at_turn[-1])
        resting.append(1 if width_mg > 92 else resting[-1] + 1)
    return 32 * (octaves(np.column_stack([*stirs, at_turn[1:], np.array(resting[1:]) / 4096]) + 1 / 256, 1) + 8)


def by_definition(motion):
    now, widest_mg, pose = one_window(motion[: len(motion) // WINDOW * WINDOW].astype(float))
    means = running(now, [1, 1 / 2])
    spreads = 40 * (octaves(running(abs(now - means)[:, :12], [1, 1]) + 2, 1) - 1)
    off_axis = (abs(pose).sum(1) - abs(pose).max(1)) / 2
    features = np.column_stack([now, means, spreads, memory(widest_mg), off_axis]).clip(0, 255)
    odd_in_x = ("pose_x", "skew_x", "together_xy", "together_zx")
    mirrored = [name.endswith(odd_in_x) and "spread" not in name for name in FEATURE_NAMES[:FEATURES]]
    return np.where((means[:, :1] < 128) & mirrored, 255 - features, features)


@pytest.mark.parametrize("sign", [1, -1])
def test_every_feature_is_what_its_definition_says(sign):
    motion = MOTION * np.int16([sign, 1, 1])
    found, expected = window_features(motion).T, by_definition(motion).T
    for name, column, wanted in zip(FEATURE_NAMES[:FEATURES], found, expected, strict=False):
        assert np.ptp(wanted) > 4, name
        assert column == pytest.approx(wanted, abs=4 if name.startswith(("spread", "uneven")) else 2.5), name

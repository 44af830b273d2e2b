"""Simulated motions that the public sets lack, as labelled recordings, for the glance tests and benchmarks."""

import numpy as np

from companion.recordings.recording import Look, Recording
from companion.training.glance.looks import draw_rest_samples, on_either_wrist, simulate_from_rest
from companion.wearer import everyday
from companion.wearer.arm import smooth_step
from companion.wearer.habits import Looker
from shared_spec.frame import ONE_G_MG, RATE_HZ


def looks_from_rest(posture, count, rng):
    return [clip.as_recording() for clip in simulate_from_rest(posture, count, rng)]


def without_looks(motion, count, rng):
    """`motion` is `everyday.corner` or `everyday.turn_in_bed`."""
    return [Recording("", on_either_wrist(motion(draw_rest_samples(rng), rng), rng)) for _ in range(count)]


def flicks(count, rng, after_s=7.0):
    """A long look with a flick in it. Only the flick's return is scored."""
    recordings = []
    while len(recordings) < count:
        hanging = np.tile([-970, -200, 100], (20 * RATE_HZ, 1)) + rng.normal(0, 5, (20 * RATE_HZ, 3))
        look = Looker(int(rng.integers(1 << 30))).look_over(hanging, 4 * RATE_HZ, "seated", after_s + 4)
        at, flick_s = round((look.in_view_s + after_s) * RATE_HZ), rng.uniform(0.4, 0.9)
        motion = everyday.flicked(look.accel_mg, at, rng.uniform(35, 70), flick_s)
        labels = [
            Look(look.in_view_s, at / RATE_HZ, "simulated", scored=False),
            Look(at / RATE_HZ + 0.8 * flick_s, look.until_s, "simulated"),
        ]
        recordings.append(Recording("", on_either_wrist(motion, rng), looks=labels))
    return recordings


def visits(rest, pose, count, rng, every_s=12, looks=True):
    """From one pose to another and back, again and again, never quite alike. No training uses this simulator."""
    seconds, pieces, labels = np.arange(every_s * RATE_HZ) / RATE_HZ, [], []
    rest = _unit(np.array(rest, float))
    start = _unit(rest + rng.normal(0, 0.06, 3))
    for number in range(count):
        held, end = _unit(_unit(np.array(pose, float)) + rng.normal(0, 0.07, 3)), _unit(rest + rng.normal(0, 0.06, 3))
        raise_s, hold_s, from_s = rng.uniform(0.5, 1), rng.uniform(2.2, 3), every_s - 6
        up, down = (smooth_step((seconds - from_s - after_s) / raise_s)[:, None] for after_s in (0, raise_s + hold_s))
        swing = np.gradient(np.gradient(up - down, axis=0), axis=0) * RATE_HZ**2 / 9.81 * rng.normal([0, 0, 0.12], 0.04)
        tremor = rng.normal(0, 0.004 + 0.01 * (up - down), (len(seconds), 3))
        pieces.append(_unit(start + (held - start) * up + (end - held) * down) + swing + tremor)
        from_s += number * every_s
        labels.append(Look(from_s + 0.7 * raise_s, from_s + raise_s + hold_s, "simulated"))
        start = end
    return Recording("visits", (np.vstack(pieces) * ONE_G_MG).astype(np.int16), looks=labels if looks else [])


def _unit(poses):
    return poses / np.linalg.norm(poses, axis=-1, keepdims=True)

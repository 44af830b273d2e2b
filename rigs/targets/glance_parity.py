"""The glance detector's trace under numba, which every other target must match."""

import json
from unittest import mock

import numpy as np

from companion.jit import with_kernels
from rigs.probes.glance import trace
from wristwake.kernels import detector, features, glance, trees
from wristwake.kernels.detector import judge


@with_kernels(detector, glance, features, trees)
def _judge(state, specs, forest, values, samples, count):
    return judge(state, specs, forest, values, samples, count)


def numba_trace(table, accel_mg):
    def compiled_judge(*arguments):
        *buffers, count = arguments
        return _judge(*(np.asarray(buffer, np.int32) for buffer in buffers), count)

    with mock.patch("wristwake.glance.judge", compiled_judge):
        return json.loads(json.dumps(trace(table, accel_mg.tobytes())))


def saturated_motion(seed, samples):
    """Full-scale swings, steps and noise on top of a pose in view, so that the gate opens on the worst of them."""
    rng = np.random.default_rng(seed)
    pieces = []
    while sum(map(len, pieces)) < samples:
        length = rng.integers(2, 70)
        extreme = rng.choice([-32768, -4000, 4000, 32767], size=(length, 3))
        swing = np.where(np.arange(length)[:, None] // rng.integers(1, 5) % 2, -32768, 32767) * [1, 1, 1]
        shapes = [extreme, extreme[[0] * length], swing, rng.integers(-4000, 4001, (length, 3))]
        view = np.tile([0, rng.choice([0, 4000]), rng.choice([1000, 4000])], (rng.integers(2, 12), 1))
        pieces += [shapes[rng.integers(len(shapes))], view]
    return np.concatenate(pieces)[:samples].astype(np.int16)

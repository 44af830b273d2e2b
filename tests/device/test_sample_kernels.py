import numpy as np
import pytest

from rigs.probes.samples import convert
from rigs.targets import TARGETS, run


@pytest.mark.parametrize("target", TARGETS)
def test_frames_are_turned_scaled_and_resampled_as_in_floating_point(target):
    counts = np.random.default_rng(0).integers(-32768, 32768, (84, 3))
    counts[:4] = [[-32768], [32767], [-32768], [0]]
    turned, resampled, pixels = run(target, convert, counts.astype("<i2").tobytes())
    turned, resampled = np.reshape(turned, (-1, 3)), np.reshape(resampled, (-1, 3))
    assert np.abs(turned - counts[:, [1, 0, 2]] * [7992, -7992, 1000] / 8192).max() <= 0.5
    assert len(resampled) == 101
    moments = np.arange(2, 101) * 55050 / 65536 - 1
    expected = np.transpose([np.interp(moments, np.arange(84), column) for column in turned.T])
    assert np.abs(resampled[2:] - expected).max() <= 65536 / 4096
    assert pixels == "aAbBcCdDdDaAaAaA"

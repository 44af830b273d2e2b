"""The watch's glance decisions on a recording, FIFO batching included."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.recordings.recording import Recording
from shared_spec.frame import RATE_HZ
from wristwake.glance import Glance
from wristwake.kernels import detector, features, glance, trees
from wristwake.kernels.detector import judge
from wristwake.kernels.glance import BATCH_SAMPLES, LIT_SAMPLES, SCORE


@dataclass(frozen=True)
class Detection:
    wakes: NDArray[np.float64]  # (n, 2): on_s, off_s
    cpu_wakes: int
    scored_batches: int  # those in which the trees were asked


@with_kernels(detector, glance, features, trees)
def _run_batches(state: Any, specs: Any, forest: Any, values: Any, samples: Any) -> tuple[Any, int, int]:
    """Returns the samples at which the screen changed, and the numbers of batches and of scored ones."""
    total = len(samples) // 3
    changes = np.empty(total // 2 + 2, np.int32)
    change_count = batches = scored = done = 0
    while done < total:
        count = min(state[BATCH_SAMPLES], total - done)
        state[SCORE] = 0
        judge(state, specs, forest, values, samples[3 * done :], count)
        done += count
        batches += 1
        scored += state[SCORE] != 0
        if (state[LIT_SAMPLES] > 0) != change_count % 2:
            changes[change_count] = done - 1
            change_count += 1
    if change_count % 2:
        changes[change_count] = total
        change_count += 1
    return changes[:change_count], batches, scored


def detect(recording: Recording, table: bytes, sensitivity: int = 50, timeout_s: float = 5.0) -> Detection:
    """A screen that is lit when a run of samples ends goes out with it."""
    watch = Glance(table)
    watch.configure(sensitivity, round(timeout_s * 1000))
    arrays = [np.asarray(buffer, np.int32) for buffer in (watch.state, watch.specs, watch.forest, watch.features)]
    wakes, cpu_wakes, scored_batches = [], 0, 0
    for run, start_s in recording.runs():
        watch.restart()
        watch.darken()
        changes, batches, scored = _run_batches(*arrays, recording.accel_mg[run].ravel())
        wakes.append(start_s + changes.reshape(-1, 2) / RATE_HZ)
        cpu_wakes += batches
        scored_batches += scored
    return Detection(np.concatenate(wakes), cpu_wakes, scored_batches)

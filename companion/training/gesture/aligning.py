"""Lines examples up with a template, by the moves and costs of the watch's matcher, so that they can be averaged."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from companion.parts.gesture.table import Frames
from wristwake.gesture_table import WHOLE_WEIGHT
from wristwake.kernels.gesture import FRAME_VALUES, POSE, WARP_COST

Steps = NDArray[np.float64]  # (n, FRAME_VALUES)

FARTHEST = 181.0  # where the watch's square root ends


def distances(steps: Steps, pose_weights: NDArray[np.uint8], frames: Frames) -> NDArray[np.float64]:
    """From each step to each frame."""
    return _distances(steps, pose_weights / WHOLE_WEIGHT, frames)


def align(
    steps: Steps | Frames, pose_weights: NDArray[np.uint8], frames: Frames, lengths: Sequence[int]
) -> tuple[NDArray[np.float64], Frames]:
    """For stretches of those lengths that lie end to end: the mean distance of the best match anywhere in each, and
    the first and last frames that each step meets there. A stretch too short for any match is the farthest."""
    totals, met = _best_paths(steps.astype(float), pose_weights / WHOLE_WEIGHT, frames, np.cumsum([0, *lengths]))
    return np.where(np.isfinite(totals), totals / len(steps), FARTHEST), frames[met]


@numba.njit(cache=True, nogil=True)
def _best_paths(steps: Any, pose_shares: Any, frames: Any, starts: Any) -> tuple[Any, Any]:
    totals, met = np.empty(len(starts) - 1), np.empty((len(starts) - 1, len(steps), 2), np.int64)
    for number, start in enumerate(starts[:-1]):
        totals[number], path = _best_path(_distances(steps, pose_shares, frames[start : starts[number + 1]]))
        for step in range(len(steps)):
            met[number, step, 0], met[number, step, 1] = start + path[step, 0], start + path[step, 1]
    return totals, met


@numba.njit(cache=True, nogil=True)
def _distances(steps: Any, pose_shares: Any, frames: Any) -> Any:
    result = np.empty((len(steps), len(frames)))
    for step in range(len(steps)):
        for frame in range(len(frames)):
            square = 0.0
            for value in range(FRAME_VALUES):
                gap = steps[step, value] - frames[frame, value]
                square += gap * gap * (1.0 if value < POSE else pose_shares[step])
            result[step, frame] = min(np.sqrt(square), FARTHEST)
    return result


@numba.njit(cache=True, nogil=True)
def _best_path(costs: Any) -> tuple[float, Any]:
    """Its cost, and for each step the first and last frames that it meets."""
    steps, frames = costs.shape
    totals, moves = np.full((steps + 2, frames + 2), np.inf), np.zeros((steps, frames), np.int8)
    totals[1] = 0
    for step in range(steps):
        for frame in range(frames):
            cost = costs[step, frame]
            best = totals[step + 1, frame + 1] + cost
            lingering = totals[step + 1, frame] + (cost + costs[step, frame - 1]) / 2 + WARP_COST
            hurrying = totals[step, frame + 1] + cost + costs[step - 1, frame] + WARP_COST
            if frame and lingering < best:
                best, moves[step, frame] = lingering, 1
            if hurrying < best:
                best, moves[step, frame] = hurrying, 2
            totals[step + 2, frame + 2] = best
    met, step, frame = np.zeros((steps, 2), np.int64), steps - 1, int(np.argmin(totals[-1, 2:]))
    total = totals[-1, frame + 2]
    while step >= 0 and np.isfinite(total):
        move = moves[step, frame]
        met[step, 0], met[step, 1] = frame - (move == 1), frame
        if move == 2:
            met[step - 1, 0] = met[step - 1, 1] = frame
        step, frame = step - 1 - (move == 2), frame - 1 - (move == 1)
    return total, met

"""Brings motion at any rate to the watch's rate and units."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.recordings.recording import Samples
from shared_spec.frame import RANGE_MG, RATE_HZ

Floats = NDArray[np.floating[Any]]
RunStarts = list[tuple[int, float]]

GAP_S = 0.25  # loggers' stamps jitter by up to this much while no sample is lost
_PERIOD_S = 1 / RATE_HZ
_WILDEST = 1e9  # a logger's "no reading" value may be so large that the sums after it would lose every digit
_CHUNK_SAMPLES = 16384  # keeps the work in the CPU's cache, and the memory flat


def resample(times_s: Floats, values: Any, gap_s: float = GAP_S) -> tuple[Floats, RunStarts]:
    """Return (n, columns) `values` at the watch's rate, and the index and time at which each unbroken run starts.

    `values` is an array or a data frame, and times must rise. A step longer than `gap_s` is a gap, and nothing is
    made up to fill it. Each result is the mean over a window centred on its time, so nothing is delayed: a faster
    source is averaged, a slower one is interpolated, and one at the watch's rate comes back unchanged.
    """
    bounds = [0, *rows_after_steps(times_s, np.greater, gap_s), len(times_s)]
    runs = [slice(start, end) for start, end in pairwise(bounds)]
    counts = [int((times_s[run.stop - 1] - times_s[run.start]) * RATE_HZ + 0.05) + 1 for run in runs]
    result = np.empty((sum(counts), values.shape[1]), np.float32)
    run_starts: RunStarts = []
    index = 0
    for run, count in zip(runs, counts, strict=True):
        run_starts.append((index, round(float(times_s[run.start]), 6)))
        _resample_run(times_s[run], values[run], result[index : index + count])
        index += count
    return result, run_starts


def rows_after_steps(times_s: Floats, compare: np.ufunc, step_s: float) -> Iterator[int]:
    """Each row whose time since the one before compares so with `step_s`."""
    for first in range(0, len(times_s), _CHUNK_SAMPLES):
        steps_s = np.diff(times_s[first : first + _CHUNK_SAMPLES + 1])
        yield from (np.flatnonzero(compare(steps_s, step_s)) + first + 1).tolist()


def _columns(values: Any) -> list[Floats]:
    """A data frame's are quicker to take one by one than as a matrix."""
    return list(values.T) if isinstance(values, np.ndarray) else [column.to_numpy() for column in values]


def _resample_run(times_s: Floats, values: Any, result: Floats) -> None:
    period_s = (times_s[-1] - times_s[0]) / (len(times_s) - 1) if len(times_s) > 1 else _PERIOD_S
    window_s = max(period_s, _PERIOD_S)
    for first in range(0, len(result), _CHUNK_SAMPLES):
        chunk = result[first : first + _CHUNK_SAMPLES]
        centres_s = times_s[0] + np.arange(first, first + len(chunk)) * _PERIOD_S
        own = slice(first, first + len(chunk))
        if len(times_s) == len(result) and np.abs(times_s[own] - centres_s).max() < 1e-4:
            np.stack(_columns(values[own]), axis=1, out=chunk).clip(-_WILDEST, _WILDEST, out=chunk)
            continue
        low, high = np.searchsorted(times_s, [centres_s[0] - window_s, centres_s[-1] + window_s])
        near = slice(max(low - 1, 0), high + 1)
        stamps_s, columns = times_s[near], _columns(values[near])
        # A sample holds until halfway to its neighbours, so a window's mean is a difference of the running integral.
        edges_s = np.concatenate(
            [[stamps_s[0] - window_s], (stamps_s[1:] + stamps_s[:-1]) / 2, [stamps_s[-1] + window_s]]
        )
        widths_s = np.diff(edges_s)
        opens_s, closes_s = centres_s - window_s / 2, centres_s + window_s / 2
        integral = np.zeros(len(edges_s))
        for axis, column in enumerate(columns):
            np.cumsum(column.clip(-_WILDEST, _WILDEST) * widths_s, out=integral[1:])
            areas = np.interp(closes_s, edges_s, integral) - np.interp(opens_s, edges_s, integral)
            chunk[:, axis] = areas / window_s


def to_samples(values: Floats, scale: float | Floats = 1.0, limit: int = RANGE_MG) -> Samples:
    """Scale, round and clip to what the watch's sensor can report."""
    samples, factor = np.empty(values.shape, np.int16), np.asarray(scale, np.float32)
    for first in range(0, len(values), _CHUNK_SAMPLES):
        scaled = values[first : first + _CHUNK_SAMPLES] * factor
        samples[first : first + _CHUNK_SAMPLES] = np.rint(scaled.clip(-limit, limit, out=scaled), out=scaled)
    return samples

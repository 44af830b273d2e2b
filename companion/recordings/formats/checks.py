"""Holds a reading against what a wrist can do, and names the option that would fit."""

import math
import warnings
from pathlib import Path

import numpy as np

from companion.errors import CompanionError
from companion.recordings.formats import units
from companion.recordings.formats.columns import MotionColumns
from companion.recordings.formats.converting import Reading
from companion.recordings.options import ReadOptions
from companion.recordings.resample import Floats
from shared_spec.frame import ONE_G_MG, RANGE_MG, RATE_HZ

_CLIPPED_SHARE = 0.01


def check(path: Path, reading: Reading, columns: MotionColumns, options: ReadOptions) -> None:
    if not columns.ours:
        _check_gravity(path, reading, options.units, columns.accel_units)
        _warn_if_clipped(path, reading.rows, reading.mg_per_unit)
        _warn_of_gaps(path, reading.recording.run_starts)


def _check_gravity(path: Path, reading: Reading, given: str | None, stated: str | None) -> None:
    gravity = units.gravity_of(reading.seconds)
    found_mg, fitting = gravity * reading.mg_per_unit, units.fitting_unit(gravity)
    if given is not None:
        if not units.is_gravity(found_mg):
            found_g = found_mg / ONE_G_MG
            warnings.warn(f"{path}: with --units {given}, gravity is {found_g:.2g} g instead of 1.", stacklevel=2)
    elif gravity < 0.4 * np.median(np.linalg.norm(reading.seconds, axis=2)) or found_mg < 200:
        raise CompanionError(
            f"{path} has had gravity removed, so it does not show which way the face points. Export the raw "
            '("total" or "with g") acceleration, or choose its --columns. To read it as it is, give --units.'
        )
    elif not fitting and stated in (None, "g") and found_mg <= RANGE_MG * math.sqrt(3) + 1:
        warnings.warn(
            f"{path} is read as g, but gravity is {gravity:.2g}. If that is wrong, give --units.", stacklevel=2
        )
    elif not units.is_gravity(found_mg):
        says = f", though the header says {stated}" if stated else ""
        advice = fitting or f"g, mg, m/s2, or the counts in one g (about {gravity:.4g})"
        raise CompanionError(f"{path}: gravity reads {gravity:.4g}{says}. Give --units {advice}.")


def _warn_if_clipped(path: Path, accel: Floats, scale: float) -> None:
    """`accel` holds samples as the file had them, where a saturated sensor repeats its limit."""
    sizes = np.abs(accel)
    limit_mg = min(float(sizes.max()) * scale, RANGE_MG)
    share = (sizes * scale >= limit_mg * 0.99).any(axis=1).mean()
    if limit_mg > 1400 and share > max(_CLIPPED_SHARE, 3 / len(sizes)):
        warnings.warn(
            f"{path}: {share:.0%} of the samples are clipped at {limit_mg / ONE_G_MG:.2g} g. "
            f"Quick moves will look weaker than they were; record at ±{RANGE_MG // ONE_G_MG} g if you can.",
            stacklevel=2,
        )


def _warn_of_gaps(path: Path, run_starts: list[tuple[int, float]]) -> None:
    if len(run_starts) > 1:
        missing_s = run_starts[-1][1] - run_starts[0][1] - run_starts[-1][0] / RATE_HZ
        warnings.warn(
            f"{path}: {missing_s:.1f} s are missing in {len(run_starts) - 1} gap{'s' * (len(run_starts) > 2)}, "
            f"first at {run_starts[1][0] / RATE_HZ:.1f} s. Detection starts afresh after a gap.",
            stacklevel=2,
        )

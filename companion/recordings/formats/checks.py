"""Holds a reading against what a wrist can do, and names the option that would fit."""

import math
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from companion.errors import CompanionError
from companion.recordings.formats import physics, units
from companion.recordings.formats.columns import MotionColumns
from companion.recordings.formats.converting import Reading
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Recording
from companion.recordings.resample import Floats
from companion.wording import counted
from shared_spec.frame import ONE_G_MG, RANGE_MG, RATE_HZ

_CLIPPED_SHARE = 0.01
_LEAST_GRAVITY_MG = 200
_MOST_GRAVITY_MG = RANGE_MG * math.sqrt(3) + 1
_HARDEST_MOTION_MG = 2200  # the typical sample of a sprint
_LEAST_COUNTS_PER_G = 16
# The share of its moving seconds that a wrist may spend face down, by how many of them there are. No stretch of the
# public sets passes the last two; about one minute in a hundred passes the first.
_FACE_DOWN_LIMITS = ((0.8, 45), (0.5, 450), (0.2, 900))
_LYING = ("bed", "couch", "sofa", "lying", "sleep", "back", "side")


class NoGravityError(CompanionError):
    """Another file of the same export may have it."""


def check(path: Path, reading: Reading, columns: MotionColumns, options: ReadOptions) -> None:
    if not columns.ours:
        _check_offset(path, reading, columns, options)
        _check_gravity(path, reading, columns, options.units)
    if not options.axes and not reading.recording.axes_given:
        _check_axes(path, reading, columns)
    if not columns.ours:
        _warn_if_clipped(path, reading.rows, reading.mg_per_unit)
        _warn_of_gaps(path, reading.recording.run_starts)


def _check_offset(path: Path, reading: Reading, columns: MotionColumns, options: ReadOptions) -> None:
    if sphere := physics.sphere_off_zero(reading.seconds):
        centre, radius = sphere
        centre = centre if options.offset is None else centre + units.parse_offset(options.offset)
        offset = ",".join(_rounded(each, 6 if each % 1 == 0.5 else 4) for each in centre)
        if _has_gravity(reading) and not physics.looks_unsigned(reading.seconds):
            warnings.warn(
                f"{path}: gravity changes with the pose. If the sensor is biased, give --offset={offset}.", stacklevel=2
            )
        else:
            raise CompanionError(
                f"{path}: its readings do not centre on zero, so it holds counts about an offset. "
                f"Give --offset{'=' if offset[0] == '-' else ' '}{offset} --units {_counts(radius)}."
            )
    named = options.units.lower() if options.units else columns.accel_units
    whole = not (reading.rows % 1).any()
    believed = named in units.MG_PER_UNIT or (not named and _has_gravity(reading) and (columns.plain or not whole))
    # Unsigned 10-bit counts pass for mg, but they stay nearer the diagonal than those of other sizes.
    unsigned = (
        physics.looks_unsigned(reading.seconds, 15)
        if not named and _has_gravity(reading)
        else physics.looks_unsigned(reading.seconds)
    )
    if options.offset is None and not believed and unsigned:
        raise CompanionError(
            f"{path} is never negative, and its three axes stay alike, as counts about an offset do. From the sensor's "
            "data sheet, give --offset, what it reads at 0 g (0 if it has none), and --units, the counts in one g."
        )


def _has_gravity(reading: Reading) -> bool:
    return units.is_gravity(units.gravity_of(reading.seconds) * reading.mg_per_unit)


def _counts(gravity: float) -> str:
    """Sensors nearly all count in powers of two, and a wrist's gravity is a few hundredths out."""
    usual = 2.0 ** round(math.log2(gravity))
    return f"{usual:g}" if abs(gravity / usual - 1) < 0.04 else _rounded(gravity, 3)


def _rounded(value: float, digits: int) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _check_gravity(path: Path, reading: Reading, columns: MotionColumns, given: str | None) -> None:
    gravity = physics.measure_gravity(reading.seconds)
    found_mg, size_mg = gravity.typical * reading.mg_per_unit, gravity.size * reading.mg_per_unit
    steadiness = gravity.typical / (gravity.size or 1)
    unit_known = bool(given or columns.accel_units or columns.plain)
    gesturing = unit_known and 950 < size_mg < 1250 and steadiness > 0.45
    absent = gravity.is_absent(unit_known) and not gesturing
    too_wild = size_mg > _HARDEST_MOTION_MG and steadiness < 0.6 and gravity.low < 0.9 * gravity.typical
    swung = not gravity.calm and units.is_gravity(found_mg / units.SWUNG) and size_mg > 900
    swung |= gravity.only_turns and units.is_gravity(size_mg)
    if (units.is_gravity(found_mg) or swung) and not absent and not too_wild:
        return
    fitting = units.fitting_unit(gravity.calm or gravity.typical)
    says = f", though the header says {columns.accel_units}" if columns.accel_units else ""
    says = f", which with --units {given} is {found_mg / ONE_G_MG:.2g} g" if given else says
    if not absent and (gravity.calm or steadiness > 0.8):
        possible = _LEAST_GRAVITY_MG < found_mg < _MOST_GRAVITY_MG
        if possible and not fitting and ((columns.plain and not given) or not gravity.calm):
            warnings.warn(
                f"{path}: gravity is {found_mg / ONE_G_MG:.2g} g. If that is wrong, give --units.", stacklevel=2
            )
            return
        counts = gravity.calm or 2.0 ** round(math.log2(gravity.typical))
        if fitting or (counts >= _LEAST_COUNTS_PER_G and (gravity.calm or 0.95 < gravity.typical / counts < 1.1)):
            advice = fitting or _counts(counts)
            raise CompanionError(f"{path}: gravity reads {gravity.typical:.4g}{says}. Give --units {advice}.")
    if not absent and gravity.typical >= _LEAST_COUNTS_PER_G and not units.is_gravity(found_mg):
        raise CompanionError(
            f"{path}: gravity reads about {_rounded(gravity.typical, 2)}{says}, and the wrist is never still "
            "enough to measure it. Give --units, the counts in one g, from the sensor's data sheet."
        )
    raise NoGravityError(
        f"{path} has had gravity removed, so it does not show which way the face points. Export the raw "
        '("total" or "with g") acceleration, or choose its --columns.'
    )


def looks_face_down(recording: Recording) -> bool:
    """Whether the looks contradict the axes. Someone lying down looks up at the face, but rests the arm face up."""
    upright = [look for look in recording.looks if not _is_lying(look.scenario)]
    poses_mg = physics.look_poses_mg(replace(recording, looks=upright or recording.looks))
    if not len(poses_mg) or (poses_mg[:, 2] < -300).mean() < 0.9:
        return False
    always, _ = physics.facing(recording)
    resting_down = always.down - sum(look.until_s - look.in_view_s for look in recording.looks) / always.seconds
    if always.up > max(resting_down, 0) + 0.2:
        return False
    if not upright or (recording.scenarios and all(_is_lying(span.name) for span in recording.scenarios)):
        return bool(resting_down > max(0.2, 2 * always.up))
    y_mg = np.median(poses_mg[:, 1])  # on the back, 12 o'clock is uppermost
    return bool(y_mg < -300 or (always.down > 2 * always.up and y_mg < (150 if len(poses_mg) > 1 else 0)))


def _is_lying(scenario: str) -> bool:
    return any(word in scenario.lower() for word in _LYING)


def _check_axes(path: Path, reading: Reading, columns: MotionColumns) -> None:
    recording = reading.recording
    if looks_face_down(recording):
        raise CompanionError(f"{path}: the face points down in every look. {_axes_advice(reading)}")
    if columns.ours:
        return
    poses_mg = physics.look_poses_mg(recording)
    if len(poses_mg) and (np.median(poses_mg, axis=0)[1:] > -150).all():
        return
    always, moving = physics.facing(recording)
    if len(poses_mg) >= 3 and (poses_mg[:, 1] < -300).all() and always.up > always.down:
        warnings.warn(
            f"{path}: the face tilts away in every look. If the device was worn the other way round, give "
            f"--axes={_after(reading.axes, (-1, -1, 1))}.",
            stacklevel=2,
        )
    # A header of t,x,y,z or a known export vouches for the axes. Apple both keeps gravity apart and reverses signs.
    limits = _FACE_DOWN_LIMITS[1:] if columns.plain or reading.axes else _FACE_DOWN_LIMITS
    doubtful = reading.gravity_added and not reading.axes and always.mostly_down(0.8, 0)
    if doubtful or any(moving.mostly_down(*limit) for limit in limits):
        raise CompanionError(
            f"{path}: the face points down for longer than a worn watch's does. {_axes_advice(reading)}"
        )
    if always.mostly_down(0.8, 10) or moving.mostly_down(0.35, 20):
        warnings.warn(
            f"{path}: the face mostly points down, so the axes may be reversed. {_axes_advice(reading)}", stacklevel=2
        )


def _axes_advice(reading: Reading) -> str:
    every, turned, same = (_after(reading.axes, signs) for signs in ((-1, -1, -1), (1, -1, -1), (1, 1, 1)))
    return (
        f"Give --axes={every} if every sign is reversed, as on Apple's devices, or --axes={turned} if X already reads "
        f"+1 g with 3 o'clock uppermost. If the face really did point down, give {same} instead."
    )


def _after(axes: str | None, signs: tuple[int, int, int]) -> str:
    """The option that changes these signs of a reading made with `axes`."""
    order, before, _ = units.parse_axes(axes)
    return ",".join(
        "-" * bool(old * new < 0) + "xyz"[axis] for axis, old, new in zip(order, before, signs, strict=True)
    )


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
            f"{path}: {missing_s:.1f} s are missing in {counted(len(run_starts) - 1, 'gap')}, "
            f"first at {run_starts[1][0] / RATE_HZ:.1f} s. Detection starts afresh after a gap.",
            stacklevel=2,
        )

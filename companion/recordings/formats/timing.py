"""Turns a file's timestamps into rising seconds from its first sample, and says what it had to mend."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from companion.errors import CompanionError
from companion.recordings.resample import GAP_S, Floats, rows_after_steps
from shared_spec.frame import RATE_HZ

MIN_RATE_HZ = 1
MAX_RATE_HZ = 3200
MAX_DAYS = 366

_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "days": 86400.0}
_PLAUSIBLE_EPOCH_S = (9e8, 4e9)  # 1998 to 2096
_SLOW_RATE_HZ = 9.5  # a raise takes about half a second
_SHUFFLE_S = 1.0  # rows out of order by less than this are sorted; a longer step back is a clock that was reset
_COARSEST_S = 1.05  # stamps in whole seconds
_LOOKED_AT_ROWS = 20_000
_FASTEST_RUN_HZ = 210  # quicker rows are a radio's burst, stamped as they arrive
_SHORTEST_RUN_S = 0.5


@dataclass
class Timeline:
    times_s: Floats
    rows: NDArray[np.intp] | slice  # the rows that those times belong to
    gap_s: float
    unit_s: float = 1.0  # of the file's stamps


def even_timeline(path: Path, positions: NDArray[np.integer], rate_hz: float) -> Timeline:
    _check_rate(path, rate_hz, "Check --rate.")
    return Timeline(positions / rate_hz, slice(None), max(GAP_S, 2.5 / rate_hz))


def own_timeline(path: Path, times_s: Floats) -> Timeline:
    """Times stay as written, so that labels still fit after rows are deleted, and one missing sample is a gap."""
    if wrong := next(rows_after_steps(times_s, np.less, 0.5 / RATE_HZ), None):
        raise CompanionError(
            f"{path}: t_s does not go up by 0.04 after {times_s[wrong - 1]:g}. If a spreadsheet sorted or "
            'rounded it, undo that; to read it as any other CSV, delete the "# wristwake recording" row.'
        )
    _check_length(path, times_s)
    return Timeline(times_s, slice(None), 1.5 / RATE_HZ)


def stamped_timeline(path: Path, stamps: Floats, unit: str | None, origin: float) -> Timeline:
    """Overwrites `stamps`. `unit` is the stated one, and `origin` the first row's stamp, even if it was left out."""
    rows: NDArray[np.intp] | slice = slice(None)
    step = _typical_step(stamps)
    if step < 0:
        rows, stamps, step = slice(None, None, -1), stamps[::-1], -step
    if step == 0:
        raise CompanionError(f"{path}: the time hardly changes from row to row. Give the sample rate with --rate.")
    step = _step_between_sleeps(stamps[:_LOOKED_AT_ROWS], unit) or step
    unit_s = _unit_s(path, unit, step, float(stamps[len(stamps) // 2]))
    _check_rate(path, 1 / (step * unit_s), "Check --time-unit and --time-column, or give --rate.")
    times_s = stamps
    times_s -= min(origin, stamps[0])
    times_s *= unit_s
    gap_s = max(GAP_S, 2.5 * step * unit_s)
    if (times_s[1:] < times_s[:-1]).any():
        times_s, order = _untangled(path, times_s)
        rows = np.arange(len(stamps))[rows][order]
    if np.median(np.diff(times_s[:_LOOKED_AT_ROWS])) < step * unit_s / 2:
        times_s = _spread(path, times_s, step * unit_s)
    elif (repeated := times_s[1:] == times_s[:-1]).any():
        first_s = times_s[repeated.argmax()]
        warnings.warn(
            f"{path}: {repeated.sum()} rows repeat the time before them, first at {first_s:.2f} s, and are left out.",
            stacklevel=2,
        )
        kept = np.append(True, ~repeated)
        times_s, rows = times_s[kept], np.arange(len(stamps))[rows][kept]
    _check_length(path, times_s)
    return Timeline(times_s, rows, gap_s, unit_s)


def _check_length(path: Path, times_s: Floats) -> None:
    if times_s[-1] > MAX_DAYS * _UNITS_S["days"]:
        raise CompanionError(
            f"{path}: the time jumps after {times_s[np.diff(times_s).argmax()]:.2f} s, and ends more than "
            f"{MAX_DAYS} days on. Correct that row, or split the file there."
        )


def _typical_step(stamps: Floats) -> float:
    """A median over several rows at a time, so that bursts and coarse stamps even out and gaps do not count."""
    for rows in (32, 4096):
        rows = max(1, min(rows, len(stamps) // 4))
        if step := float(np.median(np.diff(stamps[::rows]))) / rows:
            return step
    return 0.0


def _step_between_sleeps(stamps: Floats, unit: str | None) -> float | None:
    """The step of a logger that wakes for short, even runs. A median over several rows would take in its sleeps."""
    steps = np.diff(stamps)
    runs = np.count_nonzero(steps > 10 * (step := float(np.median(steps)))) + 1
    if runs < 2 or (np.abs(steps - step) < step / 5).mean() < 0.8:
        return None
    run, cycle = len(stamps) * step / runs, (stamps[-1] - stamps[0]) / runs
    for name in [unit.lower()] if unit else _dating_units(stamps[0]) or ["s", "ms"]:
        size_s = _UNITS_S.get(name, 1)
        at_a_wrists_rate = _SLOW_RATE_HZ <= 1 / (step * size_s) <= _FASTEST_RUN_HZ
        if at_a_wrists_rate and run * size_s >= _SHORTEST_RUN_S and cycle * size_s > _COARSEST_S:
            return step
    return None


def _dating_units(stamp: float) -> list[str]:
    """Those in which it is a Unix time."""
    return [name for name, size_s in _UNITS_S.items() if _PLAUSIBLE_EPOCH_S[0] < stamp * size_s < _PLAUSIBLE_EPOCH_S[1]]


def _unit_s(path: Path, unit: str | None, step: float, stamp: float) -> float:
    if unit is not None:
        if unit.lower() not in _UNITS_S:
            raise CompanionError(f"--time-unit cannot be {unit!r}. Choose from: {', '.join(_UNITS_S)}.")
        return _UNITS_S[unit.lower()]
    fitting = [name for name, size_s in _UNITS_S.items() if _is_usable(1 / (step * size_s))]
    dated = [name for name in fitting if name in _dating_units(stamp)]
    if not dated and "s" in fitting and step < 1:
        return 1.0
    if len(dated or fitting) != 1:
        raise CompanionError(
            f"{path}: the time goes up by {step:g} a row, which does not show its unit. "
            f"Give --time-unit ({', '.join(fitting or _UNITS_S)}), or --rate if the column only counts samples."
        )
    return _UNITS_S[(dated or fitting)[0]]


def _is_usable(rate_hz: float) -> bool:
    return MIN_RATE_HZ * 0.99 <= rate_hz <= MAX_RATE_HZ * 1.01


def _check_rate(path: Path, rate_hz: float, advice: str) -> None:
    if not _is_usable(rate_hz):
        raise CompanionError(
            f"{path} has {rate_hz:g} samples a second, outside the limits of {MIN_RATE_HZ} to {MAX_RATE_HZ}. {advice}"
        )
    if rate_hz < _SLOW_RATE_HZ:
        warnings.warn(f"{path} has only {rate_hz:.2g} samples a second, so quick looks will be missed.", stacklevel=2)


def _untangled(path: Path, times_s: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Drop lone wild stamps, carry on after a clock reset, and sort what is left."""
    first_s = times_s[(np.diff(times_s) < 0).argmax()]
    jumps = np.abs(np.diff(times_s)) > _SHUFFLE_S
    rows = np.flatnonzero(~(np.append(True, jumps) & np.append(jumps, True)))
    if len(rows) < len(times_s) / 2:
        raise CompanionError(f"{path}: the rows are not in order of time. Sort them, or check --time-column.")
    steps_s = np.diff(times_s[rows], prepend=times_s[rows[0]])
    resets = steps_s < -_SHUFFLE_S
    mended_s = times_s[rows] + np.cumsum(np.where(resets, _SHUFFLE_S - steps_s, 0))
    order = np.argsort(mended_s, kind="stable")
    mends = {
        "rows with a wild time are left out": len(times_s) - len(rows),
        "clock resets are read as gaps": resets.sum(),
        "rows out of order are sorted": (steps_s < 0).sum() - resets.sum(),
    }
    done = "; ".join(f"{what} ({count})" for what, count in mends.items() if count)
    warnings.warn(f"{path}: the time goes backwards, first at {first_s:.2f} s: {done}.", stacklevel=2)
    return mended_s[order] - mended_s.min(), rows[order]


def _spread(path: Path, times_s: Floats, step_s: float) -> Floats:
    """Space out samples that were stamped in bursts, or by a clock coarser than their rate."""
    heads = np.flatnonzero(np.diff(times_s, prepend=-np.inf) > step_s * 0.75)
    sizes = np.diff(heads, append=len(times_s))
    spans_s = np.diff(times_s[heads])
    if not len(spans_s) or np.median(spans_s) > _COARSEST_S:
        raise CompanionError(f"{path}: the times are too coarse to place the samples. Give the rate with --rate.")
    whole = spans_s <= max(GAP_S * 2, float(np.median(spans_s)) * 1.5)
    # The last burst before a gap has no end to reach for, and the first after one may be partial.
    opens = np.append(True, ~whole)
    inner = whole & ~opens[:-1] if (whole & ~opens[:-1]).any() else whole
    period_s = float(spans_s[inner].sum() / sizes[:-1][inner].sum())
    spans_s, whole = np.append(spans_s, np.inf), np.append(whole, False)
    periods_s = np.minimum(spans_s / sizes, np.where(whole & ~opens, np.inf, period_s))
    starts_s = times_s[heads] + np.where(whole & opens, spans_s - periods_s * sizes, 0)
    within = np.arange(len(times_s)) - np.repeat(heads, sizes)
    return np.repeat(starts_s - starts_s[0], sizes) + within * np.repeat(periods_s, sizes)

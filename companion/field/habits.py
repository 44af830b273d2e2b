"""Turns a journal's moments into the behaviour learner's evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from companion.field.journal import came_into_view, moments
from companion.field.journal_entries import Moment
from companion.recordings.recording import Look, Recording
from companion.training.behaviour.evidence import Noted
from shared_spec.frame import RATE_HZ
from shared_spec.journal_file import CONFIRMED, DROPPED, MISSED, READ, WRONG

_MOST_BIAS_POINTS = 300  # further than the settings and a context reach: quiet hours, or a program that wants it dark
_OUT_OF_ORDER_WAKES = 3  # a wrong wake is filed when it is marked, with the counts that it had when it happened
_MOMENT_S = 6  # a moment is shorter, and the next starts later
# By a moment's kind and whether it is labelled as a look. A confirmed look tells of nothing but its counts.
_CORRECTED: dict[tuple[int, bool | None], int] = {
    (WRONG, True): CONFIRMED,
    (DROPPED, True): CONFIRMED,
    (MISSED, False): CONFIRMED,
    (CONFIRMED, False): WRONG,
}


def as_labelled(journal: Iterable[Moment], filed: Iterable[Recording]) -> Iterator[Moment]:
    """The wearer's corrections to the labels of the `filed` journals overrule what the watch took a moment for."""
    looked = {
        each.accel_mg[run].tobytes(): any(0 <= look.in_view_s - start_s < _MOMENT_S for look in each.looks)
        for each in filed
        for run, start_s in each.runs()
    }
    for moment in journal:
        yield replace(moment, kind=_CORRECTED.get((moment.kind, looked.get(moment.motion.tobytes())), moment.kind))


def noted(journal: Iterable[Moment]) -> Iterator[Noted]:
    """Those that have a context, and in which a look could light the screen. Give them oldest first."""
    counted: dict[str, tuple[int, int]] = {}
    for moment in journal:
        if not moment.context:
            continue
        bias_points, timeout_samples, wakes, idle = moment.habits
        earlier_wakes, earlier_idle = counted.get(moment.context, (0, 0))
        if wakes < earlier_wakes - _OUT_OF_ORDER_WAKES:  # the watch has restarted
            earlier_wakes = earlier_idle = 0
        wakes, idle = counted[moment.context] = max(wakes, earlier_wakes), max(idle, earlier_idle)
        if abs(bias_points) <= _MOST_BIAS_POINTS:
            motion = _as_recording(moment)
            yield Noted(
                "",
                motion.accel_mg,
                looks=motion.looks,
                kind=moment.kind,
                context=moment.context,
                bias_points=bias_points,
                timeout_s=timeout_samples / RATE_HZ,
                wakes=wakes - earlier_wakes,
                idle_timeouts=idle - earlier_idle,
                read_s=moment.lit_samples * (moment.kind == READ),
            )


def _as_recording(moment: Moment) -> Recording:
    motion = Recording("", moment.motion)
    if moment.kind != MISSED or (in_view := came_into_view(moment.motion)) is None:
        return motion
    return next(moments(replace(motion, looks=[Look(in_view / RATE_HZ, motion.recorded_s, "inferred")])))

"""Judges when a screen was lit against when its wearer looked.

Wakes are an (n, 2) array of on_s, off_s, in order. A row that starts as the one before ends keeps the screen lit.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from companion.evaluation.intervals import Estimate, median, proportion, rate
from companion.parts.context.names import ASLEEP
from companion.people import person_of, set_of
from companion.recordings.recording import Look, Recording, Span
from shared_spec.frame import RATE_HZ

Wakes = NDArray[np.float64]

TIMEOUT_S = 5.0
CATCH_WITHIN_S = 1.0
HOLD_CHECKED_S = 2.0
SAME_WAKE_S = 3.0
PROMPT_SLEEP_S = 0.5
NO_SCENARIO = "(no scenario)"
_SLACK_S = 1 / RATE_HZ + 1e-6  # labels and decisions are only known to a sample
_LEAST_REST_S = 1.0  # less time outside every scenario is only rounding
_LONGEST_BREAK_S = 3 * 3600  # in one night's sleep
_ALWAYS = np.array([[-1e12, 1e12]])


@dataclass(frozen=True)
class Outcome:
    """What the screen did about one look."""

    look: Look
    delay_s: float | None  # from coming into view to the light; None: missed
    sleep_latency_s: float | None = None  # from the look's end to the dark; None: the end was not seen lit
    cut_short: bool = False  # lit for the look, then dark while it was held and before the time-out

    @property
    def caught(self) -> bool:
        return self.delay_s is not None


@dataclass(frozen=True)
class Score:
    """One detector on one recording. Where looks may be unlabelled, nothing counts as unasked and `watched_s` is 0."""

    recording: Recording
    wakes: Wakes
    outcomes: list[Outcome]
    unasked: Wakes
    needless_s: NDArray[np.float64]  # the length of each lit stretch outside the looks
    watched_s: float
    timeout_s: float

    @property
    def needless_lit_s(self) -> float:
        return float(self.needless_s.sum())


@dataclass(frozen=True)
class Summary:
    """Scores pooled, with 95% intervals. An estimate is None where there was nothing to measure it on."""

    people: int
    looks: int
    hours: float
    unasked_wakes: int
    cut_short: int
    caught: Estimate | None
    median_delay_s: Estimate | None
    wakes_per_hour: Estimate | None
    needless_lit_s_per_hour: Estimate | None
    median_sleep_latency_s: Estimate | None
    slept_promptly: Estimate | None


def score(recording: Recording, wakes: Wakes, scenario: str | None = None, timeout_s: float = TIMEOUT_S) -> Score:
    """Score the whole recording, or only its looks and stretches in one scenario. "" is what lies in none."""
    if scenario is None:
        return _score(recording, wakes, recording.looks, _ALWAYS, timeout_s)
    named = recording.scenarios or recording.contexts
    looks = compress(recording.looks, [each == scenario for each in scenarios_of(recording, recording.looks)])
    within = _times_of(span for span in named if span.name == scenario) if scenario else _outside(_times_of(named))
    return _score(recording, wakes, looks, within, timeout_s)


def _score(recording: Recording, wakes: Wakes, looks: Iterable[Look], within: Wakes, timeout_s: float) -> Score:
    wakes = np.asarray(wakes, dtype=np.float64).reshape(-1, 2)
    lit = _union(wakes)
    runs = _runs(recording)
    scored = _scorable(looks, runs)
    wakes_s, dark_s = wakes[:, 0].tolist(), lit[np.searchsorted(lit[:, 0], wakes[:, 0], "right") - 1, 1].tolist()
    run_ends_s = runs[np.searchsorted(runs[1:, 0], [look.in_view_s for look in scored], "right"), 1].tolist()
    outcomes = [_judge(look, wakes_s, dark_s, end_s, timeout_s) for look, end_s in zip(scored, run_ends_s, strict=True)]
    watched = runs if recording.all_looks_labelled else runs[:0]
    if within is not _ALWAYS:
        watched = _overlap(watched, within)

    asked = _union(
        _spans((look.in_view_s - CATCH_WITHIN_S - _SLACK_S, _asked_until_s(look)) for look in recording.looks)
    )
    unasked = _merge_repeats(wakes[~_inside(wakes[:, 0], asked) & _inside(wakes[:, 0], watched)])

    looking = _union(_spans((look.in_view_s, look.until_s) for look in recording.looks))
    needless_s = np.diff(_overlap(_overlap(lit, watched), _outside(looking))).ravel()
    return Score(recording, wakes, outcomes, unasked, needless_s, float(np.diff(watched).sum()), timeout_s)


def unscorable_looks(recording: Recording) -> int:
    return sum(look.scored for look in recording.looks) - len(_scorable(recording.looks, _runs(recording)))


def _scorable(looks: Iterable[Look], runs: Wakes) -> list[Look]:
    """A look that is labelled twice counts once, and one that lies in a gap cannot be caught."""
    kept: list[Look] = []
    starts_s, ends_s = runs.T.tolist()
    for look in sorted((look for look in looks if look.scored), key=lambda look: look.in_view_s):
        is_twin = kept and look.in_view_s < min(kept[-1].until_s, kept[-1].in_view_s + CATCH_WITHIN_S)
        if not is_twin and bisect_left(ends_s, look.in_view_s) < bisect_left(starts_s, look.until_s):
            kept.append(look)
    return kept


def _runs(recording: Recording) -> Wakes:
    return _spans((start_s, start_s + (run.stop - run.start) / RATE_HZ) for run, start_s in recording.runs())


def scenarios_of(recording: Recording, looks: Sequence[Look]) -> list[str]:
    around = scenarios_at(recording, [look.in_view_s for look in looks])
    return [look.scenario or name for look, name in zip(looks, around, strict=True)]


def scenarios_at(recording: Recording, times_s: Sequence[float]) -> list[str]:
    """Where several hold a time, the first."""
    in_order, names = sorted(times_s), dict[float, str]()
    for span in reversed(recording.scenarios or recording.contexts):
        within = in_order[bisect_left(in_order, span.from_s) : bisect_left(in_order, span.to_s)]
        names |= dict.fromkeys(within, span.name)
    return [names.get(at_s, "") for at_s in times_s]


def split_by_sleep(scores: Iterable[Score]) -> tuple[list[Score], list[Score]]:
    """The waking time, with every look; and the time that is labelled `asleep`, with the breaks in a night."""
    awake, asleep = [], []
    for each in scores:
        recording = each.recording
        sleep = _times_of(span for span in (*recording.contexts, *recording.scenarios) if span.name == ASLEEP)
        if len(sleep):
            sleep = _union(sleep, _LONGEST_BREAK_S)
            asleep.append(_score(recording, each.wakes, [], sleep, each.timeout_s))
            each = _score(recording, each.wakes, recording.looks, _outside(sleep), each.timeout_s)
        awake.append(each)
    return awake, asleep


def counts_by_person(scores: Iterable[Score]) -> NDArray[np.float64]:
    """A column a person, in the order of their names. The rows are looks caught, looks, unasked wakes and hours."""

    def counts(each: Score) -> tuple[float, ...]:
        caught = sum(outcome.caught for outcome in each.outcomes)
        return caught, len(each.outcomes), len(each.unasked), each.watched_s / 3600

    return np.transpose([np.sum(list(map(counts, own)), axis=0) for own in _group(scores, person_of).values()])


def summarise(scores: Iterable[Score]) -> Summary:
    people = list(_group(scores, person_of).values())
    outcomes = [[outcome for each in person for outcome in each.outcomes] for person in people]
    delays_s = [[o.delay_s for o in person if o.delay_s is not None] for person in outcomes]
    latencies_s = [[o.sleep_latency_s for o in person if o.sleep_latency_s is not None] for person in outcomes]
    hours = [sum(each.watched_s for each in person) / 3600 for person in people]
    unasked = [sum(len(each.unasked) for each in person) for person in people]
    needless_lit_s = [sum(each.needless_lit_s for each in person) for person in people]
    timeout_s = people[0][0].timeout_s if people else TIMEOUT_S
    squares = sum(float(np.square(each.needless_s).sum()) for person in people for each in person)
    stretches = sum(needless_lit_s) ** 2 / (squares or 1)  # of one length, that would vary as much
    prompt = [sum(latency_s <= PROMPT_SLEEP_S for latency_s in person) for person in latencies_s]
    return Summary(
        people=len(people),
        looks=sum(map(len, outcomes)),
        hours=sum(hours),
        unasked_wakes=sum(unasked),
        cut_short=sum(outcome.cut_short for person in outcomes for outcome in person),
        caught=proportion(list(map(len, delays_s)), list(map(len, outcomes))),
        median_delay_s=median(delays_s, (-CATCH_WITHIN_S, CATCH_WITHIN_S)),
        wakes_per_hour=rate(unasked, hours, events=sum(unasked)),
        needless_lit_s_per_hour=rate(needless_lit_s, hours, stretches, timeout_s),
        median_sleep_latency_s=median(latencies_s, (0, timeout_s)),
        slept_promptly=proportion(prompt, list(map(len, latencies_s))),
    )


def by_set(scores: Iterable[Score]) -> dict[str, Summary]:
    return {name: summarise(group) for name, group in _group(scores, set_of).items()}


def by_person(scores: Iterable[Score]) -> dict[str, Summary]:
    return {name: summarise(group) for name, group in _group(scores, person_of).items()}


def by_scenario(scores: Iterable[Score]) -> dict[str, Summary]:
    """A recording without scenarios is divided by its contexts."""
    groups: dict[str, list[Score]] = {}
    for each in scores:
        recording = each.recording
        names = {span.name for span in recording.scenarios or recording.contexts}
        for name in (names | {look.scenario for look in recording.looks}) - {""}:
            groups.setdefault(name, []).append(score(recording, each.wakes, name, each.timeout_s))
        rest = score(recording, each.wakes, "", each.timeout_s)
        if rest.outcomes or len(rest.unasked) or rest.watched_s >= _LEAST_REST_S:
            groups.setdefault(NO_SCENARIO, []).append(rest)
    return {name: summarise(groups[name]) for name in sorted(groups)}


def _group(scores: Iterable[Score], key: Callable[[Recording], str]) -> dict[str, list[Score]]:
    groups: dict[str, list[Score]] = {}
    for each in scores:
        groups.setdefault(key(each.recording), []).append(each)
    return dict(sorted(groups.items()))


def _merge_repeats(wakes: Wakes) -> Wakes:
    """Timed from the last wake counted, so that a screen that flickers for a minute is not one wake."""
    counted: list[list[float]] = []
    for on_s, off_s in wakes.tolist():
        if counted and on_s - counted[-1][0] <= SAME_WAKE_S:
            counted[-1][1] = off_s
        else:
            counted.append([on_s, off_s])
    return _spans(counted)


def _asked_until_s(look: Look) -> float:
    return max(look.until_s, look.in_view_s + CATCH_WITHIN_S + _SLACK_S)


def _judge(look: Look, wakes_s: list[float], dark_s: list[float], run_end_s: float, timeout_s: float) -> Outcome:
    """`dark_s` says when the screen next went dark after each wake."""
    until_s = min(look.until_s, run_end_s)
    held_until_s = min(until_s, look.in_view_s + HOLD_CHECKED_S)
    first, last = (bisect_left(wakes_s, look.in_view_s + side * (CATCH_WITHIN_S + 1e-6)) for side in (-1, 1))
    cut_short = False
    for on_s, off_s in zip(wakes_s[first:last], dark_s[first:last], strict=True):
        cut_short |= bool(look.in_view_s < off_s < min(until_s, on_s + timeout_s) - _SLACK_S)
        if off_s >= held_until_s - _SLACK_S:
            end_seen_lit = off_s >= until_s - _SLACK_S and run_end_s - until_s > PROMPT_SLEEP_S
            return Outcome(look, on_s - look.in_view_s, off_s - look.until_s if end_seen_lit else None, cut_short)
    return Outcome(look, None, cut_short=cut_short)


def _spans(pairs: Iterable[Sequence[float]]) -> Wakes:
    return np.array(sorted(map(tuple, pairs)), dtype=np.float64).reshape(-1, 2)


def _times_of(spans: Iterable[Span]) -> Wakes:
    return _union(_spans((span.from_s, span.to_s) for span in spans))


def _outside(spans: Wakes) -> Wakes:
    return np.insert(_ALWAYS.ravel(), 1, spans.ravel()).reshape(-1, 2)


def _union(spans: Wakes, within_s: float = 1e-6) -> Wakes:
    """Sorted spans, with those that overlap or nearly touch joined."""
    if not len(spans):
        return spans
    reach = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] > reach[:-1] + within_s
    return np.column_stack([spans[np.r_[True, apart], 0], reach[np.r_[apart, True]]])


def _inside(times_s: NDArray[np.float64], spans: Wakes) -> NDArray[np.bool_]:
    return np.searchsorted(spans[:, 0], times_s, side="right") > np.searchsorted(spans[:, 1], times_s, side="right")


def _overlap(first: Wakes, second: Wakes) -> Wakes:
    edges = np.unique(np.concatenate([first.ravel(), second.ravel()]))
    pieces = np.column_stack([edges[:-1], edges[1:]])
    middles_s = pieces.mean(axis=1)
    return pieces[_inside(middles_s, first) & _inside(middles_s, second)]

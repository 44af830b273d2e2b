"""The HTML report of `companion evaluate glance`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from companion.evaluation import glance_answer
from companion.evaluation.answers import NOT_MEASURED, TOO_SHORT, Answer, Question, duration
from companion.evaluation.currents import Currents, choose_currents
from companion.evaluation.energy_report import add_energy
from companion.evaluation.glance import MEASURES, OURS, TITLES, Comparison, Detector
from companion.evaluation.glance_answer import RIVAL
from companion.evaluation.intervals import too_short
from companion.evaluation.mistakes import Mistake
from companion.evaluation.overlap import training_overlap
from companion.evaluation.report import OUR_COLOUR, PEER_COLOURS, Report, recordings_table
from companion.evaluation.scoring import Summary
from companion.evaluation.strips import Scale, Strip
from companion.evaluation.tables import Cell, Table
from companion.evaluation.traces import add_trace
from companion.models import load_model
from companion.parts.glance.table import describe_features
from companion.wording import counted
from shared_spec.model_file import GLANCE
from wristwake.glance import POINTS_PER_SENSITIVITY

_SENSITIVITIES = range(0, 101, 10)
_COLOURS = dict(zip(TITLES, (OUR_COLOUR, *PEER_COLOURS), strict=False))
_KEY = {TITLES[name]: colour for name, colour in _COLOURS.items()}
_LOOK_COLOUR, _LIT_COLOUR = "#cfe0f7", "#f2b705"
_PERCENT = Scale(0, 100, margin=0.04)
_TRACES = 6
_CAUGHT, _DELAY, _WAKES, _NEEDLESS, _ = MEASURES


def build_report(
    comparison: Comparison,
    model_name: str,
    warning: str = "",
    currents: Currents | None = None,
    radio_s_a_day: float = 0,
    answer: Answer | None = None,
) -> Report:
    """`answer` is the one that a command printed, cautions and all."""
    answer = answer or glance_answer.answer(comparison, Question(overlap=warning or _shipped_overlap(comparison)))
    report = Report("Glance evaluation", f"{model_name}. {comparison.describe()}", answer)
    overall = comparison.ours.overall
    report.headlines(dict(zip(comparison.headers(), comparison.cells(comparison.ours), strict=True)))
    longer = ", which Wristwake's habits lengthen" * any(habit.longer_s for habit in comparison.habits.values())
    timeout = f"Every detector has a {comparison.timeout_s:g} s time-out{longer}."
    report.section("Beside the peers", f"Small figures are 95% intervals. {timeout}")
    report.table(comparison.overall_table())
    report.text("Wristwake's figure less each peer's. Where an interval holds 0, these recordings cannot tell.")
    report.table(comparison.differences_table())

    unmeasured = "" if overall.looks else "no look is labelled"
    order = "first those that most peers caught. Where the score was some points short of lighting the screen, each"
    order += f" step of sensitivity makes up {POINTS_PER_SENSITIVITY}"
    _add_mistakes(report, comparison, "Worst misses", glance_answer.misses(comparison), order, unmeasured)
    unmeasured = "" if overall.hours or comparison.ours.dismissed[0] else "no recording has all its looks labelled"
    order = "the longest lit first. If one was a real look, mark it with `companion label`"
    _add_mistakes(report, comparison, "Worst false wakes", glance_answer.false_wakes(comparison), order, unmeasured)
    _add_breakdown(report, comparison, "Person", lambda detector: detector.people)
    _add_breakdown(report, comparison, "Scenario", lambda detector: detector.scenarios)
    if by_set := comparison.sets_tables(_CAUGHT, _WAKES, _NEEDLESS):
        report.section("By set")
        for table in by_set:
            report.table(table)
    _add_trade_off(report, comparison)
    _add_timing(report, comparison)
    add_energy(report, comparison, currents or choose_currents("t-watch-s3"), radio_s_a_day)
    _add_features(report, _tables(comparison))
    report.section(
        "Method",
        "A look is caught when a wake starts within 1 s of the face coming into view and the screen stays lit while the"
        " look is held, checked up to 2 s. Delay includes the sensor's batching. Unasked wakes are counted only where"
        " every look is labelled; one within 3 s of the last counted is merged with it. Under 10 of them in under an"
        f" hour is {TOO_SHORT}. Intervals are over people, and are never narrower than the exact interval for"
        " independent events. The peers are rewritten from their published rules; Bosch's firmware is closed, so that"
        " one is approximated from its documentation. Times are those of `companion replay` and `companion show`.",
    )
    report.inputs(recordings_table(comparison.recordings))
    return report


def _tables(comparison: Comparison) -> list[bytes]:
    return list(dict.fromkeys(each.model.tables[GLANCE] for each in comparison.worn))


def _shipped_overlap(comparison: Comparison) -> str:
    shipped = load_model()
    is_shipped = _tables(comparison) == [shipped.tables[GLANCE]]
    return training_overlap(comparison.recordings, shipped.notes.get("glance", {})) if is_shipped else ""


def _add_mistakes(
    report: Report, comparison: Comparison, heading: str, mistakes: Sequence[Mistake], order: str, unmeasured: str
) -> None:
    found = f"{len(mistakes):,} in all, {order}." if mistakes else "There were none."
    report.section(heading, f"Not measured: {unmeasured}." if unmeasured else found)
    wakes = {id(each.recording): each.wakes for each in comparison.ours.scores}
    for each in mistakes[:_TRACES]:
        looks = [(look.in_view_s, look.until_s) for look in each.recording.looks]
        lit = wakes[id(each.recording)].tolist()
        add_trace(report, each, {"labelled look": (_LOOK_COLOUR, 1, looks), "lit": (_LIT_COLOUR, 0.06, lit)})
    report.mistakes(mistakes)


def _add_breakdown(
    report: Report, comparison: Comparison, noun: str, groups: Callable[[Detector], Mapping[str, Summary]]
) -> None:
    ours, theirs = groups(comparison.ours), groups(comparison.detectors[RIVAL])
    scored = {name: each for name, each in ours.items() if each.looks or each.hours}
    order = "The worst come first; for wakes, by the low end of the interval."
    report.section(f"By {noun.lower()}", order + _left_out(len(ours) - len(scored)))
    caught, delay, wakes = (MEASURES[key] for key in (_CAUGHT, _DELAY, _WAKES))
    rival = TITLES[RIVAL]
    if shares := {name: each.caught.value for name, each in scored.items() if each.caught}:
        rows = [
            [Cell(name), Cell(str(ours[name].looks)), caught(ours[name]), delay(ours[name]), caught(theirs[name])]
            for name in sorted(shares, key=lambda name: (shares[name], -ours[name].looks))
        ]
        report.table(Table([noun, "Looks", "Caught", _DELAY, f"{rival} caught"], rows))
    if watched := [name for name, each in scored.items() if each.hours]:
        rows = [
            [
                Cell(name),
                Cell(f"{60 * ours[name].hours:.1f}"),
                Cell(str(ours[name].unasked_wakes)),
                *(wakes(each[name]) for each in (ours, theirs)),
            ]
            for name in sorted(watched, key=lambda name: _wakefulness(ours[name]), reverse=True)
        ]
        report.table(Table([noun, "Minutes", "Unasked wakes", "An hour", f"{rival}, an hour"], rows))


def _left_out(count: int) -> str:
    return f" Left out, with nothing labelled to score: {count}." if count else ""


def _wakefulness(summary: Summary) -> tuple[float, float]:
    """By the least rate that is likely, so that one wake in a few seconds does not head the list."""
    assert summary.wakes_per_hour
    return summary.wakes_per_hour.low, -summary.hours


def _add_trade_off(report: Report, comparison: Comparison) -> None:
    curve = comparison.at_sensitivities(_SENSITIVITIES)
    report.section("Choosing a sensitivity", _choice(comparison, curve))
    for name in comparison.background_sets if comparison.ours.overall.looks else ():
        if not too_short(comparison.ours.sets[name].unasked_wakes, comparison.ours.sets[name].hours):
            _draw_trade_off(report, comparison, list(curve.values()), name)
    rows = [[Cell(str(sensitivity)), *comparison.cells(point)] for sensitivity, point in curve.items()]
    report.table(Table(["Sensitivity", *comparison.headers()], rows, list(curve).index(comparison.sensitivity)))


def _choice(comparison: Comparison, curve: Mapping[int, Detector]) -> str:
    ours, theirs = comparison.ours.waking, comparison.detectors[RIVAL].waking
    if not (ours.looks and ours.hours):
        return f"A choice needs both looks and unasked wakes, and one of them was {NOT_MEASURED}."
    if too_short(0, ours.hours):  # the strict settings have the fewest
        return f"{duration(ours.hours)} is {TOO_SHORT} how often each setting wakes. Add an hour or more with no looks."
    quiet = {at: each.waking for at, each in curve.items() if each.waking.unasked_wakes <= theirs.unasked_wakes}
    if not quiet:
        return f"Every setting wakes more than {TITLES[RIVAL]} here. `companion train glance` on these files may help."
    best = max(quiet, key=lambda at: (caught.value if (caught := quiet[at].caught) else 0, -at))
    return (
        f"Of the settings that wake no more than {TITLES[RIVAL]}, {best} catches the most:"
        f" `companion settings sensitivity={best}`. It is chosen on these recordings, so check it on others."
    )


def _draw_trade_off(report: Report, comparison: Comparison, curve: Sequence[Detector], background: str) -> None:
    def point(detector: Detector) -> np.ndarray:
        """A row each for the value, its low and its high."""
        pair = detector.sets[background].wakes_per_hour, detector.overall.caught
        return np.transpose([(each.value, each.low, each.high) for each in pair if each]) * (1, 100)

    points = {name: point(detector) for name, detector in comparison.detectors.items()}
    line = np.array([point(each)[0] for each in curve])
    most = max(line[:, 0].max(), *(each[2, 0] for each in points.values()))
    across = Scale(0, max(most, 10), margin=0.09, log_from=1)
    strip = Strip("Looks caught, in all sets", height_px=200, levels=_PERCENT.ticks("%"))
    places = list(zip(across.place(line[:, 0]), _PERCENT.place(line[:, 1]), strict=True))
    strip.lines(OUR_COLOUR, [places])
    strip.lines(OUR_COLOUR, [[each] for each in places], 5)
    for name, each in points.items():
        (x, left, right), (y, low, high) = across.place(each[:, 0]), _PERCENT.place(each[:, 1])
        strip.lines(_COLOURS[name], [[(left, y), (right, y)], [(x, low), (x, high)]], 0.8)
        strip.lines(_COLOURS[name], [[(x, y)]], 10)
    caption = "Up and to the left is better. The line follows the sensitivity from 0 to 100; bars are 95% intervals."
    report.chart(caption, [strip], across.ticks(), _KEY, f"Unasked wakes an hour: {background}", half=True)


def _add_timing(report: Report, comparison: Comparison) -> None:
    overall = comparison.ours.overall
    if not overall.looks:
        report.section("Delay", "Not measured: no look is labelled.")
        return
    cut_short = f"The screen went dark in the middle of {overall.cut_short} of {counted(overall.looks, 'look')}."
    unseen = " How soon it goes dark was not measured: no caught look ends within its recording."
    report.section("Delay", cut_short + unseen * (not overall.slept_promptly))
    lit, dark = (Strip(label, height_px=170, levels=_PERCENT.ticks("%")) for label in ("Looks lit", "Dark again"))
    around_view, after_look = Scale(-1, 1), Scale(-0.5, 5)
    for name, detector in comparison.detectors.items():
        outcomes = [outcome for each in detector.scores for outcome in each.outcomes]
        _draw_share(lit, name, around_view, [o.delay_s for o in outcomes if o.delay_s is not None], len(outcomes))
        if latencies_s := [o.sleep_latency_s for o in outcomes if o.sleep_latency_s is not None]:
            _draw_share(dark, name, after_look, latencies_s, len(latencies_s))
    caption = "Earlier and higher is better."
    axis = "Seconds from the face coming into view"
    report.chart(f"{caption} A missed look never counts as lit.", [lit], around_view.ticks(), _KEY, axis, half=True)
    if overall.slept_promptly:
        report.chart(caption, [dark], after_look.ticks(), _KEY, "Seconds from the end of a caught look", half=True)


def _draw_share(strip: Strip, name: str, across: Scale, times_s: Sequence[float], total: int) -> None:
    grid_s = np.linspace(across.low, across.high, 111)
    shares = _PERCENT.place(100 * np.searchsorted(np.sort(times_s), grid_s, side="right") / total)
    strip.lines(_COLOURS[name], [zip(across.place(grid_s), shares, strict=True)], 2.6 if name == OURS else 1.2)


def _add_features(report: Report, tables: list[bytes]) -> None:
    table = tables[0]
    features = describe_features(table)
    tests = max(sum(uses for _, uses in features), 1)
    whose = "The model's" if len(tables) == 1 else "They are those of one fold's model, whose"
    report.section("Features", f"The watch computes these {len(features)}. {whose} table takes {len(table)} bytes.")
    rows = [[name, str(uses), f"{uses / tests:.0%}"] for name, uses in features]
    report.table(Table(["Feature", "Tests in the trees", "Share"], rows))

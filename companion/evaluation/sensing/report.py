"""The page that `evaluate sensing` writes."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from companion.evaluation.answers import Answer
from companion.evaluation.report import NAME_COLOURS, OUR_COLOUR, PEER_COLOURS, Report
from companion.evaluation.sensing import ALPHAS, Evaluation, paper
from companion.evaluation.sensing.answer import (
    MOST_LOSS,
    RIVALS,
    best_method,
    best_setting,
    people_table,
    rivals_table,
    settings,
    worst_first,
)
from companion.evaluation.strips import Scale, Strip
from companion.evaluation.tables import Cell, Table
from companion.recordings.sensor_records import describe_absent
from companion.wording import counted

_COLOURS = dict(zip(("default", *RIVALS), (OUR_COLOUR, *PEER_COLOURS), strict=False))
_MOST_DRAWN = 6
_HEIGHT_PX = 150
_MARGIN = 0.05


def build_report(evaluations: Sequence[Evaluation], answer: Answer) -> Report:
    records = sum(each.facts["records"]["scored"] for each in evaluations)
    people = counted(len(evaluations), "person", "people")
    report = Report(
        "Sensing evaluation", f"{people}; trained on the first 60% of each, scored on {records:,} records.", answer
    )
    report.section(
        "Beside other ways to sample",
        "The default method's cost over each rival's, when both lose as much information. Below 1, the default is the"
        " cheaper. Small figures are 95% intervals of the median over people, or with under six people their range.",
    )
    report.table(rivals_table(evaluations))
    report.section("By person", "The same ratios. Those who gain least over fixed rates come first.")
    report.table(people_table(evaluations))
    _add_settings(report, evaluations)
    _add_charts(report, worst_first(evaluations))
    _add_paper(report, evaluations)
    report.section(
        "Method",
        "Loss is the KL divergence, in bits, of the latent context built from the values in hand from the true one,"
        " through one frozen integer encoder a person. default, min, avg, max and never run the watch's kernels."
        " Every method is tuned on the training records only, and reads a free sensor at every record. A ratio is"
        " the median at nine losses spread evenly inside the range that both curves reach. Time runs on in a gap."
        " An absent value counts as its mean. A sensor that is not fitted costs nothing. The paper is Tal et al.,"
        " Personal Dynamic Cost-Aware Sensing for Latent Context Detection.",
    )
    rows = [
        [
            Cell(", ".join(each.files), each.facts["person"]),
            Cell(f"{sum(each.facts['records'].values()):,}", counted(each.facts["gaps"], "gap")),
            Cell(
                ", ".join(f"{name} {cost:g}" for name, cost in each.facts["costs"].items()),
                f"absent values: {describe_absent(each.facts['absent'])}",
            ),
        ]
        for each in evaluations
    ]
    report.inputs(Table(["File and person", "Records", "Costs"], rows))
    return report


def _add_settings(report: Report, evaluations: Sequence[Evaluation]) -> None:
    method = best_method(evaluations)
    report.section(
        "Choosing alpha",
        "Raise sensing_alpha for more readings, and lower it to save charge. Cost is a share of reading every sensor at"
        " every record, and loss a share of what reading least would lose; both are means over people. The marked row"
        f" is the cheapest that loses {MOST_LOSS:.0%} or less; with only the watch's own sensors, it is never below the"
        " default. It is chosen on the records that are scored.",
    )
    rows = [[f"{alpha:g}", f"{cost:.1%}", f"{loss:.1%}"] for alpha, cost, loss in settings(evaluations, method)]
    report.table(Table(["sensing_alpha", "Cost", "Loss"], rows, ALPHAS.index(best_setting(evaluations, method).alpha)))


def _add_charts(report: Report, evaluations: Sequence[Evaluation]) -> None:
    shown = evaluations[:_MOST_DRAWN]
    more = f" The {len(shown)} people who gain least are drawn." * (len(shown) < len(evaluations))
    for heading, text, draw in (
        ("Trade-off curves", "Down and to the left is better.", _draw_trade_off),
        (
            "Distances against alpha",
            "How many records pass between a sensor's readings, under the default method (thick) and MIN (thin).",
            _draw_distances,
        ),
        (
            "Loss against age",
            "What is lost as one sensor's last reading grows old, on the training records.",
            _draw_ages,
        ),
    ):
        report.section(heading, text + more)
        for each in shown:
            draw(report, each, each.file if each.title in each.file else f"{each.file}, {each.title}")


def _add_paper(report: Report, evaluations: Sequence[Evaluation]) -> None:
    test = paper.rank_timers(evaluations)
    report.section(
        "The paper's timers",
        "The method comes from a paper by Tal et al., and this repeats its experiment. It chooses new distances"
        " after the least, the mean or the greatest of the present ones, or never."
        f" There are {test.trials} trials: each person at alpha 0.1, 1, 5, 10 and 20. Friedman's F is"
        f" {test.friedman_f:.2f} (critical {test.critical_f:.2f}, p = {test.p_value:.2g}). Nemenyi's critical"
        f" difference is {test.critical_difference:.2f}. The paper used other data and does not give its costs.",
    )
    for table in paper.findings_table(evaluations, test), paper.rank_table(test), paper.pairs_table(test):
        report.table(table)


def _draw_trade_off(report: Report, evaluation: Evaluation, caption: str) -> None:
    curves = {name: np.array([(point.loss, point.cost) for point in evaluation.curves[name]]) for name in _COLOURS}
    most_loss, most_cost = np.concatenate(list(curves.values())).max(axis=0).clip(1e-6)
    across, up = Scale(0, most_loss, _MARGIN), Scale(0, most_cost, _MARGIN, log_from=most_cost / 200)
    strip = Strip("Mean cost", height_px=_HEIGHT_PX, levels=up.ticks())
    for name, curve in reversed(curves.items()):
        line = zip(across.place(curve[:, 0]), up.place(curve[:, 1]), strict=True)
        strip.lines(_COLOURS[name], [line], 2.6 if name == "default" else 1.2)
    report.chart(caption, [strip], across.ticks(), _COLOURS, "Mean loss (bits)", half=True)


def _draw_distances(report: Report, evaluation: Evaluation, caption: str) -> None:
    distances = {name: np.array([point.distances for point in evaluation.curves[name]]) for name in ("min", "default")}
    across = Scale(0, ALPHAS[-1], _MARGIN, log_from=1)
    up = Scale(0, max(each.max() for each in distances.values()), _MARGIN, log_from=1)
    strip, key = Strip("Mean distance (records)", height_px=_HEIGHT_PX, levels=up.ticks()), _sensor_key(evaluation)
    for method, columns in distances.items():
        for colour, column in zip(key.values(), columns.T, strict=False):
            line = zip(across.place(ALPHAS), up.place(column), strict=True)
            strip.lines(colour, [line], 2.2 if method == "default" else 0.7)
    report.chart(caption, [strip], across.ticks(), key, "Alpha", half=True)


def _draw_ages(report: Report, evaluation: Evaluation, caption: str) -> None:
    curves, key = evaluation.staleness.values(), _sensor_key(evaluation)
    across, up = Scale(0, max(map(len, curves)), _MARGIN), Scale(0, max(map(np.max, curves)), _MARGIN)
    strip = Strip("Mean loss (bits)", height_px=_HEIGHT_PX, levels=up.ticks())
    for colour, curve in zip(key.values(), curves, strict=True):
        strip.lines(colour, [zip(across.place(np.arange(len(curve))), up.place(curve), strict=True)])
    report.chart(caption, [strip], across.ticks(), key, "Age (records)", half=True)


def _sensor_key(evaluation: Evaluation) -> dict[str, str]:
    return dict(zip(evaluation.staleness, cycle(NAME_COLOURS)))

"""The page that `evaluate context` writes."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch

from companion.evaluation.context import Assessment
from companion.evaluation.report import Report
from companion.parts.context.names import UNKNOWN, labelled_spans

_MOST_TIMELINES = 12
_MOST_NUMBERED = 24  # names on a side of the matrix
_UNKNOWN_COLOUR = "#20242a"


def build_report(assessment: Assessment, model_name: str, warning: str = "") -> Report:
    report = Report("Context", f"{model_name}. {assessment.describe()}")
    if warning:
        report.warning(warning)
    report.headlines(assessment.headlines())
    report.section(
        "By context", "Under each figure is its 95% interval, where there are people or rows enough for one."
    )
    report.table(assessment.contexts_table())
    if assessment.days:
        report.section("Ordinary days", assessment.describe_days())
    report.section("Confusion matrix")
    _draw_confusion(report, assessment)
    if assessment.timelines:
        report.section("Timelines")
        _draw_timelines(report, assessment)
    if len(assessment.by_person) > 1:
        report.section("By person")
        report.table(assessment.people_table())
    return report


def _draw_confusion(report: Report, assessment: Assessment) -> None:
    confusion, shown_names = assessment.confusion(), [*assessment.names, UNKNOWN]
    percents = np.array([[100 * shown[name] / shown.total() for name in shown_names] for shown in confusion.values()])
    caption = "Each row is a labelled context, and shows what the watch called it, in percent."
    with report.chart(caption, min(1.6 + 0.32 * len(confusion), 12)) as figure:
        axes = figure.subplots()
        axes.imshow(np.sqrt(percents), cmap="Blues", vmin=0, vmax=10, aspect="auto")
        small = 9 if len(shown_names) <= _MOST_NUMBERED else 5
        axes.set_xticks(range(len(shown_names)), shown_names, rotation=35, ha="right", fontsize=small)
        axes.set_yticks(range(len(confusion)), list(confusion), fontsize=small)
        axes.set(xlabel="Shown", ylabel="Labelled")
        axes.grid(False)
        for (row, column), percent in np.ndenumerate(percents):
            if percent >= 0.05 and len(shown_names) <= _MOST_NUMBERED:
                axes.text(column, row, f"{percent:.1f}", ha="center", va="center", color="w" if percent > 40 else "k")


def _draw_timelines(report: Report, assessment: Assessment) -> None:
    timelines = assessment.timelines
    chosen = [timelines[at] for at in np.unique(np.linspace(0, len(timelines) - 1, _MOST_TIMELINES).astype(int))]
    names = dict.fromkeys([*assessment.names, *assessment.confusion()])
    colours: dict[str, Any] = {name: colormaps["tab20"]((2 * at + at // 10) % 20) for at, name in enumerate(names)}
    colours[UNKNOWN] = _UNKNOWN_COLOUR
    caption = "What was labelled, above what the watch showed, in minutes."
    if len(chosen) < len(timelines):
        caption += f" {len(chosen)} of the {len(timelines)} recordings, evenly chosen."
    with report.chart(caption, 0.7 + 0.95 * len(chosen)) as figure:
        seen = set()
        for axes, (recording, timeline) in zip(figure.subplots(len(chosen), squeeze=False)[:, 0], chosen, strict=True):
            changes = timeline.changes()
            ends_s = [change["at_s"] for change in changes[1:]] + [recording.duration_s]
            shown = [(change["name"], change["at_s"], end_s) for change, end_s in zip(changes, ends_s, strict=False)]
            labelled = [(span.name, span.from_s, span.to_s) for span in labelled_spans(recording, assessment.names)]
            for row, spans in enumerate((shown, labelled)):
                bars = [(from_s / 60, (to_s - from_s) / 60) for _, from_s, to_s in spans]
                faces = [colours.get(name, "#cccccc") for name, _, _ in spans]
                axes.broken_barh(bars, (row - 0.42, 0.84), facecolors=faces, linewidth=0)
                seen |= {name for name, _, _ in spans}
            axes.set_yticks([0, 1], ["shown", "labelled"])
            axes.set(title=recording.name, xlim=(0, recording.duration_s / 60))
            axes.grid(False)
        listed = [name for name in colours if name in seen]
        figure.legend([Patch(color=colours[name]) for name in listed], listed, loc="outside upper center", ncols=6)

"""The page that `evaluate context` writes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from companion.evaluation.answers import Answer, duration
from companion.evaluation.context import Assessment
from companion.evaluation.mistakes import Mistake
from companion.evaluation.report import INK, NAME_COLOURS, Report, recordings_table
from companion.evaluation.strips import Scale, Strip
from companion.evaluation.tables import Table
from companion.parts.context.follow import Timeline
from companion.parts.context.names import UNKNOWN, labelled_spans
from companion.wording import counted
from shared_spec.frame import RATE_HZ

_TOP_TIMELINES, _MOST_TIMELINES = 4, 8  # for the commonest mistake, and in all
_COLUMNS = 1000  # of a timeline


def build_report(assessment: Assessment, model_name: str, answer: Answer, tables: Sequence[str] = ()) -> Report:
    """`tables` are the files, if they were tables of features."""
    report = Report("Context evaluation", f"{model_name}. {assessment.scope()}", answer)
    report.headlines(assessment.headlines())
    report.section(
        "By context",
        "The worst come first. Recall is how much of a context got its name, and precision how often that name was"
        " right when shown. Small figures are 95% intervals, where there are people or rows enough.",
    )
    report.table(assessment.contexts_table())
    report.section(
        "Confusion matrix", "Each row is a labelled context, and shows what the watch called it, in percent."
    )
    report.matrix(_confusion(assessment))
    if len(assessment.by_person) > 1:
        report.section("By person", "The worst come first.")
        report.table(assessment.people_table())
    if assessment.timelines:
        _add_mistakes(report, assessment)
        unmeasured = "Not measured: no recording of 20 minutes or more is without labels."
        report.section("Ordinary days", assessment.describe_days() if assessment.days else unmeasured)
    files = Table(["File"], [[each] for each in tables])
    report.inputs(recordings_table(assessment.recordings) if assessment.timelines else files)
    return report


def _confusion(assessment: Assessment) -> Table:
    names = [*assessment.names, UNKNOWN]
    rows = [
        [label, *(_percent(shown[name] / shown.total()) for name in names)]
        for label, shown in assessment.confusion().items()
    ]
    return Table(["Labelled", *names], rows)


def _percent(share: float) -> str:
    return f"{100 * share:.{int(share < 0.0995)}f}" if share >= 0.0005 else ""


def _add_mistakes(report: Report, assessment: Assessment) -> None:
    mistakes, top = assessment.mistakes, assessment.commonest_mistake()
    order = f" First are those with the most of {top[0]} shown as {top[1]}, then the most wrong time." if top else ""
    report.section("Timelines", "What was labelled, above what the watch showed." + order)
    alike = [each for each in mistakes if (each.facts["labelled"], each.facts["shown"]) == top]
    chosen = _worst_recordings(alike, _TOP_TIMELINES)
    for key, own in _worst_recordings(mistakes, _MOST_TIMELINES).items():
        chosen.setdefault(key, own)
    timelines = {id(recording): number for number, (recording, _) in enumerate(assessment.timelines)}
    names = dict.fromkeys([*assessment.names, *assessment.confusion()])
    colours = dict(zip(names, cycle(NAME_COLOURS))) | {UNKNOWN: INK}
    for key in list(chosen or timelines)[:_MOST_TIMELINES]:
        _draw_timeline(report, assessment, timelines[key], chosen.get(key, []), colours)
    stretches = (
        f"{counted(len(mistakes), 'stretch', 'stretches')} under another name than the label, the longest first."
    )
    report.section("Mistakes", stretches if mistakes else "There were none.")
    report.mistakes(mistakes)


def _worst_recordings(mistakes: Sequence[Mistake], most: int) -> dict[int, list[Mistake]]:
    """The mistakes of those with the most wrong time, by each recording's identity."""
    wrong_s: Counter[int] = Counter()
    for each in mistakes:
        wrong_s[id(each.recording)] += each.facts["lasted_s"]
    return {key: [each for each in mistakes if id(each.recording) == key] for key, _ in wrong_s.most_common(most)}


def _draw_timeline(
    report: Report, assessment: Assessment, number: int, mistakes: Sequence[Mistake], colours: Mapping[str, str]
) -> None:
    recording, timeline = assessment.timelines[number]
    times_s = (np.arange(_COLUMNS) + 0.5) * recording.duration_s / _COLUMNS
    labelled = np.full(_COLUMNS, "", object)
    for span in labelled_spans(recording, assessment.names):
        labelled[slice(*times_s.searchsorted([span.from_s, span.to_s]))] = span.name
    shown = _shown(
        timeline, times_s, [(at_s, at_s + (run.stop - run.start) / RATE_HZ) for run, at_s in recording.runs()]
    )
    strips = [_band(label, names, colours) for label, names in (("Labelled", labelled), ("Shown", shown))]
    key = {name: colour for name, colour in colours.items() if name in labelled or name in shown}
    caption = f"{recording.file}: no mistake."
    if mistakes:
        middle = (mistakes[0].at_s + mistakes[0].facts["lasted_s"] / 2) / recording.duration_s
        strips[1].lines(INK, [[(middle, 0.87)]], 6)
        caption = str(mistakes[0]) + " The dot marks it."
        if len(mistakes) > 1:
            wrong_h = sum(each.facts["lasted_s"] for each in mistakes) / 3600
            caption += f" It is the longest of {len(mistakes):,}, which last {duration(wrong_h)} in all."
    across = Scale(recording.cut_from_s, recording.cut_from_s + recording.duration_s)
    report.chart(caption, strips, across.ticks(" s"), key)


def _shown(timeline: Timeline, times_s: np.ndarray, runs_s: Sequence[tuple[float, float]]) -> np.ndarray:
    """Nothing shows in a gap."""
    recorded = np.searchsorted(np.ravel(runs_s), times_s, "right") % 2 == 1
    return np.where(recorded, np.array(timeline.names, object)[timeline.at(times_s)], "")


def _band(label: str, names: np.ndarray, colours: Mapping[str, str]) -> Strip:
    strip = Strip(label, height_px=28)
    for name in dict.fromkeys(filter(None, names)):
        edges = np.flatnonzero(np.diff(names == name, prepend=False, append=False)).reshape(-1, 2) / _COLUMNS
        strip.boxes(colours.get(name, "#cccccc"), [(left, right, 0, 0.72) for left, right in edges])
    return strip

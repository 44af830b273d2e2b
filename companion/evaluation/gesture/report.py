"""The page that `evaluate gesture` writes."""

from companion.evaluation.answers import Answer
from companion.evaluation.gesture import NOTHING, Assessment
from companion.evaluation.mistakes import some_of_each_kind
from companion.evaluation.report import Report, recordings_table
from companion.evaluation.tables import Table
from companion.evaluation.traces import add_trace

_MOST_PICTURED = 8
_LABEL_COLOUR = "#cfe0f7"


def build_report(assessment: Assessment, title: str, answer: Answer) -> Report:
    report = Report("Gesture evaluation", f"{title}.", answer)
    report.section("By gesture", "The worst come first. Small figures are 95% intervals.")
    report.table(assessment.table())
    if confusion := assessment.confusion():
        report.section("What fired", "Each row is a gesture that was made, and counts the names that fired for it.")
        names = [*assessment.names, NOTHING]
        rows = [[made, *(str(counts[name] or "") for name in names)] for made, counts in confusion.items()]
        report.matrix(Table(["Made", *names], rows))
    mistakes = assessment.mistakes()
    found = f"{len(mistakes):,} in all, the worst first. Times are those of `companion replay`."
    report.section("Mistakes", found if mistakes else "There were none in what was measured.")
    for each in some_of_each_kind(mistakes, _MOST_PICTURED):
        labels = [(label.from_s, label.to_s) for label in each.recording.gestures]
        add_trace(report, each, {"labelled gesture": (_LABEL_COLOUR, 1, labels)})
    report.mistakes(mistakes)
    if len(assessment.other_hours) > 1:
        report.section("By person", "The worst come first.")
        report.table(assessment.people_table())
    report.inputs(recordings_table(assessment.recordings))
    return report

"""A context model's results on labelled data, by person and by context."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.context.scoring import SETTLE_S, Score, score, score_rows
from companion.evaluation.intervals import proportion
from companion.evaluation.tables import Cell, Table, with_interval
from companion.parts.context.follow import Timeline, follow
from companion.parts.context.names import UNKNOWN, labelled_spans
from companion.parts.context.table import ContextModel
from companion.people import person_of
from companion.recordings.recording import Recording

if TYPE_CHECKING:
    from companion.parts.context.rows import Rows


@dataclass(frozen=True)
class Assessment:
    names: list[str]
    by_person: dict[str, Score]
    timelines: list[tuple[Recording, Timeline]]  # none for a table of features
    settle_s: float = 0.0

    @classmethod
    def of_recordings(cls, recordings: Sequence[Recording], table: bytes, settle_s: float = SETTLE_S) -> "Assessment":
        timelines = [(each, follow(each, table)) for each in recordings if labelled_spans(each)]
        by_person: dict[str, Score] = defaultdict(Score)
        for recording, timeline in timelines:
            by_person[person_of(recording)] += score(recording, timeline, settle_s)
        if not any(each.total_s for each in by_person.values()):
            raise CompanionError(
                f"No context label lasts over {settle_s:g} s. Add some with `companion label`, or lower --settle. "
                "`companion replay` shows the contexts without labels."
            )
        scored = {person: each for person, each in by_person.items() if each.total_s}
        return cls(ContextModel.from_table(table).names, scored, timelines, settle_s)

    @classmethod
    def of_rows(cls, rows: "Rows", table: bytes) -> "Assessment":
        people = np.full(len(rows.labels), "all") if rows.people is None else rows.people
        by_person = {person: score_rows(table, rows[people == person]) for person in np.unique(people).tolist()}
        return cls(ContextModel.from_table(table).names, by_person, [])

    @property
    def overall(self) -> Score:
        return sum(self.by_person.values(), Score())

    def confusion(self) -> dict[str, Counter[str]]:
        """For each true context, in the model's order, the seconds or rows for which each name showed."""
        found: dict[str, Counter[str]] = {name: Counter() for name in self.names}
        for (label, shown), seconds in self.overall.seconds.items():
            found.setdefault(label, Counter())[shown] += seconds
        return {name: shown for name, shown in found.items() if shown}

    def labels_not_in_model(self) -> list[str]:
        return [name for name in self.confusion() if name not in self.names]

    def headlines(self) -> dict[str, Cell]:
        overall = self.overall
        cells = {
            "Right": self._right(list(self.by_person.values())),
            "Unknown": Cell(f"{overall.share_shown(UNKNOWN):.1%}"),
        }
        if delays_s := overall.delays_s:
            median_s = np.median(delays_s)
            cells["Median delay of a change"] = Cell(f"{median_s:.1f} s" if np.isfinite(median_s) else "never")
            cells[f"Changes shown within {SETTLE_S:g} s"] = Cell(f"{np.mean(np.array(delays_s) <= SETTLE_S):.0%}")
        return cells

    def describe(self) -> str:
        scope = f"{self._amount(self.overall.total_s)} scored"
        if self.timelines:
            scope += f", from {self.settle_s:g} s after each change"
        figures = "; ".join(f"{name.lower()}: {cell.text}" for name, cell in self.headlines().items())
        return f"{scope}. {figures[0].upper()}{figures[1:]}. `unknown` counts as wrong."

    def contexts_table(self) -> Table:
        rows = []
        for name, shown in self.confusion().items():
            mistakes = [(other, amount) for other, amount in shown.most_common() if other != name]
            worst = f"{mistakes[0][0]} {mistakes[0][1] / shown.total():.1%}" if mistakes else "-"
            right = self._right([each.of(name) for each in self.by_person.values()])
            rows.append([name, self._amount(shown.total()), right, worst])
        return Table(["Context", "Scored", "Right", "Most often taken for"], rows)  # type: ignore[arg-type]

    def people_table(self) -> Table:
        rows = [[name, self._amount(each.total_s), f"{each.accuracy:.1%}"] for name, each in self.by_person.items()]
        return Table(["Person", "Scored", "Right"], rows)

    def as_json(self) -> dict[str, Any]:
        overall = self.overall
        return {
            "accuracy": round(overall.accuracy, 4),
            "unknown": round(overall.share_shown(UNKNOWN), 4),
            "unit": "s" if self.timelines else "rows",
            "scored": overall.total_s,
            "delays_s": [round(delay_s, 2) if np.isfinite(delay_s) else None for delay_s in overall.delays_s],
            "confusion": self.confusion(),
            "people": {person: round(each.accuracy, 4) for person, each in self.by_person.items()},
        }

    def _amount(self, amount: int) -> str:
        return f"{amount / 60:,.1f} min" if self.timelines else f"{amount:,} rows"

    def _right(self, scores: Sequence[Score]) -> Cell:
        """Seconds in a row are far from independent, so only several people give an interval."""
        scores = [each for each in scores if each.total_s]
        cell = with_interval(proportion([s.right_s for s in scores], [s.total_s for s in scores]), 100, "%", 1)
        return cell if len(scores) > 1 or not self.timelines else Cell(cell.text)

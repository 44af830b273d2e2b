"""A context model's results on labelled data, by person and by context."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from companion.errors import CompanionError
from companion.evaluation.answers import NOT_MEASURED, duration
from companion.evaluation.context.scoring import SETTLE_S, Score, score, score_rows, wrong_stretches
from companion.evaluation.intervals import Estimate, proportion
from companion.evaluation.mistakes import Mistake
from companion.evaluation.tables import Cell, Table, with_interval
from companion.evaluation.worn import Worn
from companion.models import Model, load_model
from companion.parts.context.features import WINDOW_S
from companion.parts.context.follow import Timeline
from companion.parts.context.names import UNKNOWN, is_ordinary_day, labelled_spans
from companion.parts.context.table import names_in
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.wording import counted
from shared_spec.model_file import CONTEXT

if TYPE_CHECKING:
    from companion.parts.context.rows import Rows


@dataclass(frozen=True)
class Assessment:
    names: list[str]
    by_person: dict[str, Score]
    timelines: list[tuple[Recording, Timeline]]  # none for a table of features
    settle_s: float = 0.0
    days: list[Timeline] = field(default_factory=list)  # of long recordings with no labels
    recordings: Sequence[Recording] = ()  # all that were given

    @classmethod
    def of_recordings(cls, recordings: Sequence[Recording], table: bytes, settle_s: float = SETTLE_S) -> "Assessment":
        return cls.of_folds([(recordings, table)], settle_s)

    @classmethod
    def of_folds(
        cls, folds: Sequence[tuple[Sequence[Recording], bytes]], settle_s: float = SETTLE_S, base: Model | None = None
    ) -> "Assessment":
        """Each group of recordings is scored by its own table, on what the sensing of `base` reads."""
        base = base or load_model()
        pairs = [(each, Model({CONTEXT: table}).over(base)) for recordings, table in folds for each in recordings]
        timelines = [(each, Worn(each, model).timeline) for each, model in pairs if labelled_spans(each)]
        days = [Worn(each, model).timeline for each, model in pairs if is_ordinary_day(each)]
        by_person: dict[str, Score] = defaultdict(Score)
        for recording, timeline in timelines:
            by_person[person_of(recording)] += score(recording, timeline, settle_s)
        if not any(each.total_s for each in by_person.values()):
            raise CompanionError(
                f"No context label lasts over {settle_s:g} s. Add some with `companion label`, or lower --settle. "
                "`companion replay` shows the contexts without labels."
            )
        scored = {person: each for person, each in by_person.items() if each.total_s}
        return cls(_names_of(folds), scored, timelines, settle_s, days, [each for each, _ in pairs])

    @classmethod
    def of_row_folds(cls, folds: Sequence[tuple["Rows", bytes]]) -> "Assessment":
        by_person: dict[str, Score] = defaultdict(Score)
        for rows, table in folds:
            people = np.full(len(rows.labels), "all") if rows.people is None else rows.people
            for person in np.unique(people).tolist():
                by_person[person] += score_rows(table, rows[people == person])
        return cls(_names_of(folds), dict(by_person), [])

    @cached_property
    def overall(self) -> Score:
        return sum(self.by_person.values(), Score())

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The longest first."""
        found = (each for pair in self.timelines for each in wrong_stretches(*pair, self.settle_s))
        return sorted(found, key=lambda each: -each.facts["lasted_s"])

    def commonest_mistake(self) -> tuple[str, str] | None:
        """The label, and the name shown for it."""
        return next((pair for pair, _ in self.overall.seconds.most_common() if pair[0] != pair[1]), None)

    def right(self, *labels: str) -> Estimate | None:
        """Of these contexts, or of all. Seconds in a row are far from independent, so a minute is one trial at most.

        One person's give no interval.
        """
        scores = [own for each in self.by_person.values() if (own := each.of(*labels) if labels else each).total_s]
        if len(scores) == 1 and self.timelines:
            return None
        trial = 60 if self.timelines else 1
        return proportion([each.right_s / trial for each in scores], [each.total_s / trial for each in scores])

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
            "Right": self._right_cell(),
            "A wrong name": Cell(f"{overall.misnamed:.1%}"),
            "Unknown": Cell(f"{overall.share_shown(UNKNOWN):.1%}"),
        }
        if delays_s := overall.delays_s:
            median_s = np.median(delays_s)
            changes = counted(len(delays_s), "change")
            cells["Median delay of a change"] = Cell(f"{median_s:.1f} s" if np.isfinite(median_s) else "never", changes)
            cells[f"Changes shown within {SETTLE_S:g} s"] = Cell(f"{np.mean(np.array(delays_s) <= SETTLE_S):.0%}")
        elif self.timelines:
            cells["Median delay of a change"] = Cell(NOT_MEASURED, "no context follows another in unbroken motion")
        return cells

    def scope(self) -> str:
        settled = f", from {self.settle_s:g} s after each change" * bool(self.timelines)
        vague = "Showing active (doing something that has no name) or unknown is not right, and not a wrong name."
        return f"{self.amount(self.overall.total_s)} scored{settled}. {vague}"

    def describe(self) -> str:
        figures = "; ".join(f"{name.lower()}: {cell.text}" for name, cell in self.headlines().items())
        return f"{self.scope()} {figures[0].upper()}{figures[1:]}."

    def contexts_table(self) -> Table:
        rows, overall = [], self.overall
        for name, shown in sorted(self.confusion().items(), key=lambda each: each[1][each[0]] / each[1].total()):
            mistakes = [(other, amount) for other, amount in shown.most_common() if other != name]
            worst = f"{mistakes[0][0]} {mistakes[0][1] / shown.total():.1%}" if mistakes else "nothing"
            recall = self._right_cell(name)
            precision, _, f1 = (
                "never shown" if each is None else f"{each:.1%}" for each in overall.measures(name).values()
            )
            rows.append([name, self.amount(shown.total()), precision, recall, f1, worst])
        headers = ["Context", "Scored", "Precision", "Recall", "F1", "Most often taken for"]
        return Table(headers, rows)  # type: ignore[arg-type]

    def ordinary_days(self) -> dict[str, Any]:
        """How long the unlabelled recordings are, each name's share of them, and how often it changes."""
        shown = Counter(name for day in self.days for name in np.array(day.names)[day.choices].tolist())
        hours, changes = (
            shown.total() * WINDOW_S / 3600,
            sum(np.count_nonzero(np.diff(day.choices)) for day in self.days),
        )
        shares = {name: round(count / shown.total(), 4) for name, count in shown.most_common()}
        return {"hours": round(hours, 2), "shown": shares, "changes_an_hour": round(float(changes / hours), 1)}

    def describe_days(self) -> str:
        days = self.ordinary_days()
        shares = ", ".join(f"{name} {share:.1%}" for name, share in days["shown"].items())
        changes = f"{days['changes_an_hour']:.0f} changes an hour"
        return f"In {days['hours']:,.1f} h with no labels it shows {shares}, with {changes}."

    def people_table(self) -> Table:
        people = sorted(self.by_person.items(), key=lambda each: each[1].accuracy)
        rows = [[name, self.amount(each.total_s), f"{each.accuracy:.1%}"] for name, each in people]
        return Table(["Person", "Scored", "Right"], rows)

    def as_json(self) -> dict[str, Any]:
        overall = self.overall
        return {
            "accuracy": round(overall.accuracy, 4),
            "unknown": round(overall.share_shown(UNKNOWN), 4),
            "unit": "s" if self.timelines else "rows",
            "scored": overall.total_s,
            "delays_s": [round(delay_s, 2) if np.isfinite(delay_s) else None for delay_s in overall.delays_s],
            "wrong_name": round(overall.misnamed, 4),
            "contexts": {name: overall.measures(name) for name in self.confusion()},
            "ordinary_days": self.ordinary_days() if self.days else None,
            "confusion": self.confusion(),
            "people": {person: round(each.accuracy, 4) for person, each in self.by_person.items()},
            "right": asdict(right) if (right := self.right()) else None,
            "mistakes": [each.as_json() for each in self.mistakes],
        }

    def amount(self, amount: int) -> str:
        if not self.timelines:
            return f"{amount:,} rows"
        return f"{amount / 60:,.1f} min" if amount < 3600 else duration(amount / 3600)

    def _right_cell(self, *labels: str) -> Cell:
        if right := self.right(*labels):
            return with_interval(right, 100, "%", 1)
        return Cell(f"{(self.overall.of(*labels) if labels else self.overall).accuracy:.1%}")


def _names_of(folds: Sequence[tuple[Any, bytes]]) -> list[str]:
    return list(dict.fromkeys(name for _, table in folds for name in names_in(table)))

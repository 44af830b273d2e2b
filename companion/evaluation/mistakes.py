"""A mistake, and where to find it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from companion.evaluation.tables import Cell, Table
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.recordings.wall_time import date_and_time, to_text

_MOST_PRINTED = 3


@dataclass(frozen=True)
class Mistake:
    kind: str
    recording: Recording
    at_s: float  # in the recording, which may be only a stretch of its file
    detail: str
    facts: Mapping[str, Any] = field(default_factory=dict)  # the detail, for `--json` and the CSV

    @property
    def in_file_s(self) -> float:
        """As `replay`, `show` and label files count it."""
        return round(self.recording.cut_from_s + self.at_s, 2)

    @property
    def stamp(self) -> float | None:
        """What the file's own time column reads, if that is anything else."""
        stamp = self.recording.stamp_at(self.at_s)
        return None if stamp is None or abs(stamp - self.in_file_s) < 0.02 else round(stamp, 8)

    def as_json(self) -> dict[str, Any]:
        moment = self.recording.time_at(self.at_s)
        where = {"file": self.recording.file, "person": person_of(self.recording), "at_s": self.in_file_s}
        return {"kind": self.kind, **where, "stamp": self.stamp, "time": moment and to_text(moment), **self.facts}

    def other_times(self) -> str:
        stamp = "" if self.stamp is None else f"stamped {self.stamp:.6f}".rstrip("0").rstrip(".")
        return ", ".join(filter(None, [stamp, date_and_time(self.recording, self.at_s)]))

    def place(self) -> str:
        times = f" ({others})" if (others := self.other_times()) else ""
        return f"{self.in_file_s:.2f} s{times} of {self.recording.file}, person {person_of(self.recording)}"

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} at {self.place()}: {self.detail}."


def to_read(mistakes: Sequence[Mistake]) -> Table:
    rows = [
        [
            Cell(each.recording.file, person_of(each.recording)),
            Cell(f"{each.in_file_s:.2f}", each.other_times()),
            Cell(each.kind, each.detail),
        ]
        for each in mistakes
    ]
    return Table(["File and person", "At, s", "Mistake"], rows, prose=True)


def to_save(mistakes: Sequence[Mistake]) -> Table:
    """A column for each key of `--json`."""
    listed = [each.as_json() for each in mistakes]
    keys = list(dict.fromkeys(key for each in listed for key in each))
    return Table(keys, [["" if each.get(key) is None else str(each[key]) for key in keys] for each in listed])


def some_of_each_kind(mistakes: Sequence[Mistake], about: int) -> list[Mistake]:
    kinds: dict[str, list[Mistake]] = {}
    for each in mistakes:
        kinds.setdefault(each.kind, []).append(each)
    return [each for alike in kinds.values() for each in alike[: -(-about // len(kinds))]]


def first_of_each_kind(mistakes: Sequence[Mistake]) -> list[str]:
    """Lines for a terminal."""
    lines = list(map(str, some_of_each_kind(mistakes, _MOST_PRINTED)))
    return lines + [f"The report and --json have all {len(mistakes):,}."] * (len(lines) < len(mistakes))

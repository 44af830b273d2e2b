"""A glance model beside the peers' rules, on labelled recordings."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from companion.errors import CompanionError
from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import Score, Summary, Wakes, by_person, by_scenario, by_set, score, summarise
from companion.evaluation.tables import Cell, Table, with_interval
from companion.parts.glance.detect import detect
from companion.recordings.recording import Recording

OURS = "wristwake"
TITLES = {OURS: "Wristwake"} | {name: peer.title for name, peer in PEERS.items()}

MEASURES: dict[str, Callable[[Summary], Cell]] = {
    "Looks caught": lambda summary: with_interval(summary.caught, 100, "%"),
    "Median delay": lambda summary: with_interval(summary.median_delay_s, 1000, " ms"),
    "Unasked wakes an hour": lambda summary: with_interval(summary.wakes_per_hour, decimals=1),
    "Needless lit seconds an hour": lambda summary: with_interval(summary.needless_lit_s_per_hour),
    "Dark within 0.5 s of a look": lambda summary: with_interval(summary.slept_promptly, 100, "%"),
}


@dataclass
class Detector:
    """One detector's scores, a recording each."""

    scores: list[Score]

    @cached_property
    def overall(self) -> Summary:
        return summarise(self.scores)

    @cached_property
    def sets(self) -> dict[str, Summary]:
        return by_set(self.scores)

    @cached_property
    def scenarios(self) -> dict[str, Summary]:
        return by_scenario(self.scores)

    @cached_property
    def people(self) -> dict[str, Summary]:
        return by_person(self.scores)

    def as_json(self) -> dict[str, Any]:
        groups = {"by_set": self.sets, "by_scenario": self.scenarios, "by_person": self.people}
        parts = {key: {name: asdict(summary) for name, summary in group.items()} for key, group in groups.items()}
        return asdict(self.overall) | parts


class Comparison:
    """`table` may be a function of the recording, so that cross-validation can give each person's own fold's model."""

    def __init__(
        self, recordings: Sequence[Recording], table: bytes | Callable[[Recording], bytes], sensitivity: int = 50
    ) -> None:
        if not any(each.all_looks_labelled or any(look.scored for look in each.looks) for each in recordings):
            raise CompanionError(
                "These recordings have no labels to score against. Add them with `companion label`,"
                " or use `companion replay` to see the watch's decisions alone."
            )
        self.recordings = recordings
        self.table_for = table if callable(table) else lambda _: table
        self.sensitivity = sensitivity
        self.ours = self.at_sensitivity(sensitivity)
        self.detectors = {OURS: self.ours} | {name: self._score(peer.wakes) for name, peer in PEERS.items()}

    def at_sensitivity(self, sensitivity: int) -> Detector:
        return self._score(lambda recording: detect(recording, self.table_for(recording), sensitivity).wakes)

    @property
    def background_sets(self) -> list[str]:
        """Those in which every look is labelled, so that unasked wakes can be counted."""
        return [name for name, summary in self.ours.sets.items() if summary.hours]

    def describe(self) -> str:
        overall = self.ours.overall
        time = f"{overall.hours:.1f} hours" if overall.hours >= 1 else f"{overall.hours * 60:.1f} minutes"
        people = "1 person" if overall.people == 1 else f"{overall.people} people"
        return f"{overall.looks} looks, {time} watched for unasked wakes, {people}; sensitivity {self.sensitivity}."

    def overall_table(self) -> Table:
        rows = [
            [Cell(TITLES[name]), *(measure(detector.overall) for measure in MEASURES.values())]
            for name, detector in self.detectors.items()
        ]
        return Table(["Detector", *MEASURES], rows, our_row=0)

    def sets_table(self, measure: str) -> Table:
        """One measure, on each set that has it."""
        format_cell = MEASURES[measure]
        sets = [name for name, summary in self.ours.sets.items() if format_cell(summary).note]
        rows = [
            [Cell(TITLES[name]), *(format_cell(detector.sets[each]) for each in sets)]
            for name, detector in self.detectors.items()
        ]
        return Table([measure, *sets], rows, our_row=0)

    def _score(self, find_wakes: Callable[[Recording], Wakes]) -> Detector:
        with ThreadPoolExecutor() as pool:  # the detectors release the interpreter's lock
            return Detector(list(map(score, self.recordings, pool.map(find_wakes, self.recordings))))

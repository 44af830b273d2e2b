"""A glance model beside the peers' rules, on labelled recordings."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import repeat
from typing import Any

from companion.errors import CompanionError
from companion.evaluation.answers import TOO_SHORT, duration
from companion.evaluation.dismissals import still_woken
from companion.evaluation.energy import OURS, TITLES
from companion.evaluation.intervals import Estimate, difference, too_short
from companion.evaluation.peers import PEERS
from companion.evaluation.scoring import (
    TIMEOUT_S,
    Score,
    Summary,
    Wakes,
    by_person,
    by_scenario,
    by_set,
    counts_by_person,
    score,
    split_by_sleep,
    summarise,
)
from companion.evaluation.tables import Cell, Table, with_interval
from companion.evaluation.worn import Worn
from companion.models import Model, load_model
from companion.parts.behaviour import Habits
from companion.recordings.recording import Recording
from companion.wording import counted
from shared_spec.model_file import GLANCE

_LEAST_PART_S = 60


def _hourly(summary: Summary, estimate: Estimate | None, decimals: int = 0) -> Cell:
    cell = with_interval(estimate, decimals=decimals)
    return cell._replace(text=TOO_SHORT) if estimate and too_short(summary.unasked_wakes, summary.hours) else cell


MEASURES: dict[str, Callable[[Summary], Cell]] = {
    "Looks caught": lambda summary: with_interval(summary.caught, 100, "%"),
    "Median delay": lambda summary: with_interval(summary.median_delay_s, 1000, " ms"),
    "Unasked wakes an hour": lambda summary: _hourly(summary, summary.wakes_per_hour, 1),
    "Needless lit seconds an hour": lambda summary: _hourly(summary, summary.needless_lit_s_per_hour),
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
    def by_sleep(self) -> tuple[list[Score], list[Score]]:
        """The scores awake and asleep. Nights would dilute a rate, so they are kept apart unless they are all."""
        awake, asleep = split_by_sleep(self.scores)
        both = all(sum(each.watched_s for each in part) >= _LEAST_PART_S for part in (awake, asleep))
        return (awake, asleep) if both else (self.scores, [])

    @cached_property
    def waking(self) -> Summary:
        return summarise(self.by_sleep[0]) if self.asleep else self.overall

    @cached_property
    def asleep(self) -> Summary | None:
        return summarise(self.by_sleep[1]) if self.by_sleep[1] else None

    @cached_property
    def sets(self) -> dict[str, Summary]:
        return by_set(self.scores)

    @cached_property
    def scenarios(self) -> dict[str, Summary]:
        return by_scenario(self.scores)

    @cached_property
    def people(self) -> dict[str, Summary]:
        return by_person(self.scores)

    @cached_property
    def dismissed(self) -> tuple[int, int]:
        """How many moments a review said were no look, and at how many of them it lights."""
        counts = [(len(each.recording.dismissed_looks), len(still_woken(each))) for each in self.scores]
        return sum(count for count, _ in counts), sum(woken for _, woken in counts)

    def as_json(self) -> dict[str, Any]:
        groups = {"by_set": self.sets, "by_scenario": self.scenarios, "by_person": self.people}
        groups["by_sleep"] = {"awake": self.waking, "asleep": self.asleep} if self.asleep else {}
        parts = {key: {name: asdict(summary) for name, summary in group.items()} for key, group in groups.items()}
        return asdict(self.overall) | dict(zip(("dismissed", "dismissed_woken"), self.dismissed, strict=True)) | parts


class Comparison:
    """`table` is a glance table or a whole model, whose habits then apply. The shipped parts fill in the rest.

    It may also be a function of the recording, so that cross-validation can give each person's own fold's table.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        table: Model | bytes | Callable[[Recording], bytes],
        sensitivity: int = 50,
        timeout_s: float = TIMEOUT_S,
    ) -> None:
        if not any(
            each.all_looks_labelled or each.dismissed_looks or any(look.scored for look in each.looks)
            for each in recordings
        ):
            raise CompanionError(
                "These recordings have no labels to score against. Add them with `companion label`,"
                " or use `companion replay` to see the watch's decisions alone."
            )
        self.recordings, self.sensitivity, self.timeout_s = recordings, sensitivity, timeout_s
        self._table, self._shipped = table, load_model()
        self.habits = Habits.of(table if isinstance(table, Model) else None).under(timeout_s).now
        with ThreadPoolExecutor() as pool:  # the detectors release the interpreter's lock
            peers = {name: pool.map(peer.wakes, recordings, repeat(timeout_s)) for name, peer in PEERS.items()}
            self.worn = list(pool.map(self.wear, recordings))
            self.detections = list(
                pool.map(lambda worn: worn.detect(sensitivity, timeout_s, bool(worn.recording.looks)), self.worn)
            )
        self.ours = self._score(each.wakes for each in self.detections)
        self.detectors = {OURS: self.ours} | {name: self._score(wakes) for name, wakes in peers.items()}

    def wear(self, recording: Recording) -> Worn:
        given = self._table(recording) if callable(self._table) else self._table
        return Worn(recording, (given if isinstance(given, Model) else Model({GLANCE: given})).over(self._shipped))

    def at_sensitivities(self, sensitivities: Iterable[int]) -> dict[int, Detector]:
        """With the one that was asked for, in order."""
        with ThreadPoolExecutor() as pool:
            others = {*sensitivities} - {self.sensitivity}
            found = {at: pool.map(Worn.detect, self.worn, repeat(at), repeat(self.timeout_s)) for at in others}
            curve = {at: self._score(each.wakes for each in detections) for at, detections in found.items()}
        return dict(sorted((curve | {self.sensitivity: self.ours}).items()))

    def against(self, peer: str) -> tuple[Estimate | None, Estimate | None]:
        """Ours less the peer's: the share of looks caught, and unasked wakes a waking hour."""
        caught, looks, wakes, hours = counts_by_person(self.ours.by_sleep[0]).tolist()
        their_caught, _, their_wakes, _ = counts_by_person(self.detectors[peer].by_sleep[0]).tolist()
        return difference(caught, their_caught, looks, of_shares=True), difference(wakes, their_wakes, hours)

    def as_json(self) -> dict[str, Any]:
        detectors = {name: detector.as_json() for name, detector in self.detectors.items()}
        keys = "caught", "wakes_per_hour"
        differences = {
            peer: {key: each and asdict(each) for key, each in zip(keys, self.against(peer), strict=True)}
            for peer in PEERS
        }
        settings = {"sensitivity": self.sensitivity, "timeout_s": self.timeout_s}
        return settings | {"detectors": detectors, "differences": differences}

    @property
    def background_sets(self) -> list[str]:
        """Those in which every look is labelled, so that unasked wakes can be counted."""
        return [name for name, summary in self.ours.sets.items() if summary.hours]

    def describe(self) -> str:
        overall = self.ours.overall
        looks, people = counted(overall.looks, "look"), counted(overall.people, "person", "people")
        habits = f", with its habits for {', '.join(sorted(self.habits))}" * bool(self.habits)
        watched = f"{duration(overall.hours)} watched for unasked wakes"
        return f"{looks}, {watched}, {people}; sensitivity {self.sensitivity}{habits}."

    def headers(self) -> list[str]:
        """Of `cells`. Where some of the time is sleep, the rates are for the waking hours, and sleep has a column."""
        if not self.ours.asleep:
            return list(MEASURES)
        return [*(header.replace("an hour", "a waking hour") for header in MEASURES), "Wakes an hour asleep"]

    def cells(self, detector: Detector) -> list[Cell]:
        asleep = [MEASURES["Unasked wakes an hour"](detector.asleep)] if detector.asleep else []
        return [measure(detector.waking) for measure in MEASURES.values()] + asleep

    def tables(self) -> list[Table]:
        """For a terminal."""
        return [self.overall_table(), *self.sets_tables("Unasked wakes an hour", "Needless lit seconds an hour")]

    def overall_table(self) -> Table:
        rows = [[Cell(TITLES[name]), *self.cells(detector)] for name, detector in self.detectors.items()]
        return Table(["Detector", *self.headers()], rows, our_row=0)

    def differences_table(self) -> Table:
        rows = []
        for peer in PEERS:
            caught, wakes = self.against(peer)
            busier = max(self.ours.waking, self.detectors[peer].waking, key=lambda each: each.unasked_wakes)
            rows.append([Cell(TITLES[peer]), with_interval(caught, 100), _hourly(busier, wakes, 1)])
        return Table(["Difference from", "Looks caught, points", self.headers()[2]], rows)

    def sets_tables(self, *measures: str) -> list[Table]:
        """For those that several sets have."""
        return [table for table in map(self._sets_table, measures) if len(table.headers) > 2]

    def _sets_table(self, measure: str) -> Table:
        format_cell = MEASURES[measure]
        sets = [name for name, summary in self.ours.sets.items() if format_cell(summary).note]
        rows = [
            [Cell(TITLES[name]), *(format_cell(detector.sets[each]) for each in sets)]
            for name, detector in self.detectors.items()
        ]
        return Table([measure, *sets], rows, our_row=0)

    def _score(self, wakes: Iterable[Wakes]) -> Detector:
        return Detector(list(map(partial(score, timeout_s=self.timeout_s), self.recordings, wakes)))

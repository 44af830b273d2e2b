"""Scores gestures. One is caught when its name fires between its start and 1 s after its end."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from companion.evaluation.answers import NOT_MEASURED, TOO_SHORT, Answer, Question, duration, how_sure, interval
from companion.evaluation.intervals import Estimate, proportion, rate, too_short
from companion.evaluation.mistakes import Mistake
from companion.evaluation.tables import Cell, Table, with_interval
from companion.parts.gesture.detect import Fired, find_gestures
from companion.parts.gesture.table import gesture_names
from companion.people import person_of
from companion.recordings.recording import Recording, Span

LATE_S = 1.0
NOTHING = "(nothing)"

_POOR_SHARE = 0.1
_OFTEN_AN_HOUR = 0.5


@dataclass(frozen=True)
class Attempt:
    """A labelled gesture, and what fired for it."""

    recording: Recording
    label: Span
    known: bool  # to the model
    fired: tuple[Fired, ...]

    @property
    def caught(self) -> bool:
        return any(each.name == self.label.name for each in self.fired)


def _mistake(kind: str, recording: Recording, at_s: float, made: str, fired: str) -> Mistake:
    """`at_s` is that of the firing, or of the start of a gesture for which nothing fired."""
    detail = ", ".join(f"{word} {name}" for word, name in (("made", made), ("fired", fired)) if name)
    return Mistake(kind, recording, at_s, detail, {"made": made, "fired": fired})


class Assessment:
    def __init__(
        self,
        recordings: Sequence[Recording],
        table_for: Callable[[Recording], bytes | None],
        built_in: Collection[str] = (),
    ) -> None:
        self.recordings = recordings
        self.attempts: list[Attempt] = []
        self.alarms: list[tuple[Recording, Fired]] = []
        self.other_hours: dict[str, float] = dict.fromkeys(map(person_of, recordings), 0.0)
        names: dict[str, None] = {}
        for recording in recordings:
            table = table_for(recording)
            known = [*gesture_names(table or b""), *built_in]
            names |= dict.fromkeys(known)
            self._score(recording, find_gestures(recording, table, built_in), known)
        self.names = list(names)

    def _score(self, recording: Recording, fired: list[Fired], known: list[str]) -> None:
        labels = sorted(dict.fromkeys(recording.gestures), key=lambda label: label.from_s)
        times_s = [each.at_s for each in fired]
        within = [range(bisect_left(times_s, one.from_s), bisect_right(times_s, one.to_s + LATE_S)) for one in labels]
        # Where gestures follow each other closely, each first claims one firing of its own name.
        owners: dict[int, int] = {}
        for number, label in enumerate(labels):
            for at in [at for at in within[number] if fired[at].name == label.name and at not in owners][:1]:
                owners[at] = number
        for number, label in enumerate(labels):
            own = tuple(fired[at] for at in within[number] if owners.setdefault(at, number) == number)
            self.attempts.append(Attempt(recording, label, label.name in known, own))
        self.alarms += [(recording, each) for at, each in enumerate(fired) if at not in owners]
        labelled_s = sum(label.to_s + LATE_S - label.from_s for label in labels)
        self.other_hours[person_of(recording)] += max(recording.recorded_s - labelled_s, 0) / 3600

    def caught(self, name: str | None = None) -> tuple[list[int], list[int]]:
        """How many were caught, and made, by each person."""
        made = [each for each in self.attempts if each.known and name in (None, each.label.name)]
        return self._by_person([each for each in made if each.caught]), self._by_person(made)

    def mistaken(self) -> tuple[list[int], list[int]]:
        """Of gestures that the model does not know: how many set one off, and how many were made, by each person."""
        made = [each for each in self.attempts if not each.known]
        return self._by_person([each for each in made if each.fired]), self._by_person(made)

    def _by_person(self, attempts: list[Attempt]) -> list[int]:
        counts = Counter(person_of(each.recording) for each in attempts)
        return [counts[person] for person in self.other_hours]

    def alarms_an_hour(self, name: str | None = None) -> Estimate | None:
        counts = Counter(person_of(recording) for recording, fired in self.alarms if name in (None, fired.name))
        return rate([counts[person] for person in self.other_hours], list(self.other_hours.values()), counts.total())

    def delay_s(self, name: str) -> float | None:
        """The median, from the label's end."""
        attempts = [each for each in self.attempts if each.label.name == name]
        delays_s = [one.at_s - each.label.to_s for each in attempts for one in each.fired if one.name == name]
        return round(float(np.median(delays_s)), 2) if delays_s else None

    def confusion(self) -> dict[str, Counter[str]]:
        """For each gesture that was made, how often each name fired."""
        counts: dict[str, Counter[str]] = {}
        for each in sorted(self.attempts, key=lambda each: (not each.known, each.label.name)):
            counts.setdefault(each.label.name, Counter()).update({one.name for one in each.fired} or {NOTHING})
        return counts

    def mistakes(self) -> list[Mistake]:
        """The worst first: acting unasked or on the wrong gesture does more harm than doing nothing."""
        wrong, twice, missed = [], [], []
        for each in self.attempts:
            name, place = each.label.name, each.recording
            wrong += [_mistake("wrong name", place, one.at_s, name, one.name) for one in each.fired if one.name != name]
            repeats = [one for one in each.fired if one.name == name][1:]
            twice += [_mistake("fired again", place, one.at_s, name, name) for one in repeats]
            if each.known and not each.fired:
                missed.append(_mistake("missed", place, each.label.from_s, name, ""))
        alarms = [_mistake("false alarm", recording, one.at_s, "", one.name) for recording, one in self.alarms]
        return wrong + alarms + twice + missed

    def answer(self, question: Question) -> Answer:
        (caught, made), (mistaken, others) = (map(sum, each) for each in (self.caught(), self.mistaken()))
        share, alarms, hours = proportion(*self.caught()), self.alarms_an_hour(), sum(self.other_hours.values())
        text = "None of its gestures is labelled here, so the share caught was not measured."
        if share:
            text = f"It caught {caught} of {made} gestures, or {share.value:.0%} ({interval(share, 100)})."
        if not alarms:
            text += " There is no other motion, so false alarms were not measured."
        elif too_short(len(self.alarms), hours):
            text += f" For false alarms, {duration(hours)} of other motion is {TOO_SHORT}: it had {len(self.alarms)},"
            text += f" which allows {interval(alarms)} an hour."
        else:
            text += f" In {duration(hours)} of other motion it gave {alarms.value:.2f} false alarms an hour"
            text += f" ({interval(alarms, decimals=2)})."
        text += f" It took {mistaken} of {others} gestures that it does not know for its own." * bool(others)
        text += f" {how_sure(gestures=self.caught()[1], alarms=self.other_hours.values())}"
        return Answer(text.strip(), *self._next_step(question), question.cautions(self.recordings))

    def _next_step(self, question: Question) -> tuple[str, list[str]]:
        (caught, made), (mistaken, others) = (map(sum, each) for each in (self.caught(), self.mistaken()))
        train = [question.command("train", "gesture")]
        if not made:
            text = "Record some, or give the model that knows these with `--model`."
            return text, ["companion record gestures.csv --gesture NAME"]
        # When one person sets it off, the interval over people reaches 0 however often that is.
        hours = sum(self.other_hours.values())
        alarms = rate([len(self.alarms)], [hours], len(self.alarms))
        if mistaken > _POOR_SHARE * others or (alarms and alarms.low > _OFTEN_AN_HOUR):
            return "Train it with the recordings that set it off as well, or with a lower `--sensitivity`.", train
        if made - caught > _POOR_SHARE * made:
            return "Train it with examples from each wearer and posture, or with a higher `--sensitivity`.", train
        if too_short(len(self.alarms), hours):
            return "Score it with an hour or more of everyday motion as well.", [
                "companion record day.csv --minutes 60"
            ]
        if question.validation:
            return question.after_folds("gesture")
        return question.when_good("gesture")

    def table(self) -> Table:
        """The least often caught first."""
        rows: list[list[Cell | str]] = []
        shares = {name: proportion(*self.caught(name)) for name in self.names}
        for name, share in sorted(shares.items(), key=lambda each: each[1].value if each[1] else 2):
            delay_s, alarms = self.delay_s(name), with_interval(self.alarms_an_hour(name), decimals=2)
            if alarms.note and too_short(len(self.alarms), sum(self.other_hours.values())):
                alarms = alarms._replace(text=TOO_SHORT)
            delay = NOT_MEASURED if delay_s is None else f"{delay_s:.2f}"
            rows.append([name, str(sum(self.caught(name)[1])), with_interval(share, 100, "%"), delay, alarms])
        return Table(["Gesture", "Made", "Caught", "Seconds after its end", "False alarms an hour"], rows)

    def people_table(self) -> Table:
        """The least often caught first, and then those with the most false alarms."""
        alarms = Counter(person_of(recording) for recording, _ in self.alarms)
        people = list(zip(self.other_hours, *self.caught(), strict=True))
        people.sort(key=lambda each: (each[1] / each[2] if each[2] else 1, -alarms[each[0]]))
        rows: list[list[Cell | str]] = [
            [
                person,
                str(made),
                with_interval(proportion([caught], [made]), 100, "%"),
                f"{60 * self.other_hours[person]:.1f}",
                str(alarms[person]),
            ]
            for person, caught, made in people
        ]
        return Table(["Person", "Made", "Caught", "Other minutes", "False alarms"], rows)

    def as_json(self) -> dict[str, Any]:
        def plain(estimate: Estimate | None) -> dict[str, float] | None:
            return asdict(estimate) if estimate else None

        def figures(name: str | None) -> dict[str, Any]:
            counts = self.caught(name)
            alarms = plain(self.alarms_an_hour(name))
            return {"made": sum(counts[1]), "caught": plain(proportion(*counts)), "false_alarms_an_hour": alarms}

        return figures(None) | {
            "other_hours": sum(self.other_hours.values()),
            "other_gestures": sum(self.mistaken()[1]),
            "mistaken": plain(proportion(*self.mistaken())),
            "gestures": {name: figures(name) | {"delay_s": self.delay_s(name)} for name in self.names},
            "confusion": self.confusion(),
            "mistakes": [each.as_json() for each in self.mistakes()],
        }

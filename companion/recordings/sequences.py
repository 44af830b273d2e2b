"""What the wearer is asked to do: the shipped sequences, or a user's own from TOML."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, cycle, zip_longest
from pathlib import Path
from typing import Any

from companion.errors import CompanionError
from companion.recordings.formats import cells
from companion.recordings.formats.opening import read_toml

VERSION = 1
SHIPPED = Path(__file__).with_name("sequences.toml")
RAISE_S = 1.2  # allowed for hearing the cue and raising the arm
LOWER_S = 2.0

_CONTEXT_MINUTES = 2
_TEXTS = ("scenario", "name", "activity", "context")
_LIMITS = {"looks": (0, 1000), "seconds": (2, 86400), "hold_s": (1, 60)}


@dataclass(frozen=True)
class Sequence:
    """`seconds` of an activity before each of `looks` looks; with no looks, `seconds` in all."""

    scenario: str
    name: str = ""
    activity: str = ""
    looks: int = 3
    seconds: float = 7.0
    hold_s: float = 2.5
    context: str = ""

    @property
    def title(self) -> str:
        return f"{self.scenario}: {self.name}" if self.name else self.scenario

    @property
    def duration_s(self) -> float:
        return self.looks * (self.seconds + RAISE_S + self.hold_s + LOWER_S) or self.seconds


def make_plan(path: Path | None, scenarios: list[str], contexts: list[str], minutes: float | None) -> list[Sequence]:
    """What `record`'s options ask for."""
    if not contexts:
        return choose(load_sequences(path), scenarios, minutes)
    if path or scenarios:
        raise CompanionError("--context records without sequences. Leave out --scenario and --sequences.")
    return [context_sequence(name, 60 * (minutes or _CONTEXT_MINUTES)) for name in contexts]


def context_sequence(name: str, seconds: float) -> Sequence:
    if not (name := cells.from_text_cell(name)):
        raise CompanionError("A context needs a name, as in --context walking.")
    return Sequence(name, activity=f"Carry on with: {name}.", looks=0, seconds=seconds, context=name)


def load_sequences(path: Path | None = None) -> list[Sequence]:
    path = path or SHIPPED
    document = read_toml(path, f"Compare it with {SHIPPED}.")
    if (version := document.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise CompanionError(f"{path} is version {version}; this release reads {VERSION}. Upgrade wristwake.")
    entries = document.pop("sequence", None)
    entries = [entries] if isinstance(entries, dict) else entries
    if document or not entries or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        found = f"has {next(iter(document))!r} outside any sequence" if document else "has no sequences"
        raise CompanionError(f"{path} {found}. Start each with a [[sequence]] line, as in {SHIPPED}.")
    return [_sequence(entry, f"{path}, sequence {number}") for number, entry in enumerate(entries, 1)]


def _sequence(entry: dict[str, Any], where: str) -> Sequence:
    fields: dict[str, Any] = {}
    for written, value in entry.items():
        key = "_".join(cells.words(written))
        if key in _LIMITS:
            fields[key] = _number(key, value, where)
        elif key in _TEXTS and isinstance(value, str):
            fields[key] = " ".join(cells.from_text_cell(value).split())
        elif key in _TEXTS:
            raise CompanionError(f"{where}: {key} must be text. Put it in quotes.")
        else:
            known = [*_TEXTS, *_LIMITS]
            choices = difflib.get_close_matches(key, known, 1) or known
            raise CompanionError(f"{where}: {written!r} is not a key. Use {' or '.join(choices)}.")
    if not fields.get("scenario"):
        raise CompanionError(f'{where} has no scenario. Add one, such as scenario = "desk".')
    sequence = Sequence(**fields)
    return sequence if sequence.activity else replace(sequence, activity=f"Carry on with: {sequence.title}.")


def _number(key: str, value: Any, where: str) -> float:
    low, high = _LIMITS[key]
    try:
        number = float(str(value))
    except ValueError:
        number = -1
    if not low <= number <= high or (key == "looks" and number % 1):
        kind = "a whole number" if key == "looks" else "a number"
        raise CompanionError(f"{where}: {key} cannot be {value!r}. Give {kind} from {low} to {high}.")
    return int(number) if key == "looks" else number


def choose(sequences: list[Sequence], wanted: Iterable[str] = (), minutes: float | None = None) -> list[Sequence]:
    """Those with a wanted scenario or name. `minutes` trims or repeats them, sharing the time among scenarios."""
    keys = {cells.key(name) or name: name for name in wanted}
    named = [{cells.key(name) or name for name in (each.scenario, each.name, each.title)} for each in sequences]
    if unknown := [name for key, name in keys.items() if not any(key in names for names in named)]:
        scenarios = ", ".join(dict.fromkeys(each.scenario for each in sequences))
        raise CompanionError(f"There is no scenario called {unknown[0]!r}. Choose from: {scenarios}.")
    chosen = [each for each, names in zip(sequences, named, strict=True) if not keys or names & keys.keys()]
    if minutes is None:
        return chosen
    # Stretches with no look take turns as if they were one more scenario, so that even a short plan has some.
    groups: dict[str, list[Sequence]] = {}
    for each in chosen:
        groups.setdefault(each.scenario if each.looks else "", []).append(each)
    plan, left_s = [], minutes * 60
    for each in cycle(filter(None, chain.from_iterable(zip_longest(*groups.values())))):
        plan.append(each)
        left_s -= each.duration_s
        if left_s <= 0:
            break
    return sorted(plan, key=chosen.index)

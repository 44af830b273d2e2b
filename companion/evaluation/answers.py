"""What a report opens with. The terminal, `--json` and the page all say it from here."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from companion.recordings.recording import Recording
from companion.wording import counted

if TYPE_CHECKING:
    from companion.evaluation.intervals import Estimate

TOO_SHORT = "too short to tell"
NOT_MEASURED = "not measured"
PERIOD = "period"

_MOST_NAMED_PATHS = 4


@dataclass(frozen=True)
class Answer:
    finding: str
    next_step: str
    commands: Sequence[str] = ()  # that take the next step
    cautions: Sequence[str] = ()

    def __str__(self) -> str:
        """Without the cautions, which a command prints as warnings."""
        return "\n".join([self.finding, f"Next: {self.next_step}", *(f"  {command}" for command in self.commands)])

    def as_json(self) -> dict[str, Any]:
        return {"answer": self.finding, "next": self.next_step, "commands": self.commands, "cautions": self.cautions}


@dataclass(frozen=True)
class Validation:
    folds: int
    options: Sequence[str] = ()  # with which `train` makes the model that was scored
    by: str = "person"

    def __str__(self) -> str:
        return f"Cross-validated by {self.by}, in {self.folds} folds"


@dataclass(frozen=True)
class Question:
    """What the user gave, so that the next step can be a command to paste."""

    paths: Sequence[Path] = ()
    model: Path | None = None
    validation: Validation | None = None
    overlap: str = ""  # from `training_overlap`
    options: Sequence[str] = ()  # that reading these files takes

    def command(self, *words: str) -> str:
        """A command on the same files."""
        named = 0 < len(self.paths) <= _MOST_NAMED_PATHS
        return shlex.join(["companion", *words, *(map(str, self.paths) if named else ["FILE..."]), *self.options])

    def when_good(self, part: str, *settings: str) -> tuple[str, list[str]]:
        """The next step for a model that did well."""
        if self.overlap:
            model = ["--model", str(self.model)] if self.model else []
            check = Question(options=model).command("evaluate", part)
            return "Score it on recordings that it was not trained on.", [check]
        upload = [shlex.join(["companion", "upload", str(self.model)])] if self.model else []
        return "Wear it as it was scored.", upload + [f"companion settings {each}" for each in settings]

    def after_folds(self, part: str, *settings: str) -> tuple[str, list[str]]:
        """The next step after cross-validation."""
        assert self.validation
        if self.overlap:
            again = self.command("evaluate", part, f"--folds={self.validation.folds}", "--from-scratch")
            return "Each fold added to the shipped model, which has seen some of these people. Leave it out.", [again]
        unseen = "people whom the model has not seen"
        if self.validation.by == PERIOD:
            unseen = "other periods of the data that it learnt from, and say nothing about other people"
        commands = [self.command("train", part, *self.validation.options), f"companion upload {part}.wwm"]
        commands += [f"companion settings {each}" for each in settings]
        return f"These figures are for {unseen}. Train it on everything, and send it.", commands

    def cautions(self, recordings: Sequence[Recording], *more: str, of_looks: bool = False) -> list[str]:
        return [caution for caution in (self.overlap, _simulated(recordings, of_looks), *more) if caution]


def _simulated(recordings: Sequence[Recording], of_looks: bool) -> str:
    looks = [(each, look) for each in recordings for look in each.looks if look.scored and of_looks]
    if made_up := sum("simulated" in (each.dataset, look.source) for each, look in looks):
        return f"Simulated looks, {made_up:,} of these {len(looks):,}, are far easier to catch than real ones."
    if made_up := sum(each.dataset == "simulated" for each in recordings):
        return (
            f"Simulated motion is far easier than real motion, and {made_up} of these {len(recordings)} files hold it."
        )
    return ""


def assumed_background(recordings: Sequence[Recording]) -> str:
    """A caution if files that say nothing of their looks are taken to hold none."""
    silent = [each for each in recordings if each.completeness_assumed and not (each.looks or each.dataset)]
    if not (names := [each.name for each in silent if each.all_looks_labelled]):
        return ""
    others = f" and {counted(len(names) - 1, 'other')}" * (len(names) > 1)
    return (
        f"No look is labelled in {names[0]}{others}, so every wake there counts as unasked. If the wearer did look,"
        " mark that with `companion label`, or use `companion import --unlabelled`."
    )


def duration(hours: float) -> str:
    if hours >= 1:
        return f"{hours:,.{int(hours < 100)}f} h"
    return f"{3600 * hours:.0f} s" if 0 < 60 * hours < 1 else f"{60 * hours:.0f} min"


def interval(estimate: "Estimate", scale: float = 1, decimals: int = 0) -> str:
    return f"{scale * estimate.low:z.{decimals}f} to {scale * estimate.high:z.{decimals}f}"


def how_sure(**measures: Iterable[float]) -> str:
    """Each measure has an amount for each person. Those with none are no part of its interval."""
    counts = {name: count for name, amounts in measures.items() if (count := sum(each > 0 for each in amounts))}
    if not counts:
        return ""
    people = counted(max(counts.values()), "person", "people")
    if len(set(counts.values())) > 1:
        people = " and ".join(f"{counted(count, 'person', 'people')} for {name}" for name, count in counts.items())
    alone = " One person's say nothing about others." * (1 in counts.values())
    return f"Brackets hold 95% intervals over {people}.{alone}"

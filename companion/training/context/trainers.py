"""The two ways to a context model from recordings. Each fits a table, and judges it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from companion.errors import CompanionError
from companion.parts.context.names import SHIPPED_NAMES
from companion.parts.context.table import ContextModel, SensorScale, contexts_in, names_in, scales_in, with_names
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.training.context import adding
from companion.training.context.examples import Examples
from companion.training.context.folds import Fold, split
from companion.training.context.general import HIDDEN, Recipe, fit_model, gather_examples
from companion.training.context.options import ContextOptions
from companion.training.context.rehearsal import Rehearsal
from companion.training.context.sensors import choose_scales, with_sensors
from companion.training.context.teaching import Teacher
from companion.training.context.verdict import Findings

_VERDICT_FOLDS = 3


class Trainer(ABC):
    held: Sequence[SensorScale] = ()  # the sensors of the model that it starts from

    def __init__(self, recordings: Sequence[Recording], options: ContextOptions, on_step: Callable[[str], None]):
        self.recordings, self.options, self.on_step = recordings, options, on_step

    @cached_property
    def scales(self) -> tuple[SensorScale, ...]:
        options = self.options
        return tuple(choose_scales(self.recordings, options.sensors, options.ignored, self.on_step, self.held))

    @abstractmethod
    def fit(self, fold: Fold | None = None) -> bytes:
        """On the fold's training side, or on everything."""

    @abstractmethod
    def judge(self, table: bytes) -> Findings: ...

    def cross_validate(self, count: int) -> list[tuple[Fold, bytes]]:
        folds, found = split(self.recordings, count), []
        if folds and not folds[0].by_person:
            self.on_step("Some context has only one wearer, so the folds are periods of time, and not people")
        for number, fold in enumerate(folds, 1):
            self.on_step(f"Training fold {number} of {len(folds)}")
            found.append((fold, self.fit(fold)))
        return found


class Afresh(Trainer):
    @cached_property
    def recipe(self) -> Recipe:
        options = self.options
        hidden = HIDDEN if options.hidden is None else options.hidden
        return Recipe(hidden, options.gyro, options.spectral, options.activities, options.seed, self.scales)

    @cached_property
    def examples(self) -> dict[str, Examples]:
        """By person."""
        self.on_step(f"Varying {sum(each.recorded_s for each in self.recordings) / 60:,.0f} minutes of motion")
        spectral = self.recipe.spectral or bool(self.options.rehearsal_path)
        return gather_examples(self.recordings, replace(self.recipe, spectral=spectral))

    def fit(self, fold: Fold | None = None) -> bytes:
        if fold and not fold.by_person:
            parts = list(gather_examples(fold.training, self.recipe).values())
        else:
            left_out = set(map(person_of, fold.left_out if fold else ()))
            parts = [each for person, each in self.examples.items() if person not in left_out]
        examples = Examples.join(parts)
        model = fit_model(examples, self.recipe)
        if not fold:
            self.options.check_rules(model.names)
        return self.options.with_rules(with_sensors(model, self.scales)).to_table(examples.features[:, model.features])

    def judge(self, table: bytes) -> Findings:
        findings = Findings()
        if self.options.rehearsal_path:
            Rehearsal.choose(self.recordings, self.examples, self.options.seed).save(self.options.rehearsal_path)
        if self.options.folds > 1:
            findings.on_left_out(self.cross_validate(self.options.folds))
        return findings


class Adding(Trainer):
    """Starts from the shipped table where that loses nothing of the old one, so that errors do not pile up."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        options: ContextOptions,
        on_step: Callable[[str], None],
        old_table: bytes,
        shipped_table: bytes,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        options.check_edits(names_in(old_table))
        self.old_table = with_names(old_table, options.renamed)
        known = [*SHIPPED_NAMES, *names_in(self.old_table)]
        super().__init__(adding.relabelled(recordings, known, options.renamed, options.removed), options, on_step)
        self.taught = adding.taught_names(self.recordings)
        edits = bool(options.renamed or options.removed)
        if not self.taught and (recordings or not edits):
            raise CompanionError("No recording has a context label. Make one with `companion record --context NAME`.")
        self.rehearsal = rehearsal or Rehearsal.load()
        self.base_table, self._dropped = self.old_table, set(options.removed)
        self._retrains = bool(self.taught or options.removed or options.priorities or options.needs or options.spectral)
        if options.keeps_current or edits:
            if self._retrains and not adding.can_learn_more(old_table):
                raise CompanionError(
                    "That model is a forest, reads the gyroscope or is from a table, so only --rename can change it. "
                    "Train it again from its own data, or add to the shipped model."
                )
        elif adding.shipped_will_do(old_table, self.taught) or not adding.can_learn_more(old_table):
            self.base_table = shipped_table
        else:
            # These are learned anew, or the folds would start out knowing what they are scored on.
            self._dropped = set(self.taught) - set(SHIPPED_NAMES)
        self.held = scales_in(self.base_table)
        options.check_rules(
            [name for name in (*names_in(self.base_table), *self.taught) if name not in options.removed]
        )

    @cached_property
    def teacher(self) -> Teacher:
        base = ContextModel.from_table(self.base_table)
        return Teacher(base, self.rehearsal.rows, self._dropped, self.scales, self.options.spectral, self.options.seed)

    def fit(self, fold: Fold | None = None) -> bytes:
        if not self._retrains:
            return self.old_table
        own = adding.stretches_of(fold.training if fold else self.recordings, self.scales)
        model, inputs = self.teacher.teach(own)
        return self.options.with_rules(model, contexts_in(self.old_table)).to_table(inputs)

    def judge(self, table: bytes) -> Findings:
        findings, old_table = Findings(), self.old_table
        if not self._retrains:
            return Findings(["Only names have changed."])
        if self.taught:
            findings.on_left_out(self.cross_validate(_VERDICT_FOLDS), old_table)
            findings.on_own_motion(self.recordings, self.rehearsal, old_table, table)
        if adding.can_learn_more(old_table):
            findings.on_other_people(self.rehearsal, self.options.renamed, old_table, table, self.taught)
            findings.on_unrecorded(self.teacher.recalled, self.teacher.held, old_table, table, self.taught)
        findings.on_lost(old_table, table, self.options.removed)
        return findings

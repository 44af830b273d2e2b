"""Trains the context part. `sync` imports this to see what is new, so the heavy modules load only for training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from companion.errors import CompanionError
from companion.models import Model, Verdict, load_model
from companion.parts.context.table import MAX_PRIORITY, ContextModel
from companion.recordings.recording import Recording
from companion.training.learner import Learner
from shared_spec.model_file import CONTEXT

if TYPE_CHECKING:
    from companion.parts.context.rows import Rows


@dataclass(frozen=True, kw_only=True)
class ContextLearner(Learner):
    """Adds the recordings' contexts to the shipped model, or with any option from `from_scratch` on, starts afresh."""

    kind = CONTEXT
    unit = "seconds of labelled contexts"
    enough = 100

    spectral: bool = False
    priorities: Mapping[str, int] = field(default_factory=dict)
    needs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    folds: int = 5  # of a table of features

    from_scratch: bool = False
    hidden: tuple[int, ...] | None = None  # each hidden layer's width; empty for one layer and thresholds
    gyro: bool = False
    activities: bool = False  # each activity is a context of its own
    rehearsal_path: Path | None = None  # where to write a rehearsal set

    @property
    def adds(self) -> bool:
        return not (self.from_scratch or self.gyro or self.activities or self.rehearsal_path or self.hidden is not None)

    def amount(self, recording: Recording) -> float:
        return sum(span.to_s - span.from_s for span in recording.contexts)

    def train(self, recordings: Sequence[Recording], current: Model | None = None) -> Model:
        from companion.evaluation.overlap import sources

        table, verdict, notes = self._added(recordings, current) if self.adds else self._afresh(recordings, current)
        return self.as_model(table, verdict, trained_on=sources(self.usable(recordings)), **notes)

    def train_rows(self, rows: "Rows", current: Model | None = None) -> Model:
        """A new model whose inputs are the table's columns."""
        from companion.parts.context.rows import inputs_of
        from companion.training.context.rows import cross_validate, fit_rows

        _refuse_comparison(current)
        if self.spectral or self.gyro or self.activities or self.rehearsal_path:
            raise CompanionError("--spectral, --gyro, --activities and --rehearsal need recordings, not a table.")
        model = fit_rows(rows, self.hidden, self.seed)
        used = len(model.sensors) + len(model.features)
        self.on_step(f"Trained on {len(rows.labels):,} rows, with the best {used} of {len(rows.columns)} columns")
        table = self._with_rules(model).to_table(inputs_of(model, rows))
        if self.folds < 2:
            return self.as_model(table, None)
        right = cross_validate(rows, self.folds, self.hidden, self.seed).accuracy
        verdict = Verdict(f"It is right on {right:.1%} of {'people' if rows.has_people else 'rows'} left out in turn.")
        return self.as_model(table, verdict, accuracy=round(right, 4))

    def _added(self, recordings: Sequence[Recording], current: Model | None) -> tuple[bytes, Verdict, dict[str, Any]]:
        """It keeps the priorities and needs that `current` gives its contexts."""
        from companion.training.context import adding
        from companion.training.context import examples as make
        from companion.training.context.personal import extend, load_rehearsal

        self.on_step("Adding to the shipped contexts")
        shipped_table = load_model().tables[CONTEXT]
        old_table = current.tables.get(CONTEXT, shipped_table) if current else shipped_table
        base, rehearsal = ContextModel.from_table(shipped_table), load_rehearsal()
        own = adding.own_stretches(recordings, base.names)
        self._check_rules(list(dict.fromkeys(base.names + [stretch.label for stretch in own])))

        def fit(stretches: Sequence[make.Stretch]) -> bytes:
            model = extend(base, rehearsal, stretches, self.spectral, self.seed)
            typical = [make.examples([each], np.random.default_rng(0), self.spectral) for each in stretches]
            inputs = make.Examples.join([rehearsal, *typical]).features[:, model.features]
            return self._with_rules(model, ContextModel.from_table(old_table)).to_table(inputs)

        table = fit(own)
        adding.warn_of_overlaps(base, ContextModel.from_table(table), {stretch.label for stretch in own}, rehearsal)
        return table, *adding.judge(own, fit, old_table)

    def _afresh(self, recordings: Sequence[Recording], current: Model | None) -> tuple[bytes, None, dict[str, Any]]:
        from companion.training.context.general import HIDDEN, Recipe, train_from_scratch

        _refuse_comparison(current)
        hidden = HIDDEN if self.hidden is None else self.hidden
        recipe = Recipe(hidden, self.gyro, self.spectral, self.activities, self.seed)
        model, inputs = train_from_scratch(recordings, recipe, self.rehearsal_path, self.on_step)
        return self._with_rules(model).to_table(inputs), None, {}

    def _check_rules(self, names: Sequence[str]) -> None:
        for name in (*self.priorities, *self.needs):
            if name not in names:
                raise CompanionError(f"The model has no context called {name!r}. Choose from: {', '.join(names)}.")
        if not all(0 <= priority <= MAX_PRIORITY for priority in self.priorities.values()):
            raise CompanionError(f"A priority is a whole number from 0 to {MAX_PRIORITY}, as in --priority cycling=1.")

    def _with_rules(self, model: ContextModel, old: ContextModel | None = None) -> ContextModel:
        self._check_rules(model.names)
        kept = {each.name: each for each in (*model.contexts, *(old.contexts if old else ()))}
        contexts = [
            replace(
                each,
                priority=self.priorities.get(each.name, kept[each.name].priority),
                needs=self.needs.get(each.name, kept[each.name].needs),
            )
            for each in model.contexts
        ]
        return replace(model, contexts=contexts)


def train_context(
    recordings: Sequence[Recording],
    current: Model | None = None,
    seed: int = 0,
    spectral: bool = False,
    priorities: Mapping[str, int] | None = None,
    needs: Mapping[str, tuple[str, ...]] | None = None,
) -> Model:
    """The shipped model with the recordings' contexts. Its verdict compares it with `current` (default: shipped)."""
    learner = ContextLearner(seed=seed, spectral=spectral, priorities=priorities or {}, needs=needs or {})
    return learner.train(recordings, current)


def _refuse_comparison(current: Model | None) -> None:
    if current:
        raise CompanionError("A new model trains on all of the data. Compare it with `companion evaluate context`.")

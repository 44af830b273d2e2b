"""Trains the context part. `sync` imports this to see what is new, so the heavy modules load only for training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from companion.errors import CompanionError
from companion.models import Model, Verdict, load_model
from companion.parts.context.names import is_ordinary_day
from companion.recordings.recording import Recording
from companion.training.context.options import ContextOptions
from companion.training.learner import Learner
from shared_spec.model_file import CONTEXT

if TYPE_CHECKING:
    from companion.parts.context.rows import Rows
    from companion.training.context.trainers import Trainer


@dataclass(frozen=True, kw_only=True)
class ContextLearner(ContextOptions, Learner):
    """Adds the recordings' contexts to those of the current model, or starts afresh."""

    kind = CONTEXT
    unit = "seconds of labelled contexts"
    enough = 100

    def amount(self, recording: Recording) -> float:
        return sum(span.to_s - span.from_s for span in recording.contexts)

    def train(self, recordings: Sequence[Recording], current: Model | None = None) -> Model:
        from companion.evaluation.overlap import sources

        trainer = self._trainer(recordings, current)
        table = trainer.fit()
        findings = trainer.judge(table)
        used = [each for each in recordings if each.contexts or (is_ordinary_day(each) and not self.adds)]
        verdict = findings.verdict() if findings.facts or findings.faults else None
        if dropped := [*self.removed, *self.renamed]:  # so that `upload` does not bring them back
            findings.notes["dropped"] = dropped
        inherited = load_model().notes["context"]["trained_on"] if self.adds else []  # it rehearses those
        return self.as_model(table, verdict, trained_on=sorted({*sources(used), *inherited}), **findings.notes)

    def fit(self, recordings: Sequence[Recording]) -> bytes:
        return self._trainer(recordings).fit()

    def cross_validate(self, recordings: Sequence[Recording]) -> list[tuple[list[Recording], bytes]]:
        """Each fold's recordings, and the table that was trained without them."""
        return [(fold.left_out, table) for fold, table in self._trainer(recordings).cross_validate(self.folds)]

    def train_rows(self, rows: "Rows", current: Model | None = None) -> Model:
        """A new model whose inputs are the table's columns."""
        from companion.parts.context.rows import inputs_of
        from companion.training.context.rows import cross_validate, fit_rows

        self._refuse_comparison(current)
        if self.spectral or self.gyro or self.activities or self.rehearsal_path:
            raise CompanionError("--spectral, --gyro, --activities and --rehearsal need recordings, not a table.")
        model = fit_rows(rows, self.hidden, self.seed)
        used = len(model.sensors) + len(model.features)
        self.on_step(f"Trained on {len(rows.labels):,} rows, with the best {used} of {len(rows.columns)} columns")
        self.check_rules(model.names)
        table = self.with_rules(model).to_table(inputs_of(model, rows))
        if self.folds < 2:
            return self.as_model(table, None)
        right = cross_validate(rows, self.folds, self.hidden, self.seed).accuracy
        verdict = Verdict(
            f"It is right on {right:.1%} of {'people' if rows.has_people else 'the rows, in periods'} left out in turn."
        )
        return self.as_model(table, verdict, accuracy=round(right, 4))

    def _trainer(self, recordings: Sequence[Recording], current: Model | None = None) -> "Trainer":
        from companion.training.context.trainers import Adding, Afresh

        if not self.adds:
            self._refuse_comparison(current)
            return Afresh(recordings, self, self.on_step)
        shipped = load_model().tables[CONTEXT]
        return Adding(
            recordings, self, self.on_step, current.tables.get(CONTEXT, shipped) if current else shipped, shipped
        )

    def _refuse_comparison(self, current: Model | None) -> None:
        if current:
            raise CompanionError(
                "A new model owes nothing to an old one. Compare them with `companion evaluate context`."
            )
        if self.renamed or self.removed:
            raise CompanionError("--rename and --remove change a trained model. Train first, then use --add-to FILE.")


def train_context(
    recordings: Sequence[Recording],
    current: Model | None = None,
    seed: int = 0,
    spectral: bool = False,
    priorities: Mapping[str, int] | None = None,
    needs: Mapping[str, tuple[str, ...]] | None = None,
) -> Model:
    """The recordings' contexts and those of `current` (default: shipped), with a verdict against that model."""
    learner = ContextLearner(seed=seed, spectral=spectral, priorities=priorities or {}, needs=needs or {})
    return learner.train(recordings, current)

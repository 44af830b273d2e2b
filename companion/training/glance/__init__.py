"""Trains glance: a personal model by default, judged against the one that it would replace.

The trainers are slow to import, and `sync` often has nothing to train, so they are imported where used.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from companion.evaluation.overlap import sources
from companion.models import Model, load_model
from companion.people import person_of
from companion.recordings.labels import WRONG_WAKE
from companion.recordings.recording import Recording
from companion.training.learner import Learner
from shared_spec.model_file import GLANCE


@dataclass(frozen=True, kw_only=True)
class GlanceLearner(Learner):
    """Adds to the shipped model, unless `from_scratch`. The other options are for a model from scratch."""

    kind = GLANCE
    unit = "looks and wrong wakes"
    enough = 12

    from_scratch: bool = False
    trees: int = 46
    depth: int = 5
    rehearsal: Path | None = None  # where to write the set that personal models of this one would train against

    def amount(self, recording: Recording) -> float:
        marked = sum(span.name == WRONG_WAKE for span in recording.scenarios)
        return len(recording.looks) + marked + len(recording.dismissed_looks)

    def usable(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Motion without looks shows what should stay dark."""
        return list(recordings)

    def train(self, recordings: Sequence[Recording], current: Model | None = None) -> Model:
        """A model from scratch has no verdict: nothing is left out to judge it on."""
        if self.from_scratch:
            return self.as_model(self.fit(recordings), None, trained_on=sources(recordings))
        from companion.training.glance.comparing import train_and_compare

        shipped = load_model()
        old_table = (current or shipped).over(shipped).tables[GLANCE]
        table, verdict, findings = train_and_compare(recordings, old_table, self.seed)
        inherited = shipped.notes["glance"]["trained_on"]
        trained_on = sorted({*sources(recordings), *inherited})
        return self.as_model(table, verdict, trained_on=trained_on, **findings)

    def fit(self, recordings: Sequence[Recording]) -> bytes:
        if self.from_scratch:
            return self._from_scratch(recordings)([])
        from companion.training.glance.personal import train_personal

        return train_personal(recordings, self.seed).model.to_table()

    def fit_folds(self, recordings: Sequence[Recording], fold_of: Mapping[str, int]) -> Callable[[Recording], bytes]:
        if not self.from_scratch:
            return super().fit_folds(recordings, fold_of)
        fit_without, tables, folds = self._from_scratch(recordings), {}, sorted(set(fold_of.values()))
        for number, fold in enumerate(folds, 1):
            self.on_step(f"Training fold {number} of {len(folds)}")
            tables[fold] = fit_without([person for person in fold_of if fold_of[person] == fold])
        return lambda recording: tables[fold_of[person_of(recording)]]

    def _from_scratch(self, recordings: Sequence[Recording]) -> Callable[[Sequence[str]], bytes]:
        """Gathers the examples, and returns a function that trains on those in which some people had no part."""
        from companion.training.glance.gathering import gather
        from companion.training.glance.general import check_shape, train_general
        from companion.training.glance.rehearsal import save_rehearsal

        check_shape(self.trees, self.depth)
        self.on_step("Varying the looks and simulating more")
        rng = np.random.default_rng(self.seed)
        gathered = gather(recordings, rng)

        def fit_without(people: Sequence[str]) -> bytes:
            general = train_general(gathered.without(people), self.trees, self.depth, rng, self.on_step)
            if self.rehearsal:
                others = [each for each in recordings if person_of(each) not in people]
                save_rehearsal(self.rehearsal, general.model, general.events, others)
            return general.model.to_table()

        return fit_without


def train_glance(recordings: Sequence[Recording], current: Model | None = None, seed: int = 0) -> Model:
    """Start from the shipped model, and compare the result with `current` (default: shipped) on what was left out."""
    return GlanceLearner(seed=seed).train(recordings, current)

"""Trains glance: a personal model by default, judged against the one that it would replace.

scikit-learn and numba are slow to import, and `sync` often has nothing to train, so they are imported where used.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from companion.evaluation.overlap import sources
from companion.models import Model, Verdict, load_model
from companion.recordings.recording import Recording
from companion.training.learner import Learner
from shared_spec.model_file import GLANCE

_NOT_COMPARED = "There were too few looks to leave any out, so the new model has not been compared with the old one."


@dataclass(frozen=True, kw_only=True)
class GlanceLearner(Learner):
    """Adds to the shipped model, unless `from_scratch`. The other options are for a model from scratch."""

    kind = GLANCE
    unit = "looks"
    enough = 12

    from_scratch: bool = False
    trees: int = 46
    depth: int = 5
    rehearsal: Path | None = None  # where to write the set that personal models of this one would train against

    def amount(self, recording: Recording) -> float:
        return len(recording.looks)

    def usable(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Motion without looks shows what should stay dark."""
        return list(recordings)

    def train(self, recordings: Sequence[Recording], current: Model | None = None) -> Model:
        """A model from scratch has no verdict: nothing is left out to judge it on."""
        if self.from_scratch:
            return self.as_model(self._fit_from_scratch(recordings), None, trained_on=sources(recordings))
        from companion.training.glance.comparing import judge, leave_out, tally
        from companion.training.glance.personal import train_personal

        training, left_out = leave_out(recordings)
        table = train_personal(training, self.seed).to_table()
        old_table = (current or Model({})).over(load_model()).tables[GLANCE]
        old, new = tally(left_out, old_table), tally(left_out, table)
        verdict = judge(old, new) if left_out else Verdict(_NOT_COMPARED)
        return self.as_model(table, verdict, trained_on=sources(recordings), old=asdict(old), new=asdict(new))

    def _fit_from_scratch(self, recordings: Sequence[Recording]) -> bytes:
        from companion.training.glance.general import train_general
        from companion.training.glance.rehearsal import save_rehearsal

        general = train_general(recordings, self.trees, self.depth, self.seed, self.on_step)
        if self.rehearsal:
            save_rehearsal(self.rehearsal, general.model, general.events)
        return general.model.to_table()


def train_glance(recordings: Sequence[Recording], current: Model | None = None, seed: int = 0) -> Model:
    """Start from the shipped model, and compare the result with `current` (default: shipped) on what was left out."""
    return GlanceLearner(seed=seed).train(recordings, current)

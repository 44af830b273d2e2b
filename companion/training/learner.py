"""What every learned part's training offers. `train`, `evaluate` and `sync` know a part only through this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from companion.errors import CompanionError
from companion.models import Model, Verdict
from companion.people import person_of
from companion.recordings.formats.cells import spelling_key
from companion.recordings.recording import Recording
from shared_spec.model_file import PART_NAMES


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A part's own options are further fields."""

    kind: ClassVar[int]  # of its table in a model file
    unit: ClassVar[str]  # of `amount`
    enough: ClassVar[float]  # how much must be new before `sync` trains again

    seed: int = 0
    on_step: Callable[[str], None] = lambda _: None

    @property
    def part(self) -> str:
        return PART_NAMES[self.kind]

    @abstractmethod
    def amount(self, recording: Recording) -> float:
        """How much the recording has to teach."""

    @abstractmethod
    def train(self, recordings: Sequence[Recording], current: Model | None = None) -> Model:
        """A model of this part alone, with its verdict against `current` (default: the shipped model)."""

    def usable(self, recordings: Sequence[Recording]) -> list[Recording]:
        """What to train on, of recordings that were not chosen for this part."""
        return [each for each in recordings if self.amount(each)]

    def fit(self, recordings: Sequence[Recording]) -> bytes:
        """The table that `train` gives. A part overrides this where the verdict is dear."""
        return self.train(recordings).tables[self.kind]

    def fit_folds(self, recordings: Sequence[Recording], fold_of: Mapping[str, int]) -> Callable[[Recording], bytes]:
        """A function that gives each recording the table that was trained without its person."""
        tables, folds = {}, sorted(set(fold_of.values()))
        for number, fold in enumerate(folds, 1):
            self.on_step(f"Training fold {number} of {len(folds)}")
            tables[fold] = self.fit([each for each in recordings if fold_of[person_of(each)] != fold])
        return lambda recording: tables[fold_of[person_of(recording)]]

    def as_model(self, table: bytes, verdict: Verdict | None, **notes: Any) -> Model:
        return Model({self.kind: table}, {self.part: notes | (verdict.as_notes() if verdict else {})})


def check_people(recordings: Sequence[Recording]) -> None:
    """Refuses recordings that could put one person in two folds."""
    if unnamed := [each.name for each in recordings if not each.person]:
        raise CompanionError(
            f"Folds are by person, and {unnamed[0]} names nobody. Name its wearer with `companion import --person`."
        )
    spellings: dict[str, str] = {}
    for person in sorted(set(map(person_of, recordings))):
        if (first := spellings.setdefault(spelling_key(person), person)) != person:
            raise CompanionError(
                f"{first} and {person} may be one person, who would then be both trained on and scored."
                " Rename one with `companion import --person`."
            )

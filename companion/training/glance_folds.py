"""Cross-validation of the glance trainer, by person."""

from collections.abc import Callable, Sequence

from companion.errors import CompanionError
from companion.people import person_of
from companion.recordings.recording import Recording
from companion.training.glance import train_glance
from companion.training.glance.general import train_general
from shared_spec.model_file import GLANCE


def assign_folds(recordings: Sequence[Recording], folds: int) -> dict[str, int]:
    """Each person's fold. People are dealt out by name, those with looks first, so that every fold has some."""
    if unnamed := [each.name for each in recordings if not each.person]:
        raise CompanionError(
            f"Folds are by person, and {unnamed[0]} names nobody. Name its wearer with `companion import --person`."
        )
    lookers = {person_of(each) for each in recordings if each.looks}
    if len(lookers) < 2:
        raise CompanionError("Cross-validation needs labelled looks from two people or more. Record another person.")
    people = sorted({person_of(each) for each in recordings}, key=lambda person: (person not in lookers, person))
    spellings: dict[str, str] = {}
    for person in people:
        if (first := spellings.setdefault(person.casefold(), person)) != person:
            raise CompanionError(
                f"{first} and {person} may be one person, who would then be both trained on and scored."
                " Rename one with `companion import --person`."
            )
    return {person: number % min(folds, len(lookers)) for number, person in enumerate(people)}


def train_folds(
    recordings: Sequence[Recording],
    fold_of: dict[str, int],
    from_scratch: bool = False,
    seed: int = 0,
    on_step: Callable[[str], None] = lambda _: None,
) -> Callable[[Recording], bytes]:
    """For `Comparison`: a function that gives each recording the table that was trained without its person."""
    tables, folds = {}, set(fold_of.values())
    for number, fold in enumerate(sorted(folds), 1):
        on_step(f"Training fold {number} of {len(folds)}")
        others = [each for each in recordings if fold_of[person_of(each)] != fold]
        if from_scratch:
            tables[fold] = train_general(others, seed=seed).model.to_table()
        else:
            tables[fold] = train_glance(others, seed=seed).tables[GLANCE]
    return lambda recording: tables[fold_of[person_of(recording)]]

"""`--save-folds`, so that a mistake of a cross-validation can be replayed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.cli.terminal import tell
from companion.errors import CompanionError
from companion.files import refuse_overwrite
from companion.people import person_of
from shared_spec.model_file import PART_NAMES

if TYPE_CHECKING:
    from companion.recordings.recording import Recording

SaveFolds = Annotated[
    Path | None, typer.Option("--save-folds", metavar="FOLDER", help="With --folds: keep each fold's model here.")
]
FoldTables = Sequence[tuple[Collection[str], bytes]]  # the people whom each never saw, and its table


def check_fold_folder(folder: Path | None, trains: bool, force: bool) -> None:
    """Call this before training, so that a refusal comes at once."""
    if folder and not trains:
        raise CompanionError("--save-folds keeps the models that cross-validation trains. Add --folds 5.")
    for path in [folder / "fold-0.wwm", *folder.glob("fold-*.wwm")] if folder else []:
        refuse_overwrite(path, force)


def by_person(
    recordings: "Sequence[Recording]", fold_of: Mapping[str, int], table_for: "Callable[[Recording], bytes]"
) -> FoldTables:
    tables = {fold_of[person_of(each)]: table_for(each) for each in recordings}
    return [([person for person in fold_of if fold_of[person] == fold], tables[fold]) for fold in sorted(tables)]


def save_folds(
    folder: Path, kind: int, folds: FoldTables, recordings: "Sequence[Recording]", base_notes: Mapping[str, Any]
) -> None:
    """`base_notes` are those of the model that each fold added to."""
    from companion.evaluation.overlap import sources
    from companion.models import Model

    for number, (unseen, table) in enumerate(folds):
        seen = sources([each for each in recordings if person_of(each) not in unseen])
        notes = {"trained_on": sorted({*seen, *base_notes.get("trained_on", [])})}
        path = folder / f"fold-{number}.wwm"
        Model({kind: table}, {PART_NAMES[kind]: notes}).save(path)
        tell(f"Wrote {path}, which left out {', '.join(sorted(unseen)) or 'a period of each label'}")

"""People of the public sets in fixed folds, and a glance model for each fold that has never seen its people."""

import hashlib
from pathlib import Path

import companion.training
import companion.virtual
import wristwake.kernels
from companion.files import cache_folder
from companion.models import Model
from companion.people import person_of
from companion.training.glance.general import train_general
from companion.training.glance.rehearsal import save_rehearsal
from shared_spec.model_file import GLANCE

RECIPE = ("boosting", "examples", "features", "general", "looks", "rehearsal", "sensor", "table")
FOLDS = 4
SEALED_FOLD = 3  # the recipe's choices were made on the other folds' scores


def fold_by_person(recordings):
    folds = {}
    for dataset in {recording.dataset for recording in recordings}:
        people = sorted({person_of(recording) for recording in recordings if recording.dataset == dataset})
        folds |= {person: number % FOLDS for number, person in enumerate(people)}
    return folds


def fold_model(recordings, fold):
    """The path of a model trained without this fold; its rehearsal set is beside it. Kept until the recipe changes."""
    sources = [
        *(Path(companion.training.__file__).with_name(f"glance_{name}.py") for name in RECIPE),
        Path(companion.virtual.__file__).with_name("wearer_arm.py"),
        *(Path(wristwake.kernels.__file__).with_name(f"{name}.py") for name in ("glance", "features", "trees")),
    ]
    inputs = b"".join(map(Path.read_bytes, sorted(sources))) + str([each.name for each in recordings]).encode()
    path = cache_folder("folds") / f"{hashlib.sha256(inputs).hexdigest()[:12]}-{fold}.wwm"
    if not path.exists():
        folds = fold_by_person(recordings)
        general = train_general([recording for recording in recordings if folds[person_of(recording)] != fold])
        save_rehearsal(path.with_suffix(".npz"), general.model, general.events)
        Model({GLANCE: general.model.to_table()}).save(path)
    return path

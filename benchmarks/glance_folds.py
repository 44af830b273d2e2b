"""A model for each fold of `companion evaluate glance --folds 4 --from-scratch`, kept until the recipe changes."""

import hashlib
from pathlib import Path

import companion.parts.glance
import companion.training.glance
import companion.wearer
import wristwake.kernels
from companion.files import cache_folder
from companion.people import person_of
from companion.training.glance import GlanceLearner
from companion.training.glance_folds import assign_folds

FOLDS = 4
RECIPE = (companion.parts.glance, companion.training.glance, companion.wearer, wristwake.kernels)


def fold_rehearsal(recordings, fold):
    """The path of the rehearsal set, which holds the table too, of a model trained without this fold."""
    sources = sorted(path for package in RECIPE for path in Path(package.__file__).parent.glob("*.py"))
    inputs = b"".join(map(Path.read_bytes, sources)) + str([each.name for each in recordings]).encode()
    path = cache_folder("folds") / f"{hashlib.sha256(inputs).hexdigest()[:12]}-{fold}.npz"
    if not path.exists():
        fold_of = assign_folds(recordings, FOLDS)
        others = [each for each in recordings if fold_of[person_of(each)] != fold]
        GlanceLearner(from_scratch=True, rehearsal=path).fit(others)
    return path

"""What `upload` keeps of a wearer's own way of doing a shipped context, on real motion.

python -m benchmarks.context_keeping DATA
"""

from pathlib import Path

import numpy as np
import typer

from benchmarks.context_accuracy import in_order, scored
from companion.evaluation.tables import Table
from companion.models import Model
from companion.recordings.public_sets import load_public
from companion.training.context import ContextLearner
from companion.training.context import examples as make
from companion.training.keeping import keeping_taught
from rigs.context_models import labelled, rowing
from shared_spec.model_file import CONTEXT

SCORED_WEARERS = 5  # the joining's settings were chosen on the others
# The shipped model calls each of these something else.
OWN_NAMES = {
    "brushing teeth": "eating",
    "clapping": "sport",
    "writing": "still",
    "folding clothes": "desk",
    "eating soup": "desk",
    "stairs": "sport",
    "typing": "driving",
    "dribbling": "chores",
}


def taught(name, motion):
    return Model({CONTEXT: ContextLearner().fit([labelled(name, motion)])})


def trials(recording, new):
    """For each activity, the shares of its last two fifths that show under the wearer's name, and of the rest right."""
    blocks = {make.activity_of(block.label): block for block in make.stretches(recording)}
    for activity in sorted(OWN_NAMES.keys() & blocks):
        name, motion = OWN_NAMES[activity], blocks[activity].accel_mg
        cut = 3 * len(motion) // 5
        old = taught(name, motion[:cut])
        joined = keeping_taught(new, old, "left", lambda _: None)
        from_watch = ContextLearner(keeps_current=True).train([labelled("rowing", rowing(60))], old)
        tables = [model.tables[CONTEXT] for model in (old, new, joined, from_watch)]
        others = [in_order([block]) for each, block in blocks.items() if each != activity]
        yield [[scored(part, table).accuracy for table in tables] for part in ([labelled(name, motion[cut:])], others)]


def main(data: Path):
    wearers = sorted(load_public(data, ["wisdm"]), key=lambda each: each.person)[-SCORED_WEARERS:]
    new = taught("rowing", rowing(60))
    own, others = np.array([trial for each in wearers for trial in trials(each, new)]).swapaxes(0, 1)
    rows = {"The own way": own.mean(0), "  its worst trial": own.min(0), "The other activities": others.mean(0)}
    Table(
        [f"Right, in {len(own)} trials", "Before", "With --replace", "Joined", "--from-watch"],
        [[name, *(f"{share:.0%}" for share in shares)] for name, shares in rows.items()],
    ).print()


if __name__ == "__main__":
    typer.run(main)

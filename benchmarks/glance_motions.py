"""The shipped glance model on simulated flicks, looks from rest, corners and turns in bed. It needs no data.

    python -m benchmarks.glance_motions

The motions are new, but all except the flicks come from simulators that training also uses.
"""

from pathlib import Path

import numpy as np
import typer

from companion.evaluation.tables import Table
from companion.models import load_model
from companion.training.glance.comparing import tally
from companion.wearer import everyday
from rigs.glance_motions import flicks, looks_from_rest, without_looks
from shared_spec.model_file import GLANCE


def main(model: Path | None = None, count: int = 500):
    table, rng = load_model(model, GLANCE).tables[GLANCE], np.random.default_rng(2027)
    looks = {posture: looks_from_rest(posture, count, rng) for posture in everyday.RESTS}
    looks["flick after the time-out"] = flicks(count, rng)
    rows = [[name, f"{tally(group, table).caught / count:.1%} caught"] for name, group in looks.items()]
    for name, motion in {"corner": everyday.corner, "turn in bed": everyday.turn_in_bed}.items():
        wakes = tally(without_looks(motion, count, rng), table).unasked_wakes
        rows.append([name, f"{20 * wakes / count:.1f} wakes in 20"])
    Table([f"{count} of each", "Result"], rows).print()


if __name__ == "__main__":
    typer.run(main)

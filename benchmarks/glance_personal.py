"""What a few minutes of recording teach: poses that the general model misses, wrong wakes, and unusual habits.

    python -m benchmarks.glance_personal DATA

The wearers are simulated. Wakes are counted on real people whom neither model nor the rehearsal set has seen.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.glance_folds import FOLDS, fold_rehearsal
from companion.evaluation.tables import Table
from companion.people import person_of
from companion.recordings.public_sets import load_public
from companion.recordings.recording import Look, Recording
from companion.recordings.resample import to_samples
from companion.training.glance.comparing import tally
from companion.training.glance.looks import LEAD_SAMPLES, Backgrounds
from companion.training.glance.personal import train_personal
from companion.training.glance.rehearsal import load_rehearsal
from companion.training.glance_folds import assign_folds
from companion.wearer.habits import Looker
from rigs.glance_motions import visits
from shared_spec.frame import RATE_HZ

SETS = ("wisdm", "shifts", "driving", "sleep")
HANGING, TABLE, MATTRESS = (-1, -0.2, 0.1), (0, -0.15, 1), (0, -0.35, 0.93)
# From where, to where.
POSES = {
    "lying, forearm steep": (MATTRESS, (0.8, 0.25, -0.55)),
    "on the side": (TABLE, (-0.85, 0.3, -0.4)),
    "hand raised 50 degrees": (TABLE, (0.76, 0.4, 0.5)),
    "forearm upright": (HANGING, (0.95, 0.25, 0.15)),
    "hand 45 degrees down": (HANGING, (-0.7, 0.35, 0.6)),
    "worn inside the wrist": (HANGING, (0, -0.6, 0.8)),
    "face away and down": (TABLE, (0.1, -0.6, -0.8)),
}


def looks_of(wearer, backgrounds, count, lead_samples, rng):
    """Recordings of one look each, seated and on foot by turns."""
    recordings = []
    while len(recordings) < count:
        posture = ("seated", "on foot")[len(recordings) % 2]
        motion, wearer.wrist, _ = backgrounds.draw(posture, rng)
        if made := wearer.look_over(motion[LEAD_SAMPLES - lead_samples :][: lead_samples + 150], lead_samples, posture):
            look = Look(made.in_view_s, made.until_s, "simulated")
            recordings.append(Recording("", to_samples(made.accel_mg), looks=[look], person=wearer.name))
    return recordings


def lessons(backgrounds, wearers):
    """Each one's name, the recordings to teach, and later ones to score."""
    rng = np.random.default_rng(100)
    for name, (rest, pose) in POSES.items():
        yield name, [visits(rest, pose, 20, rng)], [visits(rest, pose, 100, rng, every_s=40)]
    sips = (visits(TABLE, (0.35, 0.55, 0.75), count, rng, looks=False) for count in (20, 100))
    yield "wrong wakes alone", *([each] for each in sips)
    for seed in range(100, 100 + wearers):
        wearer = Looker(seed, unusual=True)
        taught = looks_of(wearer, backgrounds, 30, 4 * RATE_HZ, rng)
        later = looks_of(wearer, backgrounds, 200, LEAD_SAMPLES, rng)
        yield f"unusual wearer {seed}", taught, [replace(each, all_looks_labelled=False) for each in later]


def compare(left_out, rehearsal, wearers):
    general = load_rehearsal(rehearsal).model.to_table()
    by_set = [[each for each in left_out if each.dataset == name] for name in SETS]
    wakes_before, rows = np.array([tally(group, general).unasked_wakes for group in by_set]), []
    for name, taught, later in lessons(Backgrounds(left_out), wearers):
        personal = train_personal(taught, rehearsal_path=rehearsal).model.to_table()
        old, new = tally(later, general), tally(later, personal)
        caught = f"{old.caught / old.looks:.0%} to {new.caught / new.looks:.0%}" if old.looks else ""
        wakes = np.array([tally(group, personal).unasked_wakes for group in by_set])
        shares = [f"{share:.0%}" for share in (wakes.sum() / wakes_before.sum(), *wakes / wakes_before)]
        rows.append([name, caught, f"{old.unasked_wakes} to {new.unasked_wakes}", *shares])
    Table(["Taught", "Caught", "Own wakes", "Wakes, of before", *SETS], rows).print()
    print("Wakes before:", ", ".join(f"{name} {count}" for name, count in zip(SETS, wakes_before, strict=True)))


def main(data: Path, wearers: int = 6):
    recordings = load_public(data)
    folds = assign_folds(recordings, FOLDS)
    compare([each for each in recordings if folds[person_of(each)] == 0], fold_rehearsal(recordings, 0), wearers)


if __name__ == "__main__":
    typer.run(main)

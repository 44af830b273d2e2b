"""What five minutes of recording buy a simulated wearer with habits of their own, over real background motion.

    python -m benchmarks.glance_personal DATA

The model that they start from has seen neither their background nor the people on whom its wakes are counted.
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
from companion.training.glance.comparing import leave_out, tally
from companion.training.glance.looks import LEAD_SAMPLES, Backgrounds
from companion.training.glance.personal import train_personal
from companion.training.glance.rehearsal import load_rehearsal
from companion.training.glance_folds import assign_folds
from companion.wearer.habits import Looker
from shared_spec.frame import RATE_HZ

SETS = ("wisdm", "shifts", "driving", "sleep")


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


def compare(left_out, rehearsal, wearers, first_seed):
    backgrounds, shipped = Backgrounds(left_out), load_rehearsal(rehearsal)[0]
    by_set = [[each for each in left_out if each.dataset == name] for name in SETS]
    wakes_before = np.array([tally(group, shipped.to_table()).unasked_wakes for group in by_set])
    results = []
    for seed in range(first_seed, first_seed + wearers):
        wearer, rng = Looker(seed, unusual=True), np.random.default_rng(seed)
        five_minutes = looks_of(wearer, backgrounds, 30, 4 * RATE_HZ, rng)
        personal = train_personal(leave_out(five_minutes)[0], rehearsal_path=rehearsal).to_table()
        later = [replace(r, all_looks_labelled=False) for r in looks_of(wearer, backgrounds, 200, LEAD_SAMPLES, rng)]
        missed = [1 - tally(later, table).caught / len(later) for table in (shipped.to_table(), personal)]
        results.append([*missed, *([tally(group, personal).unasked_wakes for group in by_set] / wakes_before)])
    named = [*enumerate(results, first_seed), ("mean", np.mean(results, axis=0))]
    rows = [[str(name), *(f"{value:.0%}" for value in values)] for name, values in named]
    Table(["Wearer", "Missed before", "Missed after", *(f"{name} wakes, of before" for name in SETS)], rows).print()


def main(data: Path, wearers: int = 12):
    recordings = load_public(data)
    folds = assign_folds(recordings, FOLDS)
    left_out = [recording for recording in recordings if folds[person_of(recording)] == 0]
    compare(left_out, fold_rehearsal(recordings, 0), wearers, first_seed=100)


if __name__ == "__main__":
    typer.run(main)

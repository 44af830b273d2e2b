"""Raw windows against engineered features, recall a sample against recall a look, and what a gyroscope adds.

    python -m benchmarks.glance_experiments DATA

The examples are the moments at which the gate is open: WEDA's looks, and the WISDM people who have a gyroscope.
Folds are by person, and every recall is read off at the same share of false moments.
"""

import warnings
from pathlib import Path

import numpy as np
import typer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from companion.evaluation.tables import Table
from companion.parts.glance.features import BANK, FeatureReader
from companion.people import person_of
from companion.recordings.public_sets import load_public
from companion.wearer.sensor import Sensor
from shared_spec.frame import GYRO_COUNTS_PER_DPS

WINDOW_SAMPLES = 40
FALSE_SHARE = 0.02

LEARNERS = {
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300)),
    "network, 32 units": make_pipeline(StandardScaler(), MLPClassifier((32,), alpha=1, max_iter=40, random_state=0)),
    "one tree": DecisionTreeClassifier(max_depth=8, min_samples_leaf=20, random_state=0),
    "boosted trees": HistGradientBoostingClassifier(max_iter=50, max_depth=5, learning_rate=0.2, random_state=0),
}


def gyro_features(windows_dps):
    """Net turn, travel and spread of each axis at three scales. Only the roll keeps its sign on the other wrist."""
    columns = []
    for length in (4, 16, WINDOW_SAMPLES):
        recent = windows_dps[:, -length:]
        turn = recent.mean(axis=1)
        columns += [turn[:, :1], abs(turn[:, 1:]), abs(recent).mean(axis=1), recent.std(axis=1)]
    return np.hstack(columns)


def gather(data):
    rng, reader, pieces = np.random.default_rng(0), FeatureReader(BANK), []
    for number, recording in enumerate(load_public(data, ["weda", "wisdm"])):
        looks = [look for look in recording.looks if look.scored]
        if recording.gyro is None or not (looks or recording.all_looks_labelled):
            continue
        wanted = abs(recording.times_s() - looks[0].in_view_s - 0.45) < 0.45 if looks else recording.times_s() >= 0
        for run, _ in recording.runs():
            accel_mg = Sensor.draw(rng).read(recording.accel_mg[run])
            sample, engineered, _ = reader.gated(accel_mg, wanted[run])
            window = np.maximum(sample[:, None] + np.arange(1 - WINDOW_SAMPLES, 1), 0)
            mirrored = accel_mg[window] * [-1 if recording.wrist == "right" else 1, 1, 1]
            gyro = gyro_features(recording.gyro[run][window] / GYRO_COUNTS_PER_DPS)
            labels = (np.full(len(sample), value) for value in (number if looks else -1, person_of(recording)))
            pieces.append((mirrored.reshape(-1, 3 * WINDOW_SAMPLES), engineered, gyro, *labels))
    return map(np.concatenate, zip(*pieces, strict=True))


def main(data: Path):
    warnings.simplefilter("ignore", ConvergenceWarning)
    raw, engineered, gyro, look, person = gather(data)
    inputs = {"raw window": raw, "engineered": engineered, "with gyroscope": np.hstack([engineered, gyro])}
    is_look, rows = look >= 0, []
    for name, learner in LEARNERS.items():
        rows.append([name])
        for values in inputs.values():
            folds = StratifiedGroupKFold(4)
            chance = cross_val_predict(learner, values, is_look, groups=person, cv=folds, method="predict_proba")[:, 1]
            chance += np.random.default_rng(0).uniform(0, 1e-9, len(chance))  # a tree's leaves tie
            fired = chance > np.quantile(chance[~is_look], 1 - FALSE_SHARE)
            by_look = len(set(look[fired & is_look])) / len(set(look[is_look]))
            rows[-1].append(f"{fired[is_look].mean():.0%} / {by_look:.0%}")
    print(f"{is_look.sum():,} moments in {len(set(look[is_look]))} looks, and {(~is_look).sum():,} in none.")
    Table(["Recall a sample / a look", *inputs], rows).print()


if __name__ == "__main__":
    typer.run(main)

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from companion.models import load_model
from companion.parts.glance.detect import detect
from companion.parts.glance.features import BANK, with_operands
from companion.parts.glance.gate import GENERAL_GATE, Zone
from companion.parts.glance.table import Forest, GlanceModel
from companion.virtual.wearer import Wearer
from rigs.glance_motions import flicks
from rigs.probes.glance import screen_changes, trace, traces
from rigs.targets import TARGETS, run
from rigs.targets.glance_parity import numba_trace, saturated_motion
from shared_spec.model_file import GLANCE


@cache
def walk_with_looks():
    return Wearer(1).perform("walking", 60, 10)


def tables_covering_the_bank():
    rng = np.random.default_rng(0)
    gate = replace(GENERAL_GATE, taught=(Zone(x_mg=(-1100, -600)),), taught_trees=2)
    for first in range(0, len(BANK), 24):
        features = with_operands(BANK[first : first + 24])
        columns, thresholds = rng.integers(len(features), size=(5, 7)), rng.integers(900, 1300, (5, 7))
        yield GlanceModel(features, Forest(columns, thresholds, rng.integers(-128, 128, (5, 8))), 250, gate).to_table()


@pytest.mark.parametrize("target", TARGETS)
def test_the_shipped_model_decides_as_under_numba(target):
    table, rng = load_model().tables[GLANCE], np.random.default_rng(0)
    flicked = flicks(1, rng) + flicks(1, rng, after_s=3)
    motion = np.concatenate(
        [walk_with_looks().accel_mg[:800], *(each.accel_mg for each in flicked), saturated_motion(0, 400)]
    )
    expected = numba_trace(table, motion)
    assert len(expected["events"]) >= 6
    assert run(target, trace, table, motion) == expected


@pytest.mark.parametrize("target", TARGETS)
def test_every_feature_in_the_bank_is_as_under_numba(target):
    tables = list(tables_covering_the_bank())
    motion = np.concatenate([walk_with_looks().accel_mg[:350], saturated_motion(1, 450)])
    assert run(target, traces, motion, *tables) == [numba_trace(table, motion) for table in tables]


def test_replay_batches_as_the_watch_does():
    table, recording = load_model().tables[GLANCE], walk_with_looks()
    changes = run("viper", screen_changes, table, recording.accel_mg)
    replayed = np.rint(detect(recording, table).wakes.ravel() * 25).tolist()
    assert changes and changes == [sample for sample in replayed if sample < len(recording.accel_mg)]

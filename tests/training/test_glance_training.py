import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor
from typer.testing import CliRunner

from companion.cli.main import app
from companion.errors import CompanionError
from companion.models import Model, load_model, read_model
from companion.parts.glance.table import GlanceModel
from companion.recordings.recording import Recording
from companion.recordings.store import write_recording
from companion.training.glance import train_glance
from companion.training.glance.boosting import complete_tree
from companion.training.glance.comparing import leave_out, tally
from companion.training.glance.general import train_general
from companion.training.glance.rehearsal import load_rehearsal
from companion.virtual.wearer import Wearer
from companion.wearer.sensor import EMPATICA_E4
from shared_spec.model_file import GLANCE

SHIPPED = load_model().tables[GLANCE]
SCENARIOS = ("desk", "walking", "couch", "standing")


def session(wearer, seconds=80):
    return [wearer.perform(scenario, seconds) for scenario in SCENARIOS]


@given(st.integers(1, 8), st.integers(1, 4), st.integers(0, 99))
def test_the_table_agrees_with_scikit_learn_even_on_its_thresholds(depth, trees, seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 1, 2, 1023, 1024, 1026, 2046, 2047], (120, 30)).astype(np.int16)
    unseen = np.vstack([values, np.clip(values + rng.integers(-1, 2, values.shape), 0, 2047)]).astype(np.int16)
    forests, expected = [], 0
    for _ in range(trees):
        tree = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(values, rng.normal(size=len(values)))
        points = rng.integers(-128, 128, tree.tree_.node_count)
        forests.append(complete_tree(tree.tree_, points, depth))
        expected = expected + points[tree.apply(unseen)]
    assert sum(forests[1:], forests[0]).scores(unseen).tolist() == expected.tolist()


def test_the_shipped_table_is_small_and_matches_its_rehearsal_set():
    model = GlanceModel.from_table(SHIPPED)
    assert model.to_table() == SHIPPED == load_rehearsal()[0].to_table()
    assert len(SHIPPED) <= 8000
    assert len(model.features) <= 30


def test_personal_models_halve_unusual_wearers_misses():
    missed_before = missed_after = 0
    for seed in range(4):
        wearer = Wearer(seed, unusual=True)
        table = train_glance(session(wearer)).tables[GLANCE]
        later = session(wearer, 150)
        before, after = tally(later, SHIPPED), tally(later, table)
        missed_before += before.looks - before.caught
        missed_after += after.looks - after.caught
        assert after.unasked_wakes <= before.unasked_wakes
    assert 2 * missed_after < missed_before


def test_a_model_that_does_worse_on_what_was_left_out_says_so():
    # The last recording is left out, and its labels say that none of its raises but one is a look.
    *recordings, last = session(Wearer(3))
    deaf = Model({GLANCE: replace(GlanceModel.from_table(SHIPPED), threshold=9999).to_table()})
    notes = train_glance([*recordings, replace(last, looks=last.looks[:1])], deaf).notes["glance"]
    assert notes["old"] == {"looks": 1, "caught": 0, "unasked_wakes": 0}
    assert notes["new"]["unasked_wakes"] > 5
    assert (notes["worse"], notes["better"]) == (True, False)


def test_one_long_recording_is_cut_between_looks():
    whole = Wearer(0).perform("walking", 120)
    (training,), (left_out,) = leave_out([whole])
    assert training.looks + left_out.looks == whole.looks
    assert len(left_out.looks) == len(whole.looks) // 4
    assert np.array_equal(np.vstack([training.accel_mg, left_out.accel_mg]), whole.accel_mg)
    assert np.allclose(np.r_[training.times_s(), left_out.times_s()], whole.times_s())


@pytest.mark.parametrize("train", [train_glance, train_general])
def test_recordings_without_looks_are_refused(train):
    with pytest.raises(CompanionError, match="no labelled look"):
        train([Recording("still", Wearer(0).activity("desk", 20))])


def test_too_large_a_forest_is_refused_before_training():
    with pytest.raises(CompanionError, match="at most 10 trees of depth 8"):
        train_general([], trees=11, depth=8)


def test_a_coarser_sensor_clips_and_keeps_time():
    wave = np.column_stack([3000 * np.sin(np.arange(200) / 8)] * 3)
    read = EMPATICA_E4.read(wave)
    assert read.max() == 2000
    assert abs(read - wave.clip(-2000, 2000)).max() < 80


@pytest.mark.parametrize("options", [[], ["--trees", "1", "--depth", "6"]])
def test_the_command_writes_a_working_model_and_keeps_it(tmp_path, options):
    for recording in session(Wearer(5), 60):
        write_recording(recording, tmp_path / f"{recording.name}.csv")
    arguments = ["train", "glance", str(tmp_path), "--out", str(tmp_path / "mine.wwm"), "--json", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    table = read_model(tmp_path / "mine.wwm").tables[GLANCE]
    assert json.loads(result.stdout)["table_bytes"] == len(table)
    later = tally(session(Wearer(5)), table)
    assert later.caught >= 0.9 * later.looks
    with pytest.raises(CompanionError, match="already exists"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)

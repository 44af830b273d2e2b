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
from companion.training.glance import GlanceLearner, comparing, personal, train_glance
from companion.training.glance.comparing import leave_out, tally
from companion.training.glance.growing import Binned, grow_tree, leaves_of
from companion.training.glance.personal import Personal
from companion.training.glance.rehearsal import load_rehearsal
from companion.virtual.wearer import Wearer
from companion.wearer.sensor import EMPATICA_E4
from rigs.glance_motions import visits
from shared_spec.model_file import GLANCE

SHIPPED = load_model().tables[GLANCE]
SCENARIOS = ("desk", "walking", "couch", "standing")


def session(wearer, seconds=80):
    return [wearer.perform(scenario, seconds) for scenario in SCENARIOS]


@given(st.integers(1, 8), st.integers(0, 99))
def test_the_watch_walks_a_grown_tree_as_training_does_even_on_its_thresholds(depth, seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 1, 2, 1023, 1024, 1026, 2046, 2047], (120, 30)).astype(np.int16)
    unseen = np.vstack([values, np.clip(values + rng.integers(-1, 2, values.shape), 0, 2047)]).astype(np.int16)
    pull, tried = rng.normal(size=120).astype(np.float32), np.ones((2**depth - 1, 30), bool)
    tree = grow_tree(Binned.of(values, rng), np.arange(120), pull, np.ones_like(pull), tried, 0.1, np.zeros(30))
    tree.leaves[0] = rng.integers(-128, 128, 2**depth)
    assert tree.scores(unseen).tolist() == tree.leaves[0][leaves_of(tree, unseen)].tolist()


def test_a_grown_tree_makes_the_cuts_that_scikit_learn_does():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 12, (3000, 6)).astype(np.int16)
    pull = (np.sin(values[:, 0]) * values[:, 1] + values[:, 2] + rng.normal(size=3000)).astype(np.float32)
    tried = np.ones((7, 6), bool)
    tree = grow_tree(Binned.of(values, rng), np.arange(3000), pull, np.ones_like(pull), tried, 1e-6, np.zeros(6))
    theirs = DecisionTreeRegressor(max_depth=3).fit(values, pull).apply(values)
    assert len(set(zip(leaves_of(tree, values), theirs, strict=True))) == len(set(theirs)) == 8


def test_the_shipped_table_is_small_and_matches_its_rehearsal_set():
    model = GlanceModel.from_table(SHIPPED)
    assert model.to_table() == SHIPPED == load_rehearsal().model.to_table()
    assert len(SHIPPED) <= 8000
    assert len(model.features) <= 30


def test_personal_models_halve_unusual_wearers_misses():
    missed_before = missed_after = 0
    for seed in range(4):
        wearer = Wearer(seed, unusual=True)
        table = GlanceLearner().fit(session(wearer))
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


TABLE, ON_THE_SIDE, SIP = (0, -0.15, 1), (-0.85, 0.3, -0.4), (0.2, 0.55, 0.8)


def test_twenty_looks_teach_a_pose_outside_the_gate_and_strays_are_reported():
    rng = np.random.default_rng(0)
    stray, still = visits(TABLE, (0, -1, 0), 1, rng), visits(TABLE, TABLE, 2, rng)
    model = train_glance([visits(TABLE, ON_THE_SIDE, 20, rng), stray, still])
    later = [visits(TABLE, ON_THE_SIDE, 30, rng, every_s=30)]
    before, after = tally(later, SHIPPED), tally(later, model.tables[GLANCE])
    assert (before.caught, model.verdict("glance").better) == (0, True)
    assert after.caught >= 27 and after.unasked_wakes <= 3
    assert model.notes["glance"]["unused_looks"] == {personal.NO_TURN: 2, personal.RARE_POSE: 1}
    assert "3 of the looks could not be used" in model.verdict("glance").comparison
    assert "1 pose that the shipped model ignores, so over a whole day it may" in model.verdict("glance").comparison
    usual = session(Wearer(0), 40)
    assert tally(usual, model.tables[GLANCE]).caught >= tally(usual, SHIPPED).caught - 1


def test_a_recording_with_no_looks_trains_its_wakes_away():
    rng = np.random.default_rng(0)
    sips, later = (visits(TABLE, SIP, 20, rng, looks=False) for _ in range(2))
    model = train_glance([sips])
    assert tally([later], SHIPPED).unasked_wakes >= 15 and tally([later], model.tables[GLANCE]).unasked_wakes <= 3
    notes = model.notes["glance"]
    assert notes["new"]["unasked_wakes"] < notes["old"]["unasked_wakes"] and notes["better"]
    assert f"the old one wakes {notes['old_on_all']['unasked_wakes']} times" in notes["comparison"]
    assert "made like these wakes will be missed too" in notes["comparison"]


def test_what_was_left_out_of_the_comparison_is_trained_on():
    recordings = session(Wearer(3), 30)
    assert train_glance(recordings).tables[GLANCE] == GlanceLearner().fit(recordings)


def test_a_model_that_misses_the_taught_looks_is_not_better_for_waking_less():
    rng = np.random.default_rng(0)
    notes = train_glance([visits(TABLE, SIP, 12, rng, looks=False), visits(TABLE, TABLE, 8, rng)]).notes["glance"]
    assert notes["new"]["unasked_wakes"] < notes["old"]["unasked_wakes"]
    assert not notes["better"] and "does not catch the looks" in notes["comparison"]


def test_one_long_recording_is_cut_between_looks():
    whole = Wearer(0).perform("walking", 120)
    (training,), (left_out,) = leave_out([whole])
    assert training.looks + left_out.looks == whole.looks
    assert len(left_out.looks) == len(whole.looks) // 4
    assert np.array_equal(np.vstack([training.accel_mg, left_out.accel_mg]), whole.accel_mg)
    assert np.allclose(np.r_[training.times_s(), left_out.times_s()], whole.times_s())


@pytest.mark.parametrize("train", [train_glance, GlanceLearner(from_scratch=True).train])
def test_recordings_with_nothing_to_learn_are_refused(train):
    with pytest.raises(CompanionError, match="no labelled look"):
        train([Recording("still", Wearer(0).activity("desk", 20))])


def test_too_large_a_forest_is_refused_before_training():
    with pytest.raises(CompanionError, match="at most 9 trees of depth 8"):
        GlanceLearner(from_scratch=True, trees=11, depth=8).train([])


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


def test_wakes_of_many_kinds_with_no_looks_to_check_against_are_no_reason_to_upload(monkeypatch):
    shipped = GlanceModel.from_table(load_model().tables[GLANCE])
    stricter = Personal(replace(shipped, threshold=shipped.threshold + 150), {}, 0.97)
    monkeypatch.setattr(comparing, "train_personal", lambda *_: stricter)
    wakes = [replace(Wearer(seed).perform("standing", 60), looks=[]) for seed in range(16)]
    model = train_glance(wakes)
    notes, verdict = model.notes["glance"], model.verdict("glance")
    assert 0 < notes["new"]["unasked_wakes"] < notes["old"]["unasked_wakes"]
    assert not verdict.better and verdict.worse and "not all one movement" in verdict.comparison


def test_inferred_looks_do_not_cost_the_looks_that_work():
    recordings = session(Wearer(1, unusual=True), 60)
    inferred = [replace(each, looks=[replace(look, source="inferred") for look in each.looks]) for each in recordings]
    assert personal.train_personal(inferred).others_kept >= 0.89


def test_a_model_that_loses_other_situations_is_worse_though_it_catches_the_wearers_looks(monkeypatch):
    monkeypatch.setattr(comparing, "train_personal", lambda *_: Personal(GlanceModel.from_table(SHIPPED), {}, 0.74))
    verdict = train_glance(session(Wearer(3), 40)).verdict("glance")
    assert verdict.worse and not verdict.better and "74%" in verdict.comparison

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.evaluation.replay import MOST_LISTED, describe, replay, replay_and_count
from companion.models import load_model
from companion.parts.glance.detect import detect
from companion.recordings.recording import Look, Recording
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from rigs.line import glance_model
from shared_spec.model_file import GLANCE
from wristwake.glance import Glance
from wristwake.kernels.glance import RAISED, SCORE, SCORE_OFFSET, THRESHOLD

HANGING, FACE_AWAY, FACE_UP, TILTED = (-980, -150, 100), (0, -800, -600), (0, 0, 1000), (0, 280, 960)


def through(*poses, hold_s=3):
    """Each pose is reached in 0.4 s."""
    times = [at + offset for at in np.arange(len(poses)) * (hold_s + 0.4) for offset in (0, hold_s)]
    axes = [np.interp(np.arange(0, times[-1], 0.04), times, np.repeat(axis, 2)) for axis in np.transpose(poses)]
    return Recording("", np.column_stack(axes).astype(np.int16))


def test_a_wake_has_the_score_and_threshold_that_the_watch_compared():
    recording, watch, compared = Wearer(1).perform("standing", 40), Glance(), []
    watch.configure(sensitivity=60)
    for sample in recording.accel_mg.tolist():
        if watch.feed(*sample) == RAISED:
            compared.append((watch.state[SCORE] - SCORE_OFFSET, watch.state[THRESHOLD] - SCORE_OFFSET))
    wakes = replay(recording, load_model(), sensitivity=60)["wakes"]
    assert len(wakes) >= 3 and [(wake["score"], wake["threshold"]) for wake in wakes] == compared
    assert all(wake["reason"].startswith(f"{wake['score'] - wake['threshold']} point") for wake in wakes)


def test_a_near_miss_is_short_by_just_what_would_have_lit_it():
    recording = Wearer(1).perform("standing", 10)

    def with_threshold(change):
        return replay(recording, glance_model(change).over(load_model()))

    far = with_threshold(1000)
    assert not (far["wakes"] or far["near_misses"])
    best = max(far["rejected"], key=lambda each: each["score"])
    level = 1000 - best["threshold"] + best["score"]
    assert [each["reason"] for each in with_threshold(level + 12)["near_misses"]] == ["12 points short"]
    assert [each["reason"] for each in with_threshold(level)["near_misses"]] == ["level with the threshold"]
    assert [each["reason"] for each in with_threshold(level - 1)["wakes"]] == ["1 point over"]


@pytest.mark.parametrize(
    ("poses", "reason"),
    [
        ((HANGING, FACE_AWAY), "out of view"),
        ((FACE_UP, TILTED), "too little turn"),
        (((-700, 0, 700), (700, 0, 700)), "out of view"),
    ],
)
def test_a_blocked_pose_has_no_score(companion, tmp_path, poses, reason):
    write_recording(through(*poses), tmp_path / "a.csv")
    result = json.loads(companion("replay", "a.csv", "--json")[1])
    [blocked] = result["blocked"]
    assert (blocked["reason"], blocked["score"], result["near_misses"] + result["rejected"]) == (reason, None, [])
    assert blocked["at_s"] == pytest.approx(3.3, abs=0.4)
    assert blocked["pose_g"] == pytest.approx(np.array(poses[1]) / 1000, abs=0.05)
    assert f"blocked: {reason} (" in describe(result)[-1] + describe(result)[-2]


def test_a_long_recording_lists_a_bounded_number_and_keeps_those_at_looks():
    recording = through(*[HANGING, FACE_AWAY] * 100)
    recording.looks = [Look(3.4 * 151, 3.4 * 152)]
    result = replay(recording, load_model())
    assert (len(result["blocked"]), result["blocked_count"]) == (MOST_LISTED, 199)
    assert result["blocked"][-1]["at_s"] == pytest.approx(3.4 * 151, abs=0.5)
    assert f"{199 - MOST_LISTED} blocked" in describe(result)[-1]
    assert len(replay_and_count(recording, load_model(), most=None)[0]["blocked"]) == 199


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(-1200, 1200)] * 3), min_size=2, max_size=12), st.floats(0.1, 3))
def test_explaining_changes_no_decision(poses, hold_s):
    recording, table = through(*poses, hold_s=hold_s), glance_model(-150).tables[GLANCE]
    recording.run_starts.append((len(recording.accel_mg) // 2 | 1, 100.0))
    plain, explained = detect(recording, table), detect(recording, table, explained=True)
    assert (plain.wakes.tolist(), plain.cpu_wakes) == (explained.wakes.tolist(), explained.cpu_wakes)
    reasons = explained.attempts.wakes(explained.wakes[:, 0])
    assert [each.at_s for each in reasons] == pytest.approx(explained.wakes[:, 0], abs=0.6)

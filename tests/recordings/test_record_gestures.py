import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.errors import CompanionError
from companion.link import connect
from companion.recordings.guide import Display, record
from companion.recordings.placing import place_gesture
from companion.recordings.read import read_recording
from companion.recordings.recording import Recording
from companion.recordings.sequences import OTHER_MOVEMENT, gesture_sequences, load_sequences
from companion.virtual.actor import Actor
from companion.virtual.wearer import Wearer
from companion.wearer.gestures import SHAPES, Gesturer, shape_of


def made(name, scenario="standing", at=75, seed=0, wrist="left"):
    """Ten seconds with the gesture from sample `at`, and when it starts and ends."""
    gesturer, motion = Gesturer(seed, wrist), Wearer(seed, wrist).activity(scenario, 10)
    end = at + gesturer.length(shape_of(name))
    motion[at:end] = gesturer.make(shape_of(name), motion[at:end])
    return Recording("", motion), (at / 25, end / 25)


@given(
    st.sampled_from([*SHAPES, "one of my own"]),
    st.sampled_from(["standing", "desk", "couch", "driving"]),
    st.integers(60, 95),
    st.integers(0, 20),
    st.sampled_from(["left", "right"]),
)
def test_the_label_is_on_the_movement_however_late_it_comes(name, scenario, at, seed, wrist):
    recording, truth_s = made(name, scenario, at, seed, wrist)
    span, remark = place_gesture(recording, 2.5, 6.5, name)
    assert (span.from_s, span.to_s) == pytest.approx(truth_s, abs=0.3) and not remark


@pytest.mark.parametrize(
    ("scenario", "said"),
    [("standing", "Nothing moved"), ("desk", "No movement stood out"), ("running", "No movement stood out")],
)
def test_carrying_on_is_no_gesture(scenario, said):
    span, remark = place_gesture(Recording("", Wearer().activity(scenario, 10)), 2.5, 6.5, "knock")
    assert span is None and said in remark


def test_a_shift_of_the_arm_afterwards_is_left_out():
    recording, truth_s = made("knock", "desk")
    recording.accel_mg[135:] = Wearer().activity("standing", 4.6)
    span, _ = place_gesture(recording, 2.5, 6.5, "knock")
    assert (span.from_s, span.to_s) == pytest.approx(truth_s, abs=0.3)


def test_half_a_gesture_gets_no_label_and_a_slow_one_a_remark():
    recording, _ = made("wave")
    span, remark = place_gesture(Recording("", recording.accel_mg[:95]), 2.5, 6.5, "wave")
    assert span is None and "stops during" in remark
    recording.accel_mg[110:180] = np.tile(recording.accel_mg[75:110], (2, 1))
    span, remark = place_gesture(recording, 2.5, 6.5, "wave")
    assert span.to_s > 7 and "within 3 s" in remark


def test_a_cue_that_is_not_answered_is_told(virtual_watch, tmp_path, monkeypatch):
    answers, notes = iter([Actor.gesture, lambda *_: None, Actor.gesture]), []
    monkeypatch.setattr(Actor, "gesture", lambda actor, name: next(answers)(actor, name))
    monkeypatch.setattr(Display, "note", lambda _, message: notes.append(message))
    virtual = virtual_watch(speed=0, pixels=False)
    with connect(virtual.port) as watch:
        watch.virtual = virtual
        record(watch, tmp_path / "a.csv", gesture_sequences(["knock", " knock"], 3, 10), wearer=Wearer(3))
    recording = read_recording(tmp_path / "a.csv")
    assert [span.to_s - span.from_s for span in recording.gestures] == pytest.approx([1.1, 1.1], abs=0.3)
    assert len(notes) == 1 and "Nothing moved" in notes[0]
    other = recording.scenarios[-1]
    assert other.name == OTHER_MOVEMENT and not recording.looks and not recording.all_looks_labelled
    assert np.ptp(recording.accel_mg[recording.times_s() > other.from_s], axis=0).min() > 500


def test_the_plan_has_each_gesture_and_then_other_movement(companion):
    printed = companion("record", "--gesture", "knock", "--gesture", "sip", "--repeats", 7, "--list", "--json")
    plan = [json.loads(line) for line in printed.splitlines()]
    assert [(each["gesture"], each["repeats"]) for each in plan[:4]] == [
        ("knock", 4),
        ("sip", 4),
        ("knock", 3),
        ("sip", 3),
    ]
    assert [each["scenario"] for each in plan] == ["standing"] * 2 + ["sitting"] * 2 + [OTHER_MOVEMENT]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--gesture", " "], "needs a name"),
        (["--gesture", "é" * 13], "24 printable bytes"),
        ([f"--gesture={number}" for number in range(9)], "at most 8"),
        (["--repeats", "3"], "Add --gesture"),
        (["--gesture", "a", "--context", "b"], "on its own"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_is_recorded(companion, words, named):
    with pytest.raises(CompanionError, match=named):
        companion("record", "a.csv", "--port", "virtual:t-watch-s3", *words)
    assert not Path("a.csv").exists()


def test_a_sequence_file_can_ask_for_a_gesture(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text('[[sequence]]\nscenario = "walking"\ngesture = "knock"\nrepeats = 4\n')
    [sequence] = load_sequences(path)
    assert (sequence.title, sequence.cues, sequence.looks) == ("walking: knock", 4, 0)
    path.write_text(path.read_text() + "looks = 2\n")
    with pytest.raises(CompanionError, match="both looks and a gesture"):
        load_sequences(path)

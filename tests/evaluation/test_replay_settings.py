"""`replay` and `live` agree with a watch that has quiet hours or a wake gesture."""

import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from companion.link.stream import Event
from companion.live.following import Follower
from companion.recordings.recording import Recording
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from rigs.gesture_motions import built_in_trial


@pytest.fixture
def replayed(companion):
    def run(recording, *words):
        write_recording(recording, "a.csv", force=True)
        code, out, err = companion("replay", "a.csv", "--json", *words)
        return json.loads(out) if code == 0 else err

    return run


def test_quiet_hours_follow_the_recordings_clock(replayed):
    worn = replace(Wearer(1).perform("standing", 120), start=datetime(2027, 3, 1, 23, 58, 30))
    always = [wake["on_s"] for wake in replayed(worn)["wakes"]]
    quiet = replayed(worn, "--quiet-hours", "23:59-00:00")
    outside = [at_s for at_s in always if not 30 <= at_s < 90]
    assert [wake["on_s"] for wake in quiet["wakes"]] == pytest.approx(outside, abs=0.2) and len(outside) < len(always)
    assert "quiet hours" in {each["reason"] for each in quiet["rejected"]}
    assert "22:00-07:00" in replayed(worn, "--quiet-hours", "night")


def test_listening_for_a_wake_gesture_is_charged_for(replayed):
    still = Recording("", Wearer(1).activity("sitting", 30))
    estimates = (replayed(still, "--wake-gesture", each)["energy_estimate"] for each in ("off", "shake"))
    without, listening = (each["rules"]["wristwake"]["parts_ma"]["work"] for each in estimates)
    assert 1.02 * without < listening < 1.2 * without


def test_a_wake_gesture_lights_the_screen_as_on_the_watch(replayed, joined):
    motion, _, _ = built_in_trial("shake", "hanging", np.random.default_rng(1))
    motion = np.vstack([motion[[0] * 200], motion, motion[[-1] * 200]])
    assert replayed(Recording("", motion))["wakes"] == []
    [wake] = replayed(Recording("", motion), "--wake-gesture", "shake")["wakes"]

    made, _, line = joined(settings={"wake_gesture": "shake"})
    remote, lines = line.connect(), []
    with remote.stream(samples=False, events=True, judgements=True) as stream:
        follower = Follower(line.watch.sample_count)
        made.play(motion)
        for _ in range(len(motion) // 25):
            made.run_steps(line.watch, 1)
            for item in stream.read(0):
                lines += follower.hear(item) if isinstance(item, Event) else follower.follow(item)
    [lit] = [each for each in lines if each["event"] == "wake" and each["at_s"] > 8]
    assert lit["reason"] == wake["reason"] == "gesture" and lit["at_s"] == pytest.approx(wake["on_s"], abs=0.5)

from array import array

import numpy as np
import pytest

from companion.parts.context.features import FEATURE_NAMES, recording_windows, window_features
from companion.parts.context.follow import follow
from companion.parts.context.table import ContextModel, ContextSpec
from companion.recordings.recording import Recording
from companion.virtual.wearer import Wearer
from companion.wearer.sensor import Sensor
from rigs.context_models import dials, table_of
from wristwake.context import CHANGED, DECIDED, Context
from wristwake.kernels.window import ALL_FEATURES, FEATURES, GYRO_AGE

WINDOW = array("h", [0, 0, 1000] * 64)


class Dials:
    def __init__(self, *contexts, **options):
        self.context, self.logits = Context(dials(*contexts), **options), {}
        for each in contexts:
            self.context.add_sensor(each.name, lambda name=each.name: 128 + 8 * self.logits.get(name, -10))

    def after(self, windows, **logits):
        self.logits = logits
        for _ in range(windows):
            self.context.feed_batch(WINDOW, 64)
        return self.context.name


def test_weak_evidence_has_to_persist_and_strong_evidence_switches_at_once():
    watch = Dials(ContextSpec("a", hold=4), ContextSpec("b", hold=4))
    assert watch.after(5, a=3, b=-3) == "a"
    assert watch.after(3, a=-1, b=1) == "a"
    assert watch.after(2, a=-1, b=1) == "b"
    assert watch.after(1, a=5, b=-5) == "a"


def test_an_unsure_decision_is_unknown():
    watch = Dials(ContextSpec("a", threshold=0.5), ContextSpec("b", threshold=0.1))
    assert watch.context.name == "unknown"
    assert watch.after(1, a=-1, b=-4) == "unknown"
    assert watch.after(6, a=-1, b=-2) == "b"
    assert watch.after(6, a=1, b=-4) == "a"


def test_priority_decides_only_between_likely_contexts():
    watch = Dials(ContextSpec("a"), ContextSpec("b", priority=1))
    assert watch.after(5, a=9, b=1) == "b"
    assert watch.after(5, a=0, b=-1) == "a"


def test_a_context_waits_for_the_sensors_that_it_needs():
    watch = Dials(ContextSpec("a"), ContextSpec("b", needs=("accel", "gps")))
    assert watch.after(5, a=0, b=9) == "a"
    watch.context.add_sensor("gps", lambda: None, cost=20)
    assert (watch.after(2, a=0, b=9), watch.context.needs) == ("b", ("accel", "gps"))


def test_a_virtual_sensor_is_absent_while_a_source_is():
    context, readings = Context(), {"in": 21, "out": 6}
    for name in readings:
        context.add_sensor(name, lambda name=name: readings[name])
    difference = context.add_sensor("difference", lambda a, b: a - b, sources=("in", "out"))
    assert difference.refresh() == 15
    readings["out"] = None
    assert difference.refresh() is None
    with pytest.raises(ValueError, match="add the sensor wind before"):
        context.add_sensor("chill", min, sources=("out", "wind"))


@pytest.mark.parametrize("read", [lambda: 1 // 0, lambda: "text", lambda: float("nan")])
def test_a_failing_sensor_is_reported_and_the_rest_decide(read):
    errors = []
    watch = Dials(ContextSpec("a"), ContextSpec("b"), on_error=lambda name, error: errors.append(name))
    watch.context.add_sensor("a", read)
    assert (watch.after(2, b=4), errors) == ("b", ["sensor"] * 2)


def test_a_paused_context_ignores_samples(shipped):
    context = Context(shipped)
    assert context.feed_batch(WINDOW, 64) == CHANGED
    context.pause(True)
    assert not context.feed_batch(WINDOW * 3, 192)
    context.pause(False)
    assert context.feed_batch(WINDOW, 64) == DECIDED
    with pytest.raises(ValueError, match="count"):
        context.feed_batch(WINDOW, 65)


def test_the_shipped_model_follows_an_outing_on_either_wrist(shipped, outing):
    for motion in outing, outing * np.int16([-1, 1, 1]):
        timeline = follow(Recording("", motion), shipped)
        names = [timeline.names[choice] for choice in timeline.at(np.array([20, 55, 89, 110, 149]))]
        assert names == ["still", "walking", "running", "off-wrist", "off-wrist"]


@pytest.mark.parametrize("pose", [(0, 0, 1000), (30, 40, -990), (1000, 0, 20), (0, -1000, 0)])
@pytest.mark.parametrize("sensor", [Sensor(25, 1, 4000, 0), Sensor(50, 2, 4000, 4), Sensor(32, 15.6, 2000, 8)])
def test_a_watch_on_a_table_stays_off_wrist(shipped, pose, sensor):
    changes = follow(Recording("", sensor.read(np.tile(np.array(pose, float), (25 * 7200, 1)))), shipped).changes()
    assert changes[-1]["name"] == "off-wrist" and changes[-1]["at_s"] < (30 if sensor.noise_mg < 5 else 360)


def test_features_mean_what_they_are_called():
    seconds = np.arange(640) / 25
    slow, fast = 300 * np.sin(2 * np.pi * 0.4 * seconds), 300 * np.sin(2 * np.pi * 6 * seconds)
    motion = np.column_stack([slow - 500, slow, fast + 800]).astype(np.int16)
    found = dict(zip(FEATURE_NAMES, window_features(motion)[-1].tolist(), strict=True))
    assert len(found) == ALL_FEATURES
    assert found["mean_pose_x"] == pytest.approx(128 + 50, abs=3)  # mirrored
    assert found["mean_pose_z"] == pytest.approx(128 + 80, abs=3)
    assert found["mean_range_y"] == pytest.approx(600 / 16, abs=2)
    assert found["mean_fast_z"] > found["mean_fast_y"] + 50 and found["mean_slow_y"] > found["mean_slow_z"] + 30
    assert found["mean_slow_together_xy"] < 30  # mirrored too


def test_the_cadence_is_found():
    motion = (np.sin(2 * np.pi * 1.95 * np.arange(640) / 25)[:, None] * [0, 300, 100] + [0, 0, 1000]).astype(np.int16)
    features = recording_windows(Recording("", motion), spectral=True).features
    assert features[-1, FEATURE_NAMES.index("cadence")] == pytest.approx((1.95 / 0.195 - 3) * 10, abs=2)


def test_gyro_features_are_held_and_then_expire(outing):
    features = window_features(outing, outing, np.arange(len(outing) // 64) == 20)
    assert features[19:23, GYRO_AGE].tolist() == [255, 0, 16, 32]
    assert features[20, FEATURES:GYRO_AGE].any() and not features[36, FEATURES:GYRO_AGE].any()
    assert np.array_equal(features[20, FEATURES:GYRO_AGE], features[35, FEATURES:GYRO_AGE])


def test_only_a_long_gap_starts_afresh():
    motion = Wearer(0).activity("walking", 30)
    short, long = (recording_windows(Recording("", motion, run_starts=[(0, 0), (300, at_s)])) for at_s in (13, 100))
    assert np.flatnonzero(short.fresh).tolist() == [0] and np.flatnonzero(long.fresh).tolist() == [0, 4]
    assert long.times_s[3:5] == pytest.approx([255 / 25, 100 + 63 / 25])


@pytest.mark.parametrize(
    ("name", "pose", "minutes", "put_down"),
    [
        ("reading", (20, -30, 990), 1, True),
        ("reading", (300, 0, 950), 70, False),
        ("asleep", (0, 0, 1000), 70, False),
        ("asleep", (300, 0, 950), 85, True),
    ],
)
def test_a_model_without_off_wrist_still_knows_a_watch_that_is_put_down(name, pose, minutes, put_down):
    table = table_of(ContextModel([ContextSpec(name)], [(np.full((1, 1), 1e-3), np.full(1, 9.0))], (36,)))
    motion = np.tile(np.int16(pose), (minutes * 1500, 1))
    context = Context(table)
    context.feed_batch(array("h", pose * 64), 64)
    context.features[:] = window_features(motion)[-1].tobytes()
    assert context.seems_put_down() == follow(Recording("", motion), table).seems_put_down()[-1] == put_down

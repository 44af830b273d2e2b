import json
from dataclasses import replace

import numpy as np
import pytest

from companion.boards import board_names
from companion.errors import CompanionError
from companion.evaluation.currents import choose_currents
from companion.evaluation.energy import OURS, Budget, Usage, estimate, our_usage, peer_usages, radio_s_a_day
from companion.evaluation.standard_day import standard_day
from companion.models import load_model
from companion.parts.glance.detect import detect
from companion.recordings.recording import Recording
from companion.recordings.store import write_recording
from companion.virtual.wearer import Wearer
from shared_spec.model_file import GLANCE


def test_a_day_by_hand():
    currents = replace(choose_currents("t-watch-2020-v1"), active_ma=30)
    usage = Usage(1000, looks_s=10, other_light_s=5, cpu_wakes=10_000, polls=10_000, instructions=80e6)
    draw = estimate(usage, currents, radio_s_a_day(60, 1))
    expected = {"floor": 2.5, "looks": 0.625, "other_light": 0.3125, "cpu_wakes": 0.6, "work": 0.075}
    assert draw.parts_ma == pytest.approx(expected | {"bus": 0.06075, "sensors": 0.014, "radio": 62.5 * 247.5 / 86_400})
    assert draw.needless_ma == pytest.approx(draw.total_ma - 3.125)
    assert draw.battery_days == pytest.approx(350 / 24 / draw.total_ma)


@pytest.mark.parametrize("board", board_names())
def test_deep_sleep_saves_where_motion_ends_it_and_only_we_pay_for_the_radio(board):
    currents = choose_currents(board)
    saved_ma = estimate(Usage(60), currents).total_ma - estimate(Usage(60, deep_sleep_s=60), currents).total_ma
    assert (saved_ma > 0) == (board in ("m5stickc-plus", "waveshare-s3-1.28"))
    draws = Budget({OURS: Usage(60), "bosch": Usage(60)}, currents, 100).draws
    assert draws[OURS].parts_ma["radio"] > draws["bosch"].parts_ma["radio"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sleep = 1", "sleep_ma"),
        ('sleep_ma = "2 mA"', "number"),
        ("sleep_ma = 2,1", "TOML"),
        ("lit_ma = 0.065", "in mA"),
        ("cpu_mhz = 0", "positive"),
        ("sleep_ma = nan", "positive"),
    ],
)
def test_bad_currents_are_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(CompanionError, match=message):
        choose_currents("t-watch-s3", tmp_path / "mine.toml")


def test_the_counts_match_the_virtual_watch(simulation):
    recording = Wearer(1).perform("walking", 60, 20)
    usage = our_usage(recording, detect(recording, load_model().tables[GLANCE]))
    sim = simulation("t-watch-s3")
    watch = sim.load("wristwake.watch").Watch()
    sim.run_steps(watch, 35)
    wakes, start_s = sim.cpu.wakes, sim.play(recording.accel_mg)
    sim.run_steps(watch, 60)
    assert sim.cpu.wakes - wakes == pytest.approx(usage.cpu_wakes, rel=0.1)
    lit_s = sum(off_s - on_s for on_s, off_s in sim.screen_log() if on_s > start_s)
    assert lit_s == pytest.approx(usage.looks_s + usage.other_light_s, rel=0.2)


def test_the_standard_day_has_its_hours_and_looks():
    scenarios = {"sleep": "bed", "driving": "driving", "shifts": "standing"}
    recordings = [
        Recording(name, Wearer(0).activity(scenario, 1440), dataset=name) for name, scenario in scenarios.items()
    ]
    day = standard_day(recordings, peer_usages)["infinitime"]
    assert (day.duration_s, day.cpu_wakes) == pytest.approx((86_400, 864_000))
    assert day.looks_s == pytest.approx(16 * 5 * 3, rel=0.3)


def test_replay_labels_its_estimate_and_takes_measured_currents(companion, tmp_path):
    write_recording(Wearer(0).perform("desk", 30), tmp_path / "a.csv")
    (tmp_path / "mine.toml").write_text("sleep_ma = 1.25\nbattery_mah = 1000\n")
    out = companion("replay", "a.csv", "--json", "--board", "m5stickc-plus2", "--currents", "mine.toml")[1]
    energy = json.loads(out)["energy_estimate"]
    assert len(energy["rules"]) == 5 and energy["measured"] == ["sleep_ma", "battery_mah"]
    assert np.allclose([rule["parts_ma"]["floor"] for rule in energy["rules"].values()], 1.25)
    assert "An estimate for t-watch-s3" in companion("replay", "a.csv")[1]
    assert "t-watch-s3" in companion("replay", "a.csv", "--board", "pinetime")[2]

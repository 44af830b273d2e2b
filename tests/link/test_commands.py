"""upload, settings and calibrate, through the command line."""

import itertools
import json
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from companion.errors import CompanionError
from companion.link import connect
from companion.link.setup.calibration import POSES, axes_setting, upward_axis
from companion.link.setup.settings import clock_text
from companion.link.zones import zone_settings
from companion.virtual.hardware import wiring
from rigs.line import glance_model
from shared_spec.frame import turn_axes


def test_upload_asks_before_a_worse_model_and_rolls_back(virtual_watch, companion, tmp_path):
    virtual = virtual_watch("m5stickc-plus", speed=0)
    port = ("--port", virtual.port)
    model = glance_model(3)
    model.notes["glance"] = {"worse": True, "comparison": "It missed 4 more looks."}
    model.save(tmp_path / "worse.wwm")
    code, _, err = companion("upload", "worse.wwm", *port)
    assert code == 1 and "missed 4 more looks" in err and "--yes" in err
    assert "no previous" in companion("upload", "--rollback", *port)[2]
    assert "glance (uploaded)" in companion("upload", "worse.wwm", *port, answers="y\n")[1]
    assert not json.loads(companion("upload", "--rollback", "--json", *port)[1])["parts"]["glance"]["uploaded"]
    assert "either" in companion("upload", *port)[2]
    assert virtual.status()["serial_bytes_lost"] == virtual.status()["samples_lost"] == 0


def test_settings_time_and_zone_survive_a_power_cut(virtual_watch, companion):
    virtual = virtual_watch(speed=0)
    changes = ["wrist=right", "quiet-hours=22:00-07:00", "orientation=180", "--time", "2027-03-28T01:59:30"]
    code, out, _ = companion("settings", *changes, "--zone", "Europe/Oslo", "--port", virtual.port)
    assert code == 0 and re.search(r"wrist +right", out) and "T01:59:3" in out
    virtual.reset("power")
    virtual.advance(40)
    with connect(virtual.port) as watch:
        assert re.fullmatch(r"2027-03-28T03:00:\d\d\+02:00", clock_text(watch.status()["unix_s"], watch.settings()))
    shown = json.loads(companion("settings", "orientation=default", "--json", "--port", virtual.port)[1])
    assert (shown["wrist"], shown["quiet_hours"], shown["orientation"]) == ("right", "22:00-07:00", 0)
    assert shown["zone"] == "Europe/Oslo"


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["sensitivity=101"], "0 to 100"),
        (["sensitivity=high"], "0 to 100"),
        (["wrist"], "NAME=VALUE"),
        (["--zone", "Mars/Base"], "Europe/Oslo"),
        (["--zone", "Europe"], "Europe/Oslo"),
        (["--time", "teatime"], "2027-03-01T14:30"),
        (["--time", "1999-01-01"], "2099"),
    ],
)
def test_a_bad_setting_is_refused_before_the_port_is_opened(companion, words, reason):
    code, _, err = companion("settings", *words, "--port", "no-such-port")
    assert code == 1 and reason in err


def test_a_zone_is_its_offset_and_next_change():
    july_s = datetime.fromisoformat("2027-07-01T00:00Z").timestamp()
    change_min = datetime.fromisoformat("2027-11-07T06:00Z").timestamp() // 60
    assert list(zone_settings(july_s, "America/New_York").values())[:3] == [-240, -300, change_min]
    assert list(zone_settings(july_s, "Asia/Kathmandu").values()) == [345, 0, 0, 0, "Asia/Kathmandu"]


@pytest.mark.parametrize("board", ["waveshare-s3-1.28", "t-watch-2020-v3"])
def test_calibrate_finds_the_sensors_axes(micropython, companion, board):
    code, out, _ = companion("calibrate", "--port", f"virtual:{board}", "--json")
    assert code == 0 and json.loads(out) == {"axes": wiring.BOARDS[board].axes.replace(" ", "")}


def test_calibrate_asks_again_for_a_leaning_or_repeated_pose(virtual_watch, companion, monkeypatch):
    virtual = virtual_watch("waveshare-s3-1.28", speed=30, settings={"axes": ""})
    poses = [(0, 700, 700), (50, -90, 990), (0, 0, 1000), (100, 980, 150), (1000, 0, 0)]
    monkeypatch.setattr("typer.prompt", lambda *_, **__: virtual.play(np.tile(poses.pop(0), (25, 1))))
    code, _, err = companion("calibrate", "--port", virtual.port)
    assert code == 0 and "leans by 4" in err and "earlier pose" in err
    virtual.play(np.tile([200, -400, 900], (25, 1)))
    with connect(virtual.port) as watch, watch.stream() as stream:
        assert np.abs(stream.read()[-1].accel_mg - [200, -400, 900]).max() < 30


def test_calibration_is_right_for_every_mounting_orientation_and_earlier_guess():
    def matrix(axes):
        return np.array([np.eye(3)["xyz".index(axes[at + 1])] * int(axes[at] + "1") for at in (0, 2, 4)])

    signed = itertools.product(itertools.permutations("xyz"), itertools.product("+-", repeat=3))
    every = ["".join(map(str.__add__, signs, names)) for names, signs in signed]
    mountings = [axes for axes in every if np.linalg.det(matrix(axes)) > 0]
    for true, guess, orientation in itertools.product(mountings, mountings[::5], (0, 90, 180, 270)):
        read = 1000 * matrix(turn_axes(guess, orientation)) @ matrix(turn_axes(true, orientation)).T
        upward = [upward_axis(read[:, pose.axis], []) for pose in POSES]
        assert axes_setting(upward, turn_axes(guess, orientation), orientation) == true
    with pytest.raises(CompanionError, match="contradict"):
        axes_setting(["+z", "+y", "-x"], "+x+y+z", 0)


def test_the_protocol_pages_example_runs(micropython, capsys):
    page = (Path(__file__).parents[2] / "docs/python-api.md").read_text().partition("## Talking to a watch")[2]
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("t-watch-s3 [")

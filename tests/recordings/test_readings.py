"""The readings of a user's own sensors, in our files and in theirs."""

import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.recordings.cutting import cut
from companion.recordings.from_watch import unpack_reading
from companion.recordings.read import read_recording
from companion.recordings.recording import Readings, Recording
from companion.recordings.store import write_recording
from companion.recordings.wall_time import time_of_day
from companion.recordings.writer import RecordingWriter

ACCEL = np.array([[i, -2 * i, 1000 - i] for i in range(100)], np.int16)
HEART = Readings(np.array([0, 1.2, 3.0, 6.04]), np.array([[61.5], [62], [1e-7], [-3]]), 5)
GPS = Readings(np.array([1.2, 5.0]), np.array([[59913868, 10.7522454321], [np.nan, 2**31 - 1]]), 0.25)


def with_sensors(**readings):
    return Recording("", ACCEL, run_starts=[(0, 0.0), (50, 5.0)], readings=readings)


def assert_same(found, wanted):
    assert list(found) == list(wanted)
    for name, readings in wanted.items():
        np.testing.assert_allclose(found[name].times_s, readings.times_s, atol=1e-9)
        np.testing.assert_array_equal(found[name].values, readings.values)
        assert found[name].cost == readings.cost


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_readings_come_back_exactly_even_from_a_gap(tmp_path, suffix):
    write_recording(with_sensors(heart_rate=HEART, gps=GPS), tmp_path / f"a{suffix}")
    back = read_recording(tmp_path / f"a{suffix}")
    assert_same(back.readings, {"heart_rate": HEART, "gps": GPS})
    np.testing.assert_array_equal(back.accel_mg, ACCEL)
    assert back.run_starts == [(0, 0.0), (50, 5.0)]


def test_the_file_is_a_plain_table(tmp_path):
    write_recording(with_sensors(heart_rate=HEART, gps=GPS), tmp_path / "a.csv")
    lines = Path(tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    rows = {row["t_s"]: row for row in csv.DictReader(line for line in lines if line[0] != "#")}
    assert list(rows["1.2"].items())[3:] == [
        ("z_mg", "970"),
        ("heart_rate", "62.0"),
        ("gps[0]", "59913868.0"),
        ("gps[1]", "10.7522454321"),
    ]
    assert rows["1.24"]["heart_rate"] == ""


MISTAKABLE = ["t_s", "x_mg", "clock", "activity", "person", "look", "time", "gps[0]", "#line", "1", "=A1", "sensor (1)"]


@given(st.sampled_from(MISTAKABLE) | st.text("=-'\",;#é[]0a \n", min_size=1, max_size=6).map(str.strip).filter(bool))
def test_a_sensor_may_have_any_name(tmp_path, name):
    readings = {name: HEART, "acc_x": GPS, "acc_y": HEART, "acc_z": HEART}
    write_recording(with_sensors(**readings), tmp_path / "a.csv", force=True)
    back = read_recording(tmp_path / "a.csv")
    assert_same(back.readings, readings)
    assert (back.person, back.contexts, back.looks) == ("", [], [])


@pytest.mark.parametrize("first_read_s", [0.0, 15.0])
def test_a_sensor_that_is_listed_twice_is_read_once(tmp_path, first_read_s):
    path, readings = tmp_path / "a.csv", {"gps": Readings(np.array([first_read_s]), GPS.values[:1], 40)}
    write_recording(Recording("", np.tile(ACCEL, (4, 1)), readings=readings), path)
    path.write_text(path.read_text("utf-8").replace("t_s,", "# sensor 2,gps\nt_s,"), "utf-8")
    assert_same(read_recording(path).readings, readings)


def test_a_cut_takes_its_readings_along():
    piece = cut(with_sensors(heart_rate=HEART, gps=GPS), 1, 5.4)
    assert piece.run_starts == [(0, 0.0), (25, 4.0)]
    np.testing.assert_array_equal(piece.accel_mg, ACCEL[25:60])
    heart = Readings(np.array([0.2, 2.0]), HEART.values[1:3], 5)
    assert_same(piece.readings, {"heart_rate": heart, "gps": Readings(np.array([0.2, 4.0]), GPS.values, 0.25)})


@pytest.mark.filterwarnings("error")
def test_import_keeps_a_users_columns_of_readings_and_no_others(companion):
    rows = ["index,t,x,y,z,Heart rate (bpm),mag_x,mag_y,mag_z,late,notes"]
    for i in range(1000):
        late, note = "7.5" * (i == 600), "sat down" * (i == 700)
        rows.append(f"{i},{i / 50},0,0,1,{60 + i // 100 if i % 100 == 0 else ''},1,2,3,{late},{note}")
    rows.insert(52, ",1.01,,,,99,,,,,")
    Path("mine.csv").write_text("\n".join(rows))
    companion("import", "mine.csv", "--out", "kept.parquet")
    heart = Readings(np.array([0, 1, *range(2, 20, 2)]), np.array([60, 99, *range(61, 70)])[:, None])
    late = Readings(np.array([12.0]), np.array([[7.5]]))
    assert_same(read_recording("kept.parquet").readings, {"Heart rate (bpm)": heart, "late": late})


def test_a_file_that_is_being_recorded_is_whole_after_every_batch(tmp_path):
    """Columns appear as they are needed: a late sensor, a wider reading, and the computer's clock being set."""
    began = datetime(2027, 3, 1, 14, tzinfo=UTC)
    witness = SimpleNamespace(
        makers={"board": "generic"},
        hear=lambda _: None,
        time_of=lambda sample: began + timedelta(seconds=sample / 25 + 3600 * (sample >= 60)),
    )
    told = {0: b"5,61\npulse", 30: b"40,1\ngps", 50: b"40,2,None,3\ngps", 70: b"5,lost\npulse", 80: b"5,True\npulse"}
    with RecordingWriter(tmp_path / "a.csv", witness=witness) as writer, pytest.warns(match="pulse gave something"):
        for first in range(0, 100, 10):
            writer.hear(first + 10, [unpack_reading(first + 10, told[first])] if first in told else [])
            writer.add(first, ACCEL[first : first + 10])
            saved = read_recording(writer.path)
            np.testing.assert_array_equal(saved.accel_mg, ACCEL[: first + 10])
            assert_same(saved.readings, writer.recording.readings)
    pulse = Readings(np.array([0.4, 3.6]), np.array([[61], [1]]), 5)
    gps = Readings(np.array([1.6, 2.4]), np.array([[1, np.nan, np.nan], [2, np.nan, 3]]), 40)
    assert_same(saved.readings, {"pulse": pulse, "gps": gps})
    assert [time_of_day(saved, at_s) for at_s in (2, 3)] == [
        "14:00:02 UTC",
        "15:00:03 UTC",
    ] and saved.board == "generic"

"""Made-up files in each publisher's layout."""

import io
import lzma
from dataclasses import replace

import numpy as np
import pytest

from companion.errors import CompanionError
from companion.recordings import public_sets
from companion.recordings.read import read_recording, read_recordings
from companion.recordings.recording import Look, Span
from companion.recordings.store import write_recording

EMPATICA = (
    "1594140175.000000, 1594140175.000000, 1594140175.000000\n32.000000, 32.000000, 32.000000\n" + "16,32,48\n" * 640
)
CLIPS = "t,x,y,z,activity,person\n" + "".join(
    f"{start_s + i / 25:.2f},0.1,0.2,0.97,{name},h1\n"
    for start_s, name in ((0, "drinking"), (12, "drinking"), (24, "reading a book"))
    for i in range(50)
)


def night():
    rows = np.zeros(30, [("t", "<f8"), ("d", "u1"), ("x", "u1"), ("y", "u1"), ("z", "u1"), ("l", "<u2"), ("gt", "<i8")])
    rows["d"], rows["x"], rows["y"], rows["z"], rows["gt"] = 100, 145, 120, 92, np.repeat([0, 1, 2, 6, 5, 6], 5)
    file = io.BytesIO()
    np.save(file, rows)
    return file.getvalue()


def wisdm(values):
    blocks = (("A", 900), ("D", 100))
    return "".join(
        f"7,{name},{(start_s * 20 + i) * 50_000_000},{values};\n" for name, start_s in blocks for i in range(201)
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(public_sets, "cache_folder", lambda _: tmp_path / "cache")
    bursts = [i // 5 / 10 + i % 5 * 0.002 for i in range(200)] + [4.0]
    files = {
        "weda/D01/U01_R01_accel.csv": "accel_time_list,accel_x_list,accel_y_list,accel_z_list\n"
        + "".join(f"{t},0,{i * 0.00980665},9.80665\n" for i, t in enumerate(bursts)),
        "weda/D01/U01_R01_gyro.csv": "gyro_time_list,x,y,z\n" + "".join(f"{t},1.0,0,0\n" for t in bursts),
        "pebble/walk.csv": "x_mg,y_mg,z_mg\n" + "10,20,-990\n" * 50,
        "wisdm/raw/watch/accel/data_7_accel_watch.txt.xz": wisdm("0.980665,1.96133,9.80665"),
        "wisdm/raw/watch/gyro/data_7_gyro_watch.txt.xz": wisdm("1.0,0,1.0"),
        "shifts/5C/5C_1594140175/ACC.csv.xz": EMPATICA,
        "driving/NM1/Left/ACC.csv.xz": EMPATICA,
        "sleep/p002.npy.xz": night(),
        "hands/h1.csv.xz": CLIPS,
        "gestures/g1.csv.xz": CLIPS,
        "index.csv": "file,set,person,wrist,upside_down,from_s,to_s\n"
        + "".join(f"{name}/more,{name},,,,,\n" for name in ("weda", "pebble", "shifts", "sleep", "hands", "gestures"))
        + "wisdm/raw/watch/accel/data_7_accel_watch.txt.xz,wisdm,7,right,1,,\n"
        "driving/NM1/Left/ACC.csv.xz,driving,NM,left,,4,14\n",
        "looks.csv": "file,in_view_s,use\nweda/D01/U01_R01_accel.csv,3,score\npebble/walk.csv,1.6,train only\n",
    }
    for name, content in files.items():
        path = tmp_path / "sets" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(lzma.compress(data, preset=0) if name.endswith(".xz") else data)
    return tmp_path / "sets"


def test_each_layout_reaches_the_watch_s_frame(folder):
    weda, pebble, wisdm, shift, drive, sleep, hands, gestures = read_recordings(folder)
    assert (hands.accel_mg[0].tolist(), hands.person, hands.dataset) == ([100, 200, 970], "h1", "hands")
    assert hands.contexts == [Span("eating", 0, 2), Span("eating", 12, 14), Span("desk", 24, 26)]
    assert (gestures.scenarios[2], gestures.contexts) == (Span("reading a book", 24, 26), [])
    assert weda.accel_mg[1:4].tolist() == [[0, 2, 1000], [0, 4, 1000], [0, 6, 1000]]
    assert (weda.person, weda.gyro[5].tolist(), weda.looks) == ("U01", [917, 0, 0], [Look(3, 4.04, "rule")])
    assert (pebble.accel_mg[0].tolist(), pebble.looks) == ([-10, -20, 990], [Look(1.6, 2, "rule", False)])
    assert not weda.all_looks_labelled and not pebble.all_looks_labelled
    assert (wisdm.accel_mg[0].tolist(), wisdm.gyro[0].tolist()) == ([-100, -200, 1000], [-917, 0, 917])
    assert wisdm.contexts == [Span("walking", 0, 5.04), Span("still", 10.04, 15.08)]
    assert (wisdm.run_starts, wisdm.scenarios[1].name) == ([(0, 0), (126, 10.04)], "sitting")
    assert (shift.accel_mg[0].tolist(), shift.person, shift.duration_s) == ([-500, 250, 750], "5C", 20)
    assert (drive.contexts, drive.duration_s, drive.wrist) == ([Span("driving", 0, 10)], 10, "left")
    assert sleep.accel_mg[0].tolist() == [247, -494, -988]
    assert sleep.scenarios == [Span("asleep", 0, 10), Span("awake", 10, 15), Span("asleep", 15, 20)]
    assert sleep.contexts == sleep.scenarios[::2]


def test_the_first_release_s_imports_get_the_same_labels_whatever_their_name(folder, tmp_path):
    (blocks,), (night,) = (public_sets.load_public(folder, [name]) for name in ("wisdm", "sleep"))
    letters = [replace(span, name=letter) for span, letter in zip(blocks.contexts, "AD", strict=True)]
    write_recording(replace(blocks, contexts=letters, dataset=""), tmp_path / "a.csv")
    write_recording(replace(night, contexts=night.scenarios, scenarios=[]), tmp_path / "b.csv")
    write_recording(replace(blocks, contexts=letters, scenarios=[], dataset=""), tmp_path / "my_accel_watch.csv")
    for name, expected in (("a.csv", blocks), ("b.csv", night)):
        read = read_recording(tmp_path / name)
        assert (read.contexts, read.scenarios) == (expected.contexts, expected.scenarios)
    assert read_recording(tmp_path / "my_accel_watch.csv").contexts == letters


def test_the_cache_follows_the_files_and_ignores_callers_edits(folder):
    public_sets.load_public(folder, ["pebble"])[0].accel_mg[:] = 0
    assert public_sets.load_public(folder, ["pebble"])[0].accel_mg[0, 2] == 990
    (folder / "pebble/walk.csv").write_text("x_mg,y_mg,z_mg\n" + "0,0,-7\n" * 50)
    assert read_recordings(folder / "pebble")[0].accel_mg[0, 2] == 7


def test_single_files_are_read_whole_in_or_out_of_their_set(folder, tmp_path):
    drive = read_recording(folder / "driving/NM1/Left/ACC.csv.xz")
    assert (drive.duration_s, drive.contexts, drive.person) == (20, [Span("driving", 4, 14)], "NM")
    (tmp_path / "e4.csv").write_text(EMPATICA)
    assert read_recording(tmp_path / "e4.csv").accel_mg[0].tolist() == [-500, 250, 750]
    with pytest.warns(UserWarning, match="axes reversed"):
        assert read_recording((folder / "pebble/walk.csv").rename(tmp_path / "walk.csv")).accel_mg[0, 2] == 990


def test_a_missing_set_and_a_broken_file_are_named(folder):
    with pytest.raises(CompanionError, match="no set called nights"):
        public_sets.load_public(folder, ["nights"])
    path = folder / "sleep/p002.npy.xz"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CompanionError, match=r"p002\.npy\.xz cannot be unpacked"):
        public_sets.load_public(folder, ["sleep"])

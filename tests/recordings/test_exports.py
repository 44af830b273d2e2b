"""One motion, as apps and loggers hand it out, and as physics tells it from a misreading."""

import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from companion.errors import CompanionError
from companion.recordings.formats import containers
from companion.recordings.options import ReadOptions
from companion.recordings.read import read_recording, read_recordings
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.store import write_recording

G = 9.80665
T = np.arange(600) / 25
_TILT = np.radians(np.interp(T, [0, 8, 9, 13, 14, 24], [-20, -20, 40, 40, -20, -20]))
GRAVITY = np.column_stack([np.full(len(T), 0.05), np.sin(_TILT), np.cos(_TILT)])
USER = 0.06 * np.sin(np.outer(T, [7, 11, 13]))
TOTAL = GRAVITY + USER
TURNS = np.tile([0.5, -0.25, 0.0], (len(T), 1))  # rad/s
NS = 17 * 10**17 + np.arange(len(T)) * 40_000_000
DATES = [datetime(2024, 5, 2, 9, 30) + timedelta(seconds=t) for t in T]
LOOK = Look(9, 13)


def csv(header, *columns, separator=","):
    cells = [cell for column in columns for cell in (column.T if np.ndim(column) == 2 else [column])]
    rows = [separator.join(map(str, row)) for row in zip(*cells, strict=True)]
    return "\n".join([header, *rows] if header else rows) + "\n"


def logged(values):
    return csv("time,seconds_elapsed,z,y,x", NS, T, values[:, ::-1])


def phyphox(values, unit):
    return csv(";".join(['"Time (s)"', *(f'"{axis} ({unit})"' for axis in "XYZ")]), T, values, separator=";")


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm:ss.000"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def put(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(next(iter(files))).parts[0]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_is_the_motion(recording, within_mg=2):
    np.testing.assert_allclose(recording.accel_mg, TOTAL * 1000, atol=within_mg)


def xyz(form):
    return ",".join(form.format(axis) for axis in "XYZ")


PLAIN = csv("t,x,y,z", T, TOTAL)
EDGE_IMPULSE = json.dumps(
    {
        "protected": {"ver": "v1"},
        "payload": {
            "interval_ms": 40,
            "sensors": [{"name": f"acc{axis}", "units": "m/s2"} for axis in "XYZ"],
            "values": (TOTAL * G).tolist(),
        },
    }
)
PHYPHOX = {
    "Accelerometer.csv": phyphox(TOTAL * G, "m/s^2"),
    "Linear Accelerometer.csv": phyphox(USER * G, "m/s^2"),
    "Gyroscope.csv": phyphox(TURNS, "rad/s"),
    "Magnetometer.csv": phyphox(TOTAL * 48, "µT"),
    "meta/device.csv": '"property";"value"\n"version";"1.1.16"\n',
}
WRIST_MOTION = f"time,seconds_elapsed,{xyz('rotationRate{}')},{xyz('gravity{}')},{xyz('acceleration{}')},quaternionW"
SHIMMER = ",".join(xyz(f"Shimmer_7B21_{sensor}_{{}}_CAL") for sensor in ("Accel_LN", "Accel_WR", "Gyro"))


def from_an_iphone(standardised):
    sign = G if standardised else -G
    return {
        "e/Accelerometer.csv": logged(USER * sign),
        "e/Gravity.csv": logged(GRAVITY * sign),
        "e/Gyroscope.csv": logged(TURNS),
        "e/Metadata.csv": f"version,device name,platform,standardisation\n3,iPhone,ios,{str(standardised).lower()}\n",
    }


WITH_GYRO = {
    "Sensor Logger on an Apple Watch": {"a.csv": csv(WRIST_MOTION, NS, T, TURNS, -GRAVITY, -USER, T * 0)},
    "the same, standardised": {"a.csv": csv(WRIST_MOTION, NS, T, TURNS, GRAVITY * G, USER * G, T * 0)},
    "the watch before the phone": {
        "e.zip": zipped(
            {
                "WristMotion.csv": csv(WRIST_MOTION, NS, T, TURNS, -GRAVITY, -USER, T * 0),
                "TotalAcceleration.csv": logged(TOTAL[::-1] * G),
            }
        )
    },
    "Sensor Logger on an iPhone": from_an_iphone(False),
    "on an iPhone, standardised": from_an_iphone(True),
    "SensorLog": {
        "a.csv": csv(
            f"loggingTime(txt),accelerometerTimestamp_sinceReboot(s),{xyz('accelerometerAcceleration{}(G)')},"
            f"{xyz('motionRotationRate{}(rad/s)')},{xyz('motionUserAcceleration{}(G)')},{xyz('motionGravity{}(G)')}",
            *(DATES, T + 900, -TOTAL, TURNS, -USER, -GRAVITY),
        )
    },
    "phyphox's folder": {f"e/{name}": text for name, text in PHYPHOX.items()},
    "phyphox's zip": {"e.zip": zipped(PHYPHOX)},
    "phyphox's workbook": {
        "e.xlsx": workbook(
            {
                "Gyroscope": [["Time (s)", *xyz("Gyroscope {} (rad/s)").split(",")], *np.c_[T, TURNS]],
                "Accelerometer": [["Time (s)", *xyz("Acceleration {} (m/s^2)").split(",")], *np.c_[T, TOTAL * G]],
                "Metadata Device": [["property", "value"], ["version", "1.1.16"]],
            }
        )
    },
    "Axivity": {"a.csv": csv("", [f"{date:%F %T.%f}"[:-3] for date in DATES], TOTAL, np.degrees(TURNS))},
    "Axivity, in Unix seconds": {"a.csv": csv("", NS / 1e9, TOTAL, np.degrees(TURNS))},
    "Shimmer": {
        "a.csv": csv(
            f'"sep=,"\nShimmer_7B21_Timestamp_Unix_CAL,{SHIMMER},Shimmer_7B21_Range_CAL\n'
            f"ms,{'m/(s^2),' * 6}{'deg/s,' * 3}no_units",
            *(NS / 1e6, (TOTAL * G).clip(-8, 8), TOTAL * G, np.degrees(TURNS), T * 0),
        )
    },
    "Physics Toolbox": {"a.csv": csv("\ntime,gFx,gFy,gFz,ax,ay,az,wx,wy,wz", T, TOTAL, USER * G, TURNS)},
}
WITHOUT_GYRO = {
    "an Apple Watch's raw sensor": {"a.csv": logged(-TOTAL)},
    "Sensor Logger on Android": {
        "e/Accelerometer.csv": logged(USER * G),
        "e/Annotation.csv": "",
        "e/Gravity.csv": logged(GRAVITY * G),
        "e/TotalAcceleration.csv": logged(TOTAL * G),
    },
    "Sensor Logger's JSON": {
        "e.json": json.dumps(
            [
                {"sensor": sensor, "time": str(ns), "seconds_elapsed": str(t)}
                | dict(zip("xyz", map(str, row), strict=True))
                for sensor, rows in (("Accelerometer", USER * -G), ("Gravity", GRAVITY * -G))
                for ns, t, row in zip(NS, T, rows, strict=True)
            ]
            + [{"sensor": "Metadata", "platform": "ios"}]
        )
    },
    "Edge Impulse": {"a.json": EDGE_IMPULSE},
    "Edge Impulse's zip": {"e.zip": zipped({"testing/look.json": EDGE_IMPULSE, "__MACOSX/._look.json": "\0"})},
    "gravity in its own columns": {"a.csv": csv(f"t,{xyz('linear {}')},{xyz('grav{}').lower()}", T, USER, GRAVITY)},
    "gravity beside the total": {"a.csv": csv(f"t,{xyz('acc{}')},{xyz('gravity{}')}", T, TOTAL, GRAVITY * G)},
    "GENEActiv": {
        "a.csv": csv(
            "Device Type,GENEActiv   \nSubject Notes,\0\0\nMeasurement Frequency,25.0 Hz\n" + "\n" * 90 + "Units,g\n",
            *([f"{date:%F %T:%f}"[:-3] for date in DATES], TOTAL, T * 0, T * 0, T - 3),
        )
    },
    "a workbook with a title and dates": {
        "a.xlsx": workbook({"Sheet1": [["Walk"], [], ["When (date)", *"xyz"], *zip(DATES, *TOTAL.T, strict=True)]})
    },
}


@pytest.mark.filterwarnings("ignore:.*left out, as")
@pytest.mark.parametrize("export", WITH_GYRO | WITHOUT_GYRO)
def test_an_export_needs_no_option(export):
    recording = read_recording(put((WITH_GYRO | WITHOUT_GYRO)[export]))
    assert_is_the_motion(recording)
    assert recording.gyro[9].tolist() == [458, -229, 0] if export in WITH_GYRO else recording.gyro is None


@pytest.mark.parametrize("units", [None, "8192"])
def test_a_bangle_s_counts_and_signs_are_known(units):
    counts = (TOTAL[::2] * [8192, -8192, -8192]).round()
    recording = read_recording(put({"a.csv": csv("Time (ms),X,Y,Z", T[::2] * 1000, counts)}), ReadOptions(units=units))
    np.testing.assert_allclose(recording.accel_mg[::2], TOTAL[::2] * 1000, atol=1)


def test_the_wrong_file_of_an_export_names_the_right_one():
    put(WITHOUT_GYRO["Sensor Logger on Android"] | {f"p/{name}": text for name, text in PHYPHOX.items()})
    assert_is_the_motion(read_recording("e/Accelerometer.csv"))
    for wrong, right in (("e/Gravity.csv", "TotalAcceleration"), ("p/Linear Accelerometer.csv", "Accelerometer")):
        with pytest.raises(CompanionError, match=rf"Name .[/\\]{right}\.csv"):
            read_recording(wrong)
    with pytest.raises(CompanionError, match="named for another sensor"):
        read_recording(put({"Magnetometer.csv": logged(TOTAL * 48)}))
    with pytest.warns(UserWarning, match=r"Linear Accelerometer\.csv, Magnetometer\.csv"):
        assert len(read_recordings(sorted(Path("p").glob("*.csv")))) == 1


def test_labels_come_from_any_column_and_from_edge_impulse_s_list():
    names = np.where(T < 12, "sit", np.where(T < 20, "stand", "null"))
    spans = [Span("sit", 0, 12), Span("stand", 12, 20)]
    put({"a.csv": csv("Arrival_Time,Creation_Time,x,y,z,User,gt", T // 5, NS, TOTAL * G, ["q"] * len(T), names)})
    assert (read_recording("a.csv").contexts, read_recording("a.csv").person) == (spans, "q")
    put({"b.csv": csv("t,x,y,z,doing,seen,who", T, TOTAL, names, [f"{9 <= t < 13:.3f}" for t in T], T * 0)})
    recording = read_recording("b.csv", ReadOptions(label_column="doing", look_column="seen", person_column="7"))
    assert (recording.contexts, recording.looks, recording.person) == (spans, [replace(LOOK, source="edited")], "0.0")
    with pytest.raises(CompanionError, match="holds 'sit' and 'stand'"):
        read_recording(put({"c.csv": csv("t,x,y,z,look", T, TOTAL, np.where(T < 12, "sit", "stand"))}))
    listing = json.dumps({"files": [{"path": "testing/a.json", "label": {"type": "label", "label": "idle"}}]})
    put({"e.zip": zipped({"testing/a.json": EDGE_IMPULSE, "info.labels": listing})})
    assert read_recording("e.zip").contexts == [Span("idle", 0, 24)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"name": "x"}', "is JSON, but"),
        ("a.json", EDGE_IMPULSE[:900], "not whole JSON"),
        ("a.zip", zipped({"a.csv": PLAIN})[:900], "cannot be unpacked"),
        ("a.xlsx", b"no workbook", "cannot be opened as a workbook"),
        ("a.zip", zipped({"a.csv": PLAIN, "b.csv": PLAIN}), r"several recordings. Name one, such as a\.zip.a\.csv\."),
    ],
    ids=range(5),
)
def test_a_container_s_fault_is_named(name, content, cause):
    with pytest.raises(CompanionError, match=cause):
        read_recording(put({name: content}))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.xz", "a.json.gz", "a.zip", "a.xlsx"])
def test_unpacked_size_has_a_limit(name, monkeypatch):
    monkeypatch.setattr(containers, "FREELY_UNPACKED_BYTES", 10**6)
    text = b"t,x,y,z\n" + b"0,0,0,1\n" * 400_000
    pack = {".gz": gzip.compress, ".xz": lambda text: lzma.compress(text, preset=0)}.get(Path(name).suffix)
    with pytest.raises(CompanionError, match="unpacks to more than the limit"):
        read_recording(put({name: pack(text) if pack else zipped({"a.csv": text})}))


def following_the_advice(path, **options):
    """Reads with the first of each option that the refusal names."""
    with pytest.raises(CompanionError) as refusal:
        read_recording(path, ReadOptions(**options))
    advice = re.findall(r"--(offset|units|axes)[ =](\S*[^\s.])", str(refusal.value).partition("Give")[2])
    return read_recording(path, ReadOptions(**options | dict(reversed(advice))))


@pytest.mark.parametrize(("offset", "per_g"), [(31.5, 21), (127, 63.5), (511.5, 102), (338, 68), (0, 4096)])
@pytest.mark.parametrize("options", [{}, {"units": "250"}])
def test_counts_are_refused_with_advice_that_fits(offset, per_g, options):
    path = put({"a.csv": csv("time,x,y,z", T, (TOTAL * per_g + offset).round())})
    assert_is_the_motion(following_the_advice(path, **options), within_mg=45)


@pytest.mark.parametrize("options", [{}, {"units": "900"}])
def test_counts_that_show_no_offset_get_no_guess(options):
    path = put({"a.csv": csv("time,x,y,z", T, (TOTAL * 102 + 512).round()[np.arange(len(T)) % 100])})
    with pytest.raises(CompanionError, match="data sheet, give --offset,"):
        read_recording(path, ReadOptions(**options))


@pytest.mark.parametrize("per_g", [1, G, 1000])
@pytest.mark.parametrize("given", [False, True])
def test_vigorous_motion_without_gravity_is_refused(per_g, given):
    swings = np.sin(np.outer(T, [9, 8, 10])) * 0.9 + [0.7, 0, 0]  # a swung arm pulls outwards
    path = put({"a.csv": csv("t,x,y,z", T, swings * per_g * (0.6 + 0.5 * np.sin(T / 2))[:, None])})
    with pytest.raises(CompanionError, match="gravity removed") as refusal:
        read_recording(path, ReadOptions(units=f"{per_g}" if given else None))
    assert "--units" not in str(refusal.value)


@pytest.mark.parametrize("ours", [False, True])
def test_looks_with_the_face_down_name_the_axes(ours, companion):
    write_recording(Recording("", (TOTAL * -1000).round().astype(np.int16), looks=[LOOK]), "study/a.csv")
    if not ours:
        put({"study/a.csv": csv("t,x,y,z", T, -TOTAL)})
    with pytest.raises(CompanionError, match="the face points down in every look"):
        companion("evaluate", "glance", "study/a.csv")
    assert_is_the_motion(following_the_advice("study/a.csv"))
    assert_is_the_motion(following_the_advice("study"))
    companion("import", "study/a.csv", "--axes=x,y,z", "--out", "believed.csv")
    assert read_recording("believed.csv").accel_mg[0, 2] < -900


@pytest.mark.parametrize(("header", "minutes"), [("time,x,y,z", 2), ("t,x,y,z", 10)])
def test_a_wrist_is_not_face_down_for_long(header, minutes):
    times_s = np.arange(minutes * 1500) / 25
    path = put({"a.csv": csv(header, times_s, np.resize(-TOTAL, (len(times_s), 3)).round(3))})
    np.testing.assert_allclose(following_the_advice(path).accel_mg[: len(T)], TOTAL * 1000, atol=2)


@pytest.mark.parametrize(("rest", "scenario"), [([0, 0, 1], ""), ([1, 0, 0], "on my side")])
def test_a_look_taught_with_the_face_down_is_read_back(rest, scenario):
    motion = np.where(((T >= 9) & (T < 13))[:, None], [0.3, -0.5, -0.8], rest) + USER
    write_recording(Recording("", (motion * 1000).astype(np.int16), looks=[replace(LOOK, scenario=scenario)]), "a.csv")
    assert len(read_recording("a.csv").looks) == 1


def test_short_and_unusual_files_in_our_frame_are_read():
    with pytest.warns(UserWarning, match="mostly points down.*--axes="):
        read_recording(put({"down.csv": csv("t,x,y,z", T, -TOTAL)}))
    on_the_back = np.where(((T >= 9) & (T < 13))[:, None], [0.3, 0.5, -0.8], TOTAL)
    unusual = {"back.csv": on_the_back, "diagonal.csv": 0.577 + USER, "still.csv": T[:, None] * 0 + [0, 0, 1]}
    put({name: csv("t,x,y,z", T, values) for name, values in unusual.items()} | {"back.labels.csv": "from_s\n9\n"})
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert len(read_recordings(unusual)) == 3

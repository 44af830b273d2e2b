"""The same motion, saved as phones, loggers and spreadsheets save it."""

import gzip
import warnings
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.errors import CompanionError
from companion.recordings.formats import blocks, table_shape, tables
from companion.recordings.options import ReadOptions
from companion.recordings.read import read_recording, read_recordings
from companion.recordings.recording import Look, Span

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TIMES_S = np.arange(300) / 25
MG = np.column_stack([400 * np.sin(TIMES_S * 3), -300 * np.cos(TIMES_S * 2), 900 + 200 * np.sin(TIMES_S)]).round()
MIDNIGHT = datetime(2024, 3, 4, 23, 59, 55)


def table(header="t,x,y,z", row="{t:.2f},{x:.3f},{y:.3f},{z:.3f}", per_g=1.0, stamp=lambda t: t):
    rows = [
        row.format(t=stamp(t), x=x, y=y, z=z, i=i)
        for i, (t, (x, y, z)) in enumerate(zip(TIMES_S, MG * per_g / 1000, strict=True))
    ]
    return "\n".join([header, *rows] if header else rows) + "\n"


def dated(form):
    return table("Timestamp,x,y,z", "{t:" + form + "},{x},{y},{z}", stamp=lambda t: MIDNIGHT + timedelta(seconds=t))


def edited(change):
    lines = CLEAN.splitlines()
    change(lines)
    return "\n".join(lines) + "\n"


CLEAN = table()
SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": table("Time (s),X (m/s²),Y (m/s²),Z (m/s²)", "{t},{x},{y},{z}", 9.80665).encode("cp1252"),
    "facts with commas above semicolons": "# place,home\n# wrist,left\n"
    + table(row="{t:.2f};{x:.0f};{y:.0f};{z:.0f}", header="t;x;y;z", per_g=1000).replace(".", ","),
    "only one triple has gravity": table("t,a1x,a1 x,a1 y,a1 z,a2 x,a2 y,a2 z", "{t},0,0,0.01,0,{x},{y},{z}"),
    "AM and PM over midnight": dated("%I:%M:%S.%f %p"),
    "AM and PM over noon": dated("%I:%M:%S.%f %p").replace("AM", "pm").replace("PM", "am"),
    "a named zone": dated("%Y-%m-%d %H:%M:%S.%f CET"),
    "the clocks go forward": dated("%d.%m.%Y %H:%M:%S.%f CET")
    .replace(" 00:", " 01:")
    .replace("CET", "CEST")
    .replace("CEST", "CET", 125),
    "dates with no header": dated("%Y-%m-%d %H:%M:%S.%f").partition("\n")[2].replace("\n", ",80,21.5\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": table(row='"{t:.2f}";"{x:.3f}";"{y:.3f}";"{z:.3f}"').replace(".", ",").replace(";", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": table("#  t  x  y  z", "{t:8.2f} {x:8.3f} {y:8.3f} {z:8.3f}"),
    "numpy's header": "# " + CLEAN,
    "title rows": "sep=,\nWalk, left wrist,,,\nRate,25,,\n\n" + CLEAN,
    "comments and blank rows": edited(lambda lines: lines.insert(90, "# paused, briefly\n\n,,,\n  ")),
    "a comment under the header": edited(lambda lines: lines.insert(1, "# a, b, c, d, e")),
    "totals": CLEAN + "Total,1,2,270\n",
    "a row of units": table("time,a x,a y,a z\nms,m/s²,m/s²,m/s²", "{t:.0f},{x},{y},{z}", 9.80665, lambda t: t * 1e3),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "no header": table(""),
    "an index column": table(",t,x,y,z", "{i},{t},{x},{y},{z}"),
    "other order": table("Z,notes,Y,X,Time", "{z},ok,{y},{x},{t}"),
    "headings with units": table(
        '"Time (s)","Acceleration x (m/s^2)","Acceleration y (m/s^2)","Acceleration z (m/s^2)","Absolute (m/s^2)"',
        "{t:E},{x:E},{y:E},{z:E},9.8",
        9.80665,
    ),
    "camel case beside a magnetometer": table(
        "millis,accX,accY,accZ,magX,magY,magZ", "{t},{x},{y},{z},1,2,3", 1000, lambda t: t * 1e3
    ),
    "linear and raw": table("t,linear_acc_x,linear_acc_y,linear_acc_z,acc_x,acc_y,acc_z", "{t},0,0,0,{x},{y},{z}"),
    "thousands commas": table(row='{t},"{x:,.0f}","{y:,.0f}","{z:,.0f}"', per_g=1000),
    "bare ms": table(stamp=lambda t: 5000 + t * 1e3),
    "Unix seconds": table(stamp=lambda t: 1.7e9 + t),
    "Unix ns": table(
        "time,seconds_elapsed,z,y,x", "{t},0,{z},{y},{x}", 9.80665, lambda t: 17 * 10**17 + round(t * 1e9)
    ),
    "spreadsheet days": table(row="{t:.11f},{x},{y},{z}", stamp=lambda t: 45356 + t / 86400),
    "ISO dates": dated("%Y-%m-%dT%H:%M:%S.%f"),
    "ISO dates with a zone": dated("%Y-%m-%dT%H:%M:%S.%fZ"),
    "day first over midnight": dated("%d/%m/%Y %H:%M:%S.%f"),
    "month first over midnight": dated("%m/%d/%Y %I:%M:%S.%f %p"),
    "time of day over midnight": dated("%H:%M:%S.%f"),
    "whole seconds": dated("%Y-%m-%d %H:%M:%S"),
    "stamped in bursts": table(stamp=lambda t: round(t * 25) // 5 * 0.2),
    "newest first": "\n".join(["t,x,y,z", *CLEAN.splitlines()[:0:-1]]),
    "the rate in a title": table(
        "--- Logger file at 25 Hz ---\nAccelerometer X,Accelerometer Y,Accelerometer Z", "{x},{y},{z}"
    ),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "Zoë's [walk] 1.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_recording(path, ReadOptions(**options))

    return read_text


@pytest.mark.parametrize("variant", SAME)
def test_gives_the_clean_result(read, variant):
    recording = read(SAME[variant])
    assert recording.run_starts == [(0, 0.0)]
    np.testing.assert_array_equal(recording.accel_mg, MG)


@pytest.mark.parametrize("variant", ["semicolons and decimal commas", "comments and blank rows", "ISO dates"])
def test_block_boundaries_change_nothing(read, variant, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CHARS", 500)
    np.testing.assert_array_equal(read(SAME[variant]).accel_mg, MG)


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        (table("a,b,c,d"), {"columns": "b,3,D", "time_column": "a"}, "--columns"),
        (table("x,y,z", "{x},{y},{z}"), {"rate_hz": 25}, "--rate"),
        (table(row="{i},{x},{y},{z}"), {"rate_hz": 25}, "--rate"),
        (dated("%Y-%m-%d %H:%M"), {"rate_hz": 25}, "--rate"),
        (table(per_g=16384), {"units": "16384"}, "--units"),
        (table("t,x (g),y (g),z (g)", per_g=9.80665), {"units": "m/s^2"}, "--units m/s2"),
        (table("t,hip x,hip y,hip z,arm x,arm y,arm z", "{t},0,1,0,{x},{y},{z}"), {"columns": "5,6,7"}, '"arm x,'),
    ],
    ids=range(7),
)
def test_what_a_file_cannot_say_is_asked_for(read, text, options, named):
    with pytest.raises(CompanionError, match=named):
        read(text)
    np.testing.assert_array_equal(read(text, **options).accel_mg, MG)


REFUSED = {
    "is empty": "",
    "jumps after 11.96 s": CLEAN + "1e300,0,0,1\n",
    "no samples": "t,x,y,z\n",
    "is not text": b"MDAT" + bytes(range(256)) * 4,
    "semicolons": CLEAN.replace(".", ","),
    "column z has no": table(row="{t},{x},{y},"),
    "thousands separator": table("t;x;y;z", "{t:.0f};{x:,.0f};{y:,.0f};{z:,.0f}", 1000).replace(",", "."),
    "gravity removed": "t,x,y,z\n" + "".join(f"{t},{np.sin(t * 12)},0.1,{np.cos(t * 12)}\n" for t in TIMES_S),
    "outside the limits": table("time (s),x,y,z", stamp=lambda t: t * 1000),
    "million characters": "x" * table_shape.MAX_LINE_CHARS,
    "quotation mark": edited(lambda lines: lines.insert(280, '"11.1,0,0,1')),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(read, cause):
    with pytest.raises(CompanionError, match=cause):
        read(REFUSED[cause])


MENDED = {
    "line 52: the row lacks a value": lambda lines: lines.__setitem__(51, "2.00,,0.1,0.9"),
    "line 52: '#DIV/0!' in column x": lambda lines: lines.__setitem__(51, "2.00,#DIV/0!,0.1,0.9"),
    "line 52: the row has more cells": lambda lines: lines.__setitem__(51, "2.00,0.1,0.2.04,0.1,0.1,0.9"),
    "line 302: the row lacks a value": lambda lines: lines.append("12.00,0.1"),
    "repeat the time before them, first at 2.00 s": lambda lines: lines.insert(51, lines[51]),
    "out of order are sorted": lambda lines: lines.insert(55, lines.pop(51)),
    "wild time are left out": lambda lines: lines.insert(151, "0,3,3,3"),
}


@pytest.mark.parametrize("told", MENDED)
def test_faults_are_mended_and_named(read, told):
    with pytest.warns(UserWarning) as caught:
        recording = read(edited(MENDED[told]))
    assert any(told in str(warning.message) for warning in caught)
    assert recording.run_starts == [(0, 0.0)]
    np.testing.assert_allclose(recording.accel_mg, MG, atol=30)


@pytest.mark.parametrize("last", ["12.00,0.1,0.2,0", '12.00,0.1,0.2,0.9,"'])
def test_a_cut_off_last_row_is_left_out(read, last):
    with pytest.warns(UserWarning, match="line 302: the last row is cut off"):
        np.testing.assert_array_equal(read(table("t,x,y,z,light", "{t},{x},{y},{z},5") + last).accel_mg, MG)


def test_so_is_one_that_is_cut_off_inside_a_number_of_fixed_decimals(read):
    with pytest.warns(UserWarning, match="line 302: the last row is cut off"):
        np.testing.assert_array_equal(read(CLEAN + "12.00,0.100,0.200,0.").accel_mg, MG)
    assert len(read(CLEAN + "12.00,0.100,0.200,0.900").accel_mg) == len(MG) + 1


def test_parquet_may_hold_its_times_as_durations(tmp_path):
    columns = dict(zip("xyz", MG.T / 1000, strict=True))
    pl.DataFrame({"time": [timedelta(seconds=t) for t in TIMES_S], **columns}).write_parquet(tmp_path / "a.parquet")
    np.testing.assert_array_equal(read_recording(tmp_path / "a.parquet").accel_mg, MG)


@pytest.mark.parametrize("name", ["^a.*$", "*", "#line"])
def test_a_parquet_column_may_have_a_name_that_means_something_to_polars(tmp_path, name):
    columns = [
        pl.Series(each, values) for each, values in zip(["t", *"xyz", name], [TIMES_S, *MG.T, TIMES_S], strict=True)
    ]
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    np.testing.assert_array_equal(read_recording(tmp_path / "a.parquet").accel_mg, MG)


@pytest.mark.parametrize(("first", "per_s"), [(0, 1), (0, 1000), (1.8e15, 1e6)])
@pytest.mark.parametrize(("rows", "sleep_s"), [(60, 60), (50, 8), (15, 2)])
def test_a_logger_that_sleeps_between_short_runs(read, rows, sleep_s, first, per_s):
    with pytest.warns(UserWarning, match=f"are missing in {len(MG) // rows - 1} gaps"):
        recording = read(table(stamp=lambda t: first + (t + round(t * 25) // rows * sleep_s) * per_s))
    np.testing.assert_array_equal(recording.accel_mg, MG)
    assert recording.run_starts[1] == (rows, pytest.approx(rows / 25 + sleep_s))


def test_a_gap_stays_a_gap(read):
    with pytest.warns(UserWarning, match=r"2\.0 s are missing in 1 gap, first at 4\.0 s"):
        recording = read(edited(lambda lines: lines.__delitem__(slice(101, 151))))
    assert recording.run_starts == [(0, 0.0), (100, 6.0)]


def test_a_clock_reset_starts_a_new_run(read):
    with pytest.warns(UserWarning) as caught:
        recording = read(CLEAN + CLEAN.partition("\n")[2])
    assert "clock resets" in str(caught[0].message)
    assert recording.run_starts == [(0, 0.0), (300, 12.96)]
    np.testing.assert_array_equal(recording.accel_mg, np.concatenate([MG, MG]))


def test_a_lost_first_row_does_not_shift_the_rest(read):
    with pytest.warns(UserWarning, match="line 2"):
        assert read(edited(lambda lines: lines.__setitem__(1, "0.00,nan,nan,nan"))).run_starts == [(0, 0.04)]


def test_clipping_is_named(read):
    with pytest.warns(UserWarning, match="clipped at 2 g"):
        read("t,x,y,z\n" + "".join(f"{t},{np.clip(3 * np.sin(t * 6.3), -2, 2)},0,1\n" for t in TIMES_S))


def test_axes_turn_both_sensors_and_a_mirror_reverses_the_gyroscope(read):
    text = table("t,ax,ay,az,gx (deg/s),gy (deg/s),gz (deg/s)", "{t},{x},{y},{z},1,2,3")
    turned, mirrored = read(text, axes="-y,x,z"), read(text, axes="-x,-y,-z")
    np.testing.assert_array_equal(turned.accel_mg, MG[:, [1, 0, 2]] * [-1, 1, 1])
    assert turned.gyro[0].tolist() == [-32, 16, 48]
    assert mirrored.gyro[0].tolist() == [16, 32, 48]


def test_label_columns_become_labels_and_people_become_recordings(tmp_path):
    rows = [
        f"{person},{t},{x},{y},{z},{int(2 <= t < 4)},{'walking' if t < 6 else 'tea, hot'!r}".replace("'", '"')
        for person in ("ana", "bo")
        for t, (x, y, z) in zip(TIMES_S, MG, strict=True)
    ]
    (tmp_path / "all.csv.gz").write_bytes(gzip.compress("\n".join(["Subject,t,x,y,z,look,Activity", *rows]).encode()))
    ana, bo = read_recordings(tmp_path)
    assert (ana.person, bo.person) == ("ana", "bo")
    assert bo.looks == [Look(2.0, 4.0, "edited")]
    assert bo.contexts == [Span("walking", 0, 6), Span("tea, hot", 6, 12)]


def test_a_feature_table_keeps_text_and_missing_cells(tmp_path):
    path = tmp_path / "features.csv"
    path.write_text('Export\n\nMean X;std;Class\n1.234,5;?;"a;b"\n0,5;2;\'=c\n-7;nan; d \n')
    features = tables.open_table(path)
    frame = features.read(numbers=features.numeric_names, texts=[features.find("label", "class")])
    assert frame.rows() == [(4, 1234.5, None, "a;b"), (5, 0.5, 2.0, "=c"), (6, -7.0, None, "d")]


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 12), st.text('0123456789.,;"\n\t -e#xt:\0', max_size=6))))
def test_damage_gives_a_recording_or_a_message(tmp_path, changes):
    text = CLEAN[:700]
    for at, length, insert in changes:
        text = text[:at] + insert + text[at + length :]
    (tmp_path / "a.csv").write_text(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            recording = read_recording(tmp_path / "a.csv")
        except CompanionError as error:
            assert "a.csv" in str(error)
        else:
            assert (np.diff(recording.times_s()) > 0).all()


@pytest.mark.parametrize(
    ("written", "read", "warning"),
    [
        (["home"] * 9 + ["HOME", "home.", "\uff48ome"], ["home"] * 12, "is read as 'home', like 2 more"),
        (["a", "A"] * 3, ["a", "A"] * 3, "counts apart"),
    ],
)
def test_labels_typed_in_several_ways_are_joined_or_named(tmp_path, written, read, warning):
    (tmp_path / "a.csv").write_text("light,label\n" + "".join(f"1,{label}\n" for label in written), "utf-8")
    with pytest.warns(UserWarning, match=warning):
        assert tables.open_table(tmp_path / "a.csv").read(texts=["label"])["label"].to_list() == read


@pytest.mark.parametrize(("name", "code_page"), [("ходьба", "cp1251"), ("跑步", "gbk"), ("τρέξιμο", "cp1253")])
def test_names_in_another_code_page_are_not_misread_in_silence(read, name, code_page):
    text = table("t,x,y,z,activity", "{t},{x},{y},{z},NAME")
    with pytest.warns(UserWarning, match='neither UTF-8 nor Windows-1252.*"CSV UTF-8"'):
        read(text.replace("NAME", name).encode(code_page))
    assert read(text.replace("NAME", name)).contexts[0].name == name
    assert read(text.replace("NAME", "jäätelö été").encode("cp1252")).contexts[0].name == "jäätelö été"

"""Damaged recordings, labels and diary tables. A file takes milliseconds, so rows and cells are tried alone too."""

import io
import math
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from companion.errors import CompanionError
from companion.field.diary import table as diary_table
from companion.recordings import labels, store, wall_time
from companion.recordings.formats import dates, own, sensor_columns
from companion.recordings.read import iter_recordings, read_recording
from companion.recordings.recording import Recording
from rigs.fuzzers.damage import ODD_CELLS, mutate, odd_table, tally

_FIXTURES = Path(__file__).parents[2] / "tests/fixtures/recordings"
_STILL = Recording("still", np.zeros((250, 3), np.int16))
_LABELS = """# wristwake labels,1
kind,from_s,to_s,name,source,scored,note
look,1,2.5,desk,marked,yes,a
gesture,3,4,knock,,,
dismissed,5,6,look,,,
context,0,10,walking,,,b
"""
_DIARY = """time,context,seconds,worn,steps,battery_percent,source,sensor_pulse
2027-03-01T14:30:00+01:00,desk,60,1,0,80,f1,61
2027-03-01T14:31:00+01:00,walking,60,1,104,79,f1,
"""
_SECONDS = [number / 25 for number in range(0, 60, 2)]
_OTHERS = [
    "date,x,y,z,pulse\n" + "".join(f"2027-03-01 14:30:{at:06.3f}+01:00,0,0.1,0.99,61\n" for at in _SECONDS),
    "Start time,2027-03-01 14:30\nt_s,x,y,z,unix\n" + "".join(f"{at},0,0.1,0.99,{1.8e9 + at}\n" for at in _SECONDS),
]
_TIMES_S = (None, 0, 1, 2.5, 2.5001, -1, 9.9999, 10, 1e300)
_TEXTS = (*ODD_CELLS, None, "2027-03-01T14:30:05.120+01:00", "UTC+02:00", "America/Sao_Paulo", "heart_rate")


def _odd_text(rng):
    text = rng.choice(_TEXTS) or ""
    return mutate(text.encode(), rng).decode(errors="replace") if rng.random() < 0.4 else text


def _as_parquet(data, rng):
    """The same cells, with the rows above the header as its metadata."""
    lines = data.decode(errors="replace").splitlines()
    facts = dict(line[2:].partition(",")[::2] for line in lines if line.startswith("# "))
    try:
        frame = pl.read_csv(data, comment_prefix="#", truncate_ragged_lines=True, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return data
    frame.write_parquet(content := io.BytesIO(), metadata=facts)
    return content.getvalue()[: rng.randrange(2000) if rng.random() < 0.05 else None]


def recording_files(inputs, seed=0):
    """Ours, as CSV and Parquet, and other devices' with dates. What is read can be written, and read again."""
    ours = (_FIXTURES / "v2.csv").read_text("utf-8-sig")

    def make(rng):
        data = odd_table(rng.choice((ours, ours, *_OTHERS)), rng)
        return (
            ("odd.parquet", _as_parquet(data, rng), False)
            if rng.random() < 0.1
            else ("odd.csv", data, rng.random() < 0.3)
        )

    def read(file):
        name, data, again = file
        (path := Path(folder, name)).write_bytes(data)
        for recording in list(iter_recordings(path)):
            assert np.all(np.diff(recording.times_s()) > 0)
            assert all(np.all(np.diff(each.times_s) > 0) for each in recording.readings.values())
            wall_time.date_and_time(recording, recording.duration_s)
            if again:
                path.write_bytes(b"".join(store.csv_pieces(recording)))
                assert np.array_equal(read_recording(path).accel_mg, recording.accel_mg)

    with tempfile.TemporaryDirectory() as folder:
        return tally(inputs, seed, make, read, skip_repeats=True)


def recording_cells(inputs, seed=0):
    """What version 2 adds above and beside the samples: a time, its zone, and a sensor's name."""
    path, recording = Path("odd.csv"), Recording("", _STILL.accel_mg)

    def read(texts):
        time, zone, name = texts
        recording.start = shown = own.read_time(path, time, zone)
        assert wall_time.from_text(wall_time.to_text(recording.time_at(0.0)), zone) == shown or shown.microsecond % 1000
        dates.find_zone(zone)
        if name and "\n" not in name:
            headings = sensor_columns.headings(name, 1 + len(time) % 3)
            assert [each.columns for each in sensor_columns.grouped(headings)] == [headings]
        return None if shown else "time unknown"

    return tally(inputs, seed, lambda rng: (_odd_text(rng), _odd_text(rng), _odd_text(rng)), read)


def label_rows(inputs, seed=0):
    def make(rng):
        row = {name: rng.choice(_TEXTS) for name in ("name", "source")}
        row["kind"] = rng.choice((*labels.KINDS, labels.DISMISSED, None)) if rng.random() < 0.9 else _odd_text(rng)
        row["scored"] = rng.choice((None, "yes", "No", rng.choice(_TEXTS)))
        return row | {"from_s": rng.choice(_TIMES_S), "to_s": rng.choice(_TIMES_S), "has_end": rng.random() < 0.8}

    def read(row):
        recording = Recording("", _STILL.accel_mg)
        if not (added := labels._add_label(recording, row, "line 1")):
            return "left out"
        from_s, to_s = (
            (added[1].in_view_s, added[1].until_s) if added[0] == "look" else (added[1].from_s, added[1].to_s)
        )
        assert 0 <= from_s < min(to_s, recording.duration_s) and math.isfinite(to_s)

    return tally(inputs, seed, make, read)


def label_files(inputs, seed=0):
    """What is read can be written back, and then has the same labels and comments."""

    def counted(recording, unknown):
        return [*map(len, (recording.looks, *labels.spans_by_kind(recording).values(), unknown.comments))]

    @cache
    def read_again(written):
        try:
            return counted(again := Recording("", _STILL.accel_mg), labels.read_labels(again, path))
        except CompanionError as error:
            raise AssertionError(f"It cannot read what it wrote: {written!r}") from error

    def read(data):
        path.write_bytes(data)
        unknown = labels.read_labels(first := Recording("", _STILL.accel_mg), path)
        labels.write_labels(first, path, unknown)
        assert counted(first, unknown) == read_again(path.read_bytes())

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "odd.labels.csv")
        return tally(inputs, seed, lambda rng: odd_table(_LABELS, rng), read, skip_repeats=True)


def diary_tables(inputs, seed=0):
    def read(data):
        path.write_bytes(data)
        diary_table._as_csv(diary_table.read_table(path))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "diary.csv")
        return tally(inputs, seed, lambda rng: odd_table(_DIARY, rng), read, skip_repeats=True)

"""`companion diary`: its totals, the battery's drain, and the page."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from companion.field.diary import table
from companion.field.diary.summary import summarise
from rigs.chromium import new_page

AWKWARD = "<script>alert(1)</script> é"
IDLE_MA = 2.38 + 0.014  # a T-Watch S3's floor and sensor, which are all but a little of an idle watch's estimate


def write(path, gauge, **columns):
    """A minute for each reading of the gauge, from midnight on 1 March, an hour east of UTC."""
    start = datetime(2027, 3, 1, tzinfo=UTC)
    times = [f"{start + timedelta(minutes=at):%Y-%m-%dT%H:%M}:00+01:00" for at in range(len(gauge))]
    usual = {"time": times, "context": "desk", "seconds": 60, "worn": 1, "motion_mg": 30, "steps": 2, "looks": 0}
    usual |= {"presses": 0, "lit_s": 0, "charging": 0, "deep_sleep_s": 0, "board": "t-watch-s3", "source": "f0"}
    frame = pl.DataFrame(usual | {"battery_percent": pl.Series(gauge, dtype=pl.Float64).fill_nan(None)} | columns)
    table.add_rows(path, frame.cast({name: table.COLUMNS.get(name, pl.Float64) for name in frame.columns}))
    return path


def falling(hours, current_ma, from_percent=90):
    minutes = np.arange(round(60 * hours))
    noise = np.random.default_rng(0).normal(0, 0.7, len(minutes))
    return np.round(from_percent - minutes / 60 * current_ma / 4.7 + noise)


@pytest.mark.parametrize(("current_ma", "verdict"), [(1, "lower"), (2.5, "agrees"), (7, "higher")])
def test_the_measured_drain_is_the_true_one_within_its_range(tmp_path, current_ma, verdict):
    battery = summarise(write(tmp_path / "diary.csv", falling(48, current_ma))).figures["battery"]
    assert battery["verdict"] == verdict and battery["measured_ma"] == pytest.approx(current_ma, abs=0.15)
    assert battery["measured_low_ma"] < current_ma < battery["measured_high_ma"]
    assert IDLE_MA < battery["estimated_ma"] < IDLE_MA + 0.3


@pytest.mark.parametrize("senses_usb", [True, False])
def test_charging_and_a_full_cell_on_its_charger_are_left_out(tmp_path, senses_usb):
    gauge = np.concatenate([falling(20, 7), np.linspace(60, 98, 90).round(), np.full(1500, 98), falling(20, 7, 97)])
    plugged = np.repeat([0, 1, 0], [1200, 1590, 1200]) if senses_usb else pl.Series([None] * len(gauge), dtype=int)
    battery = summarise(write(tmp_path / "diary.csv", gauge, charging=plugged)).figures["battery"]
    assert len(battery["discharges"]) == 2 and battery["measured_ma"] == pytest.approx(7, abs=0.3)


def test_the_estimate_is_for_the_same_minutes(tmp_path):
    gauge = falling(24, 9)

    def estimated_ma(name, gauge=gauge, **columns):
        return summarise(write(tmp_path / name, gauge, **columns)).figures["battery"]["estimated_ma"]

    idle_ma = estimated_ma("idle.csv")
    assert estimated_ma("lit.csv", lit_s=6) - idle_ma == pytest.approx((67 - 2.38) / 10, abs=0.05)
    assert estimated_ma("awake.csv", awake_s=6) - idle_ma == pytest.approx((35.5 - 2.38) / 10, abs=0.05)
    assert estimated_ma("gps.csv", readings_cost=600) - idle_ma == pytest.approx(1, abs=0.01)
    asleep = np.repeat([0, 60, 0], [360, 720, 360])
    assert estimated_ma("asleep.csv", np.where(asleep, np.nan, gauge), deep_sleep_s=asleep) < idle_ma - 0.2


@pytest.mark.parametrize(("gauge", "said"), [(falling(8, 3), "too little data"), ([np.nan] * 90, "not measured")])
def test_what_cannot_be_told_is_not(tmp_path, gauge, said):
    figures = summarise(write(tmp_path / "diary.csv", gauge)).figures
    assert figures["battery"]["measured_ma"] is None and said in figures["answer"]


def test_totals_go_by_the_wearers_own_days(companion, tmp_path):
    worn = np.repeat([1, 0, 1], [1440, 60, 60])
    write(tmp_path / "synced/w/ana/diary.csv", falling(26, 3), worn=worn, sensor_pulse=60 + 30 * worn)
    write(tmp_path / "synced/w/ben/diary.csv", [50], time=pl.Series([None], dtype=str))
    code, printed, _ = companion("diary", "--json")
    ana, ben = map(json.loads, printed.splitlines())
    assert code == 0 and [(day["day"], day["worn_h"]) for day in ana["days"]] == [("2027-03-01", 24), ("2027-03-02", 1)]
    assert (ana["recorded_h"], ana["steps"], ana["contexts_h"]) == (26, 3120, {"desk": 25})
    assert ana["sensors"] == {"pulse": {"minutes": 1560, "lowest": 60, "median": 90, "highest": 90}}
    assert ben["days"] == [] and ben["undated_h"] == ben["worn_h"] > 0
    assert json.loads(companion("diary", "--json", "--person", "ana", "--days", "1")[1])["recorded_h"] == 2
    assert companion("diary")[0] == 0 and len(list(tmp_path.glob("diary-report*.html"))) == 2


def test_the_next_sync_goes_to_the_same_folder(companion, tmp_path):
    write(tmp_path / "my data/028b00000000/Åse/diary.csv", [50])
    [command] = json.loads(companion("diary", "my data", "--person", "åse", "--json")[1])["commands"]
    assert command == "companion sync 'my data'"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace("36.5", "36,5").replace("\n", "\r\n"),
        lambda text: text.replace("2027-03-01T", "01.03.2027 ").replace(":00+01:00", ""),
        lambda text: text.replace("2027-03-01T", "01.03.2027 ", 60),
        lambda text: "My diary\n\n" + text.lstrip("\ufeff").replace("time,context", "Time,Context") + "\n,,,\n",
        lambda text: "\n".join(text.splitlines()[:1] + text.splitlines()[:0:-1]),
    ],
)
def test_a_table_that_was_saved_again_gives_the_same(tmp_path, resave):
    path = write(tmp_path / "diary.csv", falling(10, 9), sensor_skin=36.5)
    before = summarise(path).figures
    path.write_text(resave(path.read_text(encoding="utf-8")), encoding="utf-8")
    assert summarise(path).figures == before


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("2027-03-01T00:01:00+01:00", "noon", "line 3: 'noon' is not a date"),
        ("2027-03-01T", "3/1/2027 ", "the day or the month first"),
        (",desk,60,", ",desk,600,", "line 2: seconds is 600"),
        ("t-watch-s3", "mine", "--board generic"),
        ("worn", "x", "not a diary"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(companion, tmp_path, old, new, said):
    path = write(tmp_path / "diary.csv", [50] * 3)
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    code, _, error = companion("diary", "diary.csv")
    assert code == 1 and said in error


def test_the_page_opens_with_its_answer_fits_a_phone_and_keeps_names_as_text(companion, tmp_path):
    write(tmp_path / "diary.csv", falling(50, 7), context=AWKWARD, looks=1, **{f"sensor_^{AWKWARD}$": 5})
    answer = companion("diary", "diary.csv")[1].splitlines()[0]
    with new_page(400, 800) as page:
        page.goto((tmp_path / "diary-report.html").as_uri())
        assert page.inner_text(".answer") == answer and AWKWARD in answer and not page.locator("script").count()
        assert page.evaluate("[...document.images].map(image => image.naturalHeight == image.height)") == [True] * 3
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )

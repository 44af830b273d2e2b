"""The diary on the watch, and its way into the sync folder."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.diary import decoding, table
from companion.field.forgetting import find_traces
from companion.field.wearers import Wearers, hand_over
from companion.link import connect
from companion.virtual.simulation import Simulation
from companion.virtual.wearer import Wearer
from rigs import diaries
from rigs.fuzzers.diary import fuzz
from rigs.probes import diary as probe
from rigs.targets import run
from shared_spec import diary_file as spec

NOON_S = 1_800_014_400  # 2027-01-15 12:00 UTC
WATCH_ID = "a" * 12


class Kept:
    """A simulated watch whose diary is on."""

    def __init__(self, joined, folder, **options):
        self.made, self.watch, self.line = joined(settings={"diary": "on"} | options.pop("settings", {}), **options)
        self.folder = folder

    def live(self, minutes, values=None):
        diaries.live(self.made, self.watch, diaries.simulated_minutes(minutes), values)

    def sync(self, person=""):
        list(collect(self.line.connect(), Archive(self.folder, WATCH_ID), person))

    def path(self, person="unnamed"):
        return self.folder / WATCH_ID / person / "diary.csv"

    def rows(self, person="unnamed"):
        """Those of whole minutes."""
        return table.read_table(self.path(person)).filter(seconds=60)


@pytest.fixture
def kept(joined, tmp_path):
    return lambda **options: Kept(joined, tmp_path / "synced", **options)


def test_nothing_of_it_is_loaded_or_stored_until_it_is_on(joined):
    made, watch, _ = joined()
    made.run_steps(watch, 1)
    assert watch.diary is None and not [name for name in made.load("sys").modules if "wristwake.diary" in name]
    assert "diary" not in made.flash.listdir("/wristwake-data")


def test_a_whole_watch_keeps_what_happened_through_an_unset_clock_and_a_deep_sleep(virtual_watch, tmp_path):
    virtual = virtual_watch(
        speed=0, usb_power=False, settings={"diary": "on", "deep_sleep_min": 1, "deep_sleep": "always"}
    )

    def visit(unix_s=None):
        virtual.set_usb_power(True)
        virtual.press()
        virtual.advance(1)
        with connect(virtual.port) as watch:
            if unix_s:
                watch.set_clock(unix_s)
            diaries.sync(watch, tmp_path)
            assert not watch.status()["faults"]
        virtual.set_usb_power(False)
        return table.read_table(tmp_path / WATCH_ID / "unnamed/diary.csv")

    virtual.advance(2)
    virtual.play(Wearer(1).perform("walking", 180, look_every_s=20).accel_mg)
    lit, wakes = virtual.screen_log(), virtual.status()["cpu_wakes"]
    walk = visit(NOON_S)[:3]
    assert walk["time"].to_list() == [f"2027-01-15T11:5{minute}:00+00:00" for minute in (6, 7, 8)]
    assert set(walk["context"]) == {"walking"} and 270 < walk["steps"].sum() < 340 and walk["motion_mg"].min() > 100
    assert walk["looks"].sum() == len(lit) - 1 >= 6  # the first light is the greeting
    assert walk["lit_s"].sum() == pytest.approx(sum(off - on for on, off in lit[1:]), abs=2)
    assert walk["cpu_wakes"].sum() == pytest.approx(wakes, rel=0.25) and 25 <= walk["awake_s"].sum() <= 32

    virtual.play(np.tile([0, 0, 1000], (50, 1)))
    virtual.advance(420)
    virtual.play(Wearer(2).activity("walking", 70))
    rows = visit()[4:]
    assert rows["time"].to_list() == [f"2027-01-15T12:{minute:02}:00+00:00" for minute in range(len(rows))]
    asleep = rows.filter(deep_sleep_s=60)
    assert len(rows) >= 8 and len(asleep) >= 3 and not asleep["worn"].sum() and rows["worn"][-1]


def test_times_follow_the_zone_and_the_clock(kept):
    summer = {"utc_offset_min": 60, "next_offset_min": 120, "next_offset_at_min": NOON_S // 60 + 2}
    diary = kept(settings=summer)
    diary.watch.clock.set(NOON_S)
    diary.live(4)
    diary.watch.clock.set(NOON_S - 600)
    diary.live(1)
    diary.watch.settings.update({"utc_offset_min": -210, "next_offset_at_min": 0})
    diary.live(2)
    diary.sync()
    shown = "13:00:00+01:00 13:01:00+01:00 14:02:00+02:00 14:03:00+02:00 12:50:00+01:00 12:51:00+01:00 08:22:00-03:30"
    assert [time[11:] for time in diary.rows()["time"]] == shown.split()


def test_minutes_from_before_a_reset_with_the_clock_unset_get_no_time(kept):
    first = kept()
    first.live(15)
    diary = kept(files={f"{probe.FOLDER}/new": first.made.storage.read(f"{probe.FOLDER}/new")})
    diary.live(2)
    diary.watch.clock.set(NOON_S)
    diary.sync()
    assert diary.rows()["time"].is_null().to_list() == [True] * 15 + [False] * 2


def test_a_new_models_names_are_kept_and_stay_text(kept):
    diary = kept()
    diary.live(2)
    context = diary.watch.scheduler.context
    context.names = lambda: ['=HYPERLINK("x"), é'] * 11
    diary.live(3)
    diary.watch.settings.update({"context": "off", "steps": "off"})
    diary.made.run_steps(diary.watch, 125)
    diary.sync()
    rows = diary.rows()
    assert rows["context"][[0, 4, 6]].to_list() == ["desk", '=HYPERLINK("x"), é', None] and rows["steps"][6] is None
    assert "\"'=HYPERLINK" in diary.path().read_text(encoding="utf-8")


READINGS = st.one_of(st.integers(-(2**32) + 1, 2**32 - 1), st.integers(-99_999, 99_999).map(lambda n: n / 100))


@settings(max_examples=8)
@given(st.lists(st.none() | st.lists(READINGS, min_size=4, max_size=4), min_size=1, max_size=20))
def test_readings_come_back_exactly_and_never_stale(readings):
    with Simulation(settings={"diary": "on"}) as made:
        watch, values = made.load("wristwake.watch").Watch(), {}
        sensors = [watch.context.add_sensor(f"s{at}", lambda: values["now"], 10) for at in range(spec.MOST_SENSORS)]
        watch.diary.on_second()
        for values["now"] in readings:
            for sensor in sensors if values["now"] else ():
                sensor.refresh()
            diaries.live(made, watch, diaries.simulated_minutes(1))
        watch.diary.write_held()
        runs, damaged_bytes = decoding.read_runs(made.storage.read(f"{probe.FOLDER}/new"))
    assert not damaged_bytes and not watch.faults
    assert [minute.readings for run in runs for minute in run.minutes] == [[each or []] * 9 for each in readings]


def test_what_is_no_number_is_no_reading(kept):
    diary = kept()
    values = probe.add_sensors(diary.watch, ["odd"])
    for values["odd"] in float("nan"), float("inf"), "72", 1 << 40, [None, 1], True:
        diaries.live(diary.made, diary.watch, diaries.simulated_minutes(1), values)
    diary.sync()
    assert diary.rows()["sensor_odd"].to_list() == [None] * 5 + [1] and not diary.watch.faults


def test_minutes_of_a_recording_over_the_link_are_left_out(kept):
    diary = kept()
    diary.live(2)
    with diary.line.connect().stream():
        diary.live(2)
    diary.live(3)
    diary.sync()
    assert len(diary.rows()) == 5


@pytest.mark.parametrize("losses", [[45], [0, 15]])
def test_the_losses_to_a_full_flash_are_told(kept, losses):
    with pytest.warns(UserWarning) as told:
        kept(files={f"{probe.FOLDER}/lost": np.array(losses, "<u2").tobytes()}).sync()
    assert f"flash was full, so {losses[-1]} minutes" in str(told[-1].message) and len(told) == len(losses)


def test_the_oldest_days_make_way_and_the_wearer_is_told(kept):
    old = [diaries.chunk(spec.START, b'[1,"generic",-1,0,%d,0,0,0,["%s"],[]]' % (at, b"x" * 4000)) for at in range(30)]
    diary = kept(files={f"{probe.FOLDER}/{at:06}": data * 3 for at, data in enumerate(old)})
    assert sorted(diary.line.connect().list_files("diary"))[0] == "000001"
    diary.watch.light()
    assert diary.watch.screen.message.startswith("Diary full")
    with pytest.warns(UserWarning, match="dropped its oldest days"):
        diary.sync()
    assert list(diary.line.connect().list_files("diary")) == ["new"]


def test_a_sync_drops_nothing_from_a_diary_that_is_just_full(kept):
    data = diaries.chunk(spec.START, b'[1,"generic",-1,0,0,0,0,0,["%s"],[]]' % (b"x" * 3500)) * 3
    diary = kept(files={f"{probe.FOLDER}/{name}": data for name in ["new", *(f"{at:06}" for at in range(29))]})
    diary.line.connect().act("diary seal")
    assert set(diary.line.connect().list_files("diary")) == {"new", *(f"{at:06}" for at in range(30))}


def test_each_wearer_gets_their_own_minutes_and_can_be_forgotten(kept):
    diary = kept()
    diary.sync("ana")
    diary.live(3)
    with pytest.warns(UserWarning, match="diary is now off"):
        hand_over(diary.line.connect(), "ben")
    assert diary.watch.diary is None
    diary.watch.settings.update({"diary": "on"})
    diary.live(2)
    diary.sync()
    assert (len(diary.rows("ana")), len(diary.rows("ben"))) == (3, 2)
    assert not Archive(diary.folder, WATCH_ID).has_recordings()
    find_traces(diary.folder, "ana").remove()
    assert {path.name for path in diary.folder.glob("*/*")} == {"ben", "sync.json"}


def test_erasing_leaves_nothing_to_sync(kept):
    diary = kept()
    diary.live(20)
    diary.line.connect().act("diary erase")
    diary.sync()
    assert not diary.path().exists()
    diary.live(1)
    diary.watch.settings.update({"diary": "off"})
    diary.line.connect().act("diary erase")
    assert diary.line.connect().list_files("diary") == {}


def test_a_crash_after_the_table_is_written_doubles_nothing(kept, monkeypatch):
    diary = kept()
    diary.live(3)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Archive, "keep_original", lambda *_: 1 / 0)
        diary.sync()
    diary.live(2)
    diary.sync()
    assert len(diary.rows()) == 5 and len(list(diary.folder.rglob("*.bin"))) == 2


def test_a_table_saved_by_a_spreadsheet_is_added_to_and_a_broken_one_loses_nothing(kept):
    diary = kept()
    diary.watch.clock.set(NOON_S)
    diary.live(2)
    diary.sync()
    head, *lines = diary.path().read_text(encoding="utf-8-sig").replace(",", ";").splitlines()
    saved = "\r\n".join(["My week", "", f"{head};notes", *(f"{line};café" for line in lines)]).encode("cp1252")
    diary.path().write_text("a,b\n1,2\n")
    diary.live(1)
    with pytest.warns(UserWarning, match="stays on the watch.*no column 'time'"):
        diary.sync()
    diary.path().write_bytes(saved)
    diary.sync()
    assert diary.rows()["notes"].to_list() == ["café", "café", None]
    assert [path.read_bytes() for path in diary.folder.rglob("*.bak")] == [saved]


def test_a_later_format_stays_on_the_watch(kept):
    diary = kept(files={f"{probe.FOLDER}/000000": diaries.chunk(spec.START, json.dumps([2]).encode())})
    with pytest.warns(UserWarning, match="diary format 2.*Upgrade"):
        diary.sync()
    assert "000000" in diary.line.connect().list_files("diary")


def test_a_diary_in_format_1_opens():
    rows = diaries.as_rows({"000000": diaries.FIXTURE.read_bytes()})
    assert rows["time"][[0, -1]].to_list() == ["2027-01-15T08:56:00+01:00", "2027-01-15T09:12:00+01:00"]
    assert rows["deep_sleep_s"].sum() == 240 and rows["presses"].sum() == 66
    wanted = ("context", "motion_mg", "battery_percent", "sensor_gps[0]", "sensor_heart_rate", "sensor_skin")
    assert rows.select(wanted).row(1) == ("desk", 27, 97, 59_913_934, 61, 36.25)


def test_damage_is_refused_or_left_out():
    assert fuzz(400).total() == 400


def test_a_power_cut_loses_a_quarter_of_an_hour_at_most():
    tried, most_lost = diaries.tear_every_write(step=7)
    assert tried >= 10 and most_lost <= spec.WRITE_EVERY_MIN


def test_a_cut_link_neither_loses_nor_doubles_a_minute():
    assert diaries.cut_link_at_every_frame(step=13) >= 5


def test_keeping_and_writing_minutes_allocate_nothing():
    result = run("wasm", probe.diary_allocation, Wearer(1).perform("walking", 40, 15).accel_mg, b"130")
    assert (result["bytes"], result["faults"]) == (0, {}) and result["lightings"] >= 3
    rows = diaries.as_rows(diaries.from_hex(result["files"]))
    assert len(rows) >= 15 and rows["sensor_gps[1]"].min() == -10_752_200


def test_the_same_wearer_keeps_their_diary_however_they_are_spelled(kept):
    diary = kept()
    diary.sync("Ana")
    hand_over(diary.line.connect(), "ana")
    assert diary.watch.diary and Wearers.read(diary.line.connect()) == Wearers("Ana", True)

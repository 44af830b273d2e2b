from datetime import date, timedelta
from itertools import pairwise
from time import gmtime

import pytest

NOW = 1_835_481_570  # half a minute before 1 March 2028, after a leap day


def test_every_date_until_2100(simulation):
    clock = simulation().load("wristwake.clock")
    for days in range((date(2000, 1, 1) - date(1970, 1, 1)).days, (date(2100, 1, 1) - date(1970, 1, 1)).days):
        day = date(1970, 1, 1) + timedelta(days)
        assert clock.date_of(days) == (day.year - 2000) << 9 | day.month << 5 | day.day
        assert clock.days_of(day.year - 2000, day.month, day.day) == days


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28"])
def test_time_is_unset_until_set_and_then_outlives_a_reset(started, board):
    sim, watch = started(board)
    sim.run_steps(watch, 1)
    assert watch.clock.unix_s() is None and watch.clock.local_minute() == -1
    watch.clock.set(NOW)
    set_at_s = sim.time_s
    sim.advance(100)
    assert sim.run_main(3)["watch"].clock.unix_s() == pytest.approx(NOW + sim.time_s - set_at_s, abs=2)


def test_the_crystal_corrects_the_sleep_clock_and_reports_its_own_loss_of_power(started):
    sim, watch = started()
    sim.cpu.sleep_drift_us_per_ms = 50
    watch.clock.set(NOW)
    sim.run_steps(watch, 400)
    assert watch.clock.unix_s() == pytest.approx(NOW + sim.time_s, abs=5)
    sim.inject("clock_power_loss")
    sim.run_steps(watch, 70)
    assert watch.clock.unix_s() is None


def test_summer_time_starts_without_the_companion(started):
    zone = {"utc_offset_min": -300, "next_offset_min": -240, "next_offset_at_min": NOW // 60 + 1}
    sim, watch = started(settings=zone)
    watch.clock.set(NOW)
    assert watch.clock.local_minute() == NOW // 60 - 300
    sim.run_steps(watch, 35)
    assert watch.clock.local_minute() == NOW // 60 + 1 - 240


def test_an_absurd_date_is_refused(started):
    with pytest.raises(ValueError, match="2020 to 2099"):
        started()[1].clock.set(0)


def test_a_clock_chip_that_falls_silent_is_named_and_the_time_runs_on(started):
    sim, watch = started()
    watch.clock.set(NOW)
    set_at_s, seconds = sim.time_s, []
    watch.on_second(lambda: seconds.append(1))
    sim.inject("no_clock")
    sim.run_steps(watch, 100)
    assert watch.clock.unix_s() == pytest.approx(NOW + sim.time_s - set_at_s, abs=3)
    assert list(watch.board.left_out) == ["clock"] and len(seconds) > 30 and not watch.faults
    sim.inject("no_clock", 0)
    sim.run_steps(watch, 65)
    assert not watch.board.left_out


def test_setting_a_silent_clock_chip_sets_the_esp32s(started):
    sim, watch = started()
    sim.inject("no_clock")
    watch.clock.set(NOW)
    sim.run_steps(watch, 3)
    assert watch.clock.unix_s() == pytest.approx(NOW + 3, abs=2) and watch.board.rtc.name == "ESP32 clock"


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28"])
def test_the_time_and_localtime_are_right_from_a_programs_first_line(started, board):
    main = b"import time\nfrom wristwake.watch import Watch\nnow, wall = Watch().clock.unix_s(), time.localtime()"
    sim, watch = started(board, settings={"utc_offset_min": -300}, files={"/main.py": main})
    watch.clock.set(NOW)
    if sim.hardware.rtc:
        sim.cpu.set_seconds(0)  # as a loss of power leaves it
    found = sim.run_main(3)
    assert found["now"] == pytest.approx(NOW + 1, abs=2) and found["wall"][:5] == (2028, 2, 29, 18, 59)


@pytest.mark.parametrize(
    ("board", "brightness"), [("t-watch-s3", 60), ("waveshare-s3-1.28", 60), ("m5stickc-plus2", 100)]
)
def test_a_face_is_drawn_as_each_second_begins(started, board, brightness):
    drawn = []

    def face(watch, canvas, blank):
        drawn.append((watch.clock.second(), sim.time_s))
        canvas.line(f"{drawn[-1][0]} s", 50)

    sim, watch = started(board, face, settings={"timeout_s": 60, "brightness": brightness})
    watch.clock.set(NOW + 20)
    sim.run_steps(watch, 0.3)
    watch.allow_sleep()
    watch.light()
    sim.run_steps(watch, 20)
    seconds, times_s = zip(*drawn[-18:], strict=True)
    assert [(second - seconds[0]) % 60 for second in seconds] == list(range(18)) and not watch.faults
    assert [later - earlier for earlier, later in pairwise(times_s)] == pytest.approx([1] * 17, abs=0.05)


NTPTIME = b"""
import machine
def settime():  # as the firmware's does, with the server's answer
    year, month, day, hour, minute, second, weekday = %r
    machine.RTC().datetime((year, month, day, weekday + 1, hour, minute, second, 0))
"""
NTP_FILES = {"/ntptime.py": NTPTIME % (gmtime(NOW)[:7],)}


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28"])
@pytest.mark.parametrize("error_s", [30, 4 * 3600, None])
def test_the_time_that_ntptime_sets_is_taken_up_and_outlives_a_reset(started, board, error_s):
    sim, watch = started(board, settings={"utc_offset_min": -300}, files=NTP_FILES)
    if error_s:
        watch.clock.set(NOW - error_s)
    sim.load("ntptime").settime()
    set_at_s = sim.time_s
    sim.run_steps(watch, 65)
    assert watch.clock.unix_s() == pytest.approx(NOW + sim.time_s - set_at_s, abs=2)
    assert sim.run_main(3)["watch"].clock.unix_s() == pytest.approx(NOW + sim.time_s - set_at_s, abs=3)


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28"])
def test_ntptime_may_set_the_time_before_the_watch_starts_and_later_fail(started, board):
    main = b"import ntptime\n%sfrom wristwake.watch import Watch\nwatch = Watch()"
    files = NTP_FILES | {"/main.py": main % b"ntptime.settime()\n"}
    sim, watch = started(board, settings={"utc_offset_min": -300}, files=files)
    watch.clock.set(NOW - 600)
    assert sim.run_main(3)["watch"].clock.unix_s() == pytest.approx(NOW + 2, abs=3)
    sim.storage.write("/main.py", main % b"")
    assert sim.run_main(3)["watch"].clock.unix_s() == pytest.approx(NOW + 5, abs=4)

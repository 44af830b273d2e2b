"""Alarms, and what else a program keeps through a sleep."""

import pytest

from companion.virtual.wearer import Wearer

MIDNIGHT = 1_800_057_600
PROGRAM = """
import machine
from wristwake.watch import Watch

watch = Watch()
first = machine.reset_cause() != machine.DEEPSLEEP_RESET
if first:
    %s
watch.memory["starts"] = watch.memory.get("starts", 0) + 1
watch.alarms.set("tea", %s)
rang = []
watch.on_alarm(lambda name: rang.append(name) or print("ring", name, watch.memory["starts"], watch.memory["slept"]))
watch.on_sleep(lambda: watch.memory.update(slept=True))
watch.on_second(lambda: first and watch.deep_sleep())
watch.run()
"""


def ring_times(sim, watch):
    times = []
    watch.on_alarm(lambda name: times.append((name, round(sim.time_s))))
    return times


@pytest.mark.parametrize(
    ("board", "setting", "when"),
    [
        ("t-watch-2020-v3", f"watch.clock.set({MIDNIGHT})", 'at="02:05"'),
        ("m5stickc-plus2", "pass", "in_s=300"),
        ("m5stickc-plus", f"watch.clock.set({MIDNIGHT})", "in_s=300"),
        ("waveshare-s3-1.28", f"watch.clock.set({MIDNIGHT})", 'at="02:05"'),
    ],
)
def test_an_alarm_ends_a_deep_sleep_and_finds_the_programs_memory(simulation, board, setting, when):
    main = (PROGRAM % (setting, when)).encode()
    sim = simulation(board, files={"/main.py": main}, settings={"utc_offset_min": 120})
    early = []
    sim.at(299, lambda: early.append(b"ring" in sim.hardware.serial.output))
    assert sim.run_main(308)["rang"] == ["tea"] and early == [False]
    assert b"ring tea 2 True" in sim.hardware.serial.output and "deepsleep" in sim.cpu.resets


def test_alarms_ring_through_light_sleep_and_setting_the_clock(started):
    sim, watch = started("m5stickc-plus", settings={"context": "off"})
    times = ring_times(sim, watch)
    watch.alarms.set("daily", at="00:01")
    watch.alarms.set("once", in_s=50)
    watch.alarms.set("never", in_s=40)
    watch.alarms.cancel("never")
    start_s = sim.time_s
    assert (watch.alarms.left_s("daily"), watch.alarms.left_s("once")) == (None, 50)
    sim.run_steps(watch, 10)
    watch.clock.set(MIDNIGHT)
    sim.run_steps(watch, 65)
    assert [name for name, _ in times] == ["once", "daily"]
    assert [at_s - start_s for _, at_s in times] == pytest.approx([50.5, 70.5], abs=1.5)
    assert watch.alarms.left_s("once") is None and watch.alarms.left_s("daily") == pytest.approx(86_395, abs=2)


@pytest.mark.parametrize(("change_min", "at"), [(60, "00:30"), (-60, "00:01")], ids=["skipped", "repeated"])
def test_a_daily_alarm_rings_once_across_a_change_of_zone(started, change_min, at):
    zone = {"next_offset_min": change_min, "next_offset_at_min": MIDNIGHT // 60 + 2, "context": "off"}
    sim, watch = started("m5stickc-plus", settings=zone)
    times = ring_times(sim, watch)
    watch.clock.set(MIDNIGHT + 55)
    watch.alarms.set("wake", at=at)
    sim.run_steps(watch, 70)
    assert len(times) == 1 and watch.alarms.left_s("wake") > 80_000


@pytest.mark.parametrize("when", [{}, {"at": "7"}, {"at": "24:00"}, {"in_s": -1}, {"at": "07:00", "in_s": 1}])
def test_a_bad_alarm_is_refused(started, when):
    with pytest.raises(ValueError, match=r"07:30|a week"):
        started()[1].alarms.set("wake", **when)


@pytest.mark.parametrize("value", [object(), "long" * 600], ids=["not JSON", "too long"])
def test_memory_that_would_be_lost_keeps_the_watch_running(started, value):
    sim, watch = started("m5stickc-plus")
    watch.memory["value"] = value
    with pytest.raises(ValueError, match=r"watch\.memory"):
        watch.deep_sleep()
    sim.run_steps(watch, 3)
    assert watch.sample_count > 50 and not watch.faults


@pytest.mark.parametrize(
    ("board", "program", "sleeps"),
    [
        ("m5stickc-plus", "watch = Watch()", True),
        ("t-watch-s3", "watch = Watch()", False),
        ("m5stickc-plus", "watch = Watch(face=lambda *_: None)", False),
        ("m5stickc-plus", "watch = Watch()\nwatch.on_glance([].clear)", False),
    ],
)
def test_unasked_deep_sleep_needs_a_sensor_that_wakes_and_no_program(simulation, board, program, sleeps):
    main = f"from wristwake.watch import Watch\n{program}\nwatch.run()"
    sim = simulation(board, files={"/main.py": main.encode()})
    watch = sim.run_main(3)["watch"]
    watch.allow_sleep()
    watch.screen.lit = False
    assert bool(watch.scheduler.may_deep_sleep()) == sleeps


@pytest.mark.parametrize("board", ["m5stickc-plus", "waveshare-s3-1.28"])
def test_the_look_that_picks_it_up_is_lit(simulation, board):
    main = b"""
import machine
from wristwake.watch import Watch
watch = Watch()
if machine.reset_cause() != machine.DEEPSLEEP_RESET:
    watch.deep_sleep()
watch.run()
"""
    sim = simulation(board, files={"/main.py": main})
    sim.at(20, lambda: sim.play(Wearer(1).look("standing", 3)[0]))
    sim.run_main(23)
    assert sim.hardware.screen.lit and 20 < sim.screen_log()[-1][0] < 22

import numpy as np
import pytest

from companion.boards import board_names
from companion.virtual.wearer import Wearer

NOON = 1_800_014_400  # 15 January 2027, UTC
ONE_OF_EACH_SENSOR = ["t-watch-s3", "waveshare-s3-1.28", "m5stickc-plus"]


def look(sim, watch, still_s=0):
    """Plays one look, and returns whether the screen lit in time."""
    wearer = Wearer(1)
    before = wearer.activity("standing", 2)
    if still_s:
        sim.play(before[:1])
        sim.run_steps(watch, still_s)
    samples, label = wearer.look("standing", 2)
    start_s = sim.play(np.concatenate([before, samples])) + 2
    sim.run_steps(watch, 3 + len(samples) / 25)
    return any(abs(on_s - start_s - label.in_view_s) < 1 for on_s, _ in sim.screen_log())


def record(watch, *hooks):
    heard = []
    for hook in hooks:
        getattr(watch, hook)(lambda *arguments, hook=hook: heard.append((hook, *arguments)))
    return heard


def wakes_a_second(sim, watch, seconds):
    before = sim.cpu.wakes
    sim.run_steps(watch, seconds)
    return (sim.cpu.wakes - before) / seconds


@pytest.mark.parametrize("board", board_names()[:-1])
def test_a_look_after_stillness_lights_the_screen_and_lowering_puts_it_out(started, board):
    sim, watch = started(board)
    heard = record(watch, "on_screen", "on_glance", "on_lower")
    assert look(sim, watch, still_s=40)
    assert heard == [("on_screen", True), ("on_glance",), ("on_screen", False), ("on_lower", False)]
    assert not sim.hardware.screen.lit and watch.faults == {}


@pytest.mark.parametrize(("board", "most"), [("t-watch-s3", 3), ("m5stickc-plus2", 3), ("m5stickc-plus", 1)])
def test_it_sleeps_only_thirty_seconds_after_boot_or_a_press(started, board, most):
    sim, watch = started(board)
    assert wakes_a_second(sim, watch, 29) == 0
    sim.run_steps(watch, 3)
    assert 0 < wakes_a_second(sim, watch, 20) <= most
    sim.at(sim.time_s + 0.2, sim.hardware.press)
    sim.run_steps(watch, 0.5)
    assert sim.hardware.screen.lit and wakes_a_second(sim, watch, 29) == 0
    assert not sim.hardware.screen.lit and wakes_a_second(sim, watch, 6) > 0


def test_plugging_in_native_usb_wakes_it_for_good(started):
    sim, watch = started()
    sim.run_steps(watch, 35)
    sim.at(36.01, lambda: sim.hardware.set_usb_power(True))
    sim.run_steps(watch, 2)
    assert watch.usb_powered and wakes_a_second(sim, watch, 40) == 0 and not sim.screen_log()
    sim.hardware.set_usb_power(False)
    assert wakes_a_second(sim, watch, 5) > 0


@pytest.mark.parametrize("board", ["t-watch-2020-v1", "waveshare-s3-1.28"])
def test_presses_in_a_row_are_counted(started, board):
    sim, watch = started(board)
    heard = record(watch, "on_button")
    for at_s in (2, 2.4, 2.8, 5):
        sim.at(at_s, sim.hardware.press)
    sim.run_steps(watch, 6)
    assert [presses for _, presses in heard] == [1, 2, 3, 1]


def test_a_press_at_boot_leads_to_the_repl(simulation):
    sim = simulation("m5stickc-plus")
    sim.at(1.2, sim.hardware.press)
    sim.run_main(40)
    assert b"stopped by a button" in sim.hardware.serial.output
    assert (sim.cpu.wakes, sim.cpu.resets) == (0, [])


def test_the_watchdog_ends_a_hang_but_not_a_stay_at_the_repl(simulation):
    sim = simulation()
    sim.at(5, lambda: sim.inject("i2c_hang"))
    sim.at(30, lambda: sim.hardware.serial.send(b"\x03"))
    sim.hardware.set_usb_power(True)
    watch = sim.run_main(300)["watch"]
    assert sim.cpu.resets == ["watchdog"] and watch.faults == {"watchdog": 1}
    assert sim.hardware.serial.output.endswith(b">>> ")


@pytest.mark.parametrize("board", ONE_OF_EACH_SENSOR)
@pytest.mark.parametrize(
    ("fault", "amount", "counted"),
    [("i2c_errors", 25, "i2c"), ("imu_stuck", 1, "imu_restart"), ("stall", 8000, "overflow")],
)
def test_faults_are_counted_and_outlived(started, board, fault, amount, counted):
    sim, watch = started(board)
    gaps = record(watch, "on_gap")
    sim.run_steps(watch, 1)
    first_s, first_sample = sim.time_s, watch.sample_count
    sim.inject(fault, amount)
    sim.run_steps(watch, 10)
    assert counted in watch.faults and gaps and watch.problem is None
    assert watch.sample_count - first_sample == pytest.approx(25 * (sim.time_s - first_s), abs=25)
    assert look(sim, watch)


def test_a_sensor_that_repeats_itself_is_restarted_once(started):
    sim, watch = started()
    sim.play(np.tile([0, 0, 1000], (25 * 1400, 1)))
    sim.run_steps(watch, 1300)
    assert watch.faults == {"imu_restart": 1}


def test_timers_cross_the_wrap_of_ticks(simulation):
    sim = simulation()
    sim.inject("tick_wrap", 10_000)
    watch = sim.load("wristwake.watch").Watch()
    watch.clock.set(NOON)
    assert wakes_a_second(sim, watch, 29) == 0 and look(sim, watch, still_s=5)
    assert watch.faults == {"tick_wrap": 1} and watch.clock.unix_s() == pytest.approx(NOON + sim.time_s, abs=2)


def test_callbacks_that_raise_or_dawdle_stop_nothing(started):
    sim, watch = started(face=lambda watch, canvas, blank: 1 / 0)
    watch.on_glance(lambda: [][0])
    heard = record(watch, "on_glance", "on_second")
    assert look(sim, watch) and ("on_glance",) in heard
    assert watch.faults["callback"] >= 2
    heard.clear()
    watch.on_batch(lambda *_: sim.advance(0.7))
    sim.run_steps(watch, 20)
    assert heard


def test_a_service_can_remove_itself(started):
    sim, watch = started()
    counts = []

    class Once:
        def on_batch(self, samples, count):
            counts.append(count)
            watch.remove_service(self)

    watch.add_service(Once())
    batches = record(watch, "on_batch")
    sim.run_steps(watch, 2)
    assert counts == [batches[0][2]] and len(batches) > 3


@pytest.mark.parametrize(("hours", "lights"), [("22:00-07:00", True), ("13:00-14:30", False), ("13:59-02:00", False)])
def test_quiet_hours_follow_the_wall_clock_and_spare_the_button(started, hours, lights):
    sim, watch = started(settings={"quiet_hours": hours, "utc_offset_min": 120})
    assert look(sim, watch)  # while the time is unknown
    watch.clock.set(NOON)
    assert look(sim, watch, still_s=2) == lights
    sim.hardware.press()
    sim.run_steps(watch, 0.5)
    assert sim.hardware.screen.lit


def test_unknown_axes_are_asked_for_and_not_guessed(started):
    sim, watch = started("m5stickc-plus", settings={"axes": ""})
    assert "Calibrate" in watch.screen.message and sim.hardware.screen.lit
    assert not look(sim, watch, still_s=12)
    watch.settings.update({"axes": "+x+y+z"})
    assert look(sim, watch, still_s=1)


@pytest.mark.parametrize("board", board_names())
def test_boards_are_detected_or_the_doubt_is_named(started, board):
    sim, watch = started(board, settings={"board": ""})
    if board in ("t-watch-2020-v1", "t-watch-2020-v3", "generic"):
        assert "companion settings" in watch.problem
        assert wakes_a_second(sim, watch, 35) == 0  # so that the companion can reach it
    else:
        assert (watch.board.name, watch.problem) == (board, None)


def test_the_wrong_board_is_a_problem_and_no_crash(started):
    sim, watch = started("m5stickc-plus", settings={"board": "t-watch-2020-v1"}, strict=False)
    sim.run_steps(watch, 5)
    assert "cannot set up t-watch-2020-v1" in watch.problem

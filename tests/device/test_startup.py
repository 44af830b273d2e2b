"""A first boot cannot lock anyone out, whichever part fails and however it does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.virtual.hardware.wiring import BOARDS
from shared_spec import startup

ALWAYS = 1000
WATCHES = [name for name in BOARDS if name != "generic"]
STAGES = {"draw": "first draw", "light": "first light"}
WHY = {"crash": "crashed", "hang": "hung", "brownout": "power failed"}
STEPPING = b"from wristwake.watch import Watch\nwatch = Watch()\nwhile True:\n    watch.step()\n    watch.rest()\n"


def has(board, part):
    wiring = BOARDS[board]
    chips = [chip[0].name for chip in wiring.others]
    return {"clock": "PCF8563" in chips, "touch": "FT6336" in chips or "CST816S" in chips}.get(part, True)


def keep_switched_on(sim, seconds):
    """The wearer of a Plus2 presses power whenever it has gone off."""
    if sim.hardware.board.hold_pin >= 0:
        for second in range(seconds):
            sim.at(sim.time_s + second, lambda: sim.hardware.off and sim.hardware.press("power"))


def reset_during(sim, stage, times):
    """Presses the reset button whenever the mark names this stage."""
    left = [times]

    def look():
        if left[0] and sim.flash.locate(startup.PATH).exists() and mark(sim)[0] == stage:
            left[0] -= 1
            sim.at(sim.time_s + 0.6, look)
            sim.hardware.stop("pin")
        sim.at(sim.time_s + 0.02, look)

    look()


def mark(sim):
    return startup.decode(sim.storage.read(startup.PATH))


def reset_at(sim, time_s, kind):
    sim.at(time_s, lambda: sim.hardware.stop(kind))


@pytest.mark.parametrize(
    "board, part, ending",
    [
        (board, part, list(WHY)[(row + column) % 3])
        for row, board in enumerate(WATCHES)
        for column, part in enumerate(["panel", "draw", "light", "clock", "touch"])
        if has(board, part)
    ],
)
def test_a_part_that_resets_the_watch_twice_is_left_out_and_the_sensor_runs(simulation, board, part, ending):
    sim = simulation(board, strict=False, usb_power=True)
    sim.inject(f"{part}_{ending}", ALWAYS)
    watch = sim.run_main(46 if ending == "hang" else 7)["watch"]
    assert len(sim.cpu.resets) == 2 and not sim.repl.crashes and watch.sample_count > 25
    ((stage, why),) = watch.board.left_out.items()
    assert stage == STAGES.get(part, part) and WHY[ending] in why
    assert bool(watch.board.panel) == (part in ("clock", "touch"))


@pytest.mark.parametrize("ending", WHY)
def test_a_plus2_on_its_battery_remembers_through_switching_off(simulation, ending):
    sim = simulation("m5stickc-plus2", strict=False)
    sim.inject("panel_" + ending, ALWAYS)
    keep_switched_on(sim, 50)
    watch = sim.run_main(50)["watch"]
    assert list(watch.board.left_out) == ["panel"] and watch.sample_count > 25


@pytest.mark.parametrize(
    "board, part", [(board, "sensor") for board in BOARDS] + [("t-watch-s3", "power"), ("m5stickc-plus", "power")]
)
def test_an_essential_part_stops_at_the_repl_and_stays_there(simulation, board, part):
    sim = simulation(board, usb_power=True, strict=False)
    sim.inject(part + "_crash", ALWAYS)
    sim.run_main(30)
    assert len(sim.cpu.resets) == 2 and not sim.repl.running and not sim.repl.crashes
    assert b"stopped before '%s'" % part.encode() in sim.hardware.serial.take_output()
    assert list(startup.given_up(mark(sim)[1])) == [part]


@pytest.mark.parametrize("main", [None, STEPPING], ids=["run", "step"])
def test_a_light_sleep_that_crashes_is_done_without(simulation, main):
    sim = simulation("t-watch-2020-v3", strict=False, files={"/main.py": main} if main else {})
    sim.inject("sleep_crash", ALWAYS)
    watch = sim.run_main(110)["watch"]
    assert len(sim.cpu.resets) == 2 and list(watch.board.left_out) == ["sleep"] and watch.sample_count > 35 * 25


def test_two_parts_are_left_out_one_after_the_other_under_a_makers_own_loop(simulation):
    sim = simulation(strict=False, files={"/main.py": STEPPING})
    sim.inject("panel_crash", ALWAYS)
    sim.inject("clock_brownout", ALWAYS)
    assert sorted(sim.run_main(10)["watch"].board.left_out) == ["clock", "panel"] and len(sim.cpu.resets) == 4


def test_one_reset_in_a_stage_is_forgotten(simulation):
    sim = simulation(strict=False)
    sim.inject("panel_crash", 1)
    assert not sim.run_main(5)["watch"].board.left_out and mark(sim) == ("", {})


def test_a_screen_lost_to_the_reset_button_is_back_at_the_next_press(simulation):
    sim = simulation(strict=False)
    reset_during(sim, "panel", times=2)
    assert list(sim.run_main(6)["watch"].board.left_out) == ["panel"]
    sim.cpu.restart("pin")
    assert sim.run_main(3)["watch"].board.panel and mark(sim) == ("", {})


@pytest.mark.parametrize("reset, crashes", [("power", 1), ("hard", 0), ("soft", 0)])
def test_only_a_power_on_tries_a_broken_part_again_and_only_once(simulation, reset, crashes):
    sim = simulation(strict=False)
    sim.inject("panel_crash", ALWAYS)
    reset_at(sim, 6, reset)
    assert list(sim.run_main(12)["watch"].board.left_out) == ["panel"] and len(sim.cpu.resets) == 3 + crashes


@pytest.mark.parametrize("after_s", [0.1, 0.3, 0.6, 0.9, 1.5])
def test_ctrl_c_leaves_no_mark_and_no_watchdog(simulation, after_s):
    sim = simulation(usb_power=True, strict=False)
    for _ in range(3):
        sim.at(sim.time_s + after_s, lambda: sim.hardware.serial.send(b"\x03"))
        sim.run_main(60)
        assert not sim.repl.running and mark(sim) == ("", {}) and not sim.cpu.resets


def test_a_makers_loop_feeds_the_watchdog_that_start_up_left(simulation):
    sim = simulation(files={"/main.py": STEPPING})
    sim.run_main(5)
    due_ms = sim.hardware.watchdog_due_ms
    sim.run_steps(sim.repl.globals["watch"], 5)
    assert sim.hardware.watchdog_due_ms > due_ms > 24 * 3_600_000


def test_a_boot_from_deep_sleep_writes_nothing(simulation):
    sim = simulation()
    sim.run_main(3)
    sim.flash.remove(startup.PATH)
    sim.cpu.reset_cause = sim.load("machine").DEEPSLEEP_RESET
    assert sim.run_main(3)["watch"].sample_count and not sim.flash.locate(startup.PATH).exists()


def test_a_full_flash_does_not_stop_the_watch(simulation):
    sim = simulation()
    sim.inject("full_filesystem")
    watch = sim.run_main(4)["watch"]
    assert watch.sample_count and watch.board.panel


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["panel", "crash"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["in", "resets", "panel"]), inner),
)


@given(st.binary() | st.builds(startup.encode, JSON, JSON))
def test_any_mark_can_be_read(text):
    stage, resets = startup.decode(text)
    assert isinstance(stage, str) and set(startup.given_up(resets)) <= set(resets)


@pytest.mark.parametrize("board", WATCHES)
def test_missing_parts_never_stop_the_sensor(simulation, board):
    sim = simulation(board)
    for part in ("clock", "touch", "panel"):
        sim.inject("no_" + part)
    watch = sim.run_main(5)["watch"]
    assert watch.sample_count > 25 and not watch.problem and not sim.cpu.resets
    # A touch chip with no reset line may only be asleep, and nothing can be read back from a panel.
    can_tell = {
        "clock": has(board, "clock"),
        "touch": board in ("t-watch-2020-v2", "t-watch-2020-v3", "waveshare-s3-1.28"),
    }
    assert watch.board.left_out == {part: f"the {part} chip does not answer" for part in can_tell if can_tell[part]}
    watch.clock.set(1_800_000_000)
    assert sim.run_main(3)["watch"].clock.unix_s() == pytest.approx(1_800_000_003, abs=2)


@pytest.mark.parametrize("board", WATCHES)
def test_a_panel_that_fails_later_is_a_fault_and_the_sensor_runs_on(started, board):
    sim, watch = started(board)
    sim.run_steps(watch, 2)
    before = watch.sample_count

    def fail(data):
        raise OSError("SPI")

    watch.board.panel.spi.write = fail
    sim.hardware.press()
    sim.run_steps(watch, 10)
    assert watch.sample_count - before > 230 and "SPI" in watch.last_error


def test_a_program_that_only_opens_the_board_is_never_rebooted(simulation):
    main = b"import time\nfrom wristwake.boards import open_board\nopen_board()\nwhile True: time.sleep(3600)"
    sim = simulation("generic", files={"/main.py": main})
    sim.run_main(12 * 86400)
    assert not sim.cpu.resets and sim.time_s == pytest.approx(12 * 86400)

import pytest

from companion.virtual.hardware.wiring import BOARDS

WITH_SCREEN = [name for name, wiring in BOARDS.items() if wiring.panel]
DIMMED_BY_A_RAIL = {"t-watch-2020-v2", "t-watch-2020-v3", "t-watch-s3", "m5stickc-plus"}


@pytest.mark.parametrize("board", WITH_SCREEN)
def test_the_light_is_steady_on_battery_at_every_brightness(started, board):
    sim, watch = started(board, settings={"timeout_s": 60, "axes": "+x+y+z"})
    sim.run_steps(watch, 32)  # after which it may sleep
    screen, levels, slept = sim.hardware.screen, [], []
    watch.show_message("Lit", 600)
    for percent in range(1, 101):
        watch.screen.set_brightness(percent)
        changes, asleep_ms = len(screen.light_log), sim.cpu.asleep_ms
        sim.run_steps(watch, 0.1)
        assert len(screen.light_log) == changes
        levels.append(screen.light)
        slept.append(sim.cpu.asleep_ms > asleep_ms)
    assert levels == sorted(levels) and 0 < levels[0] < levels[-1] / 2
    assert slept == [board in DIMMED_BY_A_RAIL] * 99 + [True]


@pytest.mark.parametrize("board", WITH_SCREEN)
def test_a_lighting_at_the_default_brightness_is_unbroken_and_sleep_follows_it(simulation, board):
    sim = simulation(board, settings={"axes": "+x+y+z"})
    marks = []
    sim.at(35, lambda: marks.append(len(sim.hardware.screen.light_log)))
    sim.at(44, lambda: marks.append(sim.cpu.asleep_ms))
    main = sim.storage.read("/main.py").replace(
        b"watch.run()",
        b"import time\nlit = []\n"
        b"watch.on_second(lambda: time.ticks_ms() > 36000 and not lit and lit.append(watch.light()))\nwatch.run()",
    )
    sim.storage.write("/main.py", main)
    sim.run_main(49)
    (on_ms, level), (off_ms, dark) = sim.hardware.screen.light_log[marks[0] :]
    assert level and not dark and off_ms - on_ms > 2000 and sim.cpu.asleep_ms - marks[1] > 3000


def test_light_sleep_under_pwm_shows_as_blinking(simulation):
    sim = simulation("t-watch-2020-v1", strict=False)
    sim.load("wristwake.watch").Watch().light()
    for _ in range(20):
        sim.load("machine").lightsleep(200)
    assert len(sim.screen_log()) > 5 and "blinks" in sim.hardware.rules.report()[0]

"""Presses, and what a program may do with them."""

import pytest


def press_at(sim, watch, *presses):
    """Each press is its time, and optionally the button and how many milliseconds it is held."""
    start_s = sim.time_s
    for at_s, *how in presses:
        sim.at(start_s + at_s, lambda how=how: sim.hardware.press(*how))
    sim.run_steps(watch, presses[-1][0] + 2)
    assert not watch.faults, watch.last_error


@pytest.mark.parametrize("board", ["t-watch-2020-v3", "t-watch-s3", "m5stickc-plus2", "generic"])
def test_a_long_press_is_a_press_and_then_a_hold(started, board):
    sim, watch = started(board)
    heard = []
    watch.on_button(heard.append)
    watch.on_hold(lambda: heard.append("hold"))
    press_at(sim, watch, (1,), (3, None, 1800), (6,))
    assert heard == [1, 1, "hold", 1] and watch.screen.lit


def test_a_program_hears_which_button_and_for_how_long(started):
    sim, watch = started("m5stickc-plus")
    heard = []
    watch.on_press(lambda *press: heard.append(press))
    press_at(sim, watch, (1, "a"), (1.4, "a"), (3, "b", 1500), (6, "power"), (8, "power", 1200))
    assert heard == [(0, 1, False), (0, 2, False), (1, 1, True), (2, 1, False), (2, 1, True)] and watch.screen.lit


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28"])
@pytest.mark.parametrize(("taken", "passed_on"), [((), [1, 2, 3]), ((3,), [1, 2]), ((1, 2), [1]), ((1, 2, 3), [])])
def test_a_press_that_is_taken_does_nothing_else(started, board, taken, passed_on):
    sim, watch = started(board)
    heard = []
    watch.on_button(heard.append)
    watch.on_press(lambda button, presses, long: presses in taken)
    press_at(sim, watch, (1,), (1.4,), (1.8,))
    assert heard == passed_on and watch.screen.lit == bool(passed_on) and sim.cpu.radio_on == (not taken)


def test_darkening_from_on_button_holds(started):
    sim, watch = started()
    watch.on_button(lambda presses: presses == 2 and watch.darken())
    press_at(sim, watch, (1,), (1.4,))
    assert len(sim.screen_log()) == 1 and not sim.hardware.screen.lit


def test_a_program_opens_and_closes_the_radio(started):
    sim, watch = started()
    assert watch.set_radio(True) and watch.set_radio(True) and sim.cpu.radio_on and watch.link.radio.may_pair
    assert not watch.set_radio(False) and not watch.set_radio(False) and not sim.cpu.radio_on


def test_vibrating_leaves_the_power_chip_as_it_was_and_has_a_limit(started):
    sim, watch = started("t-watch-2020-v2")
    before = bytes(sim.hardware.pmu.registers)
    assert watch.vibrate(duration_ms=300) and bytes(sim.hardware.pmu.registers) == before
    ((from_ms, until_ms),) = sim.hardware.buzzes
    assert until_ms - from_ms == pytest.approx(300, abs=2)
    with pytest.raises(ValueError, match="1 to 2000 ms"):
        watch.vibrate(60_000)

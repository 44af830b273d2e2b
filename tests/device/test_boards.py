"""Telling boards apart, and adding one."""

import pytest

from companion.boards import board_names
from companion.virtual.hardware.wiring import BOARDS
from shared_spec import settings_form

ALIKE = ["t-watch-2020-v1", "t-watch-2020-v3"]
OWN_BOARD = b"""
from wristwake.boards.board import Board
from wristwake.drivers.backlight import Backlight
from wristwake.drivers.gc9a01 import Gc9a01
from wristwake.drivers.qmi8658 import Qmi8658

def wire(board: Board) -> None:
    i2c = board.open_i2c(sda=6, scl=7)
    board.add_buttons(0, pull_up=True)
    board.backlight = Backlight(2)
    board.panel = Gc9a01(sck=10, mosi=11, cs=9, dc=8, reset=14, glass=(240, 240, 0, 0, 0x08))
    board.add_imu(Qmi8658(i2c, 0x6B), interrupt=3)
    board.axes = "-y-x-z"
"""


def candidates(sim):
    return sim.load("wristwake.boards.detect").candidates()


def test_the_watch_and_the_virtual_watch_know_the_same_boards():
    assert sorted(board_names()) == sorted(BOARDS)


@pytest.mark.parametrize("board", BOARDS)
def test_a_new_board_is_told_by_its_chips(simulation, board):
    assert candidates(simulation(board)) == (ALIKE if board in ALIKE else [] if board == "generic" else [board])


@pytest.mark.parametrize("board", ["t-watch-2020-v2", "t-watch-s3", "m5stickc-plus", "m5stickc-plus2"])
def test_it_needs_no_clock_chip(simulation, board):
    sim = simulation(board)
    sim.inject("no_clock")
    assert candidates(sim)[0] == board


def test_a_t_watch_s3_with_a_dead_bus_is_not_probed_further(simulation):
    sim = simulation("t-watch-s3")
    sim.inject("i2c_errors", 1000)
    assert candidates(sim) == []


@pytest.mark.parametrize("name", ["waveshare-s3-1.28", "waveshare-s3-1.28-no-touch"])
def test_a_t_watch_s3_named_as_a_waveshare_keeps_off_its_radio(simulation, name):
    assert "it is a t-watch-s3" in simulation("t-watch-s3").load("wristwake.boards").open_board(name).problem


def test_probing_the_radios_pins_breaks_a_rule(simulation):
    sim = simulation("t-watch-s3", strict=False)
    machine = sim.load("machine")
    machine.SoftI2C(sda=machine.Pin(6), scl=machine.Pin(7))
    assert len([rule for rule in sim.hardware.rules.report() if "LoRa" in rule]) == 2


def test_a_board_file_may_make_its_parts_without_stages(simulation):
    sim = simulation("waveshare-s3-1.28", files={"/lib/wristwake/boards/my_own.py": OWN_BOARD})
    watch = sim.load("wristwake.watch").Watch(sim.load("wristwake.boards").open_board("my-own"))
    watch.light()
    sim.run_steps(watch, 1)
    assert watch.sample_count and sim.hardware.screen.lit


@pytest.mark.parametrize("board", BOARDS)
def test_start_up_leaves_the_heap(simulation, board):
    sim = simulation(board)
    watch = sim.run_main(4)["watch"]
    kept = [name for name in sim.load("sys").modules if any(word in name for word in ("boards.", "stages", "startup"))]
    assert kept == ["wristwake.boards.board"] and not hasattr(watch.board, "add_imu")


@pytest.mark.parametrize("board", BOARDS)
def test_the_probes_leave_each_board_working_after_a_soft_reset(simulation, board):
    sim = simulation(board, settings={} if board in [*ALIKE, "generic"] else {"board": ""}, usb_power=True)
    sim.at(3, lambda: sim.hardware.stop("soft"))
    watch = sim.run_main(7)["watch"]
    assert watch.board.name == board and watch.sample_count and not watch.faults and not watch.board.left_out


def press_in_poses(simulation, poses):
    sim = simulation("t-watch-s3")
    watch = sim.load("wristwake.watch").Watch(sim.load("wristwake.boards").open_board(brightness=100))
    for pose in poses:
        sim.play(75 * [pose])
        sim.run_steps(watch, 3)
        sim.hardware.press()
        sim.run_steps(watch, 1)
    return watch, settings_form.decode(sim.storage.read(settings_form.PATH).decode())


def test_three_presses_confirm_built_in_axes(simulation):
    watch, stored = press_in_poses(simulation, [(50, 600, 800), (0, 0, 1000), (-100, 450, 880), (200, 800, 560)])
    assert stored == {"board": "t-watch-s3", "axes": "+y+x-z"} and watch.settings["axes"] and not watch.faults


@pytest.mark.parametrize("pose", [(600, 50, 800), (-600, 50, 800), (50, -600, 800), (50, 600, -800)])
def test_three_presses_give_away_wrong_axes(simulation, pose):
    watch, stored = press_in_poses(simulation, 3 * [pose])
    assert "calibrate" in watch.screen.message and "axes" not in stored


def test_presses_on_the_desk_or_with_the_arm_down_decide_nothing(simulation):
    watch, stored = press_in_poses(simulation, 3 * [(0, 0, 1000)] + 3 * [(-990, 100, 50)])
    assert watch.screen.message is None and "axes" not in stored

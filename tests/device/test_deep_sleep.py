import pytest

from companion.virtual.wearer import Wearer

MAIN = b"""
from wristwake.boards import open_board
board = open_board()
import machine
from wristwake.watch import Watch
watch = Watch(board)
if machine.reset_cause() != machine.DEEPSLEEP_RESET:
    watch.on_second(watch.deep_sleep)
with open("starts", "a") as file:
    file.write(".")
watch.run()
"""


def count_starts(sim):
    return len(sim.storage.read("/starts"))


@pytest.mark.parametrize(
    ("board", "within_s"),
    [("waveshare-s3-1.28", 2), ("m5stickc-plus", 2), ("t-watch-s3", 62), ("m5stickc-plus2", 62), ("generic", 62)],
)
def test_it_sleeps_on_the_table_and_starts_when_picked_up(simulation, board, within_s):
    sim = simulation(board, files={"/main.py": MAIN})
    starts = []
    sim.at(200, lambda: starts.append(count_starts(sim)))
    sim.at(200, lambda: sim.play(Wearer(0).activity("walking", 70)))
    sim.run_main(200 + within_s)
    assert starts == [1] and count_starts(sim) == 2
    assert set(sim.cpu.resets) == {"deepsleep"} and sim.cpu.asleep_ms > 190_000


@pytest.mark.parametrize("board", ["t-watch-2020-v3", "t-watch-s3", "waveshare-s3-1.28", "m5stickc-plus2"])
def test_a_button_ends_it_at_once_and_shows_the_time(simulation, board):
    sim = simulation(board, files={"/main.py": MAIN})
    sim.at(80, sim.hardware.press)
    sim.run_main(83)
    assert count_starts(sim) == 2 and sim.hardware.screen.lit


@pytest.mark.parametrize(("pin", "starts"), [(4, 2), (5, 1)], ids=["an RTC pin", "an ordinary pin"])
def test_a_button_with_no_resistor_of_its_own_never_ends_it_unpressed(simulation, pin, starts):
    sim = simulation("generic", settings={"button_pin": pin}, files={"/main.py": MAIN})
    sim.hardware.gpio.pads[pin].sources.append(lambda: 0 if 150 < sim.time_s < 151 else None)
    sim.at(150.5, lambda: None)  # the virtual chip looks at its pins when something happens
    sim.run_main(155)
    assert count_starts(sim) == starts and sim.cpu.asleep_ms > 140_000

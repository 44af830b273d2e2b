from pathlib import Path

import pytest

from companion.boards import board_names
from companion.virtual.wearer import Wearer

EXAMPLES = Path(__file__).parents[2] / "examples"


def play_two_looks(virtual_watch, example, board):
    watch = virtual_watch(board, speed=0, files={"/main.py": (EXAMPLES / example).read_bytes()}, usb_power=False)
    wearer = Wearer(1)
    watch.play(wearer.activity("standing", 4))
    for _ in range(2):
        watch.play(wearer.look("standing", 2)[0])
        watch.play(wearer.activity("standing", 4))
    assert b"Traceback" not in watch.console and b"wristwake:" not in watch.console
    return watch


@pytest.mark.parametrize(
    ("example", "board", "ending"),
    [
        ("callbacks.py", "t-watch-2020-v1", "glance lowered glance lowered"),
        ("own_loop.py", "m5stickc-plus2", "lit dark lit dark"),
        ("with_asyncio.py", "waveshare-s3-1.28", "look 1 look 2"),
        ("generic_board.py", "generic", "screen on screen off screen on screen off"),
        ("detector_alone.py", "generic", "screen on screen off screen on screen off"),
    ],
)
def test_examples_report_each_look(virtual_watch, example, board, ending):
    assert " ".join(play_two_looks(virtual_watch, example, board).console.decode().split()).endswith(ending)


def test_the_own_face_is_drawn(virtual_watch):
    picture = play_two_looks(virtual_watch, "own_face.py", "t-watch-s3").picture(even_if_dark=True).convert("RGB")
    assert any(red > 240 and 200 < green < 220 and blue < 110 for _, (red, green, blue) in picture.getcolors(9999))


@pytest.mark.parametrize("board", board_names())
def test_the_alarm_clock_turns_its_pages_and_rings_after_a_night_off_the_wrist(simulation, board):
    main = (EXAMPLES / "alarm_clock.py").read_bytes()
    sim = simulation(board, files={"/main.py": main})
    watch = sim.run_main(2.5)["watch"]
    watch.clock.set(1_800_057_600)  # midnight
    watch.settings.update({"alarm": "00:20"})
    set_at_s, seen = sim.time_s, {}

    def note(name):
        running = sim.repl.globals["watch"]
        seen[name] = running.screen.lit, running.memory.get("page")

    for at_s in (4, 5, 5.4, 5.8):  # light it, and then three presses, which are not the radio's
        sim.at(set_at_s + at_s, sim.hardware.press)
    sim.at(set_at_s + 7, lambda: note("paged"))
    # What the scheduler does after half an hour on the nightstand.
    sim.at(set_at_s + 8, lambda: (found := sim.repl.globals["watch"]).on_second(found.deep_sleep))
    # With no crystal, the virtual watch's clock loses half a percent in its sleep.
    due_s = set_at_s + (1200 if sim.hardware.rtc else 1206)
    sim.at(due_s + 5, lambda: note("ringing"))
    sim.at(due_s + 6, sim.hardware.press)
    watch = sim.run_main(due_s + 10 - sim.time_s)["watch"]
    assert seen == {"paged": (True, 1), "ringing": (True, 1)}
    assert "deepsleep" in sim.cpu.resets and not watch.faults and not sim.cpu.radio_on
    buzzes_s = [start_ms / 1000 - due_s for start_ms, _ in sim.hardware.buzzes]
    if board.startswith(("t-watch", "m5")):
        assert 3 <= len(buzzes_s) <= 8 and -1 < buzzes_s[0] < 3 and buzzes_s[-1] < 6.5
    else:
        assert not buzzes_s

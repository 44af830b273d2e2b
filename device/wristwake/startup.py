"""The first picture, and the moment at boot in which a button leads to the REPL."""

from time import sleep_ms  # type: ignore[attr-defined]

import esp32
import machine

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.chip import DOWN
from wristwake.stages import attempt, persist
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.watch import Watch

_OFFER_MS = const(1000)
_POLL_MS = const(20)

unload("stages")


def finish(watch: "Watch") -> None:
    board = watch.board
    if board.panel and machine.reset_cause() != machine.DEEPSLEEP_RESET:
        _use_screen(watch, "first draw", watch.screen.canvas.clear)
    if watch.problem or not watch.calibrated:
        _use_screen(watch, "first light", watch.show_message, watch.problem or "Calibrate me:\ncompanion calibrate", 10)
    if board.buttons and board.axes and not watch.settings["axes"]:
        from wristwake.axes_check import AxesCheck

        unload("axes_check")
        watch.add_service(AxesCheck(watch))
    if not hasattr(esp32, "wake_on_ext0"):
        from wristwake.usb_host import start

        start(watch)
    for stage, why in board.left_out.items():
        print("wristwake: left out '%s': %s" % (stage, why))


def repl_wanted(watch: "Watch") -> bool:
    board = watch.board
    message = watch.screen.message
    _use_screen(watch, "first light", watch.show_message, "Wristwake\npress now for the REPL", 10)
    released = False  # the press that switched the board on does not count
    for _ in range(_OFFER_MS // _POLL_MS):
        try:
            pressed = any(not line.value() and board.is_press(line) == DOWN for line in board.buttons)
        except OSError:
            pressed = False
        if pressed and released:
            print("wristwake: stopped by a button; reset to start it")
            watch.show_message("REPL\nreset to start")
            return True
        released = not pressed
        sleep_ms(_POLL_MS)
    watch.show_message(message, 10)
    return False


def _use_screen(watch: "Watch", stage: str, function: "Any", *arguments: "Any") -> None:
    # The only chip that can fail to answer here is the power chip, where it feeds the backlight.
    if not attempt(watch.board, stage, persist, "power", lambda: function(*arguments)):
        watch.board.panel = None

"""Puts a Watch together, greets the wearer, and offers the REPL. Unloaded once the loop runs."""

import os
from time import sleep_ms  # type: ignore[attr-defined]

import esp32
import machine

from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.drivers.chip import DOWN
from wristwake.stages import attempt, persist
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.boards.board import Board
    from wristwake.screen import Face
    from wristwake.watch import Watch

_OFFER_MS = const(1000)
_POLL_MS = const(20)

unload("stages")


def start(watch: "Watch", face: "Face | None") -> None:
    from wristwake.buttons import Buttons
    from wristwake.clock import Clock
    from wristwake.link import Link
    from wristwake.parts import apply_settings, load_models
    from wristwake.sampler import Sampler
    from wristwake.screen import Screen

    unload("parts")
    board = watch.board
    watch._watchdog = machine.WDT(timeout=board.watchdog_ms) if board.watchdog_ms else None
    watch.imu, watch.problem, watch.settings = board.imu, board.problem, board.settings
    watch.settings.on_failure = watch.fault
    watch.parts, watch.kept, watch.model_state = {}, (), (0, "")
    watch.scheduler = watch.journal = watch.diary = watch.recorder = watch.pedometer = watch.steps = None
    watch.sample_count, watch.battery_percent = 0, -1
    watch.loses_nothing = watch.usb_powered = False
    watch.buttons = Buttons(watch)
    watch.clock = Clock(board, _zone_of_system_clock())
    watch.clock.heed_ntp(True)
    watch.screen = Screen(watch)
    watch.screen.canvas, watch.screen.face = _canvas_and_face(board, face)
    watch.link = Link(watch)
    watch.add_service(watch.link)
    if not attempt(board, "models", load_models, watch):
        attempt(board, "shipped models", load_models, watch)
    for name, problem in (("board", board.problem), ("settings", watch.settings.problem)):
        if problem:
            watch.fault(name, problem)
    if machine.reset_cause() == machine.WDT_RESET:
        watch.fault("watchdog")
    watch.sampler = Sampler(watch.imu, watch.glance, watch.screen)
    attempt(board, "sensor", watch.start_sensor)
    _finish_rotation()
    apply_settings(watch)
    _resume_plan(watch)
    _greet(watch)


# False if the wearer asks for the REPL.
def may_run(watch: "Watch") -> bool:
    watch.loses_nothing = watch.imu.can_doze and not _has_program(watch)
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        # A look that began with the pick-up is over before the detector has started, so the pick-up counts as one.
        reason = machine.wake_reason()
        if reason != machine.TIMER_WAKE and (reason != machine.EXT0_WAKE or watch.configure_glance()):
            watch.light()
    elif watch.board.buttons:
        return not _repl_wanted(watch)
    return True


def first_sleep(watch: "Watch") -> bool:
    return attempt(watch.board, "sleep", machine.lightsleep, watch.imu.sleep_ms)


# Whether the loop calls any code but Wristwake's own. Only such code can have variables that a deep sleep would lose.
def _has_program(watch: "Watch") -> bool:
    link = watch.link
    called: list[object] = [watch, watch.screen.face] + link.carriers + link.listeners  # type: ignore[operator]
    called += [entry[0] for entries in watch.hooks.values() for entry in entries]
    homes = [getattr(type(each), "__module__", "") for each in called if each is not None]
    return bool(watch.kept or link.commands or [home for home in homes if not home.startswith("wristwake.")])


def _canvas_and_face(board: "Board", face: "Face | None") -> "tuple[Any, Any]":
    if not board.panel:
        return None, face
    from wristwake.canvas import Canvas

    if face is None:
        from wristwake.face import ClockFace

        face = ClockFace()
    return Canvas(board.panel), face


def _zone_of_system_clock() -> int:
    try:
        with open(DATA_FOLDER + "/clock-zone") as file:
            return int(file.read())
    except (OSError, ValueError):
        return 0


def _names(folder: str) -> "list[str]":
    try:
        return os.listdir(DATA_FOLDER + folder)
    except OSError:
        return []


def _finish_rotation() -> None:
    if [name for name in _names("/journal") if "-" in name]:
        from wristwake.journal_rotation import count_dropped

        count_dropped(DATA_FOLDER + "/journal")


def _resume_plan(watch: "Watch") -> None:
    names = _names("/plan")
    if names:
        try:
            from wristwake.recorder import Recorder

            Recorder(watch, int(names[0]))
        except Exception as error:
            watch.fault("plan", error)


def _greet(watch: "Watch") -> None:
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


def _repl_wanted(watch: "Watch") -> bool:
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

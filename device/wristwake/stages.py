"""Runs each risky step of start-up under a mark on flash and a watchdog, so that none can reset the watch for ever.

The mark is a file because RTC memory outlives neither the reset pin nor a loss of power. A boot from deep sleep writes
nothing: should it crash, the next boot is of another kind.
"""

import os
from errno import ENODEV

import machine

from shared_spec import startup as mark
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.boards.board import Board

_STAGE_MS = const(20_000)
_TRIES = const(3)

unload("shared_spec.startup")  # it leaves the heap with this module


# Counts the reset that left a mark behind. Returns each stage that has been given up, and why.
def review() -> "dict[str, str]":
    stage, resets = _read()
    reset = machine.reset_cause()
    if stage:
        # The firmware reports a panic as a hard reset, and a brown-out or the reset button as a power-on.
        if reset not in (machine.SOFT_RESET, machine.DEEPSLEEP_RESET):
            cause = {machine.HARD_RESET: "crash", machine.WDT_RESET: "hang"}.get(reset, "power")
            resets[stage] = [resets[stage][0] + 1 if stage in resets else 1, cause]
        _write("", resets)
    elif resets and reset == machine.PWRON_RESET:
        for entry in resets.values():
            entry[0] = mark.MOST_RESETS - 1  # one more try
        _write("", resets)
    return mark.given_up(resets)


# Returns False if the stage is left out, and `board.left_out` then says why. An essential stage raises instead.
def attempt(board: "Board", stage: str, function: "Any", *arguments: "Any") -> bool:
    essential = stage in mark.ESSENTIAL
    if stage in board.left_out:
        if essential:
            # No `except Exception` catches this one, and unlike SystemExit it does not start main.py again.
            reason = "wristwake: stopped before '%s': %s. Run `companion doctor`"
            raise KeyboardInterrupt(reason % (stage, board.left_out[stage]))
        return False
    outer_stage, resets = _read()
    outer_ms = board.watchdog_ms
    try:
        _write(stage, resets)
        _set_watchdog(board, _STAGE_MS)
        function(*arguments)
        return True
    except Exception as error:
        if essential:
            raise
        board.left_out[stage] = (str(error) if isinstance(error, OSError) else repr(error))[:80]
        return False
    finally:  # on Ctrl-C too
        _set_watchdog(board, outer_ms)
        resets = _read()[1]
        resets.pop(stage, None)
        _write(outer_stage, resets)


# One failed transfer must not cost a part.
def persist(part: str, function: "Any") -> None:
    for tries_left in range(_TRIES - 1, -1, -1):
        try:
            function()
            return
        except OSError as error:
            if not tries_left:
                raise OSError("the %s chip does not answer" % part) if ENODEV in error.args else error


def _set_watchdog(board: "Board", timeout_ms: int) -> None:
    if board.watchdog_ms:  # a guest has none, and leaves its host's alone
        board.watchdog_ms = timeout_ms
        machine.WDT(timeout=timeout_ms).feed()


def _read() -> "tuple[str, dict[str, Any]]":
    try:
        with open(mark.PATH, "rb") as file:
            return mark.decode(file.read(1024))
    except OSError:
        return "", {}


# littlefs replaces a file's content at once, when it is closed.
def _write(stage: str, resets: "dict[str, Any]") -> None:
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        return
    for _ in range(2):
        try:
            with open(mark.PATH, "w") as file:
                file.write(mark.encode(stage, resets))
            return
        except OSError:
            try:
                os.mkdir(mark.PATH[: mark.PATH.rindex("/")])
            except OSError:
                return  # a full flash must not stop the watch

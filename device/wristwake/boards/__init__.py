"""Each board is one module: a comment that declares it, and a function wire(board)."""

import machine

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.boards.board import Board

_DAY_MS = const(86_400_000)


# A board that cannot be set up comes back with `problem`, so that the link can still report it.
# Keywords override stored settings: open_board("generic", sda_pin=8, scl_pin=9).
def open_board(name: str = "", **overrides: object) -> "Board":
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        from wristwake.deep_sleep import resume

        resume()
    from wristwake.boards.wiring import assemble

    board = assemble(name, overrides)
    # Start-up's watchdog cannot be stopped, only set to 11 days, and the program may never run a Watch to feed it.
    watchdog = machine.WDT(timeout=board.watchdog_ms)
    machine.Timer(-1).init(period=_DAY_MS, callback=lambda _: watchdog.feed())
    return board

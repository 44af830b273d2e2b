"""Each board is one module: a comment that declares it, and a function wire(board)."""

import machine

from shared_spec.portable import TYPE_CHECKING
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.boards.board import Board


# A board that cannot be set up comes back with `problem`, so that the link can still report it.
# Keywords override stored settings: open_board("generic", sda_pin=8, scl_pin=9).
def open_board(name: str = "", **overrides: object) -> "Board":
    if machine.reset_cause() == machine.DEEPSLEEP_RESET:
        from wristwake.deep_sleep import resume

        resume()
    from wristwake.boards.wiring import assemble

    board = assemble(name, overrides)
    unload("boards.wiring", "drivers.identities", "drivers.touch", "deep_sleep", "stages")
    return board

"""LilyGo T-Watch 2020 V3."""

from wristwake.boards import t_watch_2020_v1
from wristwake.boards.wiring import Wiring
from wristwake.drivers.touch import reset_touch


def wire(board: Wiring) -> None:
    reset_touch(14)
    t_watch_2020_v1.wire(board, backlight=15, axes="-y-x-z")

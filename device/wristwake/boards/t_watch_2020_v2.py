"""LilyGo T-Watch 2020 V2."""

from wristwake.boards import t_watch_2020_v1
from wristwake.boards.wiring import Wiring


def wire(board: Wiring) -> None:
    # LDO2 feeds the backlight, LDO3 the panel and the touch chip, and EXTEN is the touch chip's reset line.
    t_watch_2020_v1.wire(board, backlight=25, axes="+y+x-z", rails=0x45)

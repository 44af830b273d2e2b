"""LilyGo T-Watch 2020 V2.

From Xinyuan-LilyGO/TTGO_TWatch_Library, src/board/twatch2020_v2.h, src/TTGO.h and docs/watch_2020_v2.md.
"""

from shared_spec.portable import TYPE_CHECKING

from ..small_chips import Drv2605, Ft6336, Pcf8563
from .t_watch_2020_v1 import TWatch2020V1

if TYPE_CHECKING:
    from typing import Any


class TWatch2020V2(TWatch2020V1):
    axes = "+y +x -z"
    # EXTEN, among the touch chip's rails here, is its reset line.
    others: "Any" = ((Pcf8563, 0x51, (21, 22), 0), (Drv2605, 0x5A, (21, 22), 0), (Ft6336, 0x38, (23, 32), 0x41))
    backlight, motor = 25, -1
    panel_rails, unused_rails = 0x40, 0x08


FAKES = {"t-watch-2020-v2": TWatch2020V2}

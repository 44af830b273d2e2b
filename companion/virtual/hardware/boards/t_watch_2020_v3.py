"""LilyGo T-Watch 2020 V3.

From Xinyuan-LilyGO/TTGO_TWatch_Library, src/board/twatch2020_v3.h, src/TTGO.h and docs/watch_2020_v3.md.
"""

from .t_watch_2020_v1 import TWatch2020V1


class TWatch2020V3(TWatch2020V1):
    axes = "-y -x -z"
    backlight, touch_reset = 15, 14
    panel_rails, unused_rails = 0, 0x08


FAKES = {"t-watch-2020-v3": TWatch2020V3}

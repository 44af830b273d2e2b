"""LilyGo T-Watch 2020 V2."""

# /// board
# name = "t-watch-2020-v2"
# firmware = "ESP32_GENERIC-SPIRAM"
# buttons = ["side"]
#
# [detection]
# chip = "ESP32"
# i2c = [21, 22]
# all_of = [[0x35, 0x03, 0x41], [0x5A]]  # an AXP202, and the haptic driver that the V1 and V3 lack
#
# [energy]
# sensor = "bma423"
# psram_mb = 8
# battery_mah = 350
# sleep_ma = 2.5
# deep_sleep_ma = 1.7
# lit_ma = 67
# ///

from wristwake.boards import t_watch_2020_v1
from wristwake.boards.wiring import Wiring


def wire(board: Wiring) -> None:
    # LDO2 feeds the backlight, LDO3 the panel and the touch chip, and EXTEN is the touch chip's reset line.
    t_watch_2020_v1.wire(board, backlight=25, axes="+y+x-z", rails=0x45)
    board.motor = "drv2605", 0x5A

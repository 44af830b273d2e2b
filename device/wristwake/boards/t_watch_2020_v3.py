"""LilyGo T-Watch 2020 V3."""

# /// board
# name = "t-watch-2020-v3"
# firmware = "ESP32_GENERIC-SPIRAM"
# buttons = ["side"]
#
# [detection]
# chip = "ESP32"
# i2c = [21, 22]
# all_of = [[0x35, 0x03, 0x41]]  # an AXP202
# none_of = [[0x5A]]  # the V2's haptic driver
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
from wristwake.drivers.touch import reset_touch


def wire(board: Wiring) -> None:
    reset_touch(14)
    t_watch_2020_v1.wire(board, backlight=15, axes="-y-x-z")

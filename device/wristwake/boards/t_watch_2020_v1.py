"""LilyGo T-Watch 2020 V1, and what the V2 and V3 have in common with it."""

# /// board
# name = "t-watch-2020-v1"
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
# lit_ma = 65
# ///

from wristwake.boards.wiring import Wiring
from wristwake.drivers.axp202 import Axp202
from wristwake.drivers.backlight import Backlight
from wristwake.drivers.bma423 import Bma423
from wristwake.drivers.pcf8563 import Pcf8563
from wristwake.drivers.st7789 import St7789
from wristwake.drivers.touch import sleep_ft6336


def wire(board: Wiring, backlight: int = 12, axes: str = "-x+y-z", rails: int = 0x04) -> None:
    is_v1 = backlight == 12  # its backlight's rail also feeds the panel, and its touch chip has no reset line
    i2c = board.open_i2c(sda=21, scl=22)
    board.power = board.start("power", Axp202, i2c, rails)
    board.add_buttons(key=35)
    board.backlight = board.start("backlight", Backlight, backlight, rail=None if is_v1 else board.power)
    glass = (240, 240, 0, 80, 0xC0)
    board.panel = board.start("panel", St7789, sck=18, mosi=19, cs=5, dc=27, reset=None, glass=glass)
    board.rtc = board.start("clock", Pcf8563, i2c)
    board.add_imu(Bma423(i2c), interrupt=39)
    board.axes = axes
    board.rest_touch(sleep_ft6336, 23, 32, was_reset=not is_v1)
    board.motor = "motor", 4

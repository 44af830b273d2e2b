"""LilyGo T-Watch S3."""

# /// board
# name = "t-watch-s3"
# firmware = "ESP32_GENERIC_S3-SPIRAM_OCT"
# buttons = ["side"]
#
# [detection]
# chip = "ESP32-S3"
# i2c = [10, 11]
# any_of = [[0x34, 0x03, 0x4A], [0x19, 0x00, 0x13], [0x19, 0x00, 0x16]]  # its AXP2101 or its sensor
# driven_pins = [6, 7, 9]  # by its LoRa radio
#
# [energy]
# sensor = "bma423"
# psram_mb = 8
# battery_mah = 470
# sleep_ma = 2.38
# deep_sleep_ma = 0.5
# lit_ma = 67
# ///

from wristwake.boards.wiring import Wiring
from wristwake.drivers.axp2101 import Axp2101
from wristwake.drivers.backlight import Backlight
from wristwake.drivers.bma423 import Bma423
from wristwake.drivers.pcf8563 import Pcf8563
from wristwake.drivers.st7789 import St7789
from wristwake.drivers.touch import sleep_ft6336


def wire(board: Wiring) -> None:
    i2c = board.open_i2c(sda=10, scl=11)
    board.power = board.start("power", Axp2101, i2c)
    board.add_buttons(key=21, pull_up=True)
    board.backlight = board.start("backlight", Backlight, 45, rail=board.power)
    glass = (240, 240, 0, 80, 0xC0)
    board.panel = board.start("panel", St7789, sck=18, mosi=13, cs=12, dc=38, reset=None, glass=glass)
    board.rtc = board.start("clock", Pcf8563, i2c)
    board.add_imu(Bma423(i2c), interrupt=14)
    board.axes = "+y+x-z"
    board.rest_touch(sleep_ft6336, 39, 40, was_reset=False)
    board.motor = "drv2605", 0x5A

"""M5StickC Plus2. Its axes on the wrist depend on the strap, and its sensor has no interrupt line."""

# /// board
# name = "m5stickc-plus2"
# firmware = "ESP32_GENERIC-SPIRAM"
# buttons = ["front", "side", "power"]
#
# [detection]
# chip = "ESP32"
# i2c = [21, 22]
# all_of = [[0x68, 0x75, 0x19]]  # an MPU6886
# none_of = [[0x34], [0x35]]  # no power chip
#
# [energy]
# sensor = "mpu6886"
# psram_mb = 2
# battery_mah = 200
# sleep_ma = 1.8
# deep_sleep_ma = 1
# lit_ma = 82
# ///

from machine import Pin

from wristwake.boards.wiring import Wiring
from wristwake.drivers.backlight import Backlight
from wristwake.drivers.mpu6886 import Mpu6886
from wristwake.drivers.pcf8563 import Pcf8563
from wristwake.drivers.st7789 import St7789


def wire(board: Wiring) -> None:
    Pin(4, Pin.OUT, value=1, hold=True)  # first, or the board turns off when its power button is let go
    i2c = board.open_i2c(sda=21, scl=22)
    board.add_buttons(37, 39, 35)
    board.add_battery_divider(38, ratio=2)
    board.backlight = board.start("backlight", Backlight, 27, pwm_hz=256, least_percent=16)  # its switch is slow
    glass = (135, 240, 52, 40, 0x00)
    board.panel = board.start("panel", St7789, sck=13, mosi=15, cs=5, dc=14, reset=12, glass=glass)
    board.rtc = board.start("clock", Pcf8563, i2c)
    board.add_imu(Mpu6886(i2c))
    board.motor = "buzzer", 2

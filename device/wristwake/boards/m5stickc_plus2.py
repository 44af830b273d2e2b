"""M5StickC Plus2. Its axes on the wrist depend on the strap, and its sensor has no interrupt line."""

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

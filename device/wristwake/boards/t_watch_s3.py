"""LilyGo T-Watch S3."""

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

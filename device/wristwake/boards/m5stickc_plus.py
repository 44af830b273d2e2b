"""M5StickC Plus. Its axes on the wrist depend on the strap."""

# /// board
# name = "m5stickc-plus"
# firmware = "ESP32_GENERIC"
# baud = 500000  # its bridge cannot do 460800
# buttons = ["front", "side", "power"]
#
# [detection]
# chip = "ESP32"
# i2c = [21, 22]
# all_of = [[0x68, 0x75, 0x19], [0x34, 0x03, 0x03]]  # an MPU6886 and an AXP192
#
# [energy]
# sensor = "mpu6886"
# psram_mb = 0
# battery_mah = 120
# sleep_ma = 5
# deep_sleep_ma = 4.2
# lit_ma = 82
# check_ms = 0  # motion wakes it
# ///

from wristwake.boards.wiring import Wiring
from wristwake.drivers.axp192 import Axp192
from wristwake.drivers.mpu6886 import Mpu6886
from wristwake.drivers.pcf8563 import Pcf8563
from wristwake.drivers.st7789 import St7789


def wire(board: Wiring) -> None:
    i2c = board.open_i2c(sda=21, scl=22)
    board.power = board.backlight = board.start("power", Axp192, i2c)
    board.add_buttons(37, 39, key=35)
    glass = (135, 240, 52, 40, 0x00)
    board.panel = board.start("panel", St7789, sck=13, mosi=15, cs=5, dc=23, reset=18, glass=glass)
    board.rtc = board.start("clock", Pcf8563, i2c)
    board.add_imu(Mpu6886(i2c, shared_line=True))
    board.imu.use_interrupt()  # on the key's line
    board.motor = "buzzer", 2

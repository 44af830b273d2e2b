"""Waveshare ESP32-S3-LCD-1.28, and what the one with touch has in common with it. No source gives their axes."""

# /// board
# name = "waveshare-s3-1.28-no-touch"
# firmware = "ESP32_GENERIC_S3"
# reads_charger = true  # when no cell is plugged in
#
# [detection]
# chip = "ESP32-S3"
# i2c = [6, 7]
# any_of = [[0x6B, 0x00, 0x05], [0x6A, 0x00, 0x05]]  # a QMI8658
# reset_pin = 13  # the touch chip answers only just after a reset or a touch
# none_of = [[0x15]]
#
# [energy]
# sensor = "qmi8658"
# psram_mb = 2
# battery_mah = 400
# sleep_ma = 2
# deep_sleep_ma = 0.5
# lit_ma = 75
# ///

from machine import SPI, Pin

from wristwake.boards.probe import is_t_watch_s3
from wristwake.boards.wiring import Wiring
from wristwake.drivers.backlight import Backlight
from wristwake.drivers.gc9a01 import Gc9a01
from wristwake.drivers.qmi8658 import Qmi8658


# The sensor's lines, 47 and 48, are not RTC pins, so a timer wakes the CPU.
def wire(board: Wiring, backlight: int = 40, reset: int = 12, interrupt: "int | None" = None) -> None:
    if is_t_watch_s3():  # these pins would be driven against its LoRa radio
        raise OSError("it is a t-watch-s3; name it with `companion settings board=t-watch-s3`, then reset")
    # That probe took the panel's pins. An SPI bus that outlived a soft reset takes them back only if it was closed.
    SPI(1, sck=Pin(10), mosi=Pin(11), miso=None).deinit()
    i2c = board.open_i2c(sda=6, scl=7)
    board.add_buttons(0, pull_up=True)
    board.add_battery_divider(1, ratio=3)
    board.backlight = board.start("backlight", Backlight, backlight)
    glass = (240, 240, 0, 0, 0x08)
    board.panel = board.start("panel", Gc9a01, sck=10, mosi=11, cs=9, dc=8, reset=reset, glass=glass)
    board.add_imu(Qmi8658(i2c, 0x6B if 0x6B in i2c.scan() else 0x6A), interrupt)

"""Waveshare ESP32-S3-Touch-LCD-1.28."""

# /// board
# name = "waveshare-s3-1.28"
# firmware = "ESP32_GENERIC_S3"
# reads_charger = true  # when no cell is plugged in
#
# [detection]
# chip = "ESP32-S3"
# i2c = [6, 7]
# any_of = [[0x6B, 0x00, 0x05], [0x6A, 0x00, 0x05]]  # a QMI8658
# reset_pin = 13  # the touch chip answers only just after a reset or a touch
# all_of = [[0x15]]
#
# [energy]
# sensor = "qmi8658"
# psram_mb = 2
# battery_mah = 400
# sleep_ma = 2
# deep_sleep_ma = 0.5
# lit_ma = 75
# check_ms = 0  # motion wakes it
# ///

from wristwake.boards import waveshare_s3_1_28_no_touch
from wristwake.boards.wiring import Wiring
from wristwake.drivers.touch import reset_touch, sleep_cst816


def wire(board: Wiring) -> None:
    waveshare_s3_1_28_no_touch.wire(board, backlight=2, reset=14, interrupt=3)  # INT2: INT1's pin also drives a MOSFET
    if board.settings["touch"] == "on":
        reset_touch(13)
    board.rest_touch(sleep_cst816, board.i2c, 13)

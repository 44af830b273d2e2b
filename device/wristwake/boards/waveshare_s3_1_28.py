"""Waveshare ESP32-S3-Touch-LCD-1.28."""

from wristwake.boards import waveshare_s3_1_28_no_touch
from wristwake.boards.wiring import Wiring
from wristwake.drivers.touch import reset_touch, sleep_cst816


def wire(board: Wiring) -> None:
    waveshare_s3_1_28_no_touch.wire(board, backlight=2, reset=14, interrupt=3)  # INT2: INT1's pin also drives a MOSFET
    if board.settings["touch"] == "on":
        reset_touch(13)
    board.rest_touch(sleep_cst816, board.i2c, 13)

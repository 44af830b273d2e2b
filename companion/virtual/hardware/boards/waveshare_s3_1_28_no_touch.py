"""Waveshare ESP32-S3-LCD-1.28.

From adafruit/circuitpython, ports/espressif/boards/waveshare_esp32_s3_lcd_1_28/pins.c.
"""

from shared_spec.portable import TYPE_CHECKING

from .waveshare_s3_1_28 import Waveshare

if TYPE_CHECKING:
    from typing import Any


class WaveshareNoTouch(Waveshare):
    imu_lines = {47: 1, 48: 2}
    others: "Any" = ()
    panel_reset, backlight, touch_reset = 12, 40, -1


FAKES = {"waveshare-s3-1.28-no-touch": WaveshareNoTouch}

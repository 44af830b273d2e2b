"""LilyGo T-Watch S3.

From Xinyuan-LilyGO/TTGO_TWatch_Library, branch t-watch-s3, src/utilities.h; Xinyuan-LilyGO/LilyGoLib,
src/LilyGoWatchS3.cpp and docs/hardware/lilygo-t-watch-s3.md.
"""

from shared_spec.portable import TYPE_CHECKING

from ..axp import Axp2101
from ..small_chips import Drv2605, Ft6336, Pcf8563
from ..socs import Esp32S3
from .t_watch_2020_v1 import TWatch2020V1

if TYPE_CHECKING:
    from typing import Any


class TWatchS3(TWatch2020V1):
    soc = Esp32S3
    machine = "Generic ESP32S3 module with Octal-SPIRAM with ESP32S3"
    build = "ESP32_GENERIC_S3-SPIRAM_OCT"
    native_usb = True
    i2c = (10, 11)
    axes = "+y +x -z"
    imu_lines = {14: 1}
    pmu = (Axp2101, 0x34, 21)
    others: "Any" = ((Pcf8563, 0x51, i2c, 0), (Drv2605, 0x5A, i2c, 0), (Ft6336, 0x38, (39, 40), 0x04))
    buttons = {"power": None, "boot": 0}
    pulled_up: "Any" = (0,)  # 21 has only 47 kilohms to 1.8 V, which does not read as high
    pulled_down = (14,)
    radio_outputs = (6, 7, 9)  # DIO3, BUSY and DIO1
    spi = (18, 13)
    chip_select, data_command, backlight = 12, 38, 45
    panel_rails, backlight_rails, unused_rails = 0x04, 0x02, 0x28
    motor = -1
    battery_mah = 470


FAKES = {"t-watch-s3": TWatchS3}

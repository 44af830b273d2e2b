"""LilyGo T-Watch 2020 V1.

From Xinyuan-LilyGO/TTGO_TWatch_Library, src/board/twatch2020_v1.h, src/TTGO.h and docs/watch_2020_v1.md.
"""

from shared_spec.portable import TYPE_CHECKING

from ..axp import Axp202
from ..panel import St7789
from ..small_chips import Ft6336, Pcf8563
from .generic import Generic

if TYPE_CHECKING:
    from typing import Any


class TWatch2020V1(Generic):
    machine = "Generic ESP32 module with SPIRAM with ESP32"
    build = "ESP32_GENERIC-SPIRAM"
    flash_mb = 16
    imu = "bma423"
    axes = "-x +y -z"
    axes_built_in = True
    imu_lines = {39: 1}
    pmu: "Any" = (Axp202, 0x35, 35)
    others = ((Pcf8563, 0x51, (21, 22), 0), (Ft6336, 0x38, (23, 32), 0))
    buttons = {"power": None}
    pulled_up = (35,)
    pulled_down = (39,)
    panel = St7789
    glass = (0xC0, 0, 80, 240, 240)
    spi = (18, 19)
    chip_select, data_command, backlight = 5, 27, 12
    panel_rails, backlight_rails, unused_rails = 0x04, 0x04, 0x40
    motor = 4
    battery_mah = 350


FAKES = {"t-watch-2020-v1": TWatch2020V1}

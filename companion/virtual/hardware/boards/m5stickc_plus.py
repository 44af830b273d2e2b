"""M5StickC Plus.

From m5stack/M5GFX, src/M5GFX.cpp; m5stack/M5Unified, src/M5Unified.cpp and src/utility/Power_Class.cpp.
"""

from shared_spec.portable import TYPE_CHECKING

from ..axp import Axp192
from ..panel import St7789
from ..small_chips import Pcf8563
from .generic import Generic

if TYPE_CHECKING:
    from typing import Any


class StickCPlus(Generic):
    imu = "mpu6886"
    imu_lines = {35: 1}
    pmu: "Any" = (Axp192, 0x34, 35)
    others = ((Pcf8563, 0x51, (21, 22), 0),)
    buttons = {"a": 37, "b": 39, "power": None}
    pulled_up = (35, 37, 39)
    panel = St7789
    glass = (0x00, 52, 40, 135, 240)
    spi = (13, 15)
    chip_select, data_command, panel_reset = 5, 23, 18
    panel_rails, backlight_rails = 0x08, 0x04
    buzzer = 2
    battery_mah = 120


FAKES = {"m5stickc-plus": StickCPlus}

"""M5StickC Plus2.

From m5stack/M5GFX, src/M5GFX.cpp; m5stack/M5Unified, src/M5Unified.cpp and src/utility/Power_Class.cpp.
"""

from .m5stickc_plus import StickCPlus
from .t_watch_2020_v1 import TWatch2020V1


class StickCPlus2(StickCPlus):
    machine = TWatch2020V1.machine
    build = TWatch2020V1.build
    flash_mb = 8
    imu_lines = {}
    pmu = None
    buttons = {"a": 37, "b": 39, "power": 35}
    data_command, panel_reset, backlight, hold_pin = 14, 12, 27, 4
    panel_rails = backlight_rails = 0
    battery_mah = 200
    battery_adc = (38, 2)


FAKES = {"m5stickc-plus2": StickCPlus2}

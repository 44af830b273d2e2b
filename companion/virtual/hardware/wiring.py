"""How each board is wired, from the files below. The watch's board files are deliberately not used.

T-Watch 2020: Xinyuan-LilyGO/TTGO_TWatch_Library, src/board/twatch2020_v*.h, src/TTGO.h and docs/watch_2020_v*.md.
T-Watch S3: that library's branch t-watch-s3, src/utilities.h; Xinyuan-LilyGO/LilyGoLib, src/LilyGoWatchS3.cpp and
docs/hardware/lilygo-t-watch-s3.md.
Waveshare with touch: espressif/arduino-esp32, variants/waveshare_esp32s3_touch_lcd_128/pins_arduino.h; Zephyr's board
esp32s3_touch_lcd_1_28. Without: adafruit/circuitpython, ports/espressif/boards/waveshare_esp32_s3_lcd_1_28/pins.c.
StickC: m5stack/M5GFX, src/M5GFX.cpp; m5stack/M5Unified, src/M5Unified.cpp and src/utility/Power_Class.cpp.
"""

from shared_spec.portable import TYPE_CHECKING

from .axp import Axp192, Axp202, Axp2101
from .bma423 import Bma423, Bma456
from .mpu6886 import Icm20689, Mpu6050, Mpu6500, Mpu6886
from .panel import Gc9a01, St7789
from .qmi8658 import Qmi8658
from .small_chips import Cst816, Drv2605, Ft6336, Pcf8563

if TYPE_CHECKING:
    from typing import Any

IMUS: "dict[str, Any]" = {
    "bma423": (Bma423, 0x19),
    "bma456": (Bma456, 0x19),
    "qmi8658": (Qmi8658, 0x6B),
    "qmi8658-6a": (Qmi8658, 0x6A),
    "mpu6886": (Mpu6886, 0x68),
    "mpu6050": (Mpu6050, 0x68),
    "mpu6500": (Mpu6500, 0x68),
    "icm20689": (Icm20689, 0x68),
}


class Generic:
    """A plain ESP32 board with an MPU6050 module. The other boards list how they differ from it."""

    s3 = False
    machine = "Generic ESP32 module with ESP32"
    build = "ESP32_GENERIC"
    flash_mb = 4
    native_usb = False
    i2c = (21, 22)
    imu = "mpu6050"
    axes = "+x +y +z"
    imu_lines: "dict[int, int]" = {}  # pin: INT1 or INT2
    pmu: "Any" = None  # class, address, interrupt pin
    others: "Any" = ()  # class, address, SDA and SCL, PMU rails that feed it
    buttons: "dict[str, int | None]" = {"boot": 0}  # None: through the PMU
    pulled_up: "tuple[int, ...]" = (0,)
    pulled_down: "tuple[int, ...]" = ()
    radio_outputs: "tuple[int, ...]" = ()  # driven by a LoRa radio, low while it idles
    panel: "Any" = None
    glass = (0, 0, 0, 0, 0)
    spi = (-1, -1)  # SCK, MOSI
    chip_select = data_command = panel_reset = backlight = touch_reset = hold_pin = -1
    panel_rails = backlight_rails = unused_rails = 0
    battery_mah = 0
    battery_adc = (-1, 1)  # pin, divider


class TWatch2020V1(Generic):
    machine = "Generic ESP32 module with SPIRAM with ESP32"
    build = "ESP32_GENERIC-SPIRAM"
    flash_mb = 16
    imu = "bma423"
    axes = "-x +y -z"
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
    battery_mah = 350


class TWatch2020V2(TWatch2020V1):
    axes = "+y +x -z"
    # EXTEN, among the touch chip's rails here, is its reset line.
    others: "Any" = ((Pcf8563, 0x51, (21, 22), 0), (Drv2605, 0x5A, (21, 22), 0), (Ft6336, 0x38, (23, 32), 0x41))
    backlight = 25
    panel_rails, unused_rails = 0x40, 0x08


class TWatch2020V3(TWatch2020V1):
    axes = "-y -x -z"
    backlight, touch_reset = 15, 14
    panel_rails, unused_rails = 0, 0x08


class TWatchS3(TWatch2020V1):
    s3 = True
    machine = "Generic ESP32S3 module with Octal-SPIRAM with ESP32S3"
    build = "ESP32_GENERIC_S3-SPIRAM_OCT"
    native_usb = True
    i2c = (10, 11)
    axes = "+y +x -z"
    imu_lines = {14: 1}
    pmu = (Axp2101, 0x34, 21)
    others: "Any" = ((Pcf8563, 0x51, i2c, 0), (Drv2605, 0x5A, i2c, 0), (Ft6336, 0x38, (39, 40), 0x04))
    buttons = {"power": None, "boot": 0}
    pulled_up: "Any" = (
        0,
    )  # 21 has only 47 kilohms to 1.8 V, which does not read as high  # 21 only weakly: 47 kΩ to 1.8 V
    pulled_down = (14,)
    radio_outputs = (6, 7, 9)  # DIO3, BUSY and DIO1
    spi = (18, 13)
    chip_select, data_command, backlight = 12, 38, 45
    panel_rails, backlight_rails, unused_rails = 0x04, 0x02, 0x28
    battery_mah = 470


class Waveshare(Generic):
    s3 = True
    machine = "Generic ESP32S3 module with ESP32S3"
    build = "ESP32_GENERIC_S3"
    flash_mb = 16
    i2c = (6, 7)
    imu = "qmi8658"
    axes = "-y -x -z"  # no source gives them; any turn serves to test calibration
    imu_lines = {4: 1, 3: 2}
    others = ((Cst816, 0x15, i2c, 0),)
    panel = Gc9a01
    glass = (0x08, 0, 0, 240, 240)
    spi = (10, 11)
    chip_select, data_command, panel_reset, backlight, touch_reset = 9, 8, 14, 2, 13
    battery_adc = (1, 3)


class WaveshareNoTouch(Waveshare):
    imu_lines = {47: 1, 48: 2}
    others: "Any" = ()
    panel_reset, backlight, touch_reset = 12, 40, -1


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
    battery_mah = 120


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


BOARDS = {
    "t-watch-2020-v1": TWatch2020V1,
    "t-watch-2020-v2": TWatch2020V2,
    "t-watch-2020-v3": TWatch2020V3,
    "t-watch-s3": TWatchS3,
    "waveshare-s3-1.28": Waveshare,
    "waveshare-s3-1.28-no-touch": WaveshareNoTouch,
    "m5stickc-plus": StickCPlus,
    "m5stickc-plus2": StickCPlus2,
    "generic": Generic,
}

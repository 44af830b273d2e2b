"""Waveshare ESP32-S3-Touch-LCD-1.28.

From espressif/arduino-esp32, variants/waveshare_esp32s3_touch_lcd_128/pins_arduino.h; Zephyr's board
esp32s3_touch_lcd_1_28.
"""

from ..panel import Gc9a01
from ..small_chips import Cst816
from ..socs import Esp32S3
from .generic import Generic


class Waveshare(Generic):
    soc = Esp32S3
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


FAKES = {"waveshare-s3-1.28": Waveshare}

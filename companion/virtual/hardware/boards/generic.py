"""A plain ESP32 board with an MPU6050 module. The other boards list how they differ from it."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class Generic:
    s3 = False
    machine = "Generic ESP32 module with ESP32"
    build = "ESP32_GENERIC"
    flash_mb = 4
    native_usb = False
    i2c = (21, 22)
    imu = "mpu6050"
    axes = "+x +y +z"
    axes_built_in = False  # the watch's board file has to get them right by itself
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


FAKES = {"generic": Generic}

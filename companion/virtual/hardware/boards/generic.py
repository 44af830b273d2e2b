"""A plain ESP32 board with an MPU6050 module. The other boards list how they differ from it."""

from shared_spec.portable import TYPE_CHECKING

from ..socs import Esp32, Esp32C3, Esp32C6

if TYPE_CHECKING:
    from typing import Any


class Generic:
    soc: "type[Esp32]" = Esp32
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
    motor = buzzer = -1
    panel_rails = backlight_rails = unused_rails = 0
    battery_mah = 0
    battery_adc = (-1, 1)  # pin, divider


class GenericC3(Generic):
    """The same module on a board with only the chip's own USB, and a button from pin 0 to ground."""

    soc = Esp32C3
    machine = "ESP32C3 module with ESP32-C3"
    build = "ESP32_GENERIC_C3"
    native_usb = True
    i2c = (8, 9)
    pulled_up = (8, 9)


class GenericC6(GenericC3):
    soc = Esp32C6
    machine = "ESP32C6 module with ESP32-C6"
    build = "ESP32_GENERIC_C6"
    i2c = pulled_up = (21, 22)


CHIPS = {"esp32": Generic, "esp32-c3": GenericC3, "esp32-c6": GenericC6}
FAKES = {"generic": Generic}

"""How the chips of the ESP32 family differ, as far as a watch's code can tell.

Follows MicroPython's ports/esp32/machine_pin.h, machine_adc.c, machine_i2c.h, machine_hw_spi.c, modesp32.c and
modmachine.c, and ESP-IDF's soc_caps.h, spi_pins.h and usb_serial_jtag_reg.h for each chip.
"""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence


class Esp32:
    pins: "Sequence[int]" = [pin for pin in range(40) if pin not in (24, 28, 29, 30, 31)]
    psram_pins: "Sequence[int]" = (16, 17)
    first_input_only = 34
    rtc_pins: "Sequence[int]" = (0, 2, 4, 12, 13, 14, 15, 25, 26, 27, 32, 33, 34, 35, 36, 37, 38, 39)
    adc_pins = rtc_pins
    i2c_pins: "Sequence[tuple[int, int]]" = ((18, 19), (25, 26))  # each controller's default SCL and SDA
    # SCK, MOSI and MISO of each bus: its defaults, and on a classic ESP32 the only pins that bypass the matrix.
    spi_pins: "Sequence[tuple[int, int, int]]" = ((14, 13, 12), (18, 23, 19))
    timers = 4
    most_mhz = 240
    lacks: "Sequence[str]" = ()  # functions of the `esp32` module
    gpio_ends_deep_sleep = False  # on an RTC pin
    usb_frame_register = 0  # of the USB Serial/JTAG controller, where the firmware uses that


class Esp32S3(Esp32):
    pins = [pin for pin in range(49) if not 22 <= pin <= 26]
    psram_pins = (33, 34, 35, 36, 37)
    first_input_only = 49
    rtc_pins = range(22)
    adc_pins = range(1, 21)
    i2c_pins = ((9, 8), (9, 8))
    spi_pins = ((12, 11, 13), (36, 35, 37))


class Esp32C3(Esp32):
    pins = list(range(14)) + [20, 21]  # 18 and 19 are its USB
    psram_pins = ()
    rtc_pins = adc_pins = range(6)
    i2c_pins = ((9, 8),)
    spi_pins = ((6, 7, 2),)
    timers = 2
    most_mhz = 160
    lacks: "Sequence[str]" = ("wake_on_ext0", "wake_on_ext1")
    gpio_ends_deep_sleep = True
    usb_frame_register = 0x60043024


class Esp32C6(Esp32C3):
    pins = [pin for pin in range(24) if pin not in (12, 13)]
    rtc_pins, adc_pins = range(8), range(7)
    i2c_pins = ((18, 19),)
    lacks = ("wake_on_ext0", "gpio_deep_sleep_hold")
    usb_frame_register = 0x6000F024

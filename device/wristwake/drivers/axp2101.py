"""X-Powers AXP2101, as the T-Watch S3 uses it. Its gauge is not calibrated for the cell, and is not read."""

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.axp import Axp

if TYPE_CHECKING:
    from machine import I2C

_RAILS = const(0x90)
_BACKLIGHT_VOLTAGE = const(0x93)
_BACKLIGHT = const(0x02)


class Axp2101(Axp):
    name = "AXP2101"
    _key_status = 0x49
    _key_bit = 0x08

    def __init__(self, i2c: "I2C") -> None:
        fields = (
            b"\x62\x1f\x05\x64\x07\x03"  # charge at 125 mA, as LilyGo advises, to 4.2 V
            b"\x61\x0f\x02\x63\x1f\x11"  # start a flat cell at 50 mA; end at 25 mA
            b"\x15\x0f\x06\x16\x07\x02"  # draw up to 900 mA from USB, while it holds 4.36 V
            b"\x50\x1f\x10\x30\x03\x01"  # no thermistor is fitted, and its pin reads as hot; measure the battery
            b"\x68\x01\x01\x6a\x07\x07"  # detect the battery; the clock's cell at 3.3 V
            b"\x18\x07\x06"  # charge both cells; no watchdog
            b"\x92\x1f\x1c\x93\x1f\x1c\x94\x1f\x1c"  # ALDO1 (early watches' clock), backlight and panel at 3.3 V
            b"\x90\xff\x05\x91\x01\x00\x80\x1e\x00"  # ALDO1 and panel on; LoRa, motor, speaker and GPS off
            b"\x27\x30\x00"  # a long press takes a second
            # Interrupt on a press, and on USB power, because native USB does not survive light sleep.
            b"\x40\xff\x00\x41\xff\x8c\x42\xff\x00\x48\xff\xff\x49\xff\xff\x4a\xff\xff"
        )
        super().__init__(i2c, 0x34, 0x4A, fields)

    def battery_mv(self) -> int:
        return (self.read_byte(0x34) & 0x1F) << 8 | self.read_byte(0x35)

    # From 2.7 to 3.3 V.
    def set_backlight(self, percent: int) -> None:
        if percent:
            self.write(_BACKLIGHT_VOLTAGE, 22 + percent * 6 // 100)
        self.write_bits(_RAILS, _BACKLIGHT, _BACKLIGHT if percent else 0)

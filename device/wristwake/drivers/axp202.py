"""X-Powers AXP202, as the T-Watch 2020 uses it."""

from time import sleep_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.axp import Axp

if TYPE_CHECKING:
    from machine import I2C

_RAILS = const(0x12)
_VOLTAGES = const(0x28)
_BACKLIGHT = const(0x04)
_EXTEN = const(0x01)
_ALL_BUT_THE_CPU = const(0x5D)


class Axp202(Axp):
    name = "AXP202"

    # `rails` stay on, and all others but the CPU's go off: 0x04 is LDO2, 0x40 is LDO3 and 0x01 is EXTEN.
    def __init__(self, i2c: "I2C", rails: int = _BACKLIGHT) -> None:
        fields = (
            b"\x33\xff\xc0"  # charge at 300 mA, its lowest, to 4.2 V
            b"\x30\x03\x03"  # draw from USB with no limit
            b"\x32\x78\x48\x82\x80\x80"  # no charge light; detect and measure the battery
            b"\x27\x7f\x68\x28\xf0\xf0\x29\xff\x68"  # CPU, LDO2 and LDO3 at 3.3 V; other programs lower the first
            b"\x36\x30\x00"  # a long press takes a second
            b"\x40\xff\x00\x41\xff\x00\x42\xff\x03\x43\xff\x00\x44\xff\x00"  # interrupt on a press
            b"\x48\xff\xff\x49\xff\xff\x4a\xff\xff\x4b\xff\xff\x4c\xff\xff"
        )
        super().__init__(i2c, 0x35, 0x41, fields)
        self.write_bits(_RAILS, _ALL_BUT_THE_CPU, rails & ~_EXTEN)
        if rails & _EXTEN:  # the V2's touch chip is in reset while it is low
            sleep_ms(8)
            self.write_bits(_RAILS, _EXTEN, _EXTEN)

    # From 2.7 to 3.3 V.
    def set_backlight(self, percent: int) -> None:
        if percent:
            self.write_bits(_VOLTAGES, 0xF0, (9 + percent * 6 // 100) << 4)
        self.write_bits(_RAILS, _BACKLIGHT, _BACKLIGHT if percent else 0)

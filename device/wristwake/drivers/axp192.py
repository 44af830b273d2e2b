"""X-Powers AXP192, as the M5StickC Plus uses it."""

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.axp import Axp

if TYPE_CHECKING:
    from machine import I2C

_RAILS = const(0x12)
_VOLTAGES = const(0x28)
_BACKLIGHT = const(0x04)


class Axp192(Axp):
    name = "AXP192"
    _usb_bits = 0xA0
    _key_status = 0x46

    def __init__(self, i2c: "I2C") -> None:
        fields = (
            b"\x33\xff\xc0"  # charge at 100 mA to 4.2 V
            b"\x30\xff\x80"  # draw from USB with no limit
            b"\x31\x07\x04"  # switch off at 3.0 V
            b"\x35\xff\xa2"  # charge the clock's cell
            b"\x32\x40\x40\x82\x80\x80"  # detect and measure the battery
            b"\x28\xff\xcc"  # backlight and panel at 3.0 V
            b"\x12\x4e\x08\x90\x07\x07"  # panel on; backlight, DCDC3, Grove's 5 V and microphone off
            b"\x36\x30\x00"  # a long press takes a second
            b"\x40\xff\x00\x41\xff\x00\x42\xff\x03\x43\xff\x00\x4a\xff\x00"  # interrupt on a press
            b"\x44\xff\xff\x45\xff\xff\x46\xff\xff\x47\xff\xff\x4d\xff\xff"
        )
        super().__init__(i2c, 0x34, 0x03, fields)

    # The rail's voltage is the only dimmer: 2.5 to 3.0 V.
    def set_backlight(self, percent: int) -> None:
        if percent:
            self.write(_VOLTAGES, (7 + (percent + 10) // 20) << 4 | 0x0C)
        self.write_bits(_RAILS, _BACKLIGHT, _BACKLIGHT if percent else 0)

"""What X-Powers' power chips share. They outlive a reset, so start-up sets all that the watch relies on."""

from shared_spec.portable import TYPE_CHECKING
from wristwake.drivers.chip import DOWN, LONG, Chip

if TYPE_CHECKING:
    from machine import I2C


class Axp(Chip):
    _usb_bits = 0x20
    _key_status = 0x4A
    _key_bit = 0x02

    # `fields` holds register, mask, bits, ... The charger comes first. Every interrupt is masked or cleared,
    # or it would hold the line low and keep the CPU from sleeping.
    def __init__(self, i2c: "I2C", address: int, chip_id: int, fields: bytes) -> None:
        super().__init__(i2c, address)
        self.expect_id(0x03, (chip_id,))
        for at in range(0, len(fields), 3):
            self.write_bits(fields[at], fields[at + 1], fields[at + 2])

    def usb_powered(self) -> bool:
        return bool(self.read_byte(0x00) & self._usb_bits)

    # Once for each press of the power key: DOWN as a short one ends, or LONG when it has lasted a second.
    def key_pressed(self) -> int:
        events = self.read_byte(self._key_status)
        if events:
            self.write(self._key_status, events)
        return LONG if events & self._key_bit >> 1 else DOWN if events & self._key_bit else 0

    def battery_mv(self) -> int:
        return (self.read_byte(0x78) << 4 | self.read_byte(0x79) & 15) * 11 // 10

    if TYPE_CHECKING:

        def set_backlight(self, percent: int) -> None: ...

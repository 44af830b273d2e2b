"""The clock chip, the haptic driver, and the touch chips that the watch only puts to sleep.

Follows NXP's PCF8563 datasheet, and SensorLib's `HapticDriver_DRV2605`, `TouchDrvFT6X36` and `TouchDrvCST816`.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .chip import Chip
from .dates import fill_date, to_seconds

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Register, its mask, and the field of a `gmtime` tuple that it holds.
_TIME_FIELDS = ((2, 0x7F, 5), (3, 0x7F, 4), (4, 0x3F, 3), (5, 0x3F, 2), (7, 0x1F, 1), (8, 0xFF, 0))
_UNUSED_BITS = b"\x00\x00\x00\x80\xc0\xc0\xf8\x60" + bytes(8)
_VOLTAGE_LOW = const(0x80)


class Pcf8563(Chip):
    """Starts as after a loss of power. Unused bits read as ones, since the datasheet leaves them undefined."""

    name = "PCF8563"
    reset_values = {0x02: _VOLTAGE_LOW, 0x05: 1, 0x06: 6, 0x07: 1, 0x0D: 0x80}
    supplied: "Callable[[], bool] | None" = None  # where a power chip has to switch its supply on

    def reset(self) -> None:
        super().reset()
        self._date = [0] * 8
        self._set_s, self._set_at_ms = 0, self.clock.ms

    def acknowledges(self) -> bool:
        if self.supplied and not self.supplied():
            self.reset()
            return False
        return not self.absent

    def seconds(self) -> int:
        return self._set_s + (self.clock.ms - self._set_at_ms) // 1000

    def _count(self) -> None:
        """The time stands still within a transfer and moves between them, so one read in pieces may tear."""
        now_s, registers = self.seconds(), self.registers
        if now_s == self._set_s:
            return
        date = fill_date(now_s, self._date)
        for at, mask, field in _TIME_FIELDS:
            value = date[field] % 100
            registers[at] = value // 10 << 4 | value % 10 | registers[at] & ~mask & 0x80
        registers[6] = ((registers[6] & 7) + now_s // 86400 - self._set_s // 86400) % 7
        self._set_at_ms += 1000 * (now_s - self._set_s)
        self._set_s = now_s

    def read(self, register: int, buffer: "Any") -> None:
        self._count()
        Chip.read(self, register, buffer)

    def read_register(self, register: int) -> int:
        return self.registers[register & 15] | _UNUSED_BITS[register & 15]

    def write(self, register: int, data: "Any", start: int) -> None:
        self._count()
        Chip.write(self, register, data, start)
        if register > 8 or register + len(data) - start <= 2:
            return
        date = self._date
        for at, mask, field in _TIME_FIELDS:
            value = self.registers[at] & mask
            date[field] = (value >> 4) * 10 + (value & 15) if value & 15 < 10 else 100
        if max(date[:6]) > 99 or not 1 <= date[1] <= 12 or date[3] > 23:
            self.broken("the time written was not a date in BCD")
            return
        date[0] += 2000
        self._set_s, self._set_at_ms = to_seconds(date), self.clock.ms


class Touch(Chip):
    """Once asleep it answers nothing until it is reset."""

    sleep_register = 0

    def reset(self) -> None:
        super().reset()
        self.asleep = False

    def acknowledges(self) -> bool:
        return not (self.asleep or self.absent)

    def write_register(self, register: int, value: int) -> None:
        self.registers[register] = value
        self.asleep = register == self.sleep_register and value == 0x03


class Ft6336(Touch):
    name = "FT6336"
    reset_values = {0xA3: 0x64, 0xA8: 0x11}
    sleep_register = 0xA5


class Cst816(Touch):
    name = "CST816S"
    reset_values = {0xA7: 0xB5}
    sleep_register = 0xE5


class Drv2605(Chip):
    """With its enable pin low it still acknowledges, but takes nothing in. Only real-time playback is modelled."""

    name = "DRV2605"
    reset_values = {0x00: 0xE0, 0x01: 0x40, 0x1A: 0x36, 0x1D: 0xA0}
    enabled: "Callable[[], bool]"
    on_change: "Callable[[], None]"

    def drives(self) -> bool:
        return self.enabled() and self.registers[0x01] == 0x05 and 0 < self.registers[0x02] < 0x80

    def write_register(self, register: int, value: int) -> None:
        if not self.enabled():
            self.broken("written to while its enable pin was low")
            return
        self.registers[register] = value
        self.on_change()

"""The `time` module, on the virtual clock. Ticks wrap at 2^30, and no step here leaves 31 bits.

Follows MicroPython's extmod/modtime.c and ports/esp32/mphalport.c.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware.cpu import TICKS_MASK, Cpu
from ..hardware.dates import fill_date, to_seconds

if TYPE_CHECKING:
    from collections.abc import Sequence

_MINUS_PERIOD = ~TICKS_MASK
_HALF_PERIOD = const(0x20000000)
_READ_US = const(5)  # so that a loop which only watches the clock still ends


class Time:
    def __init__(self, cpu: Cpu) -> None:
        self._cpu, self._hardware = cpu, cpu.hardware

    def ticks_ms(self) -> int:
        self._hardware.spend(_READ_US)
        return self._cpu.ticks_ms()

    def ticks_us(self) -> int:
        ms = self.ticks_ms()
        eighths = ((((ms >> 14) * 125 & 0x1FFF) << 14) + (ms & 0x3FFF) * 125) & 0x7FFFFFF
        return self.ticks_add(eighths << 3, self._hardware.clock.us)

    def ticks_add(self, ticks: int, delta: int) -> int:
        if not -_HALF_PERIOD < delta < _HALF_PERIOD:
            raise OverflowError("ticks interval overflow")
        return (ticks + _MINUS_PERIOD + delta if delta > 0 else ticks + delta) & TICKS_MASK

    def ticks_diff(self, end: int, start: int) -> int:
        difference = (end - start) & TICKS_MASK
        return difference if difference < _HALF_PERIOD else difference + _MINUS_PERIOD

    def sleep_ms(self, duration_ms: int) -> None:
        if duration_ms > 0:
            self._hardware.waits += 1
        self._hardware.wait(max(0, duration_ms), _READ_US)

    def sleep_us(self, duration_us: int) -> None:
        self._hardware.spend(max(0, duration_us))

    def sleep(self, seconds: float) -> None:
        self.sleep_ms(int(seconds * 1000))

    def time(self) -> int:
        self._hardware.spend(_READ_US)
        return self._cpu.seconds()

    def time_ns(self) -> int:
        return self.time() * 1_000_000_000

    def gmtime(self, seconds: "int | None" = None) -> "tuple[int, ...]":
        return tuple(fill_date(self.time() if seconds is None else int(seconds), [0] * 8))

    localtime = gmtime

    def mktime(self, date: "Sequence[int]") -> int:
        return to_seconds(date)

"""Bosch BMA423 and BMA456. They accept the feature blob but do not run it, so steps and gestures never come.

Follows datasheet BST-BMA423-DS000 and BMA456_SensorAPI's `bma4.c` and `bma4_defs.h`, which serve both chips.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..chip import Rules
from ..clock import Clock, Deadline
from ..imu import Imu
from ..motion import Motion

if TYPE_CHECKING:
    from typing import Any

_ERRORS = const(0x02)
_DATA = const(0x12)
_STATUS = const(0x1D)
_TEMPERATURE = const(0x22)
_FILL = const(0x24)
_FIFO_PORT = const(0x26)
_BLOB_STATUS = const(0x2A)
_RATE = const(0x40)
_RANGE = const(0x41)
_DOWNSAMPLE = const(0x45)
_WATERMARK = const(0x46)
_FIFO_MODE = const(0x48)
_FIFO_CONTENT = const(0x49)
_INT1 = const(0x53)
_LATCH = const(0x55)
_FEATURE_MAP = const(0x56)
_DATA_MAP = const(0x58)
_BLOB_START = const(0x59)
_BLOB_ADDRESS = const(0x5B)
_BLOB_PORT = const(0x5E)
_POWER_SAVE = const(0x7C)
_ENABLE = const(0x7D)
_COMMAND = const(0x7E)
_FIFO_BYTES = const(1024)
_BLOB_BYTES = const(6144)
_ACCEL_HEADER = bytearray(b"\x84")


class Bma423(Imu):
    name = "BMA423"
    reset_values = {0x00: 0x13, 0x40: 0xA8, 0x41: 0x01, 0x45: 0x80, 0x47: 0x02, 0x48: 0x02, 0x49: 0x10, 0x7C: 0x03}
    data_mask = 0xFFF0
    # The datasheet asks for 1,000 us after a write in power save. Bosch's code leaves 450, and drivers that work on
    # real watches leave none, so haste is counted and breaks no rule.
    hasty_writes = 0

    def __init__(self, clock: Clock, rules: Rules, motion: Motion, axes: str) -> None:
        self._writable = Deadline(clock)
        self._fifo_awake = Deadline(clock)
        self._burst_spent = False
        super().__init__(clock, rules, motion, axes)

    def reset(self) -> None:
        super().reset()
        self._blob = bytearray()

    def _blob_at(self) -> int:
        return 2 * (self.registers[_BLOB_ADDRESS] & 15 | self.registers[_BLOB_ADDRESS + 1] << 4)

    def _on_slow_clock(self) -> bool:
        """Suspended or in low power. The continuous mode overrides power save."""
        registers = self.registers
        return bool(registers[_POWER_SAVE] & 1) and not (registers[_ENABLE] & 4 and registers[_RATE] & 0x80)

    def _frame_bytes(self) -> int:
        return 7 if self.registers[_FIFO_CONTENT] & 0x10 else 6

    def _levels(self) -> int:
        """Bit 0: the FIFO is full. Bit 1: it has reached the watermark."""
        watermark, fill = self.registers[_WATERMARK] | (self.registers[_WATERMARK + 1] & 0x1F) << 8, self.fifo.fill
        return (fill > _FIFO_BYTES - 6) | (0 < watermark <= fill) << 1

    def samples_to_interrupt(self) -> int:
        registers = self.registers
        return (registers[_WATERMARK] - self.fifo.fill + 6) // 7 if registers[_DATA_MAP] == 2 else 1

    def take_sample(self) -> None:
        registers, fifo = self.registers, self.fifo
        self.store(_DATA, 0, 16384 >> (registers[_RANGE] & 3), 1000, self.data_mask, False)
        registers[_STATUS] |= 0x80
        registers[_TEMPERATURE] = 7  # degrees above 23
        if not registers[_FIFO_CONTENT] & 0x40 or self.samples_made % (1 << (registers[_DOWNSAMPLE] >> 4 & 7)):
            return
        if not (self.low_power_fifo_works or registers[_RATE] & 0x80):
            return
        frame_bytes = self._frame_bytes()
        if fifo.fill + frame_bytes > _FIFO_BYTES:
            self.samples_lost += 1
            if registers[_FIFO_MODE] & 1:
                return
            fifo.drop(frame_bytes)
        if frame_bytes == 7:
            fifo.push(_ACCEL_HEADER, 0, 1)
        fifo.push(registers, _DATA, 6)
        registers[_STATUS] |= self._levels()
        self._burst_spent = False

    def interrupt_level(self, line: int) -> "int | None":
        registers = self.registers
        if line != 1 or not registers[_INT1] & 8:
            return None
        causes = self._levels()
        if registers[_LATCH] & 1:
            causes |= registers[_STATUS] & 3 | registers[_STATUS] >> 5 & 4
        level = int(bool(causes & registers[_DATA_MAP] & 7) == bool(registers[_INT1] & 2))
        return None if level and registers[_INT1] & 4 else level

    def read(self, register: int, buffer: "Any") -> None:
        if register == _BLOB_PORT:
            buffer[:] = (self._blob[self._blob_at() :] + bytes(len(buffer)))[: len(buffer)]
            return
        if register != _FIFO_PORT:
            Imu.read(self, register, buffer)
            return
        count = self.fifo.peek(buffer) if self._fifo_readable() else 0
        # A partly read frame is sent again whole.
        self.fifo.drop(count - count % self._frame_bytes())
        for index in range(count, len(buffer)):
            buffer[index] = 0x80 if (index - count) & 1 else 0

    def _fifo_readable(self) -> bool:
        power_save = self.registers[_POWER_SAVE]
        if not power_save & 1:
            if self._fifo_awake.pending():
                self.broken("FIFO read within 250 us of leaving power save")
                return False
            return True
        if power_save & 2 and self._levels() & self.registers[_DATA_MAP] & 2 and not self._burst_spent:
            self._burst_spent = True
            return True
        self.broken("in power save the FIFO allows one burst, with self-wake set and the watermark interrupt active")
        return False

    def read_register(self, register: int) -> int:
        if register == _FILL:
            return self.fifo.fill & 0xFF
        if register == _FILL + 1:
            return self.fifo.fill >> 8
        value = self.registers[register]
        if register == _STATUS:
            self.registers[register] = 0
        return value

    def write(self, register: int, data: "Any", start: int) -> None:
        self.hasty_writes += self._writable.pending()
        was_slow, was_saving = self._on_slow_clock(), self.registers[_POWER_SAVE] & 1
        if was_slow and len(data) - start > 1:
            self.broken("burst write in power save")
            return
        if register == _BLOB_PORT:
            end = self._blob_at() + len(data) - start
            self._blob += bytes(max(0, end - len(self._blob)))
            self._blob[self._blob_at() : end] = bytes(data[start:])
            return
        Imu.write(self, register, data, start)
        if was_slow:
            self._writable.set(1000 if self._on_slow_clock() else 450)
        if was_saving and not self.registers[_POWER_SAVE] & 1:
            self._fifo_awake.set(250)

    def write_register(self, register: int, value: int) -> None:
        registers = self.registers
        if register == _COMMAND:
            if value == 0xB6:
                self.soft_reset(10)
            elif value == 0xB0:
                self.fifo.clear()
            return
        if register < _RATE:
            self.broken("write to a read-only register")
            return
        if register == _BLOB_START and value:
            registers[_BLOB_STATUS] = 1 if len(self._blob) >= _BLOB_BYTES else 2
        if register == _FEATURE_MAP and value and registers[_BLOB_STATUS] != 1:
            self.broken("motion features need Bosch's blob")
        if register == _ENABLE and (value ^ registers[_ENABLE]) & 4 and self._frame_bytes() == 6:
            self.fifo.clear()
        registers[register] = value
        if register in (_RATE, _ENABLE):
            self._restart()

    def _restart(self) -> None:
        rate = self.registers[_RATE]
        code = rate & 15
        if not self.registers[_ENABLE] & 4:
            self.set_period(0)
        elif (5 <= code <= 12 and rate >> 4 & 7 <= 2) if rate & 0x80 else 1 <= code <= 10:
            self.set_period(2_560_000 >> code)
        else:
            self.broken("no such rate and filter in this power mode")
            self.registers[_ERRORS] |= 4
            self.set_period(0)

    def current_ua(self) -> int:
        if not self.period_us:
            return 4
        return 14 if self.registers[_POWER_SAVE] & 1 and not self.registers[_RATE] & 0x80 else 150


class Bma456(Bma423):
    name = "BMA456"
    reset_values = Bma423.reset_values | {0x00: 0x16}
    data_mask = 0xFFFF


FAKES = {"bma423": (Bma423, 0x19), "bma456": (Bma456, 0x19)}

"""QST QMI8658.

Follows the QMI8658A datasheet and SensorLib's `SensorQMI8658.cpp` (`writeCommand`, `reset`, `readFromFifo`).
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..chip import Rules
from ..clock import FAR_US, Clock, Deadline
from ..imu import Imu
from ..motion import Motion

if TYPE_CHECKING:
    from typing import Any

_INTERFACE = const(0x02)
_ACCEL = const(0x03)
_GYRO = const(0x04)
_ENABLE = const(0x08)
_MOTION = const(0x09)
_COMMAND = const(0x0A)
_ARGUMENTS = const(0x0B)
_WATERMARK = const(0x13)
_FIFO_MODE = const(0x14)
_FILL = const(0x15)
_FIFO_STATUS = const(0x16)
_FIFO_PORT = const(0x17)
_DONE = const(0x2D)
_NEW_DATA = const(0x2E)
_EVENTS = const(0x2F)
_ACCEL_DATA = const(0x35)
_GYRO_DATA = const(0x3B)
_RESET_RESULT = const(0x4D)
_RESET = const(0x60)
_READ_MODE = const(0x80)
_LOW_POWER_PERIODS_US = (7813, 47619, 90909, 333333)
_LOW_POWER_CURRENTS_UA = (55, 42, 35, 30)


class Qmi8658(Imu):
    name = "QMI8658"
    reset_values = {0x00: 0x05, 0x01: 0x7C, 0x02: 0x20, 0x34: 30}  # 34: whole degrees Celsius
    # No source gives the time of a command or of its acknowledgement. SensorLib allows 1,000 ms, and 500 for a reset.
    command_us = 100
    reset_us = 15_000
    low_power_commands_work = True

    def __init__(self, clock: Clock, rules: Rules, motion: Motion, axes: str) -> None:
        self._command_done = Deadline(clock)
        self._acknowledged = Deadline(clock)
        self._started = Deadline(clock)
        super().__init__(clock, rules, motion, axes)

    def reset(self) -> None:
        super().reset()
        self._command_done.set(0)
        self._acknowledged.set(0)
        self._overflowed = False
        self._wake_threshold_mg = self._wake_pin = self._wake_blanking = self._blanking_left = self._wake_toggled = 0
        self._any_motion_mg = self._any_motion_samples = self._moving_samples = 0

    def _frame_bytes(self) -> int:
        return 12 if self.registers[_ENABLE] & 3 == 3 else 6

    def _capacity_bytes(self) -> int:
        return (16 << (self.registers[_FIFO_MODE] >> 2 & 3)) * self._frame_bytes()

    def _at_watermark(self) -> bool:
        return 0 < self.registers[_WATERMARK] * self._frame_bytes() <= self.fifo.fill

    def samples_to_interrupt(self) -> int:
        if self._wake_threshold_mg or self.registers[_MOTION] & 2:
            return 1
        return self.registers[_WATERMARK] - self.fifo.fill // self._frame_bytes()

    def take_sample(self) -> None:
        registers = self.registers
        if self._wake_threshold_mg:
            self._watch_for_wake()
            return
        enabled = registers[_ENABLE]
        self.store(_ACCEL_DATA, 0, 16384 >> (registers[_ACCEL] >> 4 & 3), 1000, 0xFFFF, False)
        if enabled & 2:
            self.store(_GYRO_DATA, 3, 128, 1 << (registers[_GYRO] >> 4 & 7), 0xFFFF, False)
        registers[_NEW_DATA] |= enabled & 3
        if registers[_MOTION] & 2 and self._any_motion_samples:
            self._moving_samples = self._moving_samples + 1 if self.largest_change_mg() > self._any_motion_mg else 0
            if self._moving_samples >= self._any_motion_samples:
                registers[_EVENTS] |= 0x20
        mode = registers[_FIFO_MODE]
        if not mode & 3 or enabled & 0x80 or (registers[_ACCEL] & 15 >= 12 and not self.low_power_fifo_works):
            return
        if mode & _READ_MODE:
            self.samples_lost += 1
            return
        frame_bytes = self._frame_bytes()
        if self.fifo.fill + frame_bytes > self._capacity_bytes():
            self.samples_lost += 1
            self._overflowed = True
            if mode & 3 == 1:
                return
            self.fifo.drop(frame_bytes)
        self.fifo.push(registers, _ACCEL_DATA if enabled & 1 else _GYRO_DATA, frame_bytes)

    def _watch_for_wake(self) -> None:
        change_mg = self.largest_change_mg()
        if self._blanking_left:
            self._blanking_left -= 1
        elif change_mg > self._wake_threshold_mg:
            self.registers[_EVENTS] |= 4
            self._wake_toggled ^= 1

    def interrupt_level(self, line: int) -> "int | None":
        registers = self.registers
        if not registers[_INTERFACE] & 4 << line:
            return None
        if self._wake_threshold_mg and line == 1 + (self._wake_pin & 1):
            return self._wake_pin >> 1 ^ self._wake_toggled
        if registers[_EVENTS] & 0x20 and line == (1 if registers[_MOTION] & 0x40 else 2):
            return 1
        if line == (1 if registers[_INTERFACE] & 4 else 2) and registers[_FIFO_MODE] & 3:
            return int(self._at_watermark() or (registers[_FIFO_MODE] >= _READ_MODE and registers[_WATERMARK] > 0))
        return 0

    def read(self, register: int, buffer: "Any") -> None:
        if register == _FIFO_PORT:
            count = 0
            busy = self._command_done.pending() or self._acknowledged.pending()
            if self.registers[_FIFO_MODE] & _READ_MODE and not busy:
                count = self.fifo.peek(buffer)
                self.fifo.drop(count)
            else:
                self.broken("FIFO read before the request command had finished")
            for index in range(count, len(buffer)):
                buffer[index] = 0
        elif self._increments(len(buffer)):
            Imu.read(self, register, buffer)
        else:
            for index in range(len(buffer)):
                buffer[index] = self.read_register(register)

    def write(self, register: int, data: "Any", start: int) -> None:
        if self._increments(len(data) - start):
            Imu.write(self, register, data, start)
        else:
            self.write_register(register, data[-1])

    def _increments(self, count: int) -> bool:
        if count > 1 and not self.registers[_INTERFACE] & 0x40:
            self.broken("burst transfer with address auto-increment off")
            return False
        return True

    def read_register(self, register: int) -> int:
        registers, fill = self.registers, self.fifo.fill
        if register == _FILL:
            return fill >> 1 & 0xFF
        if register == _FIFO_STATUS:
            flags = (fill >= self._capacity_bytes()) << 7 | self._at_watermark() << 6 | self._overflowed << 5
            return flags | (fill > 0) << 4 | fill >> 9
        if register == _DONE:
            done = self._acknowledged.pending() or (registers[_COMMAND] and not self._command_done.pending())
            return registers[_MOTION] & 0x80 if done else 0
        if register == _RESET_RESULT:
            return 0 if self._started.pending() else 0x80
        value = registers[register]
        if register == _EVENTS:
            self._wake_toggled = 0
        if register in (_EVENTS, _NEW_DATA):
            registers[register] = 0
        return value

    def write_register(self, register: int, value: int) -> None:
        registers = self.registers
        if self._started.pending():
            self.broken("written before its reset had finished")
        elif register == _RESET:
            if value == 0xB0:
                self.soft_reset(15)
                self._started.set(self.reset_us)
        elif register == _COMMAND:
            self._command(value)
        elif _INTERFACE <= register <= _FIFO_MODE:
            started = value & ~registers[_ENABLE] if register == _ENABLE else 0
            if register == _FIFO_MODE and registers[_FIFO_MODE] & _READ_MODE:
                self._overflowed = False
            registers[register] = value
            if register <= _ENABLE:
                self._restart(started)
        else:
            self.broken("write to a read-only register")

    def _command(self, command: int) -> None:
        registers = self.registers
        if self._command_done.pending():
            self.broken("command register written before the last command had finished")
        if command and (registers[_COMMAND] or self._acknowledged.pending()):
            self.broken("new command before the last was acknowledged")
            return
        if command:
            hangs = self.period_us and registers[_ACCEL] & 15 >= 12 and not self.low_power_commands_work
            self._command_done.set(FAR_US if hangs else self.command_us)
        elif registers[_COMMAND]:
            self._acknowledged.set(self.command_us)
        registers[_COMMAND] = command
        if command == 0x04:
            self.fifo.clear()
            self._overflowed = False
        elif command == 0x05:
            registers[_FIFO_MODE] |= _READ_MODE
        elif command in (0x08, 0x0E) and registers[_ENABLE] & 3:
            self.broken("motion engine set up while a sensor was on")
        elif command == 0x08:
            self._wake_threshold_mg, self._wake_toggled = registers[_ARGUMENTS], 0
            self._wake_pin, self._wake_blanking = registers[_ARGUMENTS + 1] >> 6, registers[_ARGUMENTS + 1] & 0x3F
        elif command == 0x0E and registers[0x12] == 1:
            self._any_motion_mg = registers[_ARGUMENTS] * 1000 // 32 if registers[0x11] & 7 else 32767
        elif command == 0x0E and registers[0x12] == 2:
            self._any_motion_samples = max(1, registers[_ARGUMENTS])
        elif command:
            self.broken("unknown command")

    def _restart(self, started: int) -> None:
        registers = self.registers
        enabled = 0 if registers[_INTERFACE] & 1 else registers[_ENABLE] & 3
        accel_code, gyro_code = registers[_ACCEL] & 15, registers[_GYRO] & 15
        period_us = 0
        if enabled == 3 and accel_code != gyro_code:
            self.broken("with the gyroscope on, both sensors need the same rate, and not a low-power one")
        elif enabled & 2 and gyro_code <= 8:
            period_us = 35682 >> (8 - gyro_code)
        elif enabled == 1 and accel_code >= 12:
            period_us = _LOW_POWER_PERIODS_US[accel_code - 12]
        elif enabled == 1 and 3 <= accel_code <= 8:
            period_us = 32000 >> (8 - accel_code)
        elif enabled:
            self.broken("no such rate")
        if started & 3:
            self._blanking_left = self._wake_blanking
            self.set_period(period_us, (150_000 if started & 2 else 3000) + 2 * period_us)
        else:
            self.set_period(period_us)

    def current_ua(self) -> int:
        if not self.period_us:
            return 6 if self.registers[_INTERFACE] & 1 else 15
        if self.registers[_ENABLE] & 2:
            return 750
        code = self.registers[_ACCEL] & 15
        return _LOW_POWER_CURRENTS_UA[code - 12] if code >= 12 else 132


FAKES = {"qmi8658": (Qmi8658, 0x6B), "qmi8658-6a": (Qmi8658, 0x6A)}

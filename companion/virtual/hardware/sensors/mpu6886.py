"""TDK MPU6886, its ancestor the MPU6050, and two chips that are sold as MPU6050s.

Follows datasheet DS-000193, the MPU-6050's product specification, and Linux's `drivers/iio/imu/inv_mpu6050/`
(`inv_mpu_core.c`, `inv_mpu_trigger.c`, `inv_mpu_iio.h`).
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..chip import Rules
from ..clock import Clock, Deadline
from ..imu import Imu
from ..motion import Motion

if TYPE_CHECKING:
    from typing import Any

_DIVIDER = const(0x19)
_CONFIG = const(0x1A)
_GYRO_RANGE = const(0x1B)
_ACCEL_RANGE = const(0x1C)
_ACCEL_FILTER = const(0x1D)
_THRESHOLD = const(0x20)
_FIFO_CONTENT = const(0x23)
_PIN = const(0x37)
_INTERRUPTS = const(0x38)
_WATERMARK_STATUS = const(0x39)
_STATUS = const(0x3A)
_ACCEL_DATA = const(0x3B)
_TEMPERATURE = const(0x41)
_GYRO_DATA = const(0x43)
_WATERMARK = const(0x60)
_MOTION = const(0x69)
_FIFO_CONTROL = const(0x6A)
_POWER = const(0x6B)
_STANDBY = const(0x6C)
_FILL = const(0x72)
_FIFO_PORT = const(0x74)
_ID = const(0x75)
_ASLEEP = const(0x40)
_CYCLING = const(0x20)


class Mpu6886(Imu):
    name = "MPU6886"
    reset_values = {_ID: 0x19, _POWER: 0x41, _CONFIG: 0x80}
    reset_ms = 10
    fifo_bytes = 1024
    thirty_degrees = (0x06, 0x62)

    def __init__(self, clock: Clock, rules: Rules, motion: Motion, axes: str) -> None:
        self._gyro_ready = Deadline(clock)
        self._gyro_on = False
        super().__init__(clock, rules, motion, axes)

    def samples_to_interrupt(self) -> int:
        registers = self.registers
        frame_bytes = 14 if registers[_FIFO_CONTENT] & 0x10 else 8
        return 1 if registers[_INTERRUPTS] else (registers[_WATERMARK + 1] - self.fifo.fill) // frame_bytes

    def take_sample(self) -> None:
        registers, fifo = self.registers, self.fifo
        self.store(_ACCEL_DATA, 0, 16384 >> (registers[_ACCEL_RANGE] >> 3 & 3), 1000, 0xFFFF, True)
        registers[_TEMPERATURE], registers[_TEMPERATURE + 1] = self.thirty_degrees
        if self._gyro_on and not self._gyro_ready.pending():
            self.store(_GYRO_DATA, 3, 1024, 125 << (registers[_GYRO_RANGE] >> 3 & 3), 0xFFFF, True)
        registers[_STATUS] |= 1
        if registers[_FIFO_CONTROL] & 0x40:
            before = fifo.fill
            self._push_frame()
            if fifo.fill > self.fifo_bytes:
                # Bytes go, not frames, so a 14-byte frame loses its alignment here.
                self.samples_lost += 1
                registers[_STATUS] |= 0x10
                if registers[_CONFIG] & 0x40:
                    fifo.fill = before
                else:
                    fifo.drop(fifo.fill - self.fifo_bytes)
        self._raise_events()

    def _push_frame(self) -> None:
        content = self.registers[_FIFO_CONTENT]
        if content & 0x08:
            self.fifo.push(self.registers, _ACCEL_DATA, 14 if content & 0x10 else 8)
        elif content & 0x10:
            self.fifo.push(self.registers, _TEMPERATURE, 8)

    def _raise_events(self) -> None:
        registers = self.registers
        watermark = (registers[_WATERMARK] & 3) << 8 | registers[_WATERMARK + 1]
        if 0 < watermark <= self.fifo.fill and not registers[_CONFIG] & 0x80:
            registers[_WATERMARK_STATUS] = 0x40
        if registers[_MOTION] & 0xC0 == 0xC0 and self.largest_change_mg() > 4 * registers[_THRESHOLD]:
            registers[_STATUS] |= registers[_INTERRUPTS] & 0xE0

    def interrupt_level(self, line: int) -> "int | None":
        registers = self.registers
        pin = registers[_PIN]
        # Unlatched, the pin gives a 50 us pulse, which no level wake can rely on.
        active = pin & 0x20 and (registers[_STATUS] & registers[_INTERRUPTS] or registers[_WATERMARK_STATUS])
        level = int(bool(active) != bool(pin & 0x80))
        return None if level and pin & 0x40 else level

    def read(self, register: int, buffer: "Any") -> None:
        if register == _FIFO_PORT:
            count = self.fifo.peek(buffer)
            self.fifo.drop(count)
            for index in range(count, len(buffer)):
                buffer[index] = 0xFF
            self.registers[_WATERMARK_STATUS] = 0
        else:
            Imu.read(self, register, buffer)
        if self.registers[_PIN] & 0x10:
            self.registers[_STATUS] = 0

    def read_register(self, register: int) -> int:
        registers = self.registers
        if register == _FILL:
            # Reading the high byte latches both.
            registers[_FILL], registers[_FILL + 1] = self.fifo.fill >> 8, self.fifo.fill & 0xFF
        value = registers[register]
        if register == _STATUS:
            registers[_STATUS] = 0
        return value

    def write_register(self, register: int, value: int) -> None:
        if register == _POWER and value & 0x80:
            self.soft_reset(self.reset_ms)
            self._gyro_on = False
            return
        if _WATERMARK_STATUS <= register <= _GYRO_DATA + 5 or register in (_FILL, _FILL + 1, _ID):
            self.broken("write to a read-only register")
            return
        if register == _FIFO_CONTROL and value & 4:
            self.fifo.clear()
            value &= ~4
        self.registers[register] = value
        if register in (_DIVIDER, _CONFIG, _POWER, _STANDBY):
            self._restart()

    def _restart(self) -> None:
        power, standby = self.registers[_POWER], self.registers[_STANDBY]
        gyro_on = not power & (_ASLEEP | _CYCLING) and standby & 7 != 7
        if gyro_on and not self._gyro_on:
            self._gyro_ready.set(35_000)
        self._gyro_on = gyro_on
        if power & _ASLEEP or standby & 0x38 == 0x38:
            self.set_period(0)
        else:
            self.set_period(self._period_us(), 0 if self.period_us else 10_000)

    def _period_us(self) -> int:
        return 1000 * (1 + self.registers[_DIVIDER]) if 1 <= self.registers[_CONFIG] & 7 <= 6 else 1000

    def current_ua(self) -> int:
        if not self.period_us:
            return 6
        return 2790 if self._gyro_on else 25 if self.registers[_POWER] & _CYCLING else 321


class Mpu6050(Mpu6886):
    name = "MPU6050"
    reset_values = {_ID: 0x68, _POWER: 0x40}
    reset_ms = 100
    thirty_degrees = (0xF7, 0x54)
    lacks: "tuple[int, ...]" = (_ACCEL_FILTER, _WATERMARK, _WATERMARK + 1)

    def _push_frame(self) -> None:
        registers, content = self.registers, self.registers[_FIFO_CONTENT]
        if content & 0x08:
            self.fifo.push(registers, _ACCEL_DATA, 6)
        for word in range(4):
            if content & 0x80 >> word:
                self.fifo.push(registers, _TEMPERATURE + 2 * word, 2)

    def _raise_events(self) -> None:
        pass

    def write_register(self, register: int, value: int) -> None:
        if register in self.lacks:
            self.broken("write to a register that only the MPU6886 has")
        else:
            Mpu6886.write_register(self, register, value)

    def _period_us(self) -> int:
        if self.registers[_POWER] & _CYCLING:
            return (800_000, 200_000, 50_000, 25_000)[self.registers[_STANDBY] >> 6]
        return Mpu6886._period_us(self)

    def current_ua(self) -> int:
        if self.period_us and self.registers[_POWER] & _CYCLING:
            return (10, 20, 70, 140)[self.registers[_STANDBY] >> 6]
        return 3800 if self._gyro_on else 500 if self.period_us else 5


class Mpu6500(Mpu6050):
    name = "MPU6500"
    reset_values = {_ID: 0x70, _POWER: 0x01}
    fifo_bytes = 512
    thirty_degrees = (0x0B, 0xBD)
    lacks = ()


class Icm20689(Mpu6500):
    name = "ICM-20689"
    reset_values = {_ID: 0x98, _POWER: 0x40}
    thirty_degrees = Mpu6886.thirty_degrees


FAKES = {
    "mpu6886": (Mpu6886, 0x68),
    "mpu6050": (Mpu6050, 0x68),
    "mpu6500": (Mpu6500, 0x68),
    "icm20689": (Icm20689, 0x68),
}

"""ST LSM6DS3 and LSM6DS3TR-C.

Follows ST's `lsm6ds3_reg.h` and `lsm6ds3tr-c_reg.h` with their .c files, the datasheets' chapter on the FIFO, and
Linux's `drivers/iio/imu/st_lsm6dsx/`. The currents, and the gyroscope's time to start, are estimates.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..chip import Rules
from ..clock import Clock, Deadline
from ..imu import Imu
from ..motion import Motion

if TYPE_CHECKING:
    from typing import Any

_FIFO_CTRL1 = const(0x06)
_FIFO_CTRL2 = const(0x07)
_FIFO_CTRL3 = const(0x08)
_FIFO_CTRL5 = const(0x0A)
_INT1_CTRL = const(0x0D)
_WHO_AM_I = const(0x0F)
_CTRL1_XL = const(0x10)
_CTRL2_G = const(0x11)
_CTRL3_C = const(0x12)
_CTRL6_C = const(0x15)
_CTRL7_G = const(0x16)
_OUT_TEMP = const(0x20)
_OUT_G = const(0x22)
_OUT_XL = const(0x28)
_FIFO_STATUS1 = const(0x3A)
_FIFO_DATA_OUT = const(0x3E)

_BDU = const(0x40)
_H_LACTIVE = const(0x20)
_PP_OD = const(0x10)
_IF_INC = const(0x04)
_BLE = const(0x02)
_STOPS_WHEN_FULL = const(1)
_CONTINUOUS = const(6)
_PERIODS_US = (0, 80_000, 38_462, 19_231, 9615, 4808, 2404, 1200, 602, 300, 150)
_MICRO_G_A_COUNT = (61, 488, 122, 244)
_GYRO_STEPS = (2, 1, 4, 1, 8, 1, 16, 1)  # of 4.375 thousandths of a degree a second in a count, by fs_g
_INVALID = bytearray(b"\xff\x7f" * 6)


class Lsm6ds3(Imu):
    name = "LSM6DS3"
    reset_values = {_WHO_AM_I: 0x69, _CTRL3_C: _IF_INC, 0x18: 0x38, 0x19: 0x38}
    ring_bytes = 16384
    fifo_words = 4096
    thirty_degrees = (0x50, 0x00)
    low_power_ua = 31
    # Each register that is modelled, and its bits that are.
    writable = {
        _FIFO_CTRL1: 0xFF,
        _FIFO_CTRL2: 0x0F,
        _FIFO_CTRL3: 0x09,
        _FIFO_CTRL5: 0x7F,
        _INT1_CTRL: 0x08,
        _INT1_CTRL + 1: 0x08,
        _CTRL1_XL: 0xFF,
        _CTRL2_G: 0xFE,
        _CTRL3_C: 0x77,
        _CTRL6_C: 0x10,
        _CTRL7_G: 0x80,
    }

    def __init__(self, clock: Clock, rules: Rules, motion: Motion, axes: str) -> None:
        self._gyro_ready = Deadline(clock)
        super().__init__(clock, rules, motion, axes)

    def reset(self) -> None:
        super().reset()
        self._empty_fifo()

    def _empty_fifo(self) -> None:
        self.fifo.clear()
        self._overrun = False
        self._first_frame = True
        self._bytes_out = 0  # within the pattern

    def _pattern_bytes(self) -> int:
        content = self.registers[_FIFO_CTRL3]
        return 6 * ((content & 1) + (content >> 3 & 1)) or 6

    def _threshold_bytes(self) -> int:
        return 2 * (self.registers[_FIFO_CTRL1] | self.registers[_FIFO_CTRL2] << 8)

    def samples_to_interrupt(self) -> int:
        return (self._threshold_bytes() - self.fifo.fill) // self._pattern_bytes()

    def take_sample(self) -> None:
        registers = self.registers
        big_endian = bool(registers[_CTRL3_C] & _BLE)
        self.store(_OUT_XL, 0, 1000, _MICRO_G_A_COUNT[registers[_CTRL1_XL] >> 2 & 3], 0xFFFF, big_endian)
        registers[_OUT_TEMP], registers[_OUT_TEMP + 1] = self.thirty_degrees
        if registers[_CTRL2_G] >> 4:
            if self._gyro_ready.pending():
                for index in range(6):
                    registers[_OUT_G + index] = _INVALID[index]
            else:
                self.store(_OUT_G, 3, 100, 7 * _GYRO_STEPS[registers[_CTRL2_G] >> 1 & 7], 0xFFFF, big_endian)
        if registers[_FIFO_CTRL5] & 7 and (self.low_power_fifo_works or not registers[_CTRL6_C]):
            self._push_frame()

    def _push_frame(self) -> None:
        registers, fifo = self.registers, self.fifo
        if registers[_FIFO_CTRL5] >> 3 != registers[_CTRL1_XL] >> 4:
            return self.broken("the FIFO's rate is not the accelerometer's")
        content, pattern_bytes = registers[_FIFO_CTRL3], self._pattern_bytes()
        if content & 0x08 and registers[_CTRL2_G] >> 4 < registers[_FIFO_CTRL5] >> 3:
            return self.broken("the FIFO's rate is above the gyroscope's")
        excess_bytes = fifo.fill + pattern_bytes - 2 * self.fifo_words
        if excess_bytes > 0:
            self.samples_lost += 1
            if registers[_FIFO_CTRL5] & 7 == _STOPS_WHEN_FULL:
                return None
            self._overrun = True
            self._drop(excess_bytes)  # words go, not frames
        if self._first_frame and content:  # the datasheet has it discarded
            fifo.push(_INVALID, 0, pattern_bytes)
        elif content:
            fifo.push(registers, _OUT_G if content & 0x08 else _OUT_XL, pattern_bytes)
        self._first_frame = False
        return None

    def _drop(self, count: int) -> None:
        self.fifo.drop(count)
        self._bytes_out = (self._bytes_out + count) % self._pattern_bytes()

    def _at_threshold(self) -> bool:
        return 0 < self._threshold_bytes() <= self.fifo.fill

    def interrupt_level(self, line: int) -> "int | None":
        control = self.registers[_CTRL3_C]
        active = bool(self.registers[_INT1_CTRL + line - 1]) and self._at_threshold()
        level = int(active != bool(control & _H_LACTIVE))
        return None if level and control & _PP_OD else level

    def read(self, register: int, buffer: "Any") -> None:
        control = self.registers[_CTRL3_C]
        if len(buffer) > 1 and not control & _IF_INC:
            self.broken("a burst without IF_INC repeats one register")
        if register == _FIFO_DATA_OUT:
            if not control & _BDU:
                self.broken("the FIFO is read without BDU")
            count = self.fifo.peek(buffer)
            if count < len(buffer) or count & 1:
                self.broken("the FIFO is read past its end, or by half a word")
            self._drop(count)
            self._overrun = False
        else:
            Imu.read(self, register, buffer)

    def read_register(self, register: int) -> int:
        fill = self.fifo.fill
        words = (fill >> 1) % self.fifo_words  # the field is a bit too short for a full FIFO
        if register == _FIFO_STATUS1:
            return words & 0xFF
        if register == _FIFO_STATUS1 + 1:
            full = fill + self._pattern_bytes() > 2 * self.fifo_words
            return words >> 8 | (not fill) << 4 | full << 5 | self._overrun << 6 | self._at_threshold() << 7
        if register == _FIFO_STATUS1 + 2:
            return self._bytes_out >> 1
        if register < _FIFO_CTRL1 and register != 0x01 and register != 0x04:
            self.broken("read of a reserved register")
        return self.registers[register]

    def write_register(self, register: int, value: int) -> None:
        registers = self.registers
        if register not in self.writable or value & ~self.writable[register]:
            return self.broken("write to a register or bit that is reserved, read-only or not modelled")
        if register == _CTRL3_C and value & 1:
            return self.soft_reset(1)
        running = registers[_FIFO_CTRL5] & 7
        if running and register in (_FIFO_CTRL3, _CTRL1_XL, _CTRL2_G) and value != registers[register]:
            self.broken("the FIFO's pattern or rate is changed outside bypass mode")
        if register == _FIFO_CTRL5:
            if value & 7 not in (0, _STOPS_WHEN_FULL, _CONTINUOUS):
                return self.broken("a FIFO mode that is reserved or not modelled")
            if not value & 7:
                self._empty_fifo()
        if register == _CTRL2_G and value >> 4 and not registers[_CTRL2_G] >> 4:
            self._gyro_ready.set(160_000)
        if register == _CTRL1_XL:
            if value >> 4 >= len(_PERIODS_US):
                return self.broken("a rate that is reserved or not modelled")
            self.set_period(_PERIODS_US[value >> 4])
        registers[register] = value
        return None

    def current_ua(self) -> int:
        registers = self.registers
        if registers[_CTRL2_G] >> 4:
            return 450 if registers[_CTRL7_G] else 1250
        return 6 if not self.period_us else self.low_power_ua if registers[_CTRL6_C] else 240


class Lsm6ds3trC(Lsm6ds3):
    name = "LSM6DS3TR-C"
    reset_values = {_WHO_AM_I: 0x6A, _CTRL3_C: _IF_INC, 0x18: 0xE0}
    ring_bytes = 8192
    fifo_words = 2048
    thirty_degrees = (0x00, 0x05)
    low_power_ua = 14
    writable = dict(list(Lsm6ds3.writable.items()) + [(_FIFO_CTRL2, 0x07)])


FAKES = {"lsm6ds3": (Lsm6ds3, 0x6A), "lsm6ds3tr-c": (Lsm6ds3trC, 0x6B)}

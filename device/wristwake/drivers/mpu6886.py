"""TDK MPU6886 accelerometer and gyroscope."""

# /// energy
# accelerometer_ma = 0.022
# gyroscope_ma = 2.768
# frame_bytes = 8
# drain_bytes = 10
# ///

from time import sleep_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const, micropython
from wristwake.drivers.six_axis import SixAxisImu
from wristwake.kernels.frame import to_watch_frame

if TYPE_CHECKING:
    from machine import I2C

_INT_PIN = const(0x37)
_INT_ENABLE = const(0x38)
_INT_STATUS = const(0x3A)
_TEMPERATURE = const(0x41)
_WATERMARK = const(0x60)
_POWER = const(0x6B)
_FIFO_FILL = const(0x72)
_FIFO_DATA = const(0x74)
_WHO_AM_I = const(0x75)


class Mpu6886(SixAxisImu):
    name = "MPU6886"
    wakes_on_motion = True
    data_register = 0x3B
    _ids: "tuple[int, ...]" = (0x19,)
    _frame_bytes = 8  # with the temperature
    high_byte = 0
    _gyro_gain = 7992  # 16.4 counts a degree a second
    _gyro_start_frames = 3

    # A shared interrupt line is open-drain and active low; one of its own is push-pull and active high.
    def __init__(self, i2c: "I2C", address: int = 0x68, shared_line: bool = False) -> None:
        super().__init__(i2c, address, self._frame_bytes)
        self._pin_mode = 0xE0 if shared_line else 0x20
        self.expect_id(_WHO_AM_I, self._ids)

    @micropython.native
    def read(self) -> int:
        read_into, address = self.read_into, self.address
        fill, plan = self.pair, self._plan
        read_into(address, _FIFO_FILL, fill)
        frames = (fill[0] << 8 | fill[1]) // plan[9]
        if frames > self._most_frames:
            frames = self._ration(frames)
            if frames < 0:
                return frames
        elif frames < self._least_frames:
            return 0
        view = self._views[frames]
        read_into(address, _FIFO_DATA, view)
        if self.gyro_on:
            self._convert_gyro(view, self.gyro, frames)
        return to_watch_frame(plan, view, self.samples, frames)

    def temperature_centi_c(self) -> int:
        return self._temperature_counts() * 1000 // 3268 + 2500

    # Leaves only wake-on-motion running.
    def wait_for_pickup(self) -> None:
        self._set_watermark(0)
        self.write_all(b"\x23\x00\x6a\x04")
        self._wake_on_motion(True)

    def _temperature_counts(self) -> int:
        self.i2c.readfrom_mem_into(self.address, _TEMPERATURE, self.pair)
        return ((self.pair[0] ^ 0x80) << 8 | self.pair[1]) - 0x8000

    def _configure(self) -> None:
        self.write(_POWER, 0x80)
        sleep_ms(100)
        self.write(_POWER, 0x01)
        sleep_ms(10)
        self.write(_INT_PIN, self._pin_mode)
        # 25 Hz; 2000 degrees a second; 4 g; motion is 32 mg from one sample to the next, on any axis.
        self.write_all(b"\x1a\x05\x19\x27\x1b\x18\x1c\x08\x20\x08\x21\x08\x22\x08\x69\xc2")
        self._select_sensors()

    def _select_sensors(self) -> None:
        if self.gyro_on:
            self.write_all(b"\x6b\x01\x6c\x00\x1d\x05\x23\x18")
        elif self.low_power:
            self.write_all(b"\x6c\x07\x1d\x07\x23\x08\x6b\x21")
        else:
            self.write_all(b"\x6c\x07\x1d\x05\x23\x08")
        self._restart_fifo()

    def _restart_fifo(self) -> None:
        self.write(0x6A, 0x44)
        self._capacity_frames = 1024 // len(self._views[1])

    def _set_watermark(self, frames: int) -> None:
        if self.wired:
            level = frames * self._plan[9]
            self.write(_WATERMARK, level >> 8)
            self.write(_WATERMARK + 1, level & 0xFF)

    def _wake_on_motion(self, on: bool) -> None:
        self.write(_INT_ENABLE, 0)
        self.read_byte(_INT_STATUS)  # releases the latched line
        if on:
            self.write(_INT_ENABLE, 0xE0)

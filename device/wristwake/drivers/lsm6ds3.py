"""ST LSM6DS3, and the LSM6DS3TR-C, which has the id and registers of the LSM6DSL and LSM6DSM.

It samples at 26 Hz, so its output is resampled. Its wake-on-motion goes unused: at 4 g the least that it notices is a
step of 125 mg between samples, and a gentle raise stays under that.
"""

# /// energy
# # Estimates, for the older chip.
# accelerometer_ma = 0.031
# gyroscope_ma = 0.42
# frame_bytes = 6.24  # 6 bytes at 26 Hz
# drain_bytes = 10
# ///

from array import array
from time import sleep_ms  # type: ignore[attr-defined]

from shared_spec.frame import ONE_G_MG
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.imu import MAX_FRAMES
from wristwake.drivers.six_axis import SixAxisImu
from wristwake.kernels.frame import to_watch_frame
from wristwake.kernels.resample import PHASE, STATE_WORDS, STEP, resample

if TYPE_CHECKING:
    from machine import I2C

_WATERMARK = const(0x06)
_FIFO_CONTENT = const(0x08)
_FIFO_MODE = const(0x0A)
_INT1 = const(0x0D)
_WHO_AM_I = const(0x0F)
_ACCEL_CONFIG = const(0x10)
_GYRO_CONFIG = const(0x11)
_CONTROL = const(0x12)
_ACCEL_POWER = const(0x15)
_GYRO_POWER = const(0x16)
_TEMPERATURE = const(0x20)
_FIFO_STATUS = const(0x3A)
_FIFO_DATA = const(0x3E)

_LSM6DS3 = const(0x69)
_LSM6DS3TR_C = const(0x6A)
_OVERRUN = const(0x40)
_RATE_MHZ = const(26000)


class Lsm6ds3(SixAxisImu):
    name = "LSM6DS3"
    rate_mhz = _RATE_MHZ
    full_read_samples = MAX_FRAMES * 25000 // _RATE_MHZ
    data_register = 0x28
    _capacity_frames = 340  # with the gyroscope, in the smallest FIFO of the family
    _gyro_gain = 4588  # 35 thousandths of a degree a second a count
    _gyro_start_frames = 6

    def __init__(self, i2c: "I2C", address: int = 0x6A) -> None:
        super().__init__(i2c, address, 6)
        self._status = bytearray(4)
        self._converted = array("h", bytes(6 * MAX_FRAMES))
        self._resampler = array("i", bytes(4 * STATE_WORDS))
        self._gyro_resampler = array("i", bytes(4 * STATE_WORDS))
        self._resampler[STEP] = self._gyro_resampler[STEP] = _RATE_MHZ * 8192 // 3125
        self._first_frame = True  # since the FIFO started; ST says to discard it
        self._counts_a_degree = 16
        if self.expect_id(_WHO_AM_I, (_LSM6DS3, _LSM6DS3TR_C)) == _LSM6DS3TR_C:
            self.name, self._counts_a_degree = "LSM6DS3TR-C", 256

    def read(self) -> int:
        read_into, address = self.read_into, self.address
        status, plan = self._status, self._plan
        read_into(address, _FIFO_STATUS, status)
        frames = (status[0] << 1 | (status[1] & 0x0F) << 9) // plan[9]
        if status[1] & _OVERRUN:  # the count may then read 0
            frames = self._capacity_frames
        elif frames and status[2]:  # the next word is not a frame's first
            self.distrust()
        if frames > self._most_frames:
            frames = self._ration(frames)
            if frames < 0:
                return frames
        elif frames < self._least_frames:
            return 0
        if self._first_frame and frames:
            read_into(address, _FIFO_DATA, self._views[1])
            self._first_frame = False
            return self.read()
        view, converted = self._views[frames], self._converted
        read_into(address, _FIFO_DATA, view)
        if self.gyro_on:
            self._convert_gyro(view, converted, frames)
            self._gyro_resampler[PHASE] = self._resampler[PHASE]
            resample(self._gyro_resampler, converted, self.gyro, frames)
        return resample(self._resampler, converted, self.samples, to_watch_frame(plan, view, converted, frames))

    # Here the gyroscope's values begin each frame.
    def set_axes(self, axes: str) -> None:
        super().set_axes(axes)
        if self.gyro_on:
            self._fill_plan(self._gyro_plan, 0, self._gyro_gain)
            self._fill_plan(self._plan, 6, ONE_G_MG)

    def silence(self) -> None:
        self.write(_INT1, 0)

    def temperature_centi_c(self) -> int:
        self.read_into(self.address, _TEMPERATURE, self.pair)
        return (((self.pair[1] ^ 0x80) << 8 | self.pair[0]) - 0x8000) * 100 // self._counts_a_degree + 2500

    def _configure(self) -> None:
        self.write(_CONTROL, 0x05)  # reset
        sleep_ms(50)
        self.write(_CONTROL, 0x44)  # both bytes of a value change together, and addresses advance
        self.write(_ACCEL_POWER, 0x10 if self.low_power else 0)
        self.write(_GYRO_POWER, 0x80 if self.low_power else 0)
        self.write(_ACCEL_CONFIG, 0x28)  # 26 Hz, 4 g
        self._select_sensors()
        self.write(_INT1, 0x08)  # the watermark

    def _select_sensors(self) -> None:
        self.write(_FIFO_MODE, 0)  # off, which empties it
        self.write(_GYRO_CONFIG, 0x28 if self.gyro_on else 0)  # 26 Hz, 1000 degrees a second
        self.write(_FIFO_CONTENT, 0x09 if self.gyro_on else 0x01)
        self.write(_FIFO_MODE, 0x16)  # 26 Hz, continuous
        self._first_frame = True

    def _set_watermark(self, frames: int) -> None:
        words = frames * self._plan[9] >> 1
        self.write(_WATERMARK, words & 0xFF)
        self.write(_WATERMARK + 1, words >> 8)

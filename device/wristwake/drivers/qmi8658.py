"""QST QMI8658 accelerometer and gyroscope. It samples at 21, 31.25 or 28.025 Hz, so its output is resampled."""

# /// energy
# accelerometer_ma = 0.042
# gyroscope_ma = 0.708
# frame_bytes = 5.04  # 6 bytes at 21 Hz
# drain_bytes = 27
# ///

from array import array
from time import sleep_ms, sleep_us, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const, micropython
from wristwake.drivers.imu import MAX_FRAMES
from wristwake.drivers.six_axis import SixAxisImu
from wristwake.kernels.frame import to_watch_frame
from wristwake.kernels.resample import PHASE, STATE_WORDS, STEP, resample

if TYPE_CHECKING:
    from machine import I2C

_ACCEL_CONFIG = const(0x03)
_SENSORS = const(0x08)
_MOTION = const(0x09)
_COMMAND = const(0x0A)
_WATERMARK = const(0x13)
_FIFO_MODE = const(0x14)
_FIFO_FILL = const(0x15)
_FIFO_DATA = const(0x17)
_COMMAND_STATUS = const(0x2D)
_MOTION_STATUS = const(0x2F)
_TEMPERATURE = const(0x33)
_RESET_RESULT = const(0x4D)

_RESET_FIFO = const(0x04)
_SET_WAKE_ON_MOTION = const(0x08)
_CONFIGURE_MOTION = const(0x0E)
_STREAM_128_FRAMES = const(0x0E)
_ACKNOWLEDGE = const(0x00)
_DONE = const(0x80)
_COMMAND_MS = const(1000)
_RESET_POLLS = const(25)


class Qmi8658(SixAxisImu):
    name = "QMI8658"
    wakes_on_motion = True
    data_register = 0x35
    _capacity_frames = 128
    _gyro_gain = 4096  # 32 counts a degree a second
    _gyro_start_frames = 8

    def __init__(self, i2c: "I2C", address: int = 0x6B) -> None:
        super().__init__(i2c, address, 6)
        self._converted = array("h", bytes(6 * MAX_FRAMES))
        self._send = i2c.writeto
        self._resampler = array("i", bytes(4 * STATE_WORDS))
        self._gyro_resampler = array("i", bytes(4 * STATE_WORDS))
        self.expect_id(0, (0x05,))

    # Samples that arrive in read mode are lost; reading on the watermark leaves a whole period to finish in.
    @micropython.native
    def read(self) -> int:
        read_into, send, address = self.read_into, self._send, self.address
        status, plan = self.pair, self._plan
        read_into(address, _FIFO_FILL, status)
        frames = (status[0] << 1 | (status[1] & 3) << 9) // plan[9]
        if frames > self._most_frames:
            frames = self._ration(frames)
            if frames < 0:
                return frames
        elif frames < self._least_frames:
            return 0
        view, converted = self._views[frames], self._converted
        send(address, b"\x0a\x05")  # request the FIFO
        sleep_us(100)
        read_into(address, _COMMAND_STATUS, status)
        if status[0] < _DONE:
            self._await_command(_DONE)
        send(address, b"\x0a\x00")  # acknowledge it
        read_into(address, _COMMAND_STATUS, status)
        if status[0] >= _DONE:  # a second look takes about as long as the chip does, and costs far less than a wait
            read_into(address, _COMMAND_STATUS, status)
            if status[0] >= _DONE:
                self._await_command(0)
        read_into(address, _FIFO_DATA, view)
        send(address, b"\x14\x0e")  # leave read mode
        if self.gyro_on:
            self._convert_gyro(view, converted, frames)
            self._gyro_resampler[PHASE] = self._resampler[PHASE]
            resample(self._gyro_resampler, converted, self.gyro, frames)
        return resample(self._resampler, converted, self.samples, to_watch_frame(plan, view, converted, frames))

    def temperature_centi_c(self) -> int:
        self.i2c.readfrom_mem_into(self.address, _TEMPERATURE, self.pair)
        return (((self.pair[1] ^ 0x80) << 8 | self.pair[0]) - 0x8000) * 100 >> 8

    # Stops the samples. INT2 goes high on a movement of 64 mg.
    def wait_for_pickup(self) -> None:
        self.write_all(b"\x08\x00\x09\x80\x13\x00\x03\x1d\x0b\x40\x0c\x44")
        self._command(_RESET_FIFO)
        self._command(_SET_WAKE_ON_MOTION)
        self.write(_SENSORS, 1)

    def _configure(self) -> None:
        self.write(0x60, 0xB0)
        for _ in range(_RESET_POLLS):  # the datasheet gives 15 ms, and SensorLib allows 500
            sleep_ms(20)
            try:
                if self.read_byte(_RESET_RESULT) & _DONE:
                    break
            except OSError:
                pass
        # Auto-increment and INT2; handshake by status bit; sensors off; gyroscope at 1024 degrees a second, 28 Hz.
        self.write_all(b"\x02\x70\x09\x80\x08\x00\x04\x68")
        # Motion is 1/32 g from one sample to the next, on any axis.
        self.write_all(b"\x0b\x01\x0c\x01\x0d\x01\x11\x07\x12\x01")
        self._command(_CONFIGURE_MOTION)
        self.write_all(b"\x0b\x01\x12\x02")
        self._command(_CONFIGURE_MOTION)
        self._select_sensors()

    def _select_sensors(self) -> None:
        slow = self.low_power and not self.gyro_on
        self.rate_mhz = 28025 if self.gyro_on else 21000 if slow else 31250
        self.full_read_samples = MAX_FRAMES * 25000 // self.rate_mhz
        self._resampler[STEP] = self._gyro_resampler[STEP] = (self.rate_mhz * 8192 + 1562) // 3125
        self.write(_SENSORS, 0)
        self._command(_ACKNOWLEDGE)  # of any command that an error cut short
        self.write(_ACCEL_CONFIG, 0x1D if slow else 0x18)  # 4 g
        self.write(_FIFO_MODE, _STREAM_128_FRAMES)
        self._command(_RESET_FIFO)
        self.write(_SENSORS, 3 if self.gyro_on else 1)

    def _set_watermark(self, frames: int) -> None:
        self.write(_WATERMARK, frames)

    def _wake_on_motion(self, on: bool) -> None:
        self.write(_MOTION, 0x82 if on else 0x80)
        self.read_byte(_MOTION_STATUS)

    # The done bit must fall again, or the next command would seem done at once.
    def _command(self, command: int) -> None:
        if command:
            self.write(_COMMAND, command)
            self._await_command(_DONE)
        self.write(_COMMAND, _ACKNOWLEDGE)
        self._await_command(0)

    def _await_command(self, done: int) -> None:
        started_ms = ticks_ms()
        while self.read_byte(_COMMAND_STATUS) & _DONE != done:
            if ticks_diff(ticks_ms(), started_ms) > _COMMAND_MS:
                raise OSError("the QMI8658 did not finish a command")
            sleep_us(100)

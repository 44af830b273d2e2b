"""InvenSense MPU6050. It has no watermark, and no low-power rate of 25 Hz, so it runs continuously on a timer.

Many modules sold under its name carry an MPU6500 or an ICM-20689, which differ in little.
"""

from time import sleep_ms  # type: ignore[attr-defined]

from shared_spec.portable import const
from wristwake.drivers.mpu6886 import Mpu6886

_WHO_AM_I = const(0x75)
_MPU6050 = const(0x68)
_MPU6500 = const(0x70)
_ICM20689 = const(0x98)


class Mpu6050(Mpu6886):
    name = "MPU6050"
    wakes_on_motion = False
    has_watermark = False
    _ids = (_MPU6050, _MPU6500, _ICM20689)
    _id = _MPU6050
    _frame_bytes = 6

    def temperature_centi_c(self) -> int:
        if self._id == _MPU6500:
            return self._temperature_counts() * 1000 // 3339 + 2100
        if self._id == _ICM20689:
            return Mpu6886.temperature_centi_c(self)
        return self._temperature_counts() * 10 // 34 + 3653

    def _configure(self) -> None:
        self.low_power = False
        self.write(0x6B, 0x80)
        sleep_ms(110)
        # Awake; 10 Hz filters; 25 Hz; 2000 degrees a second; 4 g.
        self.write_all(b"\x6b\x00\x1a\x05\x19\x27\x1b\x18\x1c\x08")
        self._id = self.read_byte(_WHO_AM_I)
        if self._id != _MPU6050:
            self.write(0x1D, 0x05)  # the accelerometer has a filter of its own
        self._select_sensors()

    def _select_sensors(self) -> None:
        self.write_all(b"\x6c\x00\x23\x78" if self.gyro_on else b"\x6c\x07\x23\x08")
        self.write_all(b"\x6a\x00\x6a\x04")  # its FIFO resets only while off
        self._restart_fifo()
        if self._id != _MPU6050:
            self._capacity_frames //= 2  # 512 bytes

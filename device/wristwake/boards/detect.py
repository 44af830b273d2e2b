"""Tells boards and sensors apart by the chips on their I2C buses."""

import os

from machine import I2C, Pin

from shared_spec.portable import TYPE_CHECKING
from wristwake.boards.probe import is_t_watch_s3, open_soft, read_register

if TYPE_CHECKING:
    from wristwake.drivers.imu import Imu


# The boards that this one could be. No clock chip is needed: the T-Watch S3's is not supplied yet.
def candidates() -> "list[str]":
    if "ESP32S3" in os.uname().machine.replace("-", ""):
        return ["t-watch-s3"] if is_t_watch_s3() else _waveshares()
    i2c = open_soft(21, 22)
    if read_register(i2c, 0x35, 0x03) == 0x41:  # an AXP202; of its three watches only the V2 has a haptic driver
        return ["t-watch-2020-v2"] if _answers(i2c, 0x5A) else ["t-watch-2020-v1", "t-watch-2020-v3"]
    if read_register(i2c, 0x68, 0x75) != 0x19:  # an MPU6886
        return []
    if _answers(i2c, 0x34):
        return ["m5stickc-plus"] if read_register(i2c, 0x34, 0x03) == 0x03 else []
    return ["m5stickc-plus2"] if _answers(i2c, 0x51) else ["m5stickc-plus2", "generic"]


def _waveshares() -> "list[str]":
    # An idle bus is high. A T-Watch S3's LoRa radio drives these two pins, and keeps 6 low.
    if not all(Pin(pin, Pin.IN, Pin.PULL_UP).value() for pin in (6, 7)):
        return []
    i2c = open_soft(6, 7)
    if 0x05 not in (read_register(i2c, 0x6B, 0x00), read_register(i2c, 0x6A, 0x00)):  # a QMI8658
        return []
    from wristwake.drivers.touch import reset_touch

    reset_touch(13)  # it answers only just after a reset or a touch
    if _answers(i2c, 0x15):
        return ["waveshare-s3-1.28"]
    Pin(13, Pin.IN, hold=False)  # here it is the maker's
    return ["waveshare-s3-1.28-no-touch"]


def only_candidate() -> str:
    names = candidates()
    if len(names) != 1:
        guess = "it is a " + " or a ".join(names) if names else "it is not one that Wristwake knows"
        raise OSError(guess + "; name it with `companion settings board=NAME`, then reset")
    return names[0]


def find_imu(i2c: I2C) -> "Imu":
    for address in i2c.scan():
        if address in (0x18, 0x19):
            from wristwake.drivers.bma423 import Bma423

            return Bma423(i2c, address)
        if address in (0x6A, 0x6B):
            from wristwake.drivers.qmi8658 import Qmi8658

            return Qmi8658(i2c, address)
        chip_id = i2c.readfrom_mem(address, 0x75, 1)[0] if address in (0x68, 0x69) else 0
        if chip_id == 0x19:
            from wristwake.drivers.mpu6886 import Mpu6886

            return Mpu6886(i2c, address)
        if chip_id in (0x68, 0x70, 0x98):  # modules sold as one may hold an MPU6500 or an ICM-20689
            from wristwake.drivers.mpu6050 import Mpu6050

            return Mpu6050(i2c, address)
    raise OSError("no supported motion sensor answers; check the wiring and the settings sda_pin and scl_pin")


def _answers(i2c: I2C, address: int) -> bool:
    try:
        i2c.writeto(address, b"")
        return True
    except OSError:
        return False

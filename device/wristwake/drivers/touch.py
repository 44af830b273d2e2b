"""Puts the touch controllers to sleep. Awake, one draws more than the rest of a sleeping watch."""

from time import sleep_ms  # type: ignore[attr-defined]

from machine import I2C, Pin, SoftI2C


# Only a reset or a power cycle wakes it again. Each of these returns whether the chip answered.
def sleep_ft6336(sda: int, scl: int) -> bool:
    return _send(SoftI2C(sda=Pin(sda), scl=Pin(scl), freq=100_000), 0x38, b"\xa5\x03")


def sleep_cst816(i2c: I2C, reset: int) -> bool:
    reset_touch(reset)  # it answers only just after a reset or a touch
    # SensorLib and Waveshare's demo name different registers. Once asleep, it ignores the second.
    return _send(i2c, 0x15, b"\xe5\x03") | _send(i2c, 0x15, b"\xa5\x03")


def reset_touch(pin: int) -> None:
    Pin(pin, Pin.OUT, value=0, hold=True)
    sleep_ms(10)
    Pin(pin, Pin.OUT, value=1, hold=True)
    sleep_ms(100)


def _send(i2c: I2C, address: int, command: bytes) -> bool:
    try:
        i2c.writeto(address, command)
    except OSError:
        return False  # missing, or asleep since the last boot
    return True

"""Asks a chip for its id, on pins that may turn out to be the wrong ones."""

from machine import I2C, Pin, SoftI2C


# By its AXP2101 or its sensor. On a Waveshare these pins lead only to the panel's inputs.
def is_t_watch_s3() -> bool:
    i2c = open_soft(10, 11)
    return read_register(i2c, 0x34, 0x03) == 0x4A or read_register(i2c, 0x19, 0x00) in (0x13, 0x16)


# In software, so that the hardware controller is not left attached to a wrong guess. A floating SCL costs `timeout`.
def open_soft(sda: int, scl: int) -> I2C:
    return SoftI2C(sda=Pin(sda), scl=Pin(scl), freq=100_000, timeout=2000)


# -1 if no chip answers.
def read_register(i2c: I2C, address: int, register: int) -> int:
    try:
        return i2c.readfrom_mem(address, register, 1)[0]
    except OSError:
        return -1

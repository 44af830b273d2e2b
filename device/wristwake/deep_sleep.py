"""Deep sleep until the watch is picked up.

A sensor that wakes on motion ends it at once. With any other, the watch boots each minute just far enough to compare
its pose with the one that it was left in. The first button ends it too, if that is on an RTC pin.
"""

import os
import struct

import esp32
import machine
from machine import I2C, Pin

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.imu import FOR_ALL

if TYPE_CHECKING:
    from wristwake.watch import Watch

_CHECK_MS = const(60_000)
_MOVED_COUNTS = const(600)  # 73 mg, or a tilt of 4 degrees
# Kept in RTC memory: a mark, SDA, SCL, the sensor's address, data register and byte order, the button, the pose.
_NOTE = "<4s5Bb3h"
_MARK = b"WWz1"
# The ESP32-S3's RTC_IO_TOUCH_PAD0_REG, which those of pins 1 to 21 follow, and two of its bits.
_S3_RTC_PADS = 0x60008484
_PULL_UP = const(1 << 27)
_PULL_DOWN = const(1 << 28)
_FIRST_INPUT_ONLY = const(34)  # on a classic ESP32; these have no resistors


def enter(watch: "Watch") -> None:
    board, imu = watch.board, watch.imu
    imu.ask_gyro(FOR_ALL, False)
    watch.darken()
    button = board.button_numbers[0] if board.buttons else -1
    if imu.can_doze:
        imu.wait_for_pickup()
        if board.power:  # the sensor shares the key's line
            esp32.wake_on_ext0(board.buttons[-1], esp32.WAKEUP_ALL_LOW)
        _sleep(button)
    else:
        # The FIFO fills meanwhile, and its interrupt must not wake the CPU or drive its pull-down.
        esp32.wake_on_ext0(None, esp32.WAKEUP_ANY_HIGH)
        imu.silence()
        sensor = (imu.address, imu.data_register, imu.high_byte)
        note = board.i2c_pins + sensor + (button,) + _read_pose(board.i2c, *sensor)
        machine.RTC().memory(struct.pack(_NOTE, _MARK, *note))
        _sleep(button, _CHECK_MS)


# Called first thing after a deep sleep. Returns only if the watch should start.
def resume() -> None:
    note = machine.RTC().memory()
    if note[:4] != _MARK:
        return
    _, sda, scl, address, register, high_byte, button, *pose = struct.unpack(_NOTE, note)
    if machine.wake_reason() == machine.TIMER_WAKE:
        try:
            now = _read_pose(I2C(0, sda=Pin(sda), scl=Pin(scl), freq=400_000), address, register, high_byte)
            if all(abs(new - old) < _MOVED_COUNTS for new, old in zip(now, pose)):
                _sleep(button, _CHECK_MS)
        except OSError:
            pass  # a full start will reset the sensor
    machine.RTC().memory(b"")


def _read_pose(i2c: I2C, address: int, register: int, high_byte: int) -> "tuple[int, ...]":
    return struct.unpack("<3h" if high_byte else ">3h", i2c.readfrom_mem(address, register, 6))


def _sleep(button: int, *duration_ms: int) -> None:
    esp32.wake_on_gpio((), esp32.WAKEUP_ALL_LOW)
    if button >= 0:
        _wake_on_press(button)
    machine.deepsleep(*duration_ms)


def _wake_on_press(button: int) -> None:
    # A held pad cannot be switched over to the RTC domain, and each boot forgets the pull-up.
    line = Pin(button, Pin.IN, Pin.PULL_UP if button < _FIRST_INPUT_ONLY else None, hold=False)
    try:
        esp32.wake_on_ext1((line,), esp32.WAKEUP_ALL_LOW)
    except ValueError:
        return  # no RTC pin, so only motion ends the sleep
    if os.uname().machine.endswith("S3"):
        # There an S3's pad has other resistors, which Pin cannot set. Pin 21's pulls down, and would wake it at once.
        register = _S3_RTC_PADS + 4 * button
        machine.mem32[register] = machine.mem32[register] & ~_PULL_DOWN | _PULL_UP

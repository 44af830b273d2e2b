"""Deep sleep until the watch is picked up, or an alarm is near.

A sensor that wakes on motion ends it at once. With any other, the watch boots each minute just far enough to compare
its pose with the one that it was left in. The first button ends it too, if that is on an RTC pin.
"""

import os
import struct
from time import time

import esp32
import machine
from machine import I2C, Pin

from shared_spec.portable import TYPE_CHECKING, const
from wristwake import sleep_note
from wristwake.drivers.imu import FOR_ALL
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch

_CHECK_S = const(60)
_MOVED_COUNTS = const(600)  # 73 mg, or a tilt of 4 degrees
# The ESP32-S3's RTC_IO_TOUCH_PAD0_REG, which those of pins 1 to 21 follow, and two of its bits.
_S3_RTC_PADS = 0x60008484
_PULL_UP = const(1 << 27)
_PULL_DOWN = const(1 << 28)
_FIRST_INPUT_ONLY = const(34)  # on a classic ESP32; these have no resistors

unload("sleep_note")  # it leaves the heap with this module


def enter(watch: "Watch") -> None:
    board, imu = watch.board, watch.imu
    alarms = watch.__dict__.get("alarms")
    if alarms:
        alarms.on_second()
    watch.notify("on_sleep")
    note: dict[str, object] = {"memory": watch.memory} if watch.memory else {}
    wait_s = alarms.leave(note) if alarms else 0
    button = board.button_numbers[0] if board.buttons else -1
    if not imu.can_doze:
        sensor = (imu.address, imu.data_register, imu.high_byte)
        pose = _read_pose(board.i2c, *sensor)
        note["check"] = board.i2c_pins, sensor, button, pose, wait_s and time() + wait_s
    sleep_note.write(note)  # before anything stops, since it may refuse
    imu.ask_gyro(FOR_ALL, False)
    watch.darken()
    if imu.can_doze:
        imu.wait_for_pickup()
        if board.power:  # the sensor shares the key's line
            esp32.wake_on_ext0(board.buttons[-1], esp32.WAKEUP_ALL_LOW)
        _sleep(button, wait_s)
    else:
        if imu.wired:  # the FIFO fills meanwhile, and its interrupt must not wake the CPU or drive its pull-down
            esp32.wake_on_ext0(None, esp32.WAKEUP_ANY_HIGH)
        imu.silence()
        _sleep(button, min(wait_s or _CHECK_S, _CHECK_S))


# Called first thing after a deep sleep. Returns only if the watch should start.
def resume() -> None:
    check = sleep_note.read().get("check")
    if check and machine.wake_reason() == machine.TIMER_WAKE:
        (sda, scl), sensor, button, pose, start_at_s = check
        wait_s = min(start_at_s - time(), _CHECK_S) if start_at_s else _CHECK_S
        try:
            now = _read_pose(I2C(0, sda=Pin(sda), scl=Pin(scl), freq=400_000), *sensor)
            if wait_s > 0 and all(abs(new - old) < _MOVED_COUNTS for new, old in zip(now, pose)):
                _sleep(button, wait_s)
        except OSError:
            pass  # a full start will reset the sensor
    sleep_note.take("check")


def _read_pose(i2c: I2C, address: int, register: int, high_byte: int) -> "tuple[int, ...]":
    return struct.unpack("<3h" if high_byte else ">3h", i2c.readfrom_mem(address, register, 6))


# For so long at most, or with 0 until a pin wakes it.
def _sleep(button: int, duration_s: float) -> None:
    esp32.wake_on_gpio((), esp32.WAKEUP_ALL_LOW)
    if button >= 0:
        _wake_on_press(button)
    machine.deepsleep(*[1000 * int(duration_s)] if duration_s else ())


def _wake_on_press(button: int) -> None:
    # A held pad cannot be switched over to the RTC domain, and each boot forgets the pull-up.
    line = Pin(button, Pin.IN, Pin.PULL_UP if button < _FIRST_INPUT_ONLY else None, hold=False)
    if not hasattr(esp32, "wake_on_ext0"):  # a C3 or C6, whose first few pins can end a deep sleep
        if button <= (7 if hasattr(esp32, "wake_on_ext1") else 5):
            esp32.wake_on_gpio((line,), esp32.WAKEUP_ALL_LOW)
        return
    try:
        esp32.wake_on_ext1((line,), esp32.WAKEUP_ALL_LOW)
    except ValueError:
        return  # no RTC pin, so only motion ends the sleep
    if os.uname().machine.endswith("S3"):
        # There an S3's pad has other resistors, which Pin cannot set. Pin 21's pulls down, and would wake it at once.
        register = _S3_RTC_PADS + 4 * button
        machine.mem32[register] = machine.mem32[register] & ~_PULL_DOWN | _PULL_UP

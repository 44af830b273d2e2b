"""Starts and stops the pedometer, and says which day its count is of. Unloaded between uses.

The file is seven little-endian 32-bit words, in the order below. A day counts from 1970 on the wall clock, and is -1
while the clock is unset.
"""

import os
from array import array

from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.kernels.glance import HEAD
from wristwake.kernels.steps import CURSOR, DOUBTED, STATE_WORDS
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.pedometer import Pedometer
    from wristwake.watch import Watch

_PATH = DATA_FOLDER + "/steps"

_VERSION = const(0)
_DAY = const(1)
_STEPS = const(2)
_OTHER_DAY = const(3)  # the one before, in case the clock goes back to it
_OTHER_STEPS = const(4)
_CARRIED = const(5)  # how many of _STEPS were taken before the clock was lost
_UNSET_MINUTES = const(6)
_NO_STEPS = (1, -1, 0, -1, 0, 0, 0)
_RECORD_BYTES = const(28)
_MOST = const(10_000_000)  # in any word; more is damage


# Stops the watch's own pedometer, or starts a new one.
def switch(watch: "Watch", pedometer: "Pedometer") -> None:
    (_stop if watch.pedometer else _start)(watch, pedometer)


def _start(watch: "Watch", pedometer: "Pedometer") -> None:
    pedometer.watch, pedometer.file = watch, None
    pedometer.total = pedometer.stamp = 0
    pedometer.doubted = int(watch.scheduler.context.name in DOUBTED) if watch.scheduler else 0
    pedometer.state = array("i", bytes(4 * STATE_WORDS))
    pedometer.state[CURSOR] = watch.glance.state[HEAD]
    record = pedometer.record = array("i", _NO_STEPS)
    try:
        if DATA_FOLDER[1:] not in os.listdir("/"):
            os.mkdir(DATA_FOLDER)
        file = pedometer.file = open(_PATH, "r+b" if "steps" in os.listdir(DATA_FOLDER) else "w+b")  # noqa: SIM115
        whole = file.readinto(record) == _RECORD_BYTES and record[_VERSION] == 1 and max(record) < _MOST
        if not (whole and min(record) >= -1 and record[_STEPS] >= record[_CARRIED] >= 0 <= record[_OTHER_STEPS]):
            record = pedometer.record = array("i", _NO_STEPS)
    except OSError as error:  # it counts all the same, until the next restart
        watch.fault("storage", error)
    watch.steps = record[_STEPS]
    day = watch.clock.local_minute() // 1440
    if day != record[_DAY]:
        change_day(pedometer, day)
    watch.pedometer = pedometer
    watch.add_service(pedometer)


def _stop(watch: "Watch", pedometer: "Pedometer") -> None:
    pedometer.on_sleep()
    watch.remove_service(pedometer)
    watch.pedometer = watch.steps = None
    unload("pedometer")
    try:
        if pedometer.file:
            pedometer.file.close()
    except OSError:
        pass  # the save has counted the fault


def change_day(pedometer: "Pedometer", day: int) -> None:
    record, steps = pedometer.record, pedometer.watch.steps or 0
    today = record[_OTHER_STEPS] if 0 <= day == record[_OTHER_DAY] else 0
    if record[_DAY] >= 0:
        record[_OTHER_DAY], record[_OTHER_STEPS] = record[_DAY], steps
        if day < 0:  # it may still be the same day
            today = steps
    elif day >= 0:
        today += steps - record[_CARRIED]
    record[_DAY], record[_CARRIED], record[_UNSET_MINUTES] = day, today if day < 0 else 0, 0
    pedometer.watch.steps = today
    pedometer.on_sleep()


# For a new wearer.
def forget(watch: "Watch") -> None:
    pedometer = watch.pedometer
    if pedometer:
        pedometer.on_second()
        watch.steps = pedometer.record[_OTHER_STEPS] = pedometer.record[_CARRIED] = 0
        pedometer.on_sleep()
    elif "steps" in os.listdir(DATA_FOLDER):
        os.remove(_PATH)

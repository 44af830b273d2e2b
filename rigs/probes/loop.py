import json
import os
import sys
from array import array

from companion.virtual.firmware import modules
from companion.virtual.hardware.assembly import Hardware, Stopped

_SETTLE_S = 12
_NONE = object()
_stop_counting, _start_counting = os.getenv, os.unsetenv
_marks = [0]  # how many so far; 0 until the counting starts
_parts = ["rest"]  # those that are running, innermost last
_owners = []  # the part that each count belongs to


# Callgrind writes its count at each getenv and zeroes it at each unsetenv, so what lies between is left out.
def _unwatched(function):
    def call(first=_NONE, second=_NONE, third=_NONE):
        if _marks[0]:
            _stop_counting("_")
            _marks[0] += 1
            _owners.append(_parts[-1])
        result = function(*[value for value in (first, second, third) if value is not _NONE])
        if _marks[0]:
            _start_counting("_")
        return result

    return call


def _unwatch(fake, *names):
    for name in names:
        setattr(fake, name, _unwatched(getattr(fake, name)))
    return fake


def _count_apart(owner, name, part):
    function = getattr(owner, name)

    def call(*arguments):
        if not _marks[0]:
            return function(*arguments)
        _stop_counting("_")
        _owners.append(_parts[-1])
        _parts.append(part)
        _start_counting("_")
        result = function(*arguments)
        _stop_counting("_")
        _owners.append(_parts.pop())
        _marks[0] += 2
        _start_counting("_")
        return result

    setattr(owner, name, call)


def _count_parts(watch, short):
    loop, scheduler, steps = (sys.modules["wristwake." + name] for name in ("watch", "scheduler", "pedometer"))
    for owner, name, part in (
        (watch.imu, "read", "driver"),
        (loop, "judge", "glance"),
        (scheduler, "take_window", "features"),
        (watch.scheduler.context, "decide", "decision"),
        (watch.scheduler, "follow", "scheduler"),
        (watch, "_tend", "tend"),
        (steps, "count_new", "steps"),
    ):
        _count_apart(owner, short.get(name, name), part)


class _Time:
    def __init__(self, time):
        for name in ("ticks_ms", "ticks_us", "ticks_diff", "ticks_add", "sleep_ms", "sleep_us"):
            setattr(self, name, _unwatched(getattr(time, name)))


def _boot(hardware):
    sys.modules["time"] = _Time(sys.modules["time"])
    machine = sys.modules["machine"]
    bus = machine.I2C
    machine.I2C = lambda *arguments, **options: _unwatch(bus(*arguments, **options), "readfrom_mem_into", "writeto")
    _unwatch(machine, "lightsleep")
    from wristwake.boards import open_board
    from wristwake.watch import Watch

    return Watch(open_board(hardware.name, axes=hardware.board.axes.replace(" ", "")))


# Runs the loop asleep and dark. With `batch`, the sensor is always asked for that many samples.
# `short_json` gives the private names as they are installed.
def marked_batches(board, motion, batch, by_part, short_json):
    short = json.loads(short_json)
    hardware = Hardware(board.decode(), pixels=False)
    cpu = modules.install(hardware).cpu
    watch = _boot(hardware)
    watch.settings.override({"quiet_hours": "00:00-23:59"})  # the trees still run
    watch.clock.set(1_800_000_000)
    getattr(watch.settings, short["on_change"])()
    hardware.motion.play(array("h", (0, 0, 1000) * 25 * _SETTLE_S))
    hardware.motion.play(array("h", motion))
    start = {}

    def begin():
        _unwatch(getattr(watch, short["_watchdog"]), "feed")
        _unwatch(getattr(watch.link.carrier, short["_poller"]), "ipoll")
        _unwatch(getattr(watch.clock, short["_system"]), "datetime")
        for line in watch.board.buttons:
            _unwatch(line, "value")
        divider = getattr(watch.board, short["_battery"])
        if divider:
            _unwatch(divider, "read_uv")
        start.update(batches=cpu.wakes, samples=watch.sample_count)
        _marks[0] = 1
        mark, in_c = _unwatched(lambda: None), id
        mark()
        mark()
        mark()  # the count before this one is a wrapper's own cost
        in_c(mark)
        mark()  # and before this one, that and a call to C

    if by_part:
        _count_parts(watch, short)
    if int(batch):
        set_batch, samples = getattr(watch.imu, short["set_batch"]), int(batch)
        setattr(watch.imu, short["can_doze"], False)
        setattr(watch.imu, short["set_batch"], lambda _, doze=False: set_batch(samples))
    hardware.clock.at(500 * _SETTLE_S, watch.allow_sleep)
    hardware.clock.at(1000 * _SETTLE_S, begin)
    hardware.horizon_ms = hardware.motion.end_ms
    try:
        watch.run()
    except Stopped:
        pass
    batches, samples = cpu.wakes - start["batches"], watch.sample_count - start["samples"]
    return {"owners": _owners, "batches": batches, "samples": samples, "faults": watch.faults}

"""The real diary on a fake board, fed a minute at a time, so that a month takes seconds."""

import io
import os
import sys
from array import array

from rigs.probes.steady import _boot, _fake_board, allocation
from shared_spec.settings import DATA_FOLDER
from wristwake.kernels.glance import HEAD, RING

# A minute's numbers. A heart rate or latitude of 0 is no reading.
FIELDS = (
    "context",
    "motion_mg",
    "batch",
    "looks",
    "presses",
    "steps",
    "battery",
    "heart_rate",
    "latitude",
    "longitude",
)
FOLDER = DATA_FOLDER + "/diary"

_TICKS = 8  # a minute
_BLOCK_BYTES = 4096
_STILL = bytes(array("h", [0, 0, 1000]))


def add_sensors(watch, names):
    """Returns the dictionary from which they read."""
    values = {}
    for name in names:
        watch.context.add_sensor(name, lambda name=name: values.get(name))
    return values


def live(hardware, ticks_ms, watch, minutes, values=None):
    """`minutes` holds FIELDS for each. The watch's loop must not be running."""
    jerk_at = RING + watch.glance.state[HEAD] + 3
    context, state = watch.scheduler.context, watch.glance.state
    watch.allow_sleep()
    for at in range(0, len(minutes), len(FIELDS)):
        number, motion_mg, batch, looks, presses, steps, battery, beats, north, east = minutes[at : at + len(FIELDS)]
        context.name = context.names()[number]
        watch.battery_percent, watch.usb_powered, watch.imu.sleep_ms = abs(battery), battery < 0, 50 * batch + 40
        if watch.pedometer:
            watch.pedometer.total += steps
        if values is not None:
            values.update(heart_rate=beats or None, gps=(north, east) if north else None)
            for name in values:
                if name in context.sensors:
                    context.sensors[name].refresh()
        for _ in range(looks):
            watch.diary.on_glance()
        for _ in range(presses):
            watch.diary.on_button(1)
        left_ms = 60_000 - (ticks_ms() - watch.clock.minute_at_ms) % (1 << 30) % 60_000
        for tick in range(_TICKS):
            watch.screen.lit = tick < min(looks, _TICKS - 1)
            watch.diary.on_screen(False)
            hardware.clock.advance(1000 * (left_ms // _TICKS + 1))
            state[jerk_at] = (state[jerk_at] + motion_mg * 1500 // _TICKS) & 0xFFFFF
        watch.clock.advance(ticks_ms())
        watch.diary.on_second()


class _Flash:
    """Counts its wear, and can keep each write, so that any moment can be gone back to."""

    def __init__(self, image):
        self.image, self.erases, self.writes = image, 0, None

    def readblocks(self, block, buffer, offset=0):
        self.image.seek(block * _BLOCK_BYTES + offset)
        self.image.readinto(buffer)

    def writeblocks(self, block, buffer, offset=0):
        self.image.seek(block * _BLOCK_BYTES + offset)
        self.image.write(buffer)
        if self.writes is not None:
            self.writes.append((block * _BLOCK_BYTES + offset, bytes(buffer)))

    def ioctl(self, operation, block):
        if operation == 6:
            self.erases += 1
            self.writeblocks(block, b"\xff" * _BLOCK_BYTES)
        return 128 if operation == 4 else _BLOCK_BYTES if operation == 5 else 0


def _mount(image=None):
    import vfs

    flash = _Flash(io.BytesIO(image or bytes(128 * _BLOCK_BYTES)))
    if not image:
        vfs.VfsLfs2.mkfs(flash)
    if DATA_FOLDER in [point for _, point in vfs.mount()]:
        vfs.umount(DATA_FOLDER)
    vfs.mount(vfs.VfsLfs2(flash), DATA_FOLDER)
    return flash


def _start(sensors=b""):
    hardware = _fake_board(b"t-watch-s3", _STILL)
    watch = _boot(hardware)
    values = add_sensors(watch, sensors.decode().split())
    watch.settings.override({"diary": "on"})
    return hardware, watch, values


def _live(hardware, watch, minutes, values=None):
    live(hardware, sys.modules["time"].ticks_ms, watch, minutes, values)


def _switch_on(watch):
    from wristwake.diary import Diary
    from wristwake.once import call_once

    if watch.diary:
        watch.remove_service(watch.diary)
    watch.diary = None
    call_once("diary_files", "fit", watch, Diary(watch))


def _files(skip=()):
    found = {}
    for name in os.listdir(FOLDER):
        with open(FOLDER + "/" + name, "rb") as file:
            found[name] = None if name in skip else file.read().hex()
    return found


def _used_blocks():
    flash = os.statvfs(DATA_FOLDER + "/")
    return flash[2] - flash[4]


def month(minutes, sensors):
    """On real littlefs. The most blocks in use includes the one that a write copies into."""
    flash = _mount()
    hardware, watch, values = _start(sensors)
    minutes, step, empty_blocks, most_blocks = array("i", minutes), 15 * len(FIELDS), _used_blocks(), 0
    _switch_on(watch)
    for at in range(0, len(minutes), step):
        watch._watchdog.feed()
        _live(hardware, watch, minutes[at : at + step], values)
        most_blocks = max(most_blocks, _used_blocks() - empty_blocks + 1)
    return {"files": _files(), "most_blocks": most_blocks, "erases": flash.erases, "faults": watch.faults}


def torn_everywhere(minutes, old_file, step):
    """Fills the diary, and lives through a new file, an old one's going, a seal and a hand-over.

    Then, for each `step`th write, boots from the flash as that write would have left it if torn, and goes on for a
    quarter of an hour. Returns the minutes lived by then, and the files but for the old ones' contents.
    """
    from wristwake.once import call_once

    flash = _mount()
    hardware, watch, _ = _start()
    os.mkdir(FOLDER)
    old = ["%06d" % number for number in range(29)]
    for name in old + ["new"]:
        with open(FOLDER + "/" + name, "wb") as file:
            file.write(old_file)
    image, flash.writes, lived = bytearray(flash.image.getvalue()), [], []
    minutes = array("i", minutes)
    _switch_on(watch)
    count = len(minutes) // len(FIELDS)
    for minute in range(count):
        lived += [minute] * (len(flash.writes) - len(lived))
        _live(hardware, watch, minutes[minute * len(FIELDS) : (minute + 1) * len(FIELDS)])
        if minute in (count - 20, count - 1):
            call_once("diary_files", "act", watch, b"seal" if minute < count - 1 else b"hand over 0")
    lived += [count] * (len(flash.writes) - len(lived))
    results = []
    for number, (at, data) in enumerate(flash.writes):
        image[at : at + len(data) // 2] = data[: len(data) // 2]
        if not number % int(step):
            _mount(bytes(image))
            _switch_on(watch)
            _live(hardware, watch, minutes[: 15 * len(FIELDS)])
            results.append((lived[number], _files(old + [name + "-0" for name in old])))
        image[at : at + len(data)] = data
    return {"cuts": results, "faults": watch.faults}


def on_a_full_flash(minutes, sealed_files, full_min):
    """Something else fills the flash for so long, from just before the diary's second write."""
    from companion.virtual.firmware.storage import Storage

    _mount()
    hardware, watch, _ = _start()
    storage, old = Storage(open, os), ["%06d" % number for number in range(int(sealed_files))]
    for name in old:
        storage.write(FOLDER + "/" + name, bytes(12_000))
    _switch_on(watch)
    minutes, step = array("i", minutes), len(FIELDS)
    for minute in range(len(minutes) // step):
        if minute == 29:
            for number in range(128):
                try:
                    storage.write("%s/ballast/%d" % (DATA_FOLDER, number), bytes(4000))
                except OSError:
                    break
        elif minute == 29 + int(full_min):
            for name in os.listdir(DATA_FOLDER + "/ballast"):
                os.remove(DATA_FOLDER + "/ballast/" + name)
        _live(hardware, watch, minutes[minute * step : (minute + 1) * step])
    return _files(old)


def diary_allocation(motion, seconds):
    """For WebAssembly only, whose files are its own."""
    from rigs.probes import steady

    os.mkdir(DATA_FOLDER)
    plain_boot = steady._boot

    def boot(hardware, settings_json):
        watch = plain_boot(hardware, settings_json)
        add_sensors(watch, ["heart_rate", "gps"]).update(heart_rate=72, gps=(59_913_900, -10_752_200))
        watch.diary.on_second()
        for _ in range(12):  # so that a write falls due soon
            watch.diary.end_minute()
        return watch

    steady._boot = boot
    result = allocation(b"t-watch-s3", motion, seconds, settings_json=b'{"diary": "on"}')
    return dict(result, files=_files())

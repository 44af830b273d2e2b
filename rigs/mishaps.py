"""Days on the wrist under MicroPython, with something going wrong at each turn.

After each mishap a look must light the screen again. The heap is measured each day, after a collection. The one hang
comes last, since the reboot that cures it would hide any growth.
"""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from companion.link import connect
from companion.link.session import Refused
from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer
from shared_spec.frame import RATE_HZ

MAIN = b"""
from wristwake.watch import Watch
watch = Watch()
watch.on_lower(lambda timed_out: 1 // 0)
watch.run()
"""
TURN_S = 1200
TURNS_A_DAY = 86400 // TURN_S
WAKING_SCENARIOS = ("desk", "walking", "standing", "driving", "couch")
RECOVERY_S = 30  # a burst of bus errors lasts longest on the Plus2, which reads only on a timer


def save_settings_on_a_full_flash(watch):
    watch.set_usb_power(True)
    watch.press()
    watch.inject("full_filesystem")
    with connect(watch.port) as remote, suppress(Refused):
        remote.change_settings({"brightness": 99 if remote.settings()["brightness"] == 98 else 98})
    watch.inject("full_filesystem", 0)
    watch.set_usb_power(False)


def mishaps(watch, random):
    return [
        lambda: watch.inject("i2c_errors", int(random.integers(1, 40))),
        lambda: watch.inject("imu_stuck"),
        lambda: watch.inject("imu_reset"),
        lambda: watch.inject("stall", int(random.integers(7500, 10_000))),
        watch.press,
        lambda: save_settings_on_a_full_flash(watch),
    ]


@cache
def walk_and_look():
    """A walk, the start of a look, and its end."""
    wearer = Wearer(0)
    walk, (motion, look) = wearer.activity("walking", RECOVERY_S), wearer.look("walking")
    return walk, *np.split(motion, [round((look.in_view_s + 1.5) * RATE_HZ)])


def lights_for_a_look(watch):
    lit = []
    for motion in walk_and_look():
        watch.play(motion)
        lit.append(watch.status()["lit"])
    return lit[:2] == [False, True]


@dataclass
class Diary:
    mishaps: int = 0
    recoveries: int = 0
    heap_bytes: list = field(default_factory=list)
    status: dict = field(default_factory=dict)
    counted: dict = field(default_factory=dict)
    outlived_hang: bool = False


def wear(board, days, turns_a_day=TURNS_A_DAY, turn_s=TURN_S):
    random, wearer, diary = np.random.default_rng(0), Wearer(0), Diary()
    waking = [wearer.perform(scenario, turn_s, look_every_s=turn_s / 2).accel_mg for scenario in WAKING_SCENARIOS]
    night = wearer.activity("bed", turn_s)
    options = {"speed": 0, "usb_power": False, "pixels": False, "flash_bytes": 1 << 20}
    with VirtualWatch(board, interpreter="micropython", files={"/main.py": MAIN}, **options) as watch:
        watch.inject("tick_wrap", 1000 * turn_s * 2)
        watch.reset("power")
        next_mishap = itertools.cycle(mishaps(watch, random))
        for _, turn in itertools.product(range(days), range(turns_a_day)):
            end_s = watch.time_s + turn_s
            next(next_mishap)()
            diary.mishaps += 1
            diary.recoveries += lights_for_a_look(watch)
            motion = night if turn >= turns_a_day * 2 // 3 else waking[turn % len(waking)]
            watch.play(motion[: max(0, round((end_s - watch.time_s) * RATE_HZ))])
            if turn == turns_a_day - 1:
                diary.heap_bytes.append(settled_heap_bytes(watch))
        diary.status = watch.status()
        diary.counted = counted_faults(watch)
        diary.outlived_hang = outlives_a_hang(watch)
    return diary


def settled_heap_bytes(watch):
    """The least of a few, since a collection in mid-pass keeps what stale words on the stack point to."""
    watch.advance(700)  # long enough for the link to forget its last request
    sizes = []
    for _ in range(5):
        watch.advance(1.3)
        sizes.append(watch.live_heap_bytes())
    return min(sizes)


def counted_faults(watch):
    watch.set_usb_power(True)
    watch.press()
    with connect(watch.port) as remote:
        faults = remote.status()["faults"]
    watch.set_usb_power(False)
    return faults


def outlives_a_hang(watch):
    watch.inject("i2c_hang")
    watch.advance(30)
    if not watch.status()["powered"]:  # a reset lets go of the Plus2's hold pin
        watch.press("power", 0.2)
        watch.advance(5)
    return "watchdog" in watch.status()["resets"] and lights_for_a_look(watch)

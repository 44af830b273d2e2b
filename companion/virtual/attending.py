"""Keeping a virtual watch company while someone else uses its port."""

import time
from collections.abc import Callable
from pathlib import Path

from companion.virtual.watch import VirtualWatch
from companion.virtual.wearer import Wearer

_LOOK_EVERY_S = 15
_TURN_S = 60
_REPORT_EVERY_S = 0.1


def attend(
    watch: VirtualWatch, scenario: str | None, png: Path | None, end_s: float, tell: Callable[[str], None]
) -> None:
    """Keep the wearer moving, and tell what happens on the watch."""
    wearer, worn_until_s = Wearer(0), 0.0
    lightings = watch.status()["lightings"]
    told: set[str] = set()
    while True:
        finished = watch.time_s >= end_s
        while scenario and worn_until_s < watch.time_s + 3 * _TURN_S:
            turn = wearer.perform(scenario, _TURN_S, _LOOK_EVERY_S)
            worn_until_s = watch.play(turn.accel_mg, turn.gyro, wait=False, hurry=False) + turn.duration_s
        status = watch.status()
        if status["lightings"] > lightings:
            for on_s, _ in watch.screen_log()[lightings : status["lightings"]]:
                tell(f"{on_s:9.1f} s  the screen lit")
            lightings = status["lightings"]
            if png:
                watch.save_png(png, even_if_dark=True)
        for problem in sorted({*status["broken_rules"], *status["crashes"]} - told):
            tell(f"Warning: {problem}")
            told.add(problem)
        if finished:
            return
        time.sleep(_REPORT_EVERY_S)

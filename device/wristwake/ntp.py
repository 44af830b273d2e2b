"""Takes up the time that a program's ntptime.settime() has put in the ESP32's clock. Loaded only for such a program."""

import machine

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Callable

    from wristwake.clock import Clock

_SLACK_S = const(2)  # both clocks tell only whole seconds


def adopt(clock: "Clock", has_crystal: bool, starting: bool, days_of: "Callable[[int, int, int], int]") -> None:
    year, month, day, _, hour, minute, second, _ = machine.RTC().datetime()
    if not 2020 <= year < 2100:
        return
    found_s, known_s = 86400 * days_of(year - 2000, month, day) + 3600 * hour + 60 * minute + second, clock.unix_s()
    if known_s is None or (starting and not has_crystal):
        clock.set(found_s)
    elif starting and machine.reset_cause() == machine.DEEPSLEEP_RESET:
        clock.set_system_clock()  # the chip has kept better time than the ESP32's RC oscillator
    elif abs(found_s - 60 * clock.zone_min - known_s) > _SLACK_S:
        clock.set(found_s)

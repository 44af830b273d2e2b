"""A program's alarms, which ring through light and deep sleep. Loaded when it first asks for `watch.alarms`."""

from time import ticks_diff, ticks_ms, time  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.watch import Watch

_DAY_MINUTES = const(1440)
_LONGEST_S = const(7 * 86400)  # in milliseconds, still a small integer
_MOST_ALARMS = const(16)
_NEAR_MS = const(4000)  # longer than from one on_second to the next
_JUMP_MINUTES = const(120)  # more than any change to or from summer time
_WRAP_MINUTES = const(10_000)
_UNKNOWN = const(0x3FFFFFFF)


class Alarm:
    """A daily one has `minute`, of the day, and is due at `due_minute` on the wall clock. Any other has `left_ms`."""

    def __init__(self, name: str, minute: int, due_minute: int, length_ms: int, left_ms: int) -> None:
        self.name, self.minute, self.due_minute = name, minute, due_minute
        self.length_ms, self.left_ms = length_ms, left_ms


class Alarms:
    def __init__(self, watch: "Watch") -> None:
        from wristwake.sleep_note import take

        unload("sleep_note")
        self._watch = watch
        self._ticks_ms, self._wall_ms = ticks_ms(), self._read_wall_ms()
        self._alarms: tuple[Alarm, ...] = ()  # replaced, never changed, so that on_alarm may set and cancel
        stored = take("alarms")
        if stored:
            then_s, rows = stored
            slept_ms = 1000 * max(min(self._now_s() - then_s, _LONGEST_S), 0)
            self._alarms = tuple([Alarm(row[0], row[1], row[2], row[3], row[4] - slept_ms) for row in rows])
        self._just_woken = bool(stored)
        watch.add_service(self)

    # Every day `at` a time such as "07:30", or once `in_s` seconds from now. It replaces any other of that name.
    def set(self, name: str, at: "str | None" = None, in_s: "float | None" = None) -> None:
        if not isinstance(name, str) or (at is None) == (in_s is None):
            raise ValueError('an alarm takes a name, and either at="07:30" or in_s=300')
        if in_s is not None and not 0 <= in_s <= _LONGEST_S:
            raise ValueError("in_s runs from 0 to %d, which is a week" % _LONGEST_S)
        minute, length_ms = -1 if at is None else minute_of(at), int(1000 * (in_s or 0))
        for alarm in self._alarms:
            # main.py runs again after a deep sleep, and must not put off the alarm that ended it.
            if (alarm.name, alarm.minute, alarm.length_ms) == (name, minute, length_ms) and (at or self._just_woken):
                return
        self.cancel(name)
        if len(self._alarms) == _MOST_ALARMS:
            raise ValueError("there are already %d alarms; cancel one" % _MOST_ALARMS)
        alarm = Alarm(name, minute, 0, length_ms, length_ms + ticks_diff(ticks_ms(), self._ticks_ms))
        self._alarms += (alarm,)
        if self._due_in_ms(alarm) < _NEAR_MS:
            self._watch.stay_awake(_NEAR_MS)

    def cancel(self, name: str) -> None:
        self._alarms = tuple([alarm for alarm in self._alarms if alarm.name != name])

    # Seconds until it rings. None if there is no such alarm, or it is a daily one and the clock is unset.
    def left_s(self, name: str) -> "int | None":
        for alarm in self._alarms:
            if alarm.name == name and self._due_in_ms(alarm) != _UNKNOWN:
                return max(self._due_in_ms(alarm) + 999, 0) // 1000
        return None

    def on_second(self) -> None:
        now_ms, wall_ms = ticks_ms(), self._read_wall_ms()
        step_ms = ticks_diff(now_ms, self._ticks_ms)
        # Ticks drift in light sleep, and the clock makes that good; but a larger step is the clock being set.
        if abs(wall_ms - self._wall_ms - step_ms) < _NEAR_MS:
            step_ms = wall_ms - self._wall_ms
        self._ticks_ms, self._wall_ms, self._just_woken = now_ms, wall_ms, False
        alarms = self._alarms
        for alarm in alarms:
            if alarm.minute < 0:
                alarm.left_ms -= step_ms
        for alarm in alarms:
            due_in_ms = self._due_in_ms(alarm)
            if due_in_ms < _NEAR_MS:
                self._watch.stay_awake(_NEAR_MS)
            if due_in_ms <= 0 and alarm in self._alarms:
                if alarm.minute < 0:
                    self.cancel(alarm.name)
                alarm.due_minute += _DAY_MINUTES
                self._watch.notify("on_alarm", alarm.name)

    # Adds the alarms to the note of a deep sleep. Returns how many seconds that may last, or 0 for no limit.
    def leave(self, note: "dict[str, object]") -> int:
        if not self._alarms:
            return 0
        watch = self._watch
        wait_ms = min([self._due_in_ms(alarm) for alarm in self._alarms])
        since_ms = ticks_diff(ticks_ms(), self._ticks_ms)
        rows = [(a.name, a.minute, a.due_minute, a.length_ms, a.left_ms - since_ms) for a in self._alarms]
        note["alarms"] = self._now_s(), rows
        if wait_ms == _UNKNOWN:
            return 0
        wait_s = wait_ms // 1000
        for name in ("next_offset_at_min", "next_offset_until_min"):  # the wall clock jumps then
            change_min = watch.settings[name] - watch.clock.utc_minute
            if change_min > 0:
                wait_s = min(wait_s, 60 * change_min)
        # The sleep clock can be a few percent slow, and only a crystal can tell. Starting takes seconds too.
        return max((wait_s - wait_s // 20 if watch.board.rtc.has_crystal else wait_s) - 3, 1)

    def _due_in_ms(self, alarm: Alarm) -> int:
        if alarm.minute < 0:
            return alarm.left_ms - ticks_diff(ticks_ms(), self._ticks_ms)
        clock = self._watch.clock
        second, now = clock.second(), clock.local_minute()
        if now < 0:
            return _UNKNOWN
        if not -_JUMP_MINUTES < alarm.due_minute - now < _DAY_MINUTES + _JUMP_MINUTES:  # new, or the clock was set
            alarm.due_minute = now + (alarm.minute - now - 1) % _DAY_MINUTES + 1
        return 1000 * (60 * (alarm.due_minute - now) - second)

    def _read_wall_ms(self) -> int:
        clock = self._watch.clock
        return clock.utc_minute % _WRAP_MINUTES * 60_000 + ticks_diff(ticks_ms(), clock.minute_at_ms)

    # The ESP32's clock runs on through a deep sleep even while the time is unset.
    def _now_s(self) -> int:
        return self._watch.clock.unix_s() or int(time())


def minute_of(at: str) -> int:
    hour, _, minute = str(at).partition(":")
    if not (hour.isdigit() and minute.isdigit() and int(hour) < 24 and int(minute) < 60):
        raise ValueError('a time of day is written as "07:30", not %r' % (at,))
    return 60 * int(hour) + int(minute)

"""The time of day, in small integers. The clock chip holds UTC; the settings hold the zone and its next changes."""

from struct import pack_into
from sys import modules
from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from machine import RTC

from shared_spec.journal_file import STAMP
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.boards.board import Board

_MINUTE_MS = const(60_000)
_DAY_MINUTES = const(1440)
_MARCH_1996_DAY = const(9556)  # years that start in March end with their leap day
_FIRST_MINUTE = const(26_297_280)  # 2020
_LAST_MINUTE = const(68_374_080)  # 2100
_TRIES = const(3)


# Days since 1970 as (year - 2000) << 9 | month << 5 | day, which is no tuple to allocate. Right until 2100.
def date_of(days: int) -> int:
    days -= _MARCH_1996_DAY
    year = (4 * days + 3) // 1461
    days -= 1461 * year // 4
    month = (5 * days + 2) // 153
    return (year - 4 + month // 10) << 9 | ((month + 2) % 12 + 1) << 5 | days - (153 * month + 2) // 5 + 1


def days_of(year: int, month: int, day: int) -> int:
    months = 12 * year + month + 45
    return _MARCH_1996_DAY + 1461 * (months // 12) // 4 + (153 * (months % 12) + 2) // 5 + day - 1


class Clock:
    """The ESP32's own clock is kept at wall time, for time.localtime(); or at UTC, in a program that imports ntptime.

    `zone_min` is its lead on UTC.
    """

    def __init__(self, board: "Board", zone_min: int = 0) -> None:
        self.utc_minute = -1  # since 1970, as of the last advance(); -1 while unset
        self.minute_at_ms = ticks_ms()  # when that minute began
        self._board = board
        self._fields = bytearray(7)
        self._reads_left = _TRIES
        self.zone_min = zone_min
        self._system = None if board.name == "guest" else RTC()  # a host program's clock is its own
        self._datetime = [0] * 8
        self._read_chip()
        self._reads_left = _TRIES  # so that the first advance() reports a change

    # Minutes since 1970 on the wearer's wall clock; -1 while unset.
    def local_minute(self) -> int:
        if self.utc_minute < 0:
            return -1
        minute = self.utc_minute + ticks_diff(ticks_ms(), self.minute_at_ms) // _MINUTE_MS
        return minute + self.offset_min(minute)

    def second(self) -> int:
        return ticks_diff(ticks_ms(), self.minute_at_ms) // 1000 % 60

    def unix_s(self) -> "int | None":
        if self.utc_minute < 0:
            return None
        return self.utc_minute * 60 + ticks_diff(ticks_ms(), self.minute_at_ms) // 1000

    # Writes the time as logs and the journal keep it, and allocates nothing.
    def stamp(self, buffer: bytearray) -> None:
        minute = self.utc_minute
        pack_into(STAMP, buffer, 0, minute, ticks_diff(ticks_ms(), self.minute_at_ms), self.offset_min(minute))

    def set(self, unix_s: int) -> None:
        _setter().set_chip(self._board, unix_s, date_of(unix_s // 86400))
        self._system = RTC()
        self._reads_left = _TRIES  # so that advance() reports the change
        self._anchor(unix_s // 60, unix_s % 60)
        self.set_system_clock()

    # Call it before set_system_clock(), which would write over what ntptime has set.
    def heed_ntp(self, starting: bool) -> None:
        if self._system and "ntptime" in modules:
            from wristwake.ntp import adopt

            adopt(self, self._board.rtc.has_crystal, starting, days_of)

    def set_system_clock(self) -> None:
        if self._system and self.utc_minute >= 0:
            zone_min = 0 if "ntptime" in modules else self.offset_min(self.utc_minute)
            if zone_min != self.zone_min:
                _setter().note_zone(zone_min)
                self.zone_min = zone_min
            minute, fields = self.utc_minute + zone_min, self._datetime
            date, since_ms = date_of(minute // _DAY_MINUTES), ticks_diff(ticks_ms(), self.minute_at_ms)
            fields[0], fields[1], fields[2] = 2000 + (date >> 9), date >> 5 & 15, date & 31
            fields[4], fields[5] = minute // 60 % 24, minute % 60
            fields[6], fields[7] = since_ms // 1000, since_ms % 1000 * 1000
            self._system.datetime(fields)

    # Returns whether the minute may have changed. Ticks drift in light sleep, so a crystal is asked each minute.
    def advance(self, now_ms: int) -> bool:
        minutes = ticks_diff(now_ms, self.minute_at_ms) // _MINUTE_MS
        if minutes > 0:
            self.minute_at_ms = ticks_add(self.minute_at_ms, minutes * _MINUTE_MS)
            if self.utc_minute >= 0:
                self.utc_minute += minutes
            if self._board.rtc.has_crystal:
                self._reads_left = _TRIES
        elif not self._reads_left:
            return False
        self.heed_ntp(False)
        if self._reads_left:
            self._read_chip()
        self.set_system_clock()
        return True

    def _read_chip(self) -> None:
        board, fields = self._board, self._fields
        try:
            trusted = board.rtc.read_time(fields)
        except OSError:  # the ticks carry the time until the chip answers again
            self._reads_left -= 1
            if not self._reads_left:
                board.left_out["clock"] = "the clock chip does not answer"
            return
        self._reads_left = 0
        minute = days_of(fields[6], fields[5], fields[3]) * _DAY_MINUTES + fields[2] * 60 + fields[1]
        if board.rtc.has_crystal:
            board.left_out.pop("clock", None)
        else:
            minute -= self.zone_min
        # The chip tells only whole seconds, so following it any closer would make a face's seconds stutter.
        ahead_min = minute - self.utc_minute
        if not (trusted and _FIRST_MINUTE <= minute < _LAST_MINUTE):
            self.utc_minute = -1
        elif abs(ahead_min) > 1 or abs(60 * ahead_min + fields[0] - self.second()) > 1:
            self._anchor(minute, fields[0] % 60)

    def offset_min(self, utc_minute: int) -> int:
        settings = self._board.settings
        changed = 0 < settings["next_offset_at_min"] <= utc_minute < (settings["next_offset_until_min"] or _LAST_MINUTE)
        return settings["next_offset_min" if changed else "utc_offset_min"]

    def _anchor(self, minute: int, second: int) -> None:
        self.utc_minute = minute
        self.minute_at_ms = ticks_add(ticks_ms(), -1000 * second)


def _setter() -> "Any":
    from wristwake import clock_setter

    unload("clock_setter")
    return clock_setter

"""The time of day, in small integers. The clock chip holds UTC; the settings hold the zone and its next changes."""

from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.boards.board import Board

_MINUTE_MS = const(60_000)
_DAY_MINUTES = const(1440)
_MARCH_1996_DAY = const(9556)  # years that start in March end with their leap day
_FIRST_MINUTE = const(26_297_280)  # 2020
_LAST_MINUTE = const(68_374_080)  # 2100
_TRIES = const(3)
_SILENT = "the clock chip does not answer"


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
    def __init__(self, board: "Board") -> None:
        self.utc_minute = -1  # since 1970; -1 while unset
        self._board = board
        self._fields = bytearray(7)
        self._minute_at_ms = ticks_ms()
        self._reads_left = _TRIES

    # Minutes since 1970 on the wearer's wall clock; -1 while unset.
    def local_minute(self) -> int:
        if self.utc_minute < 0:
            return -1
        settings = self._board.settings
        until = settings["next_offset_until_min"] or _LAST_MINUTE
        changed = 0 < settings["next_offset_at_min"] <= self.utc_minute < until
        return self.utc_minute + settings["next_offset_min" if changed else "utc_offset_min"]

    def unix_s(self) -> "int | None":
        if self.utc_minute < 0:
            return None
        return self.utc_minute * 60 + ticks_diff(ticks_ms(), self._minute_at_ms) // 1000

    def set(self, unix_s: int) -> None:
        minute, second = divmod(unix_s, 60)
        if not _FIRST_MINUTE <= minute < _LAST_MINUTE:
            raise ValueError("the clock runs from 2020 to 2099; check the computer's date")
        days = minute // _DAY_MINUTES
        date = date_of(days)
        time_of_day = (second, minute % 60, minute // 60 % 24)
        self._write(bytearray(time_of_day + (date & 31, (days + 4) % 7, date >> 5 & 15, date >> 9)))
        self._reads_left = _TRIES  # so that advance() reports the change
        self._anchor(minute, second)

    # Returns whether the minute may have changed. Ticks drift in light sleep, so a crystal is asked each minute.
    def advance(self, now_ms: int) -> bool:
        minutes = ticks_diff(now_ms, self._minute_at_ms) // _MINUTE_MS
        if minutes > 0:
            self._minute_at_ms = ticks_add(self._minute_at_ms, minutes * _MINUTE_MS)
            if self.utc_minute >= 0:
                self.utc_minute += minutes
            if self._board.rtc.has_crystal:
                self._reads_left = _TRIES
        if not self._reads_left:
            return minutes > 0
        board, fields = self._board, self._fields
        try:
            trusted = board.rtc.read_time(fields)
        except OSError:  # the ticks carry the time until the chip answers again
            self._reads_left -= 1
            if not self._reads_left:
                board.left_out["clock"] = _SILENT
            return True
        self._reads_left = 0
        if board.rtc.has_crystal:
            board.left_out.pop("clock", None)
        minute = days_of(fields[6], fields[5], fields[3]) * _DAY_MINUTES + fields[2] * 60 + fields[1]
        self._anchor(minute if trusted and _FIRST_MINUTE <= minute < _LAST_MINUTE else -1, fields[0] % 60)
        return True

    def _write(self, fields: bytearray) -> None:
        board = self._board
        for _ in range(_TRIES):
            try:
                board.rtc.write_time(fields)
                return
            except OSError:
                pass
        from wristwake.drivers.system_clock import SystemClock

        board.left_out["clock"] = _SILENT
        board.rtc = SystemClock()
        board.rtc.write_time(fields)

    def _anchor(self, minute: int, second: int) -> None:
        self.utc_minute = minute
        self._minute_at_ms = ticks_add(ticks_ms(), -1000 * second)

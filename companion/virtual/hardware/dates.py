"""Calendar arithmetic for 2000-2099, counted in seconds since 2000 as on the ESP32."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def _days_in(year: int, month: int) -> int:
    return _MONTH_DAYS[month - 1] + (month == 2 and year % 4 == 0)


def to_seconds(date: "Sequence[int]", hour_at: int = 3) -> int:
    """`date` starts with year, month and day, and has hour, minute and second from `hour_at`."""
    years = date[0] - 2000
    days = years * 365 + (years + 3) // 4 + date[2] - 1
    for month in range(1, date[1]):
        days += _days_in(date[0], month)
    return ((days * 24 + date[hour_at]) * 60 + date[hour_at + 1]) * 60 + date[hour_at + 2]


def fill_date(seconds: int, date: "list[int]") -> "list[int]":
    """Fill the eight fields of `time.gmtime`."""
    days = seconds // 86400
    years = days * 4 // 1461
    day = days - years * 365 - (years + 3) // 4
    date[0], date[6], date[7] = 2000 + years, (days + 5) % 7, day + 1
    month = 1
    while day >= _days_in(date[0], month):
        day -= _days_in(date[0], month)
        month += 1
    date[1], date[2] = month, day + 1
    date[3], date[4], date[5] = seconds // 3600 % 24, seconds // 60 % 60, seconds % 60
    return date

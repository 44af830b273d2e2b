"""Time zones as the watch keeps them: a name if one was chosen, today's offset, the next, and when that ends."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from companion.errors import CompanionError

OFFSET_SETTINGS = ("utc_offset_min", "next_offset_min", "next_offset_at_min", "next_offset_until_min")
ZONE_SETTINGS = (*OFFSET_SETTINGS, "zone")
LOCAL = "local"  # this computer's zone, which as a tzinfo is None

_DAY_MIN = 24 * 60

Settings = Mapping[str, Any]


def find_zone(name: str) -> tzinfo | None:
    try:
        return None if name == LOCAL else ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise CompanionError(f"There is no time zone called {name!r}. Use a name such as Europe/Oslo.") from error


def parse_time(text: str, zone: tzinfo | None = None) -> float | None:
    """Unix seconds, or None for `now`. A time without an offset is in the zone."""
    if text == "now":
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise CompanionError(f"Cannot read the time {text!r}. Write `now`, or as in 2027-03-01T14:30.") from error
    if not 2024 <= moment.year <= 2099:
        raise CompanionError(f"The watch's clock runs from 2024 to 2099, not in {moment.year}. Check the time.")
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def offset_min(unix_s: float, zone: tzinfo | None = None) -> int:
    offset = datetime.fromtimestamp(unix_s, UTC).astimezone(zone).utcoffset()
    return round(offset.total_seconds() / 60) if offset else 0


def shown_offset_min(settings: Settings, unix_s: float) -> int:
    """What the watch adds to UTC, as wristwake/clock.py chooses it."""
    until_min = settings.get("next_offset_until_min") or float("inf")
    changed = 0 < settings["next_offset_at_min"] <= unix_s // 60 < until_min
    return int(settings["next_offset_min" if changed else "utc_offset_min"])


def has_zone(settings: Settings) -> bool:
    return any(map(settings.get, ZONE_SETTINGS))


def zone_of(settings: Settings) -> tzinfo | None:
    """A zone with no name is known by the change that the watch expects. With no zone at all, it is this computer's."""
    if settings.get("zone"):
        try:
            return find_zone(settings["zone"])
        except CompanionError:
            pass  # newer than this computer's list of zones
    if not has_zone(settings):
        return None
    at_s, wanted = 60 * settings["next_offset_at_min"], (settings["utc_offset_min"], settings["next_offset_min"])
    if at_s:
        for zone in chain([None], _every_zone()):
            if (offset_min(at_s - 60, zone), offset_min(at_s, zone)) == wanted:
                return zone
    return timezone(timedelta(minutes=wanted[0]))


def _every_zone() -> Iterator[ZoneInfo]:
    yield from map(ZoneInfo, sorted(available_timezones()))


def zone_settings(unix_s: float, name: str = LOCAL) -> dict[str, Any]:
    """The settings for an IANA zone, or for this computer's."""
    return _offsets(unix_s, find_zone(name)) | {"zone": "" if name == LOCAL else name}


def renewed(settings: Settings, unix_s: float) -> dict[str, int]:
    """The offsets of the watch's own zone from this time on. Those that no zone explains stay as they were given."""
    zone = zone_of(settings)
    return {} if isinstance(zone, timezone) else _offsets(unix_s, zone)


def _offsets(unix_s: float, zone: tzinfo | None) -> dict[str, int]:
    now = offset_min(unix_s, zone)
    at_min = _next_change_min(int(unix_s // 60), zone)
    after_min = at_min and _next_change_min(at_min, zone)
    until_min = after_min if offset_min(60 * after_min, zone) == now else 0
    return dict(zip(OFFSET_SETTINGS, (now, at_min and offset_min(60 * at_min, zone), at_min, until_min), strict=True))


def _next_change_min(from_min: int, zone: tzinfo | None) -> int:
    """0 if there is none within a year."""
    offset = offset_min(60 * from_min, zone)

    def differs(minute: int) -> bool:
        return offset_min(60 * minute, zone) != offset

    for day_min in range(from_min, from_min + 366 * _DAY_MIN, _DAY_MIN):
        if differs(day_min + _DAY_MIN):
            return day_min + bisect_left(range(day_min, day_min + _DAY_MIN), True, key=differs)
    return 0

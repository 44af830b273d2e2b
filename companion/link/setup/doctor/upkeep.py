"""What leaves a sound watch dark or wrong. No line gives the wearer's zone or hours, since reports are shared."""

import time
from collections.abc import Iterator
from typing import Any

from companion.link import zones
from companion.link.remote import RemoteWatch
from companion.link.setup.doctor.report import Check, judge
from companion.wording import counted
from shared_spec.journal_file import ENTRY_BYTES, ROWS_BYTES
from shared_spec.settings import quiet_minutes

_CLOCK_TOLERANCE_S = 120
_FLAT_PERCENT = 10
_DAY_MIN = 24 * 60


def check_upkeep(watch: RemoteWatch, status: dict[str, Any], settings: dict[str, Any]) -> Iterator[Check]:
    """Reports the clock as it was found, and then renews it."""
    watch.renew_clock()
    renewed = watch.settings()
    yield _check_clock(status["unix_s"], watch.clock_is_held())
    yield _check_hour(settings, renewed)
    yield _check_quiet_hours(settings["quiet_hours"], [(settings, status["unix_s"]), (renewed, time.time())])
    yield _check_battery(status["battery_percent"])
    yield _check_journal(watch, settings)
    if (sizes := watch.list_files("diary")) or settings.get("diary") == "on":
        yield _check_diary(watch, settings["diary"], sizes)


def _check_clock(unix_s: int | None, held: bool) -> Check:
    error_s = None if unix_s is None else unix_s - time.time()
    return judge(
        "clock",
        error_s is not None and abs(error_s) <= _CLOCK_TOLERANCE_S,
        "unset" if error_s is None else f"{error_s:+.0f} s from this computer's",
        "It was set by hand. `companion settings --time now` puts it right."
        if held
        else "It has now been set. A watch loses the time when its battery runs flat.",
        "warn",
    )


def _check_hour(found: dict[str, Any], renewed: dict[str, Any]) -> Check:
    now_s = time.time()
    right_min = zones.shown_offset_min(renewed, now_s)
    if zones.has_zone(found):
        due_min = zones.shown_offset_min(found | zones.renewed(found, now_s), now_s)
        if error_min := abs(zones.shown_offset_min(found, now_s) - due_min):
            outcome = "has now been put right" if right_min == due_min else "could not be saved; free some flash"
            return Check("hour", "warn", f"{error_min} minutes out", f"Its zone changed the clocks. That {outcome}.")
    if right_min == zones.offset_min(now_s):
        return Check("hour", "ok", "as this computer's")
    if renewed.get("zone"):
        return Check("hour", "ok", "right for the zone that was chosen, which is not this computer's")
    fix = "Choose its zone with `companion settings --zone NAME`, or `--zone local` for this computer's."
    return Check("hour", "warn", "not this computer's", fix)


def _check_quiet_hours(hours: str, clocks: list[tuple[dict[str, Any], float | None]]) -> Check:
    first, end = quiet_minutes(hours)
    minutes = [unix_s // 60 + zones.shown_offset_min(zone, unix_s) for zone, unix_s in clocks if unix_s]
    if any((minute - first) % _DAY_MIN < (end - first) % _DAY_MIN for minute in minutes):
        fix = "Wait until they end, or run `companion settings quiet_hours=off`."
        return Check("quiet hours", "warn", "in force, so only the button lights the screen", fix)
    return Check("quiet hours", "ok", "none" if first == end else "set, and not in force now")


def _check_battery(percent: int) -> Check:
    if 0 <= percent <= _FLAT_PERCENT:
        return Check("battery", "warn", f"{percent}%, flat", "Charge it. Off the cable it will soon go dark.")
    return Check("battery", "ok", f"{percent}%" if percent >= 0 else "none read")


def _count_entries(size_bytes: int) -> tuple[int, int]:
    """And the bytes left over. Those from before an upgrade may lack their tails, so the count can be a little low."""
    for older in range(min(size_bytes // ROWS_BYTES, 8) + 1):
        whole, rest = divmod(size_bytes - older * ROWS_BYTES, ENTRY_BYTES)
        if not rest:
            return older + whole, 0
    return divmod(size_bytes, ENTRY_BYTES)


def _check_journal(watch: RemoteWatch, settings: dict[str, Any]) -> Check:
    sizes = watch.list_files("journal")
    moments = [_count_entries(sizes.get(name, 0)) for name in ("old", "new")]
    held = counted(sum(whole for whole, _ in moments), "moment")
    if settings["journal"] == "off":
        return Check("journal", "ok", f"off; {held}")
    if not watch.act().get("journal_open", True):
        fix = "Run `companion sync`, which frees the flash and opens it again."
        return Check("journal", "warn", "jammed: its file cannot be written, so nothing is kept", fix)
    if "lost" in sizes:
        return Check("journal", "warn", f"{held}; it filled up and dropped older ones", "Run `companion sync`.")
    if any(rest for _, rest in moments):
        return Check("journal", "warn", f"{held}, and a damaged one", "`companion sync` fetches the whole ones.")
    return Check("journal", "ok", held)


def _check_diary(watch: RemoteWatch, setting: str, sizes: dict[str, int]) -> Check:
    held = f"{setting}; {sum(sizes.values()) / 1000:.0f} kB"
    if setting == "on" and not watch.act("diary state")["open"]:
        fix = "Run `companion sync`, which frees the flash and opens it again."
        return Check("diary", "warn", "jammed: its file cannot be written, so nothing is kept", fix)
    return judge(
        "diary", "lost" not in sizes, held, "It has lost minutes for want of room. Run `companion sync`.", "warn"
    )

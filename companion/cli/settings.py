"""`companion settings`."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated, Any

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError
from shared_spec import settings as spec
from shared_spec.protocol import FIELD


@app.command()
def settings(
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE]...",
            help="Such as sensitivity=60 wrist=right quiet_hours=22:00-07:00. NAME=default undoes a change.",
            autocompletion=lambda: [f"{name}=" for name in spec.DEFAULTS],
        ),
    ] = None,
    time: Annotated[str | None, typer.Option(help="Set the clock: `now`, or a time such as 2027-03-01T14:30.")] = None,
    zone: Annotated[
        str | None, typer.Option(help="Set the clock and its zone, such as Europe/Oslo. Default: this computer's.")
    ] = None,
    forget_bonds: Annotated[
        bool, typer.Option("--forget-bonds", help="Make every paired computer pair again.")
    ] = False,
    erase_journal: Annotated[
        bool, typer.Option("--erase-journal", help="Erase the watch's journal. journal=off stops a new one.")
    ] = False,
    port: Port = None,
    ble: Ble = False,
    as_json: Json = False,
) -> None:
    """Show or change the watch's settings, time and zone. They survive reboots and reinstalls."""
    from companion.link import connect
    from companion.link.zones import ZONE_SETTINGS, parse_time

    wanted = dict(_parse(change) for change in changes or [])
    unix_s = parse_time(time or "now", zone)
    with connect(port, ble) as watch:
        if time or zone:
            watch.set_time(unix_s, zone)
        values = watch.change_settings(wanted) if wanted else watch.settings()
        if erase_journal:
            watch.session.request(FIELD, b"erase journal")
            tell("The watch's journal is erased. What `sync` has fetched before stays in its folder.")
        if forget_bonds:
            watch.session.request(FIELD, b"forget bonds")
            tell("The watch has forgotten its bonds. Remove it from each computer's Bluetooth devices too.")
        clock = _clock_text(watch.status()["unix_s"], values)
    if any(name in ("board", "touch") or name.endswith("_pin") for name in wanted):
        tell("The board, its pins and touch take effect at the next reset.")
    if as_json:
        print_json({name: values[name] for name in sorted(values)} | {"time": clock})
        return
    typer.echo(f"{'time':<20}{clock or 'unset; add --time now'}")
    for name in spec.DEFAULTS:
        wired_by_hand = values["board"] == "generic" or not name.endswith("_pin")
        if name in values and (name in wanted or (name not in ZONE_SETTINGS and wired_by_hand)):
            typer.echo(f"{name:<20}{'default' if values[name] == '' else values[name]!s:<20}{spec.allowed(name)}")


def _parse(change: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in change.partition("="))
    if not equals:
        raise CompanionError(f"Write {change!r} as NAME=VALUE, such as sensitivity=60.")
    name = name.replace("-", "_").lower()
    value: Any = text
    try:
        if name in spec.DEFAULTS and text == "default":
            value = spec.DEFAULTS[name]
        elif name in spec.DEFAULTS and type(spec.DEFAULTS[name]) is int and text.removeprefix("-").isdecimal():
            value = int(text)
        spec.check(name, value)
    except ValueError as error:
        raise CompanionError(f"{error}. Nothing was changed.") from error
    return name, value


def _clock_text(unix_s: int | None, values: dict[str, Any]) -> str | None:
    if unix_s is None:
        return None
    changed = 0 < values["next_offset_at_min"] <= unix_s // 60
    offset = timedelta(minutes=values["next_offset_min" if changed else "utc_offset_min"])
    return datetime.fromtimestamp(unix_s, UTC).astimezone(timezone(offset)).isoformat()

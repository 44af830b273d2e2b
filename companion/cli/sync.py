"""`companion sync`."""

import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError

if TYPE_CHECKING:
    from companion.link import RemoteWatch

_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_RETRY_S = 1.0  # shorter than a periodic window


def parse_interval_s(text: str) -> float:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)\s*", text.lower())
    if not match or not 1 <= (seconds := float(match[1]) * _UNIT_S[match[2][0]]) <= 30 * 86400:
        raise CompanionError(f"--every cannot be {text!r}. Give a number and a unit, from 1s to 30d, such as 30m.")
    return seconds


@app.command()
def sync(
    folder: Annotated[Path, typer.Argument(help="Where to file the data, by watch and wearer.")] = Path("synced"),
    person: Annotated[str, typer.Option(help="Who has worn it since the last sync. Default: the last one named.")] = "",
    every: Annotated[str | None, typer.Option(help="Keep syncing this often, such as 30m, until Ctrl-C.")] = None,
    train: Annotated[bool, typer.Option(help="Retrain, and upload what is better.")] = True,
    port: Port = None,
    ble: Ble = False,
    as_json: Json = False,
) -> None:
    """Fetch the watch's logs and journal, retrain, and upload a model only if it is better."""
    from companion.link import LinkLost, connect

    every_s = parse_interval_s(every) if every is not None else None
    if folder.exists() and not folder.is_dir():
        raise CompanionError(f"{folder} is a file. Name a folder for the watch's data.")
    last_trouble, has_worked = "", False
    try:
        while True:
            try:
                with connect(port, ble) as watch:
                    _visit(watch, folder, person.strip(), train, as_json)
                last_trouble, has_worked, wait_s = "", True, every_s
            except CompanionError as error:
                # Until it has worked once, anything but absence is likelier a mistake than an outage.
                absent = isinstance(error, LinkLost)
                if every_s is None or not (absent or has_worked):
                    raise
                if str(error) != last_trouble:
                    tell(f"{datetime.now():%H:%M} {'Waiting for the watch.' if absent else 'Skipped.'} {error}")
                last_trouble, wait_s = str(error), _RETRY_S if absent else every_s
            if wait_s is None:
                return
            sleep(wait_s)
    except KeyboardInterrupt:
        tell("Stopped. Whatever was not fetched is still on the watch.")
        raise typer.Exit(0 if every_s else 130) from None


def _visit(watch: "RemoteWatch", folder: Path, person: str, train: bool, as_json: bool) -> None:
    from companion.field.archive import Archive
    from companion.field.collecting import collect
    from companion.field.learning import improve

    say = tell if as_json else typer.echo
    archive = Archive(folder, watch.info.id)
    files: list[dict[str, Any]] = []
    for fetched in collect(watch, archive, person, lambda name, size: tell(f"Fetching {name}, {size / 1000:.0f} kB.")):
        looks, recorded_s = len(fetched.recording.looks), fetched.recording.recorded_s
        files.append({"file": str(fetched.path), "kind": fetched.kind, "recorded_s": recorded_s, "looks": looks})
        inferred = "inferred " * (fetched.kind == "journal")
        say(f"Saved {fetched.path}: {recorded_s:.0f} s, {looks} {inferred}look{'s' * (looks != 1)}.")
    lessons = []
    for lesson in improve(watch, archive) if train else ():
        lessons.append(asdict(lesson))
        say(f"{'Uploaded a new' if lesson.uploaded else 'Kept the'} {lesson.part} model. {lesson.outcome}")
    if as_json:
        print_json({"watch": watch.info.id, "wearer": archive.wearer, "files": files, "models": lessons})
    elif not files:
        say(f"Nothing new on watch {watch.info.id}.")

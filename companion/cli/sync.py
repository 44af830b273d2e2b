"""`companion sync`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port, Yes
from companion.cli.terminal import ask, print_json, tell
from companion.errors import CompanionError

_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}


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
    forget: Annotated[
        str | None, typer.Option(metavar="PERSON", help="Delete this person from the folder, instead of syncing.")
    ] = None,
    port: Port = None,
    ble: Ble = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Fetch the watch's logs, journal and diary, retrain, and upload a model only if it is better."""
    if forget is not None:
        _forget(folder, forget.strip(), yes, as_json)
        return
    from companion.field.syncing import keep_visiting, sync_once
    from companion.link import RemoteWatch, attend

    every_s = parse_interval_s(every) if every is not None else None
    if folder.exists() and not folder.is_dir():
        raise CompanionError(f"{folder} is a file. Name a folder for the watch's data.")

    def visit(watch: RemoteWatch) -> None:
        say = tell if as_json else typer.echo
        result = sync_once(watch, folder, person.strip(), train, say, tell, lambda question: ask(question, yes))
        if as_json:
            print_json(result)
        elif not (result["files"] or result["diaries"] or result["models"]):
            typer.echo(f"Nothing new on watch {watch.info.id}.")

    try:
        if every_s:
            keep_visiting(lambda: attend(port, ble), visit, every_s, tell)
        else:
            with attend(port, ble) as watch:
                visit(watch)
    except KeyboardInterrupt:
        tell("Stopped. Whatever was not fetched is still on the watch.")
        raise typer.Exit(0 if every_s else 130) from None


def _forget(folder: Path, person: str, yes: bool, as_json: bool) -> None:
    from companion.field.forgetting import find_traces

    if not person:
        raise CompanionError("--forget needs a name. Data that names nobody is filed as `unnamed`.")
    traces = find_traces(folder, person)
    if not ask(traces.question(), yes):
        raise CompanionError("Nothing was deleted. Add --yes to delete it without the question.")
    traces.remove()
    if as_json:
        print_json({"person": person, "deleted": list(map(str, traces.folders + traces.unclaimed))})
    else:
        typer.echo(f"{folder} holds nothing of {person} now.")
    tell("The next sync takes their name, their files and what it learnt from them off each watch that they wore.")

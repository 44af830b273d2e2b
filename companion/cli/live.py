"""`companion live`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port
from companion.cli.terminal import print_json, tell


@app.command()
def live(
    out: Annotated[
        Path, typer.Argument(help="Where marked moments go: a .csv file, or a folder. Nothing is overwritten.")
    ] = Path("recordings"),
    person: Annotated[str, typer.Option(help="Who wears the watch.")] = "",
    seconds: Annotated[float | None, typer.Option(min=0.1, help="Finish after this long. Default: at q.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Which simulated wearer wears a virtual watch.")] = None,
    port: Port = None,
    ble: Ble = False,
    as_json: Json = False,
) -> None:
    """Show why the watch lights or stays dark, as it happens. Press m after a missed look, and w after a wrong wake."""
    from companion.link import attend
    from companion.live import Session
    from companion.live.display import Display
    from companion.live.keys import keyboard

    display = None if as_json else Display()
    session = Session(out, person, display.event if display else print_json)
    try:
        with suppress(KeyboardInterrupt), attend(port, ble) as watch, keyboard() as typed, ExitStack() as stack:
            session.run(watch, typed, stack.enter_context(display).state if display else None, seconds, seed)
    finally:
        if summary := session.summary():
            tell(summary)

"""`companion calibrate`."""

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port
from companion.cli.terminal import print_json, tell


@app.command()
def calibrate(port: Port = None, ble: Ble = False, as_json: Json = False) -> None:
    """Find the motion sensor's axes from three guided poses, and store them on the watch."""
    from companion.link import attend
    from companion.link.setup.calibration import calibrate as calibrate_watch

    with attend(port, ble) as watch:
        axes = calibrate_watch(watch, _wait_for, tell)
    if as_json:
        print_json({"axes": axes})
    else:
        typer.echo(f"Stored the axes {axes}. Put the watch on and raise your wrist.")


def _wait_for(instruction: str) -> None:
    typer.prompt(f"{instruction}, then press Enter", default="", show_default=False, err=True)

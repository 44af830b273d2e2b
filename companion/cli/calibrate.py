"""`companion calibrate`."""

from typing import TYPE_CHECKING

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError

if TYPE_CHECKING:
    from companion.link import RemoteWatch
    from companion.link.setup.calibration import Pose


@app.command()
def calibrate(port: Port = None, ble: Ble = False, as_json: Json = False) -> None:
    """Find the motion sensor's axes from three guided poses, and store them on the watch."""
    from companion.link import connect
    from companion.link.setup.calibration import measure_axes

    with connect(port, ble) as watch:
        status = watch.status()
        if status["problem"]:
            raise CompanionError(f"The watch says: {status['problem']}. Run `companion doctor`.")
        tell("The top of the text on the screen is 12 o'clock. If that is not so on your wrist, stop here and")
        tell("turn the picture first, with `companion settings orientation=90` (or 180, 270).")
        axes = measure_axes(watch, lambda pose: _strike(watch, pose), tell)
        watch.change_settings({"axes": axes})
        watch.cue("Calibrated", 2)
    if as_json:
        print_json({"axes": axes})
    else:
        typer.echo(f"Stored the axes {axes}. Put the watch on and raise your wrist.")


def _strike(watch: "RemoteWatch", pose: "Pose") -> None:
    if watch.virtual:
        tell(f"{pose.instruction}. (The virtual wearer does.)")
        watch.virtual.play(pose.held_mg())
    else:
        typer.prompt(f"{pose.instruction}, then press Enter", default="", show_default=False, err=True)

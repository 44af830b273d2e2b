"""`companion show`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Force, ModelPath, with_read_options
from companion.recordings.options import ReadOptions


@app.command()
@with_read_options
def show(
    file: Annotated[Path, typer.Argument(help="A recording, or any motion file.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A .png, .svg or .pdf. Default: a window, or with no screen NAME.png."),
    ] = None,
    from_s: Annotated[float, typer.Option("--from", min=0, help="Start at this second.")] = 0,
    to_s: Annotated[float | None, typer.Option("--to", help="End at this second.")] = None,
    model: ModelPath = None,
    force: Force = False,
    *,
    options: ReadOptions,
) -> None:
    """Plot a recording with its labels and the watch's decisions."""
    from companion.labelling import decisions, plot
    from companion.models import load_model
    from companion.recordings.read import read_recording

    recording = read_recording(file, options)
    if saved := plot.show(recording, decisions(recording, load_model(model)), out, from_s, to_s, force):
        typer.echo(f"Saved {saved}.")

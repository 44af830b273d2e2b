"""`companion show`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Force, ModelPath, with_read_options
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions

_FORMATS = (".png", ".svg", ".pdf")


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
    from matplotlib import pyplot

    from companion.files import refuse_overwrite, write_atomically
    from companion.labelling.decisions import decisions
    from companion.labelling.plot import draw
    from companion.models import load_model
    from companion.recordings.formats.opening import plain_name
    from companion.recordings.read import read_recording

    if out:
        if out.suffix.lower() not in _FORMATS:
            raise CompanionError(f"--out cannot be {out}. End it with {', '.join(_FORMATS)}.")
        pyplot.switch_backend("agg")
    recording = read_recording(file, options)
    to_s = recording.duration_s if to_s is None else min(to_s, recording.duration_s)
    if not from_s < to_s:
        raise CompanionError(f"{file} lasts {recording.duration_s:g} s. Give --from and a later --to within that.")
    figure = pyplot.figure()
    if not out and not figure.canvas.required_interactive_framework:
        out = plain_name(file).with_suffix(".png")
    if out:
        refuse_overwrite(out, force)
    draw(figure, recording, decisions(recording, load_model(model)), from_s, to_s)
    if out:
        picture = io.BytesIO()
        figure.savefig(picture, format=out.suffix[1:].lower(), dpi=110)
        write_atomically(out, picture.getvalue())
        typer.echo(f"Saved {out}.")
    else:
        pyplot.show()
    pyplot.close(figure)

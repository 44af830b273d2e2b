"""`companion upload`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port, Yes
from companion.cli.terminal import ask, print_json, progress_bar, tell
from companion.errors import CompanionError

if TYPE_CHECKING:
    from companion.link import RemoteWatch
    from companion.models import Model


def upload_with_progress(watch: "RemoteWatch", model: "Model") -> None:
    with progress_bar("Uploading") as on_progress:
        watch.upload(model, on_progress)


@app.command()
def upload(
    model: Annotated[Path | None, typer.Argument(help="A file from `companion train`.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Restore the previous model instead.")] = False,
    port: Port = None,
    ble: Ble = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Send a model to the watch. It takes effect at once, and the watch keeps the parts that the file lacks."""
    from companion.link import connect
    from companion.models import read_model

    if (model is None) != rollback:
        raise CompanionError("Give either a model file or --rollback.")
    new = read_model(model) if model else None
    if new and (worse := {part: notes for part, notes in new.notes.items() if notes.get("worse")}):
        for part, notes in worse.items():
            tell(f"Training found this {part} model worse. {notes.get('comparison', '')}")
        if not ask("Upload it anyway?", yes):
            raise CompanionError("Nothing was uploaded. Record more and train again, or add --yes to send it anyway.")
    with connect(port, ble) as watch:
        if new:
            upload_with_progress(watch, new)
        else:
            watch.rollback()
        parts = watch.model_state()["parts"]
    if as_json:
        print_json({"watch": watch.info.id, "parts": parts})
    else:
        listed = (f"{name} ({'uploaded' if part['uploaded'] else 'shipped'})" for name, part in sorted(parts.items()))
        typer.echo(f"{'The watch now runs' if new else 'Rolled back. The watch runs'}: {', '.join(listed)}.")

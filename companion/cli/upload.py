"""`companion upload`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Ble, Json, Port, Yes
from companion.cli.terminal import ask, print_json, progress_bar, tell
from companion.errors import CompanionError
from shared_spec.model_file import CONTEXT, GESTURE, ModelError

if TYPE_CHECKING:
    from companion.link import RemoteWatch
    from companion.models import Model


@app.command()
def upload(
    model: Annotated[Path | None, typer.Argument(help="A file from `companion train`.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Restore the previous model instead.")] = False,
    port: Port = None,
    ble: Ble = False,
    yes: Yes = False,
    as_json: Json = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the watch's taught contexts and gestures that the file lacks.")
    ] = False,
) -> None:
    """Send a model to the watch. It takes effect at once, and the watch keeps what it knows and the file lacks."""
    from companion.link import attend
    from companion.link.gestures import taught_gestures
    from companion.models import read_model

    if (model is None) != rollback:
        raise CompanionError("Give either a model file or --rollback.")
    new = read_model(model) if model else None
    if new and (taken := new.notes.get("sensing", {}).get("taken_names")):
        raise CompanionError(
            f"Nothing was uploaded. The watch would feed its own motion features to the table's {' and '.join(taken)}. "
            "Give those columns another name, and train again."
        )
    if new and (worse := [part for part in new.notes if new.verdict(part).worse]):
        for part in worse:
            tell(f"Training found that this {part} model may be worse. {new.verdict(part).comparison}")
        if not ask("Upload it anyway?", yes):
            raise CompanionError("Nothing was uploaded. Record more and train again, or add --yes to send it anyway.")
    with attend(port, ble) as watch:
        before = taught_gestures(watch)
        if new:
            new = _fitted_to(watch, new, replace, yes)
            with progress_bar("Uploading") as on_progress:
                watch.upload(new, on_progress)
        else:
            watch.rollback()
        parts = watch.model_state()["parts"]
        known = taught_gestures(watch) if not new or GESTURE in new.tables else before
    gestures = {"known": known, "gained": _without(known, before), "lost": _without(before, known)}
    if as_json:
        print_json({"watch": watch.info.id, "parts": parts, "gestures": gestures})
    else:
        listed = (f"{name} ({'uploaded' if part['uploaded'] else 'shipped'})" for name, part in sorted(parts.items()))
        typer.echo(f"{'The watch now runs' if new else 'Rolled back. The watch runs'}: {', '.join(listed)}.")
        for what, names in gestures.items():
            if names:
                typer.echo(f"Gestures {what}: {', '.join(names)}.")


def _without(names: list[str], others: list[str]) -> list[str]:
    return [name for name in names if name not in others]


def _fitted_to(watch: "RemoteWatch", new: "Model", replace: bool, yes: bool) -> "Model":
    """With what the watch was taught before. Asks before anything is lost."""
    from companion.link.room import excess_bytes

    if new.tables.keys() & {CONTEXT, GESTURE}:
        old, wrist = watch.read_model(), watch.settings()["wrist"]
        with watch.kept_listening():
            from companion.training.keeping import keeping_taught

            try:
                new = new if replace else keeping_taught(new, old, wrist, tell)
                lost = _lost_names(new, old)
            except ModelError as error:
                raise CompanionError(f"Nothing was uploaded: {error}. Use a file from `companion train`.") from None
            for part, names in lost.items():
                tell(f"The watch would lose these {part}s: {', '.join(names)}.")
            if lost and not ask("Upload it anyway?", yes or replace):
                raise CompanionError(
                    f"Nothing was uploaded. Give `companion train {min(lost)}` the recordings of the old and the new "
                    "together, or add --replace to lose them."
                )
    if excess := excess_bytes(watch, new):
        tell(f"This board has no PSRAM. With this model it would lack about {excess:,} bytes to start Bluetooth.")
        if not ask("Upload it anyway?", yes):
            raise CompanionError("Nothing was uploaded. Train a smaller model, or add --yes and use only the cable.")
    return new


def _lost_names(new: "Model", old: "Model") -> dict[str, list[str]]:
    """By part."""
    from companion.parts.context.names import ACTIVE, called
    from companion.parts.context.table import names_in, own_ways_lost
    from companion.parts.gesture.table import gesture_names

    lost = {}
    if GESTURE in new.tables:
        lost["gesture"] = _without(gesture_names(old.tables.get(GESTURE, b"")), gesture_names(new.tables[GESTURE]))
    if CONTEXT in new.tables and CONTEXT in old.tables:
        kept = [*names_in(new.tables[CONTEXT]), ACTIVE]  # which only stands for having no other name
        lost["context"] = _without(names_in(old.tables[CONTEXT]), kept)
        lost["context"] += map(called, own_ways_lost(old.tables[CONTEXT], new.tables[CONTEXT]))
    return {part: names for part, names in lost.items() if names}

"""`companion train context`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.cli.app import train
from companion.cli.options import Force, Ignore, Json, Label, read_unless_features, with_read_options
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions

if TYPE_CHECKING:
    pass


@train.command("context")
@with_read_options
def train_context_command(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled recordings, folders, or tables.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write.")] = Path("context.wwm"),
    against: Annotated[Path | None, typer.Option(help="The model to compare with. Default: the shipped one.")] = None,
    priority: Annotated[
        list[str] | None, typer.Option(metavar="NAME=N", help="0 to 9. Of two likely contexts, the higher wins.")
    ] = None,
    needs: Annotated[
        list[str] | None, typer.Option(metavar="NAME=SENSOR,...", help="The sensors that a context needs.")
    ] = None,
    spectral: Annotated[bool, typer.Option("--spectral", help="Add FFT features. The watch must have ulab.")] = False,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Learn only the recordings' contexts.")] = False,
    hidden: Annotated[
        str | None, typer.Option(metavar="N,...", help="From scratch, with these hidden layers; 0 for none (CL).")
    ] = None,
    gyro: Annotated[bool, typer.Option("--gyro", help="From scratch, and use the gyroscope when it is on.")] = False,
    activities: Annotated[bool, typer.Option("--activities", help="From scratch, with WISDM's 18 ungrouped.")] = False,
    rehearsal: Annotated[Path | None, typer.Option(help="From scratch, and write a rehearsal set here.")] = None,
    label: Label = None,
    ignore: Ignore = None,
    folds: Annotated[int, typer.Option(min=0, max=100, help="For a table: cross-validation folds; 0 for none.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and data give the same model.")] = 0,
    force: Force = False,
    json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Add your own contexts to the shipped ones, or train a new model from recordings or a table of features."""
    from companion.files import refuse_overwrite
    from companion.models import Model, read_model
    from companion.parts.context.table import ContextModel
    from companion.training.context import check_rules, train_context, with_rules
    from shared_spec.model_file import CONTEXT

    priorities = {name: _whole(value, "--priority") for name, value in _pairs(priority, "--priority").items()}
    needed = {name: tuple(_items(value)) for name, value in _pairs(needs, "--needs").items()}
    widths = None if hidden is None else tuple(filter(None, (_whole(item, "--hidden") for item in _items(hidden))))
    from_scratch = from_scratch or gyro or activities or bool(rehearsal) or hidden is not None
    for path in filter(None, (out, rehearsal)):
        refuse_overwrite(path, force)
    current = read_model(against, CONTEXT) if against else None
    recordings = read_unless_features(paths, options, label)
    if against and (from_scratch or recordings is None):
        raise CompanionError("A new model trains on all of the data. Compare it with `companion evaluate context`.")

    if recordings is not None and not from_scratch:
        tell("Adding to the shipped contexts")
        model = train_context(recordings, current, seed, spectral, priorities, needed)
    else:
        notes: dict[str, Any] = {}
        if recordings is None:
            if spectral or gyro or activities or rehearsal:
                raise CompanionError("--spectral, --gyro, --activities and --rehearsal need recordings, not a table.")
            fitted, inputs, notes = _from_rows(paths, label, ignore or [], widths, folds, seed)
        else:
            from companion.evaluation.overlap import sources
            from companion.training.context.general import HIDDEN, Recipe, train_from_scratch

            recipe = Recipe(HIDDEN if widths is None else widths, gyro, spectral, activities, seed)
            fitted, inputs = train_from_scratch(recordings, recipe, rehearsal, tell)
            notes = {"trained_on": sources([each for each in recordings if each.contexts])}
        check_rules(fitted.names, priorities, needed)
        model = Model({CONTEXT: with_rules(fitted, priorities, needed).to_table(inputs)}, {"context": notes})
    model.save(out)

    table, notes = model.tables[CONTEXT], model.notes["context"]
    contexts = ContextModel.from_table(table).contexts
    if json:
        listed = [{"name": each.name, "priority": each.priority, "needs": each.needs} for each in contexts]
        print_json({"model": str(out), "table_bytes": len(table), "contexts": listed} | notes)
        return
    if "comparison" in notes:
        typer.echo(notes["comparison"])
    names = ", ".join(each.name for each in contexts)
    typer.echo(f"Wrote {out}, {len(table):,} bytes: {names}.\nSend it with `companion upload {out}`.")


def _from_rows(
    paths: list[Path], label: str | None, ignore: list[str], widths: tuple[int, ...] | None, folds: int, seed: int
) -> tuple[Any, Any, dict[str, Any]]:
    from companion.training.context.rows import cross_validate, fit_rows, inputs_of, read_rows

    rows = read_rows(paths, label, ignore)
    model = fit_rows(rows, widths, seed)
    used = len(model.sensors) + len(model.features)
    tell(f"Trained on {len(rows.labels):,} rows, with the {used} most telling of {len(rows.columns)} columns")
    notes: dict[str, Any] = {}
    if folds > 1:
        right = cross_validate(rows, folds, widths, seed).accuracy
        unit = "people" if rows.people is not None and len(set(rows.people)) > 1 else "rows"
        notes = {"accuracy": round(right, 4), "comparison": f"It is right on {right:.1%} of {unit} left out in turn."}
    return model, inputs_of(model, rows), notes


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    parts = [each.rpartition("=") for each in given or []]
    if not all(name for name, _, _ in parts):
        raise CompanionError(f"{option} takes a context's name, an equals sign and a value, as in cycling=...")
    return {name.strip(): value for name, _, value in parts}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _whole(text: str, option: str) -> int:
    if not text.strip().isdecimal():
        raise CompanionError(f"{text!r} is not a whole number. Give {option} one.")
    return int(text)

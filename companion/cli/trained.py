"""How every `train` command begins and ends."""

import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from companion.cli.options import check_output
from companion.cli.terminal import print_json
from companion.errors import CompanionError
from companion.files import refuse_overwrite
from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import MAGIC

if TYPE_CHECKING:
    from companion.models import Model


def check_outputs(*paths: Path | None, force: bool) -> None:
    """Call this before training, so that a refusal comes at once."""
    seen = set()
    for path in filter(None, paths):
        if (name := str(path.resolve()).casefold()) in seen:
            raise CompanionError(f"Two results would both be written to {path}. Give each a name of its own.")
        seen.add(name)
        if path.suffix.lower() in (".wwm", ".npz"):  # even a damaged one
            refuse_overwrite(path, force)
        else:
            check_output(path, force, "model", MAGIC)


def save_trained(
    model: "Model",
    out: Path,
    as_json: bool,
    facts: Mapping[str, Any],
    summary: str = "",
    omit: Collection[str] = (),
    recommended: bool = True,
) -> None:
    """Saves a model of one part. JSON has `facts` and the notes not in `omit`; text has the verdict and `summary`."""
    model.save(out)
    [(kind, table)] = model.tables.items()
    part = PART_NAMES[kind]
    if as_json:
        notes = {name: note for name, note in model.notes.get(part, {}).items() if name not in omit}
        print_json({"model": str(out), "table_bytes": len(table), **facts, **notes})
        return
    if model.is_compared(part):
        typer.echo(model.verdict(part).comparison)
    typer.echo(f"Wrote {out}, {len(table):,} bytes{summary and ': '}{summary}.")
    if model.verdict(part).worse:
        typer.echo("It may be worse than the old model, so `companion upload` will ask before sending it.")
    elif recommended:
        typer.echo(f"Send it with `companion upload {shlex.quote(str(out))}`.")

"""`companion demo`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Force, Json
from companion.cli.terminal import print_json


@app.command()
def demo(
    board: Annotated[str, typer.Option(help="The board to imitate; it needs a screen.")] = "t-watch-s3",
    seed: Annotated[int, typer.Option(min=0, help="Another number is another simulated wearer.")] = 1,
    keep: Annotated[Path | None, typer.Option(help="A folder in which to keep the recording and the model.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Record, train, upload and catch glances, on a virtual watch. Needs no hardware and no data."""
    import tempfile

    from rich.console import Console

    from companion.demo import run_demo

    console = Console(stderr=as_json, highlight=False, markup=False, emoji=False, soft_wrap=True)
    with tempfile.TemporaryDirectory(prefix="wristwake-demo-") as temporary:
        result = run_demo(console, board, seed, keep or Path(temporary), force)
    if keep:
        console.print(f"The recording and the model are in {keep}.")
    if as_json:
        print_json(result)

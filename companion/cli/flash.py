"""`companion flash`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Board, Port, Yes, check_board
from companion.cli.terminal import dialogue


@app.command()
def flash(
    board: Board = None,
    firmware: Annotated[Path | None, typer.Option(help="A MicroPython .bin file. Default: download it.")] = None,
    backup: Annotated[
        Path | None, typer.Option(help="A new folder for the board's files. Default: watch-backup-DATE-TIME.")
    ] = None,
    port: Port = None,
    yes: Yes = False,
) -> None:
    """Erase the board and write MicroPython to it, after saving its recordings, models, settings and other files."""
    from companion.link.setup.flash import flash as flash_board

    check_board(board)
    backup = backup or Path(f"watch-backup-{datetime.now():%Y%m%d-%H%M%S}")
    image, board = flash_board(port, board, firmware, backup, dialogue(yes))
    options = (f" --board {board}" if board else "") + (f' --restore "{backup}"' if backup.exists() else "")
    typer.echo(f"Wrote {Path(image.name).name}. Now run: companion install{options}")

"""`companion flash`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Board, Port, Yes, check_board
from companion.cli.terminal import ask, choose_board, progress_bar, tell
from companion.errors import CompanionError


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
    from companion.link.setup.firmware import BUILDS, fetch_image, read_image
    from companion.link.setup.flash import refuse_other_chip, write_firmware
    from companion.link.usb import find_port, virtual_board

    check_board(board)
    if virtual_board(port):
        raise CompanionError("A virtual watch has MicroPython already. Go on with `companion install`.")
    backup = backup or Path(f"watch-backup-{datetime.now():%Y%m%d-%H%M%S}")
    if backup.exists():
        raise CompanionError(f"{backup} already exists. Give --backup a new folder.")
    image = read_image(firmware) if firmware else None
    if image and board in BUILDS:
        refuse_other_chip(image, BUILDS[board].chip, f"the {board}")
    port = port or find_port()
    running_board = _save_files(port, backup)
    board = board or running_board or (None if image else choose_board([]))
    if not image and board in BUILDS:
        tell(f"Fetching {BUILDS[board].name}.")
        image = fetch_image(BUILDS[board])
    if not ask(f"Erase everything on the board at {port}?", yes):
        raise CompanionError("Nothing was erased. Add --yes to flash without the question.")
    try:
        image = write_firmware(port, board, image)
    except CompanionError:
        if backup.exists():  # a second try may find nothing left to save
            tell(f'Keep {backup}. Once the board is flashed, `companion install --restore "{backup}"` puts it back.')
        raise
    options = (f" --board {board}" if board else "") + (f' --restore "{backup}"' if backup.exists() else "")
    typer.echo(f"Wrote {Path(image.name).name}. Now run: companion install{options}")


def _save_files(port: str, folder: Path) -> str | None:
    """Returns the board's name, if Wristwake runs on it."""
    from companion.link.setup.install import back_up
    from companion.link.setup.repl import NoRepl, open_repl

    tell("Looking for files to save.")
    try:
        with open_repl(port) as repl:
            with progress_bar("Saving") as on_progress:
                count = back_up(repl, folder, on_progress)
            tell(f"Saved {count} files from the board in {folder}.")
            return repl.hello["board"] or None if repl.hello else None
    except NoRepl:
        tell("MicroPython does not answer, so no file could be saved. That is as expected on a new board.")
        return None

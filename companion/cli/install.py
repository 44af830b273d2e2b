"""`companion install`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion.cli.app import app
from companion.cli.options import Board, Port, Yes, check_board
from companion.cli.terminal import ask, choose_board, progress_bar, tell
from companion.errors import CompanionError

if TYPE_CHECKING:
    from companion.link.setup.repl import Repl


@app.command()
def install(
    board: Board = None,
    sda_pin: Annotated[int | None, typer.Option(min=0, max=48, help="The generic board's I2C data pin.")] = None,
    scl_pin: Annotated[int | None, typer.Option(min=0, max=48, help="The generic board's I2C clock pin.")] = None,
    restore: Annotated[Path | None, typer.Option(help="Also put back a folder that `companion flash` saved.")] = None,
    keep_main: Annotated[bool, typer.Option("--keep-main", help="Leave main.py alone, without asking.")] = False,
    port: Port = None,
    yes: Yes = False,
) -> None:
    """Put Wristwake on a board that runs MicroPython, and set its clock. Settings, models and recordings are kept."""
    from companion.link import connect
    from companion.link.connecting import locate
    from companion.link.setup import install as steps
    from companion.link.setup.repl import open_repl
    from companion.link.setup.update import replace, settle
    from companion.link.usb import virtual_board
    from companion.link.zones import ZONE_SETTINGS

    check_board(board)
    saved = steps.read_backup(restore) if restore else {}
    with locate(port, installed=False) as (name, _):
        with open_repl(name) as repl:
            steps.processor_of(repl)  # refuses old firmware before any question
            settle(repl)
            outranking = _agree_to_restore(repl, saved, yes)
            main = {} if keep_main else _agree_on_main(repl, saved, yes)
            # A main.py changes with the library that it uses. A first one waits until the board has been named.
            together = main if steps.MAIN in repl.sizes and steps.library_on_board(repl) else {}
            with progress_bar("Installing") as on_progress:
                steps.install_program(repl, saved | together, outranking, on_progress)
            board = board or virtual_board(port) or choose_board(steps.board_candidates(repl))
            wiring: dict[str, Any] = {"board": board, "sda_pin": sda_pin, "scl_pin": scl_pin}
            steps.store_settings(repl, {key: value for key, value in wiring.items() if value is not None})
            for path, content in main.items():
                replace(repl, path, content)
            steps.forget_failed_starts(repl)
            if not main:
                typer.echo(f"Installed the library for {board}, and left main.py alone. See docs/watch-api.md.")
                return
            for kept in main.keys() - {steps.MAIN}:
                tell(f"The earlier main.py is now {kept} on the board.")
        with connect(name) as watch:
            status = watch.status()
            if status["problem"]:
                raise CompanionError(f"Installed, but the watch says: {status['problem']}. Check --board and its pins.")
            settings = watch.settings()
            if any(settings.get(name) for name in ZONE_SETTINGS):
                watch.set_clock()
            else:
                watch.set_time()
    if not status["calibrated"]:
        next_step = "Now run `companion calibrate`, and then `companion doctor --full` to try every part."
    elif not settings["axes"]:
        next_step = "Now check its built-in axes, and every other part, with `companion doctor --full`."
    else:
        next_step = "Raise your wrist. `companion doctor --full` tries every part."
    typer.echo(f"Installed Wristwake {watch.info.release} on {board}. {next_step}")


def _agree_on_main(repl: "Repl", saved: dict[str, bytes], yes: bool) -> dict[str, bytes]:
    """The files that make the stock main.py run; none if the maker keeps their own."""
    from companion.link.setup.install import MAIN, is_stock_main, main_files

    present = saved.get(MAIN, repl.read(MAIN) if MAIN in repl.sizes else None)
    own = None if present is None or is_stock_main(present) else present
    if own is not None and not ask("The board has its own main.py. Replace it, and keep a copy on the board?", yes):
        return {}
    return main_files(own, repl.sizes.keys() | saved.keys())


def _agree_to_restore(repl: "Repl", saved: dict[str, bytes], yes: bool) -> set[str]:
    """Returns the stored models that have to go: a newer one would outrank a restored one, whatever its name."""
    from companion.link.setup.install import MAIN, is_stock_main
    from shared_spec.settings import DATA_FOLDER

    if not saved:
        return set()
    clashes = (saved.keys() & repl.sizes.keys()) - repl.holds(saved)
    models = {path for path in repl.sizes if path.startswith(f"{DATA_FOLDER}/model-")} - saved.keys()
    if MAIN in clashes and is_stock_main(repl.read(MAIN)):
        clashes.remove(MAIN)
    # Fresh firmware writes a boot.py of comments.
    if "/boot.py" in clashes and all(line.strip()[:1] in b"#" for line in repl.read("/boot.py").splitlines()):
        clashes.remove("/boot.py")
    if clashes | models and not ask(f"Restoring replaces {', '.join(sorted(clashes | models))}. Go on?", yes):
        raise CompanionError("Nothing was restored. Add --yes to replace those files, or leave out --restore.")
    return models

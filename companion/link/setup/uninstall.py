"""Taking the watch's code off a board."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from companion.errors import CompanionError
from companion.link.connecting import locate
from companion.link.setup import Dialogue
from companion.link.setup.install import MAIN, is_stock_main, library_on_board
from companion.link.setup.repl import Repl, open_repl
from companion.link.setup.update import settle
from companion.wording import counted
from shared_spec import startup
from shared_spec.settings import DATA_FOLDER

_FILES_A_CALL = 16


def uninstall(port: str | None, erase_data: bool, dialogue: Dialogue, report: Callable[[str], None]) -> None:
    """It needs no free flash. If it is cut off, running it again finishes it."""
    with locate(port) as (name, _), open_repl(name) as repl:
        settle(repl)
        code = sorted(library_on_board(repl))
        if MAIN in repl.sizes and is_stock_main(repl.read(MAIN)):
            code.insert(0, MAIN)  # first, so that it never runs on half a library
        data = sorted(path for path in repl.sizes.keys() - {startup.PATH} if path.startswith(f"{DATA_FOLDER}/"))
        size = f"{counted(len(data), 'file')}, {-(-sum(repl.sizes[path] for path in data) // 1000)} kB"
        question = f"Erase the wearer's data ({size}), including what `companion sync` has not fetched?"
        if erase_data and data and not dialogue.agrees(question):
            raise CompanionError("Nothing was removed. Add --yes to erase the data, or leave out --erase-data.")
        _remove(repl, code + [startup.PATH] * (startup.PATH in repl.sizes) + data * erase_data, erase_data)

        report("Removed Wristwake." if code else "Wristwake was not on the board.")
        if code:
            report("Switch the board off and on before you run another program: some pins stay held until then.")
        if data and erase_data:
            report("Erased the wearer's data.")
        elif data:
            report(f"Kept the wearer's data in {DATA_FOLDER} ({size}). `companion install` finds it there.")
        if MAIN in repl.sizes and b"wristwake" in repl.read(MAIN):
            report("Kept your main.py. It names wristwake, so it may not run now.")
        elif MAIN not in repl.sizes and (earlier := sorted(filter(re.compile(r"/main-\d+\.py").fullmatch, repl.sizes))):
            report(f"Your earlier main.py is at {', '.join(earlier)}. Rename it to run it again.")


def _remove(repl: Repl, paths: list[str], with_data_folders: bool) -> None:
    for start in range(0, len(paths), _FILES_A_CALL):
        repl.remove(*paths[start : start + _FILES_A_CALL])
    ours = ("/lib/wristwake/", "/lib/shared_spec/", *[f"{DATA_FOLDER}/"] * with_data_folders)
    in_use = {str(folder) for path in repl.sizes for folder in PurePosixPath(path).parents}
    for folder in sorted(repl.folders - in_use, reverse=True):
        if f"{folder}/".startswith(ours):
            repl.transport.exec(f"os.rmdir({folder!r})")

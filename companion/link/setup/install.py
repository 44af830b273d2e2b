"""Putting the watch's code on a board, and saving and restoring everything else that is there."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from companion.boards import board_names, find_board
from companion.errors import CompanionError
from companion.link.connecting import connect, locate
from companion.link.package import library_files, main_file, main_sha256, released, with_this_release
from companion.link.setup import Dialogue
from companion.link.setup.firmware import MICROPYTHON_VERSION, dotted
from companion.link.setup.library import DETECTION, build_library
from companion.link.setup.repl import Repl, open_repl
from companion.link.setup.shorten import module_name
from companion.link.setup.update import counter, replace, settle, update
from companion.link.transfer import Progress
from companion.link.usb import virtual_board
from shared_spec import startup
from shared_spec.settings import DATA_FOLDER

MAIN = "/main.py"

_PACKAGES = ("/lib/wristwake/", "/lib/shared_spec/")
_MALLOC_CAP_SPIRAM = 1 << 10
_MPY_FORMAT = 0x306  # 6.3, in the low ten bits of sys.implementation._mpy; the next four name the processor
_PROCESSORS = {2: "x64", 10: "xtensawin", 11: "rv32imc"}


@dataclass(frozen=True)
class Installed:
    board: str
    release: str = ""  # empty if main.py was left alone, so that Wristwake may not be running
    calibrated: bool = False
    axes_confirmed: bool = False


def install(
    port: str | None, wiring: dict[str, Any], dialogue: Dialogue, restore: Path | None = None, keep_main: bool = False
) -> Installed:
    """`wiring` holds settings to store. Without "board" among them, it is detected or asked for."""
    saved = read_backup(restore) if restore else {}
    with locate(port, installed=False) as (name, _):
        with open_repl(name) as repl:
            processor_of(repl)  # refuses old firmware before any question
            settle(repl)
            outranking = _agree_to_restore(repl, saved, dialogue)
            main = {} if keep_main else _agree_on_main(repl, saved, dialogue)
            # A main.py changes with the library that it uses. A first one waits until the board has been named.
            together = main if MAIN in repl.sizes and library_on_board(repl) else {}
            with dialogue.progress("Installing") as on_progress:
                install_program(repl, saved | together, outranking, on_progress)
            board = wiring.get("board") or virtual_board(port) or dialogue.choose_board(board_candidates(repl))
            store_settings(repl, wiring | {"board": board})
            for path, content in main.items():
                replace(repl, path, content)
            forget_failed_starts(repl)
        for kept in main.keys() - {MAIN}:
            dialogue.tell(f"The earlier main.py is now {kept} on the board.")
        return _start(name, board) if main else Installed(board)


def _start(port: str, board: str) -> Installed:
    with connect(port) as watch:
        status, settings = watch.status(), watch.settings()
        if status["problem"]:
            raise CompanionError(f"Installed, but the watch says: {status['problem']}. Check --board and its pins.")
        watch.set_time()
        return Installed(board, watch.info.release, status["calibrated"], bool(settings["axes"]))


def _agree_on_main(repl: Repl, saved: dict[str, bytes], dialogue: Dialogue) -> dict[str, bytes]:
    """The files that make the stock main.py run; none if the maker keeps their own."""
    present = saved.get(MAIN, repl.read(MAIN) if MAIN in repl.sizes else None)
    own = None if present is None or is_stock_main(present) else present
    if own is not None and not dialogue.agrees(
        "The board has its own main.py. Replace it, and keep a copy on the board?"
    ):
        return {}
    return main_files(own, repl.sizes.keys() | saved.keys())


def _agree_to_restore(repl: Repl, saved: dict[str, bytes], dialogue: Dialogue) -> set[str]:
    """Returns the stored models that have to go: a newer one would outrank a restored one, whatever its name."""
    if not saved:
        return set()
    clashes = (saved.keys() & repl.sizes.keys()) - repl.holds(saved)
    models = {path for path in repl.sizes if path.startswith(f"{DATA_FOLDER}/model-")} - saved.keys()
    if MAIN in clashes and is_stock_main(repl.read(MAIN)):
        clashes.remove(MAIN)
    # Fresh firmware writes a boot.py of comments.
    if "/boot.py" in clashes and all(line.strip()[:1] in b"#" for line in repl.read("/boot.py").splitlines()):
        clashes.remove("/boot.py")
    if clashes | models and not dialogue.agrees(f"Restoring replaces {', '.join(sorted(clashes | models))}. Go on?"):
        raise CompanionError("Nothing was restored. Add --yes to replace those files, or leave out --restore.")
    return models


def processor_of(repl: Repl) -> str | None:
    """mpy-cross's name for the board's processor, or None if the board has to compile the sources itself."""
    name, version, mpy = repl.transport.eval(
        "(sys.implementation.name, tuple(sys.implementation.version[:3]), getattr(sys.implementation, '_mpy', 0))"
    )
    if name == "micropython" and version < MICROPYTHON_VERSION:
        raise CompanionError(
            f"The board runs MicroPython {dotted(version)} and Wristwake needs {dotted(MICROPYTHON_VERSION)}. "
            "Run `companion flash` first."
        )
    return _PROCESSORS.get(mpy >> 10 & 15) if mpy & 0x3FF == _MPY_FORMAT else None


def _has_psram(repl: Repl) -> bool:
    return bool(repl.transport.eval(f"__import__('esp32').idf_heap_info({_MALLOC_CAP_SPIRAM})"))


def install_program(
    repl: Repl, files: dict[str, bytes], removals: Collection[str] = (), on_progress: Progress | None = None
) -> None:
    """The library and these files arrive as one step, in which `removals` and the rest of any earlier library go."""
    library = build_library(processor_of(repl), lean=not _has_psram(repl))
    # A source would be imported in place of its compiled form.
    stale = library_on_board(repl) - library.keys() - files.keys()
    update(repl, files | library, sorted({*stale, *removals}), on_progress)


def library_on_board(repl: Repl) -> set[str]:
    """The files that a release of ours put there, as against a maker's own in the same folders."""
    ours = _library_paths()
    others = [path for path in repl.sizes.keys() - ours if path.startswith(_PACKAGES) and path.endswith(".mpy")]
    return (repl.sizes.keys() & ours) | {path for path in others if _compiled_by_us(path, repl.read(path))}


def _library_paths() -> set[str]:
    sources = {f"/lib/{name}" for name in (*library_files(), *released()["library"])}
    return sources | {DETECTION} | {path.removesuffix(".py") + ".mpy" for path in sources if path.endswith(".py")}


def _compiled_by_us(path: str, content: bytes) -> bool:
    """An .mpy file begins with its source's name, and we give the module's, or gave the whole path under /lib."""
    source = path.removeprefix("/lib/").removesuffix(".mpy") + ".py"
    names = source.encode(), module_name(source).encode()
    return any(bytes([2 * len(name) & 0x7F]) + name + b"\0" in content[: len(name) + 16] for name in names)


def is_stock_main(content: bytes) -> bool:
    """Of this release or an earlier one, with either kind of line ending."""
    return main_sha256(content) in with_this_release()["main_sha256"]


def _stock_main() -> bytes:
    return main_file().read_bytes().replace(b"\r\n", b"\n")


def main_files(own_main: bytes | None, taken: Collection[str]) -> dict[str, bytes]:
    """The stock main.py, after a copy of the maker's under a name that is not taken."""
    kept = next(path for number in itertools.count(1) if (path := f"/main-{number}.py") not in taken)
    return ({} if own_main is None else {kept: own_main}) | {MAIN: _stock_main()}


def forget_failed_starts(repl: Repl) -> None:
    """New code deserves a fresh try at every part."""
    if startup.PATH in repl.sizes:
        repl.remove(startup.PATH)


def board_candidates(repl: Repl) -> list[str]:
    """The board named earlier, or else those that its buses, or at least its chip, allow. Needs the library."""
    repl.transport.exec("from wristwake.settings import Settings\nfrom wristwake.boards.detect import candidates")
    if found := repl.transport.eval("[Settings()['board']] if Settings()['board'] else candidates()"):
        return found
    model = re.search(r"ESP32-?([SCHP]\d)", repl.transport.eval("os.uname().machine"))
    chip = f"ESP32-{model[1]}" if model else "ESP32"
    return [name for name in board_names() if find_board(name).chip in (chip, "")]


def store_settings(repl: Repl, changes: dict[str, Any]) -> None:
    repl.transport.exec(f"from wristwake.settings import Settings\nSettings().update({changes!r})")


def back_up(repl: Repl, folder: Path, on_progress: Progress | None = None) -> int:
    """Copy every file that `install` cannot put back into a new folder. Returns how many."""
    settle(repl)
    paths = sorted(repl.sizes.keys() - library_on_board(repl) - {startup.PATH})
    if MAIN in paths and is_stock_main(repl.read(MAIN)):
        paths.remove(MAIN)
    on_bytes = counter(sum(repl.sizes[path] for path in paths), on_progress)
    folder.mkdir(parents=True)
    for path in paths:
        copy = folder / path.lstrip("/")
        if not copy.resolve().is_relative_to(folder.resolve()):
            raise CompanionError(f"The board's file {path!r} cannot be saved under that name. Rename it with mpremote.")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("xb") as file:
            file.write(repl.read(path, on_bytes))
    return len(paths)


def read_backup(folder: Path) -> dict[str, bytes]:
    if not folder.is_dir():
        raise CompanionError(f"{folder} is not a folder. Give the one that `companion flash` saved.")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    saved = {"/" + path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    return {path: content for path, content in saved.items() if path != MAIN or not is_stock_main(content)}

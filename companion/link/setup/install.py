"""Putting the watch's code on a board, and saving and restoring everything else that is there."""

import itertools
import subprocess
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import Any

import mpy_cross

from companion.errors import CompanionError
from companion.link.package import library_files, main_file, released
from companion.link.setup.condense import MPY_OPTIONS, condense
from companion.link.setup.firmware import MICROPYTHON_VERSION, dotted
from companion.link.setup.repl import Repl
from companion.link.setup.shorten import module_name
from companion.link.setup.update import counter, settle, update
from companion.link.transfer import Progress
from shared_spec import startup

MAIN = "/main.py"

_PACKAGES = ("/lib/wristwake/", "/lib/shared_spec/")
_MPY_FORMAT = 0x306  # 6.3, in the low ten bits of sys.implementation._mpy; the next four name the processor
_PROCESSORS = {2: "x64", 10: "xtensawin", 11: "rv32imc"}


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


def build_library(processor: str | None) -> dict[str, bytes]:
    """Contents by path on the watch."""
    parsing = threading.Lock()  # ast.parse is not thread-safe in Python 3.11
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:

        def build(name: str, source: Path) -> tuple[str, bytes]:
            if not processor or source.suffix != ".py":
                return f"/lib/{name}", source.read_bytes()
            condensed = Path(scratch, name.replace("/", "-"))
            output = condensed.with_suffix(".mpy")
            try:
                with parsing:
                    text = condense(source.read_text(encoding="utf-8"), module_name(name))
            except SyntaxError as error:
                raise CompanionError(f"Cannot compile {source}. Correct it and try again.\n{error}") from error
            condensed.write_text(text, encoding="utf-8")
            # A traceback then shows the module's name, which the watch holds anyway.
            words = [*MPY_OPTIONS, f"-march={processor}", "-s", module_name(name), "-o", str(output), str(condensed)]
            compiler = mpy_cross.run(*words, stderr=subprocess.PIPE, text=True)
            complaint = compiler.communicate()[1]
            if compiler.returncode:
                raise CompanionError(f"mpy-cross cannot compile {source}. Correct it and try again.\n{complaint}")
            return f"/lib/{name.removesuffix('.py')}.mpy", output.read_bytes()

        sources = library_files()
        return dict(pool.map(build, sources, sources.values()))


def install_program(
    repl: Repl, files: dict[str, bytes], removals: Collection[str] = (), on_progress: Progress | None = None
) -> None:
    """The library and these files arrive as one step, in which `removals` and the rest of any earlier library go."""
    library = build_library(processor_of(repl))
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
    return sources | {path.removesuffix(".py") + ".mpy" for path in sources if path.endswith(".py")}


def _compiled_by_us(path: str, content: bytes) -> bool:
    """An .mpy file begins with its source's name, and we give the whole path under /lib."""
    name = path.removeprefix("/lib/").removesuffix(".mpy").encode() + b".py"
    return bytes([2 * len(name) & 0x7F]) + name + b"\0" in content[: len(name) + 16]


def is_stock_main(content: bytes) -> bool:
    """Of this release or an earlier one, with either kind of line ending."""
    text = content.replace(b"\r\n", b"\n")
    return text == _stock_main() or sha256(text).hexdigest() in released()["main_sha256"]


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
    """The board named earlier, or else those that the chips on its buses allow. Needs the library installed."""
    repl.transport.exec("from wristwake.settings import Settings\nfrom wristwake.boards.detect import candidates")
    return repl.transport.eval("[Settings()['board']] if Settings()['board'] else candidates()")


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

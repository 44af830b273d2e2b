"""Compiling the watch's code for a board."""

import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import mpy_cross

from companion.boards import detection_text
from companion.errors import CompanionError
from companion.link.package import library_files
from companion.link.setup.condense import condense, optimisation
from companion.link.setup.shorten import module_name

DETECTION = "/lib/wristwake/boards/detection.txt"


def build_library(processor: str | None, lean: bool = False) -> dict[str, bytes]:
    """Contents by path on the watch. With no processor, the sources as they are. `lean` drops some line numbers."""
    sources = {name: path.read_bytes() for name, path in library_files().items()}
    detection = detection_text().encode()  # this refuses a faulty declaration, which the watch could not explain
    if not processor:
        return {f"/lib/{name}": content for name, content in sources.items()}
    return _compile(tuple(sources.items()), processor, lean) | {DETECTION: detection}


@cache
def _compile(sources: tuple[tuple[str, bytes], ...], processor: str, lean: bool) -> dict[str, bytes]:
    parsing = threading.Lock()  # ast.parse is not thread-safe in Python 3.11
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:

        def build(name: str, source: bytes) -> tuple[str, bytes]:
            if not name.endswith(".py"):
                return f"/lib/{name}", source
            condensed = Path(scratch, name.replace("/", "-"))
            output = condensed.with_suffix(".mpy")
            try:
                with parsing:
                    text = condense(source.decode().replace("\r\n", "\n"), module_name(name))
            except SyntaxError as error:
                raise CompanionError(
                    f"Cannot compile {library_files()[name]}. Correct it and try again.\n{error}"
                ) from error
            condensed.write_text(text, encoding="utf-8")
            # A traceback then shows the module's name, which the watch holds anyway.
            module = module_name(name)
            words = [optimisation(module, lean), f"-march={processor}", "-s", module, "-o", str(output), str(condensed)]
            compiler = mpy_cross.run(*words, stderr=subprocess.PIPE, text=True)
            complaint = compiler.communicate()[1]
            if compiler.returncode:
                raise CompanionError(
                    f"mpy-cross cannot compile {library_files()[name]}. Correct it and try again.\n{complaint}"
                )
            return f"/lib/{name.removesuffix('.py')}.mpy", output.read_bytes()

        return dict(pool.map(build, *zip(*sources, strict=True)))

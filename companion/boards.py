"""The boards, as their own files in wristwake/boards declare them.

A declaration is TOML in a comment, between `# /// board` and `# ///`, so that it costs the watch no memory. A board
file without one is named after the file, takes the plain firmware for its chip, and is never detected.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import wristwake
from companion.errors import CompanionError

FOLDER = Path(wristwake.__file__).with_name("boards")

_DETECTION_KEYS = {"chip", "i2c", "any_of", "reset_pin", "all_of", "none_of", "driven_pins"}


@dataclass(frozen=True)
class Board:
    name: str
    firmware: str = ""  # MicroPython's name for the build; empty for the plain one of whichever chip answers
    baud: int = 460800  # for flashing
    buttons: list[str] = field(default_factory=list)  # what a wearer calls them, in the order of the wiring
    reads_charger: bool = False  # its battery's divider does, when there is no cell
    detection: dict[str, Any] = field(default_factory=dict)  # wristwake.boards.detect follows it
    energy: dict[str, Any] = field(default_factory=dict)  # companion.evaluation.currents completes it

    @property
    def chip(self) -> str:
        """As esptool names it; empty if the board may have any."""
        if stock := re.fullmatch(r"ESP32_GENERIC(_[A-Z]\d+)?(-.*)?", self.firmware):
            return "ESP32" + (stock[1] or "").replace("_", "-")
        return self.detection.get("chip", "") if self.firmware else ""


def board_names() -> list[str]:
    return list(_files())


def find_board(name: str) -> Board:
    files = _files()
    if name not in files:
        raise CompanionError(f"There is no board called {name!r}. Choose one of {', '.join(files)}.")
    path = files[name]
    try:
        board = replace(Board(name), **read_declaration(path, "board"))
    except TypeError as error:
        raise CompanionError(f"{path}: its declaration has an {str(error).partition(' an ')[2]}. Correct it.") from None
    if _module(name) != path.stem:
        raise CompanionError(f"{path} declares {name!r}. Rename the file to {_module(name)}.py.")
    if board.detection and not _can_be_followed(board.detection):
        raise CompanionError(
            f"{path}: [detection] needs chip, i2c, and all_of or any_of; reset_pin needs any_of. "
            f"It may hold only {', '.join(sorted(_DETECTION_KEYS))}."
        )
    return board


def board_or_plain(name: str) -> Board:
    """For the name that a watch gives, whose board file may be on that watch alone."""
    return find_board(name) if name in _files() else Board(name)


def read_declaration(path: Path, kind: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(re.sub(r"(?m)^# ?", "", _block(path.read_text(encoding="utf-8"), kind)))
    except tomllib.TOMLDecodeError as error:
        raise CompanionError(f"{path}: its `# /// {kind}` comment is not TOML: {error}. Correct it.") from error


def detection_text() -> str:
    """What the watch needs of the declarations, for a library that is compiled and so has lost its comments."""
    lines = []
    for board in map(find_board, board_names()):
        rules = [f"{key} = {value!r}" for key, value in board.detection.items()]
        lines += ["/// board", f"name = {board.name!r}", "[detection]", *rules, "///"]
    return "".join(f"# {line}\n" for line in lines)


def _can_be_followed(detection: dict[str, Any]) -> bool:
    keys = detection.keys()
    # A reset line is driven, so another chip must first have shown which family of boards this is.
    signs = {"any_of"} if "reset_pin" in keys else {"all_of", "any_of"}
    return {"chip", "i2c"} <= keys <= _DETECTION_KEYS and bool(keys & signs)


def _files() -> dict[str, Path]:
    """By name, with `generic` last. Every command's help needs them, so no TOML is parsed yet."""
    files = {}
    for path in FOLDER.glob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "\ndef wire(" in "\n" + source:
            named = re.search(r"""(?m)^# name *= *["'](.+?)["']""", _block(source, "board"))
            files[named[1] if named else path.stem.replace("_", "-")] = path
    return {name: files[name] for name in sorted(files, key=lambda name: (name == "generic", name))}


def _block(source: str, kind: str) -> str:
    found = re.search(rf"(?ms)^# /// {kind}$(.*?)^# ///$", source)
    return found[1] if found else ""


def _module(name: str) -> str:
    return re.sub("[-.]", "_", name)

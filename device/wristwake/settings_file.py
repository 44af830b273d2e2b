"""Reads, checks and writes the settings. Unloaded between uses."""

import os

from shared_spec import settings as spec
from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


# Returns the defaults, the stored values that are valid, and why any other is not.
def read() -> "tuple[dict[str, Any], dict[str, Any], str | None]":
    valid, problem = {}, None
    try:
        with open(spec.PATH) as file:
            stored = spec.decode(file.read())
    except OSError:
        stored = {}  # none saved yet
    except ValueError as error:
        stored, problem = {}, str(error)
    for name, value in stored.items():
        try:
            spec.check(name, value)
            valid[name] = value
        except ValueError as error:
            problem = str(error)
    return spec.DEFAULTS, valid, problem


def check(changes: "dict[str, Any]") -> None:
    for name, value in changes.items():
        spec.check(name, value)
    if changes.get("board"):
        from wristwake.boards.detect import check as has_board_file

        if not has_board_file(changes["board"]):
            raise spec.SettingError("board must be the name of a file in wristwake/boards, not %r" % changes["board"])


def write(values: "dict[str, Any]") -> None:
    try:
        os.mkdir(spec.DATA_FOLDER)
    except OSError:
        pass  # it exists; any other trouble shows on writing
    with open(spec.PATH + ".new", "w") as file:
        file.write(spec.encode(values))
    os.rename(spec.PATH + ".new", spec.PATH)

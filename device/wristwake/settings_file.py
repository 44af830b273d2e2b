"""Writes the settings. Unloaded between uses."""

import os

from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from shared_spec.settings_form import COPY_PATH, PATH, encode

if TYPE_CHECKING:
    from typing import Any

_NOT_BOARDS = ("__init__", "board", "detect", "detection", "probe", "wiring")


def check_board(name: object) -> None:
    module = str(name).replace("-", "_").replace(".", "_")
    files = os.listdir(__file__.rsplit("/", 1)[0] + "/boards")
    if module in _NOT_BOARDS or module not in [file.split(".")[0] for file in files]:
        raise ValueError("board must be the name of a file in wristwake/boards, not %r" % name)


def write(values: "dict[str, Any]") -> None:
    try:
        os.mkdir(DATA_FOLDER)
    except OSError:
        pass  # it exists; any other trouble shows on writing
    text = encode(values)
    replace(PATH, text)
    try:
        replace(COPY_PATH, text)
    except OSError:
        pass  # the change is made, and the next start tries the copy again


def replace(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
    os.rename(path + ".new", path)

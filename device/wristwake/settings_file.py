"""Reads, checks and writes the settings. Unloaded between uses."""

import os

from shared_spec import settings as spec
from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_NOT_BOARDS = ("__init__", "board", "detect", "detection", "probe", "wiring")


# Returns the defaults, the stored values that are valid, and why any other is not.
def read() -> "tuple[dict[str, Any], dict[str, Any], str | None]":
    text = text_of(spec.PATH)
    if text is None:  # none saved yet, or deleted to start afresh
        return spec.DEFAULTS, {}, None
    values = {}
    try:
        values = whole(text)
        if text_of(spec.COPY_PATH) != text:
            replace(spec.COPY_PATH, text)
    except OSError:
        pass  # no room for the copy
    except ValueError as error:
        from wristwake.settings_rescue import rescue

        return rescue(text, str(error))
    return spec.DEFAULTS, values, None


# None if there is no such file, and empty if it cannot be read.
def text_of(path: str) -> "str | None":
    found = None
    try:
        found = os.stat(path)
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return "" if found else None
    try:
        return data.decode()
    except ValueError:
        return bytes([min(byte, 127) for byte in data]).decode()


# Raises ValueError unless every value is there and valid.
def whole(text: str) -> "dict[str, Any]":
    values = spec.decode(text)
    if not spec.passes_check(text):
        raise ValueError('the settings file fails its check; after an edit by hand, take out "check"')
    for name, value in values.items():
        spec.check(name, value)
    return values


def check(changes: "dict[str, Any]") -> None:
    for name, value in changes.items():
        spec.check(name, value)
    if changes.get("board"):
        module = changes["board"].replace("-", "_").replace(".", "_")
        files = os.listdir(__file__.rsplit("/", 1)[0] + "/boards")
        if module in _NOT_BOARDS or module not in [file.split(".")[0] for file in files]:
            raise spec.SettingError("board must be the name of a file in wristwake/boards, not %r" % changes["board"])


def write(values: "dict[str, Any]") -> None:
    try:
        os.mkdir(spec.DATA_FOLDER)
    except OSError:
        pass  # it exists; any other trouble shows on writing
    text = spec.encode(values)
    replace(spec.PATH, text)
    try:
        replace(spec.COPY_PATH, text)
    except OSError:
        pass  # the change is made, and the next start tries the copy again


def replace(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
    os.rename(path + ".new", path)

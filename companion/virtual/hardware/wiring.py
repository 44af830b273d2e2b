"""Every fake board and motion sensor, by name, gathered from the files in boards/ and sensors/."""

import os

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from .boards.generic import Generic


def _gather(folder: str) -> "dict[str, Any]":
    fakes = {}
    for name in sorted(os.listdir(__file__[: -len("wiring.py")] + folder)):
        if name.endswith(".py") and name[0] not in "._":
            fakes.update(__import__(__name__[: -len("wiring")] + folder + "." + name[:-3], None, None, ["FAKES"]).FAKES)
    return fakes


BOARDS: "dict[str, type[Generic]]" = _gather("boards")
IMUS = _gather("sensors")

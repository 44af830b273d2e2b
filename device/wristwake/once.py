"""Calls into a module that is needed for that call alone, so that the heap never holds two of them."""

from shared_spec.portable import TYPE_CHECKING
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any


def call_once(module: str, function: str, *arguments: "Any") -> "Any":
    try:
        return getattr(__import__("wristwake." + module, None, None, [function]), function)(*arguments)
    finally:
        unload(module, "model_places", "shared_spec.ble", "shared_spec.model_layout", "shared_spec.model_packing")

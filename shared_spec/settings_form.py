"""The settings as they are stored. Apart from their rules, since a watch has room for only one of the two at a time."""

import json
from binascii import crc32

from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from typing import Any

VERSION = const(1)
PATH = DATA_FOLDER + "/settings.json"
COPY_PATH = DATA_FOLDER + "/settings.copy"
_CHECK = ', "check": '


def encode(values: "dict[str, Any]") -> str:
    head = json.dumps({"version": VERSION, "settings": values})[:-1]
    return "%s%s%d}" % (head, _CHECK, crc32(head.encode()))


# A file with no checksum, such as one written by hand, passes.
def passes_check(text: str) -> bool:
    at = text.rfind(_CHECK)
    return at < 0 or text[at + len(_CHECK) :].strip() == "%d}" % crc32(text[:at].encode())


# Returns the stored values unchecked, so that the caller can keep the good ones.
def decode(text: str) -> "dict[str, Any]":
    try:
        stored = json.loads(text)
        if stored["version"] == VERSION and isinstance(stored["settings"], dict):
            return stored["settings"]
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError("the settings file is damaged or is not in format %d" % VERSION)

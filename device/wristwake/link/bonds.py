"""The Bluetooth stack's secrets: a list of [type, key, value], oldest first, with the bytes in hex."""

import json
import os
from binascii import hexlify, unhexlify

from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from typing import TypeAlias

    Secrets: TypeAlias = list[tuple[int, bytes, bytes]]

VERSION = const(1)

_PATH = DATA_FOLDER + "/bonds.json"


# A file that cannot be read is as good as none: its peers pair again.
def load() -> "Secrets":
    try:
        with open(_PATH) as file:
            stored = json.load(file)
        if stored["version"] == VERSION:
            return [(kind, unhexlify(key), unhexlify(value)) for kind, key, value in stored["secrets"]]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return []


def save(secrets: "Secrets") -> None:
    listed = [(kind, hexlify(key).decode(), hexlify(value).decode()) for kind, key, value in secrets]
    try:
        os.stat(DATA_FOLDER)
    except OSError:
        os.mkdir(DATA_FOLDER)
    with open(_PATH + ".partial", "w") as file:
        json.dump({"version": VERSION, "secrets": listed}, file)
    os.rename(_PATH + ".partial", _PATH)

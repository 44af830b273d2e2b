"""Prints each distinct error of a program once, and keeps it on flash for `companion doctor`.

Loaded by the first such error, since a callback that fails tends to fail again at once.
The file's first line is main.py's checksum, so that a new program starts clean. Each other line is a traceback in JSON.
"""

import json
import os
from binascii import crc32

from shared_spec.portable import const
from shared_spec.settings import DATA_FOLDER

_PATH = DATA_FOLDER + "/tracebacks.txt"
_MOST_PLACES = const(24)
_MOST_MESSAGES = const(4)  # from one place: a message may hold a count, and never repeat
_KEPT_CHARACTERS = const(1500)
_FILE_BYTES = const(8000)

_seen: "dict[int, list[int]]" = {}  # the checksums of whole tracebacks, by that of their frames


def show_and_keep(traceback: str) -> None:
    place = _checksum(traceback[: traceback.find("\n", traceback.rfind('  File "'))])
    whole, messages = _checksum(traceback), _seen.get(place, [])
    if whole in messages or len(messages) == _MOST_MESSAGES or (not messages and len(_seen) == _MOST_PLACES):
        return
    _seen[place] = messages + [whole]
    print(traceback, end="")
    try:
        _keep(json.dumps(traceback[-_KEPT_CHARACTERS:]) + "\n")
    except OSError:
        pass  # a full flash; the last traceback is in memory all the same


# Whether the file holds errors of the present main.py.
def are_kept() -> bool:
    try:
        with open(_PATH) as file:
            return file.readline() == _heading()
    except OSError:
        return False


def _keep(line: str) -> None:
    adding = are_kept() and os.stat(_PATH)[6] < _FILE_BYTES
    if adding:
        with open(_PATH) as file:
            if any(kept == line for kept in file):
                return
    with open(_PATH, "a" if adding else "w") as file:
        file.write(line if adding else _heading() + line)


def _heading() -> str:
    checksum = 0
    try:
        with open("/main.py", "rb") as file:
            while piece := file.read(256):
                checksum = crc32(piece, checksum)
    except OSError:
        pass  # the program was started some other way
    return "%d\n" % checksum


def _checksum(text: str) -> int:
    return crc32(text.encode()) >> 2  # a small integer

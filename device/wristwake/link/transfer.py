"""Commands for the files of the data folder.

Every one but FILE_SAVE may be repeated without harm, so a host can keep several in flight.
"""

import errno
import os
import struct

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.settings import DATA_FOLDER
from wristwake.once import call_once

if TYPE_CHECKING:
    from wristwake.link import Link

_NAMES_A_PAGE = const(8)
_MAX_NAME_BYTES = const(64)
_FOLDER = const(0x4000)


# The file appears whole or not at all.
def file_save(link: "Link", payload: bytes) -> None:
    path = _changeable_path(payload)
    finished, folder = call_once("link.checksums", "take_upload", link), path.rsplit("/", 1)[0]
    if _size(folder) is None:
        os.mkdir(folder)
    os.rename(finished, path)


def file_list(link: "Link", payload: bytes) -> "list[tuple[str, int]]":
    first = struct.unpack_from("<H", payload)[0]
    folder = _path(payload[2:])
    if _size(folder) is None:
        return []
    page = []
    for name in sorted(os.listdir(folder))[first : first + _NAMES_A_PAGE]:
        status = os.stat(folder + "/" + name)
        page.append((name + "/", 0) if status[0] & _FOLDER else (name, status[6]))
    return page


def file_read(link: "Link", payload: bytes) -> bytes:
    start, length = struct.unpack_from("<IH", payload)
    with open(_path(payload[6:]), "rb") as file:
        file.seek(start)
        return file.read(min(length, protocol.MAX_PAYLOAD_BYTES))


# A stretch at a time, since a whole log would hold up the loop for seconds.
def file_check(link: "Link", payload: bytes) -> bytes:
    start, length = struct.unpack_from("<IH", payload)
    path = _path(payload[6:])
    checksum = call_once("link.checksums", "stretch_checksum", path, start, min(length, protocol.MAX_CHECK_BYTES))
    return struct.pack("<II", _size(path), checksum)


# The host names the size that it holds, so a file that has grown since is kept.
def file_delete(link: "Link", payload: bytes) -> None:
    path = _changeable_path(payload[4:])
    size = _size(path)
    if size is not None:
        if size != struct.unpack_from("<I", payload)[0]:
            raise ValueError("the file has changed since it was read")
        os.remove(path)


def _path(name: bytes) -> str:
    text = name.decode()
    if len(name) > _MAX_NAME_BYTES or ".." in text or "\\" in text or "\0" in text:
        raise ValueError("not a name within the data folder")
    if text.startswith("shipped/"):
        return __file__.rsplit("/", 2)[0] + "/defaults" + text[7:]
    return (DATA_FOLDER + "/" + text).rstrip("/")


# Models and settings lie at the top, and change only through the commands that validate them.
def _changeable_path(name: bytes) -> str:
    parts = name.split(b"/")
    if len(parts) != 2 or parts[0] in (b"", b".", b"shipped") or parts[1] in (b"", b"."):
        raise ValueError("only a FOLDER/FILE within the data folder can be changed")
    return _path(name)


def _size(path: str) -> "int | None":
    try:
        return os.stat(path)[6]
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        return None


COMMANDS = {
    protocol.FILE_SAVE: file_save,
    protocol.FILE_LIST: file_list,
    protocol.FILE_READ: file_read,
    protocol.FILE_CHECK: file_check,
    protocol.FILE_DELETE: file_delete,
}

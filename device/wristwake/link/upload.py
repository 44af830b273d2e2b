"""A resumable upload, which goes straight to flash.

Its file is named after its size and checksum, so it can be resumed after a restart too. `link.upload` holds the file
open between chunks, since littlefs copies a block each time that a file is opened to be added to.
"""

import os
import struct
from binascii import crc32, hexlify

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from typing import Any

    from wristwake.link import Link


def put_begin(link: "Link", payload: bytes) -> bytes:
    size, checksum = struct.unpack("<II", payload)
    if size > protocol.MAX_UPLOAD_BYTES:
        raise ValueError("the upload has %d bytes and the limit is %d" % (size, protocol.MAX_UPLOAD_BYTES))
    path = "%s/upload-%s.partial" % (DATA_FOLDER, hexlify(payload[:8]).decode())
    upload, link.upload = link.upload, None
    if upload:
        upload[0].close()
    try:
        names = os.listdir(DATA_FOLDER)
    except OSError:
        names = []
        os.mkdir(DATA_FOLDER)
    for name in names:
        if name.startswith("upload") and name.endswith(".partial") and not path.endswith(name):
            os.remove(DATA_FOLDER + "/" + name)
    link.upload = open(path, "ab"), path, size, checksum  # noqa: SIM115
    return struct.pack("<H", link.upload[0].seek(0, 2))


def put_chunk(link: "Link", payload: bytes) -> None:
    file, path, size, _ = _begun(link)
    start, held = struct.unpack_from("<H", payload)[0], file.tell()
    if start + len(payload) - 2 > size:
        raise ValueError("the upload is longer than announced")
    if start > held:
        raise ValueError("a chunk is missing at byte %d" % held)
    try:
        file.write(memoryview(payload)[2 + held - start :])
    except OSError:
        link.upload = None
        file.close()
        os.remove(path)
        raise


# Returns the finished file's path, for the caller to rename or remove.
def take_upload(link: "Link") -> str:
    file, path, size, checksum = _begun(link)
    if file.tell() < size:
        raise ValueError("the upload is truncated: %d bytes of %d" % (file.tell(), size))
    link.upload = None
    file.close()
    if stretch_checksum(path, 0, size) != checksum:
        os.remove(path)
        raise ValueError("the upload is damaged: its checksum does not match")
    return path


def stretch_checksum(path: str, start: int, length: int) -> int:
    checksum = 0
    with open(path, "rb") as file:
        file.seek(start)
        for done in range(0, length, 256):
            checksum = crc32(file.read(min(256, length - done)), checksum)
    return checksum


def _begun(link: "Link") -> "Any":
    if not link.upload:
        raise ValueError("no upload is under way; the watch may have restarted")
    return link.upload


COMMANDS = {protocol.PUT_BEGIN: put_begin, protocol.PUT_CHUNK: put_chunk}

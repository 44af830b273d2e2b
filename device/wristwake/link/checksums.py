"""Checks a finished upload, or a stretch of any file."""

import os
from binascii import crc32

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from wristwake.link import Link


# Returns the finished file's path, for the caller to rename or remove.
def take_upload(link: "Link") -> str:
    if not link.upload:
        raise ValueError("no upload is under way; the watch may have restarted")
    file, path, size, checksum = link.upload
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

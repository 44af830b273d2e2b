"""A resumable upload, which goes straight to flash.

Its file is named after its size and checksum, so it can be resumed after a restart too. `link.upload` holds the file
open between chunks, since littlefs copies a block each time that a file is opened to be added to.
"""

import os
import struct
from binascii import hexlify

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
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
    if not link.upload:
        raise ValueError("no upload is under way; the watch may have restarted")
    file, path, size, _ = link.upload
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


COMMANDS = {protocol.PUT_BEGIN: put_begin, protocol.PUT_CHUNK: put_chunk}

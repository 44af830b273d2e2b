"""Runs in MicroPython: a board's files on littlefs, which can afterwards be booted as torn at each program and erase.

It reads code from stdin and answers with what that printed, as the raw REPL does.
"""

import io
import json
import os
import sys
from binascii import crc32

import vfs

BLOCK_BYTES = 4096
_ERASED = b"\xff" * BLOCK_BYTES


class Flash:
    def __init__(self, image):
        self.image, self.writes = memoryview(bytearray(image)), []

    def readblocks(self, block, buffer, offset=0):
        start = block * BLOCK_BYTES + offset
        buffer[:] = self.image[start : start + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        start = block * BLOCK_BYTES + offset
        self.writes.append((start, bytes(buffer)))
        self.image[start : start + len(buffer)] = buffer

    def ioctl(self, operation, block):
        if operation == 6:
            self.writeblocks(block, _ERASED)
        return {4: len(self.image) // BLOCK_BYTES, 5: BLOCK_BYTES}.get(operation, 0)


class Reset(BaseException):
    pass


class Machine:
    @staticmethod
    def reset():
        raise Reset


class Esp32:
    @staticmethod
    def idf_heap_info(capabilities):
        return [(1 << 22,) * 4]  # a region of PSRAM


def power_on(flash):
    for _, point in vfs.mount():
        vfs.umount(point)
    vfs.mount(vfs.VfsLfs2(flash), "/")
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]
    sys.modules.clear()
    sys.modules.update({"machine": Machine, "esp32": Esp32})


def checksums(folder=""):
    found = {}
    for name, kind, *_ in os.ilistdir(folder or "/"):
        path = folder + "/" + name
        if kind != 0x4000:
            with open(path, "rb") as file:
                found[path] = crc32(file.read())
        elif path != "/wristwake-update":
            found.update(checksums(path))
    return found


def program_after_boot(flash, package):
    """The files that a program finds, if this is the package that it imports first."""
    for _ in range(2):
        power_on(flash)
        try:
            __import__(package)
        except Reset:
            continue
        except ImportError:
            pass
        return checksums()
    raise AssertionError("it restarts for ever")


def start_recording():
    global before
    before, flash.writes = bytes(flash.image), []


def outcomes():
    """Each different outcome in turn, with how many cuts in a row gave it."""
    whole, torn, found = Flash(before), Flash(before), []
    for start, data in flash.writes:
        torn.image[:], torn.writes = whole.image, []
        torn.image[start : start + len(data) // 2] = data[: len(data) // 2]
        whole.image[start : start + len(data)] = data
        files = program_after_boot(torn, "wristwake")
        if not found or found[-1][0] != files:
            found.append([files, 0])
        found[-1][1] += 1
    power_on(flash)
    return found


def cut_after(count):
    """Go on from the flash as it was after this many writes."""
    global flash
    writes, flash = flash.writes[:count], Flash(before)
    for start, data in writes:
        flash.image[start : start + len(data)] = data
    power_on(flash)
    flash.writes = writes


flash = Flash(_ERASED * int(sys.argv[1]))
vfs.VfsLfs2.mkfs(flash)
power_on(flash)
for request in sys.stdin:
    try:
        exec(json.loads(request))
        print("\x04")
    except Exception as error:
        trace = io.StringIO()
        sys.print_exception(error, trace)
        print("\x04" + repr(trace.getvalue()))

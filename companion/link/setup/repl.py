"""The board's files, through mpremote's raw REPL. This stops whatever the board is running."""

import io
import time
from base64 import b64decode, b64encode
from binascii import crc32
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import PurePosixPath
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from companion.errors import CompanionError
from companion.link.connecting import wake
from companion.link.session import LinkLost, Session
from companion.link.usb import SerialCarrier, open_port

# Base 64 in long pieces takes under half the time of mpremote's own copy, which sends 256 bytes at a time as a literal.
_PIECE_BYTES = 3072
_FILES_A_CALL = 16
_INSIST_EVERY_S = 0.1
PATIENCE_S = 10.0  # a dozing watch may take two of its three-second naps to answer

# They print spaces as they work, since mpremote gives up after 10 s of silence.
_HELPERS = """
import os, sys
from binascii import a2b_base64, b2a_base64, crc32
def checksum(path):
    total = 0
    with open(path, 'rb') as file:
        while True:
            piece = file.read(1024)
            if not piece:
                return total
            total = crc32(piece, total)
            if not file.tell() & 0xFFFF:
                print(end=' ')
def sizes(folder, found):
    print(end=' ')
    for entry in os.ilistdir(folder or '/'):
        path = folder + '/' + entry[0]
        if entry[1] & 0x4000:
            found[path + '/'] = 0
            sizes(path, found)
        else:
            found[path] = entry[3]
    return found
try:
    os.rmdir('/no such folder')  # after a torn rename, littlefs hides the next file in the folder until asked to write
except OSError:
    pass
"""


class NoRepl(LinkLost):
    """The board does not run MicroPython, or does not listen."""


class Repl:
    def __init__(self, transport: SerialTransport, hello: dict[str, Any] | None) -> None:
        self.transport = transport
        self.hello = hello  # what Wristwake said before it was stopped, if it was running
        transport.exec(_HELPERS)
        self.list_files()

    def list_files(self) -> None:
        listing: dict[str, int] = self.transport.eval("sizes('', {})")
        self.sizes = {path: size for path, size in listing.items() if not path.endswith("/")}
        self.folders = {path.rstrip("/") for path in listing if path.endswith("/")} | {"/"}

    def holds(self, files: dict[str, bytes]) -> set[str]:
        """The paths at which the board has just these contents."""
        alike = [path for path, content in files.items() if self.sizes.get(path) == len(content)]
        checksums = []
        for start in range(0, len(alike), _FILES_A_CALL):
            checksums += self.transport.eval(f"[checksum(path) for path in {alike[start : start + _FILES_A_CALL]!r}]")
        return {path for path, checksum in zip(alike, checksums, strict=True) if checksum == crc32(files[path])}

    def read(self, path: str, on_bytes: Callable[[int], None] = lambda _: None) -> bytes:
        content = bytearray()
        self.transport.exec(f"file = open({path!r}, 'rb')")
        while piece := b64decode(self.transport.exec(f"print(b2a_base64(file.read({_PIECE_BYTES})).decode())")):
            content += piece
            on_bytes(len(piece))
        self.transport.exec(f"file.close()\nassert checksum({path!r}) == {crc32(content)}, 'damaged on the way'")
        return bytes(content)

    def create(self, path: str, content: bytes, on_bytes: Callable[[int], None] = lambda _: None) -> None:
        """Written in place, and then verified."""
        missing = [str(folder) for folder in PurePosixPath(path).parents[::-1] if str(folder) not in self.folders]
        code = "".join(f"os.mkdir({folder!r})\n" for folder in missing) + f"file = open({path!r}, 'wb')\n"
        for start in range(0, len(content), _PIECE_BYTES):
            if start:
                self.transport.exec(code)
                code = ""
            piece = content[start : start + _PIECE_BYTES]
            code += f"file.write(a2b_base64({b64encode(piece)!r}))\n"
            on_bytes(len(piece))
        self.transport.exec(f"{code}file.close()\nassert checksum({path!r}) == {crc32(content)}, 'damaged on the way'")
        self.folders.update(missing)
        self.sizes[path] = len(content)

    def remove(self, *paths: str) -> None:
        self.transport.exec(f"for path in {paths!r}:\n os.remove(path)\n print()")  # silence would time out
        for path in paths:
            del self.sizes[path]


@contextmanager
def open_repl(port: str) -> Iterator[Repl]:
    """On leaving, the board restarts and runs its main.py."""
    with open_port(port) as transport:
        hello = _interrupt(transport)
        try:
            yield Repl(transport, hello)
        except TransportExecError as error:
            reason = error.error_output.strip().splitlines()[-1]
            if "ENOSPC" in reason or reason.endswith(" 28"):
                raise CompanionError("The watch's flash is full. Remove files with `mpremote rm`.") from error
            raise CompanionError(f"The board failed with {reason!r}. Reset it and try again.") from error
        except (TransportError, OSError) as error:
            if getattr(error, "filename", None):  # a file on this computer
                raise
            raise LinkLost(f"Lost the watch on {port}: {error}. Check the cable and try again.") from error
        finally:
            with suppress(OSError):
                transport.exit_raw_repl()
                transport.read_until(1, b">>> ", timeout=1)
                transport.serial.write(b"\x04")
                transport.read_until(1, b"soft reboot", timeout=1)


def _interrupt(transport: SerialTransport) -> dict[str, Any] | None:
    # mpremote sends Ctrl-C only once, which a dozing watch would miss.
    hello = None
    with suppress(LinkLost):
        carrier = SerialCarrier(transport)
        hello = wake(Session(carrier), PATIENCE_S, carrier.native_usb)
    try:
        _stop_program(transport, insist=not hello)
        transport.serial.timeout = PATIENCE_S
        with redirect_stdout(io.StringIO()):  # mpremote prints what it heard when it fails
            transport.enter_raw_repl(timeout_overall=PATIENCE_S / 2)
    except (TransportError, OSError, LinkLost) as error:
        if hello:
            raise LinkLost("The watch answers but does not stop. Reset it and try again.") from error
        raise NoRepl(
            f"MicroPython does not answer on {transport.device_name}. Reset the board and try again. "
            "If it has never had MicroPython, or keeps restarting and cannot be stopped, run `companion flash`, "
            "which erases it."
        ) from error
    return hello


def _stop_program(transport: SerialTransport, insist: bool) -> None:
    """A board that keeps restarting hears Ctrl-C only between the start of its main.py and the crash."""
    deadline = time.monotonic() + PATIENCE_S / 2
    carrier, heard = SerialCarrier(transport), b""
    while time.monotonic() < deadline and b">>> " not in heard:
        carrier.write(b"\x03")
        # Once it is heard, another would cut short the program's tidying up, such as parking its watchdog.
        pause_ends = time.monotonic() + (_INSIST_EVERY_S if insist else PATIENCE_S / 5)
        while time.monotonic() < pause_ends and b">>> " not in heard:
            heard = heard[-3:] + carrier.read(0.02)

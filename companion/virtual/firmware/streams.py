"""`sys.stdin`, `sys.stdout` and `select`, on the virtual serial line.

Follows MicroPython's shared/runtime/sys_stdio_mphal.c, extmod/modselect.c and ports/esp32/mphalport.c.
"""

import io

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware.assembly import Hardware
from ..hardware.uart import UART_BYTE_US

if TYPE_CHECKING:
    from typing import Any

POLLIN, POLLOUT = 1, 4
_TRANSMIT_FIFO_BYTES = const(128)


class RawStdio(io.IOBase):
    def __init__(self, hardware: Hardware) -> None:
        self._hardware, self._serial = hardware, hardware.serial
        self._readable = hardware.serial.readable

    def read_some(self, most: int) -> bytes:
        if not self._serial.waiting:
            self._hardware.wait(-1, 0, self._readable)
        return self._serial.take(most)

    def read(self, count: int) -> bytes:  # type: ignore[override]
        data = b""
        while len(data) < count:
            data += self.read_some(count - len(data))
        return data

    def readinto(self, buffer: "Any", count: int = -1) -> int:
        """Blocks until the whole count has come, as the real one does."""
        if count < 0:
            count = len(buffer)
        for index in range(count):
            if not self._serial.waiting:
                self._hardware.wait(-1, 0, self._readable)
            buffer[index] = self._serial.take_byte()
        return count

    def write(self, data: "Any", count: int = -1) -> int:
        if count >= 0:
            data = bytes(data)[:count]
        # With native USB too, since an S3's firmware sends everything to UART0 as well.
        self._hardware.spend(10 + max(0, len(data) - _TRANSMIT_FIFO_BYTES) * UART_BYTE_US)
        self._serial.write(data.encode() if isinstance(data, str) else data)
        return len(data)

    def ioctl(self, request: int, events: int) -> int:
        return events & (POLLOUT | (self._serial.waiting > 0)) if request == 3 else 0


class Stdio(io.IOBase):
    """The text form turns CR into LF on the way in, and LF into CR LF on the way out."""

    def __init__(self, hardware: Hardware) -> None:
        self.buffer = RawStdio(hardware)

    def read(self, count: int) -> str:  # type: ignore[override]
        return self.buffer.read(count).replace(b"\r", b"\n").decode()

    def readline(self) -> str:  # type: ignore[override]
        line = ""
        while not line.endswith("\n"):
            line += self.read(1)
        return line

    def write(self, text: "Any") -> int:
        self.buffer.write((text.encode() if isinstance(text, str) else bytes(text)).replace(b"\n", b"\r\n"))
        return len(text)

    def ioctl(self, request: int, events: int) -> int:
        return self.buffer.ioctl(request, events)


class Poll:
    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._entries: "list[list[Any]]" = []  # stream, events wanted, what ipoll gives when it is ready
        self._ready: "Any" = ()
        self._check = self._find_ready

    def register(self, stream: "Any", events: int = POLLIN | POLLOUT) -> None:
        self.unregister(stream)
        self._entries.append([stream, events, ([stream, 0],)])

    modify = register

    def unregister(self, stream: "Any") -> None:
        self._entries = [entry for entry in self._entries if entry[0] is not stream]

    def _find_ready(self) -> bool:
        self._ready = ()
        for stream, wanted, result in self._entries:
            result[0][1] = stream.ioctl(3, wanted)
            if result[0][1]:
                self._ready = self._ready + result if self._ready else result
        return bool(self._ready)

    def ipoll(self, timeout_ms: int = -1, flags: int = 0) -> "Any":
        hardware = self._hardware
        if self._find_ready():
            hardware.spend(10)
        else:
            hardware.waits += timeout_ms != 0
            hardware.wait(timeout_ms, 10, self._check)
        return self._ready

    def poll(self, timeout_ms: int = -1) -> "list[tuple[Any, ...]]":
        return [tuple(entry) for entry in self.ipoll(timeout_ms)]


class Select:
    POLLIN, POLLOUT, POLLERR, POLLHUP = POLLIN, POLLOUT, 8, 16

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware

    def poll(self) -> Poll:
        return Poll(self._hardware)

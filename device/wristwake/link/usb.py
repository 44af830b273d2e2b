"""The serial carrier: the REPL's own stdin and stdout, left in their normal mode so that Ctrl-C still interrupts."""

import select
import sys

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from typing import Any

    from shared_spec.protocol import FrameReader

_STDIN_RING_BYTES = const(259)


class UsbCarrier:
    window_bytes = _STDIN_RING_BYTES
    reader: "FrameReader | None" = None  # made with the first byte

    def __init__(self) -> None:
        self._stdin: Any = sys.stdin.buffer
        self._poller: Any = select.poll()
        self._poller.register(sys.stdin, select.POLLIN)

    def wait(self, timeout_ms: int) -> None:
        self._poller.ipoll(timeout_ms)

    def receive(self) -> "bytes | None":
        for _ in self._poller.ipoll(0):
            return self._read_waiting()
        return None

    # A longer read would block until it was filled, for ever if the cable came out.
    def _read_waiting(self) -> bytes:
        data, byte = bytearray(), bytearray(1)
        readinto, ipoll = self._stdin.readinto, self._poller.ipoll  # as locals, to keep up with the line
        for _count in range(_STDIN_RING_BYTES):
            if not readinto(byte):
                break
            data += byte
            for _ in ipoll(0):
                break
            else:
                break
        return bytes(data)

    def send(self, frame: bytes) -> None:
        sys.stdout.buffer.write(frame)

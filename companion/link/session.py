"""Requests and replies over any carrier: pacing, repeats and time-outs."""

import json
import re
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from companion.errors import CompanionError
from shared_spec import protocol

GREETING = b"wristwake "

_MAX_IN_FLIGHT = 8
_KEPT_BYTES = 4096
_SYSTEM_ERRORS = {2: "it has no such file", 28: "its flash is full; fetch its recordings or remove some files"}


class LinkLost(CompanionError):
    """The watch went away or stopped answering."""


class Refused(CompanionError):
    """The watch understood a request and said no."""

    def __init__(self, reason: str) -> None:
        # MicroPython gives a system error as its number, with or without its name.
        code = re.match(r"\w+Error: (?:\[Errno )?(\d+)\b", reason)
        self.reason = _SYSTEM_ERRORS.get(int(code[1]), reason) if code else reason
        if reason.startswith("MemoryError"):
            self.reason = "it is short of memory; reset it, and run `companion doctor` if that does not help"
        super().__init__(f"The watch refused: {self.reason}.")


class Carrier(Protocol):
    """A pipe of bytes. It splits them into packets if it must, and raises LinkLost when it breaks."""

    name: str
    lease_s: int  # how long the watch streams without hearing from us; 0 is for ever

    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """What has arrived, as soon as anything has; empty if nothing has, after the time-out or sooner."""


def _fresh_greeting() -> bytes:
    """Random, or the watch would take it for a repeat; and with no control key in its checksum, for a REPL's sake."""
    while True:
        frame = protocol.encode(protocol.HELLO, 0, GREETING + secrets.token_hex(4).encode())
        if min(frame[3:]) >= ord(" "):
            return frame


class Session:
    def __init__(self, carrier: Carrier, reply_timeout_s: float = 1.5, attempts: int = 6) -> None:
        self.carrier = carrier
        self.reply_timeout_s = reply_timeout_s
        self.attempts = attempts
        self.window_bytes = 259  # until the watch states its own
        self.piece_bytes = protocol.MAX_PAYLOAD_BYTES  # of a file, in one message
        self.pushed: deque[tuple[int, bytes]] = deque()
        self.last_bytes = b""  # to tell what is there when it is not Wristwake
        self._reader = protocol.FrameReader()
        self._replies: deque[tuple[int, int, bytes]] = deque()
        self._serial = 0

    def greet(self, wait_s: float, prefix: bytes = b"") -> dict[str, Any] | None:
        """The watch's description of itself, or None if it has not answered yet."""
        self.carrier.write(prefix + _fresh_greeting())
        reply = self._await_reply(0, wait_s)
        if reply and reply[0] == protocol.REFUSED:
            raise Refused(reply[1].decode(errors="replace"))
        return json.loads(reply[1]) if reply else None

    def request(self, kind: int, payload: bytes = b"") -> bytes:
        """Raises Refused or LinkLost. The watch acts once, however often the request has to be sent."""
        [reply] = self.request_each(kind, [payload])
        return reply

    def request_json(self, kind: int, payload: bytes = b"") -> Any:
        return json.loads(self.request(kind, payload))

    def request_each(self, kind: int, payloads: Iterable[bytes], at_once: int = _MAX_IN_FLIGHT) -> Iterator[bytes]:
        """The replies in order, with as many requests in flight as the watch can hold. They must be safe to repeat."""
        in_flight: deque[tuple[int, bytes]] = deque()
        for payload in payloads:
            if len(payload) > protocol.MAX_PAYLOAD_BYTES or protocol.frame_bytes_at_most(payload) > self.window_bytes:
                raise CompanionError(f"A message of {len(payload)} bytes is too long for the watch. Shorten it.")
            self._serial = self._serial % 255 + 1
            serial, frame = self._serial, protocol.encode(kind, self._serial, payload)
            while len(in_flight) == at_once or sum(len(sent) for _, sent in in_flight) + len(frame) > self.window_bytes:
                yield self._finish_oldest(in_flight)
            in_flight.append((serial, frame))
            self.carrier.write(frame)
        while in_flight:
            yield self._finish_oldest(in_flight)

    def listen(self, timeout_s: float) -> None:
        """Take in whatever arrives next."""
        data = self.carrier.read(timeout_s)
        self.last_bytes = (self.last_bytes + data)[-_KEPT_BYTES:]
        for kind, serial, payload in self._reader.feed(data):
            if kind in (protocol.DONE, protocol.REFUSED):
                self._replies.append((kind, serial, payload))
            elif kind > protocol.REFUSED:
                self.pushed.append((kind, payload))

    def _finish_oldest(self, in_flight: deque[tuple[int, bytes]]) -> bytes:
        for attempt in range(self.attempts):
            if attempt:
                self.carrier.write(b"".join(frame for _, frame in in_flight))
            if reply := self._await_reply(in_flight[0][0], self.reply_timeout_s):
                in_flight.popleft()
                if reply[0] == protocol.REFUSED:
                    raise Refused(reply[1].decode(errors="replace"))
                return reply[1]
        raise LinkLost(f"The watch on {self.carrier.name} stopped answering. Check the connection and try again.")

    def _await_reply(self, serial: int, timeout_s: float) -> tuple[int, bytes] | None:
        deadline = time.monotonic() + timeout_s
        left_s = timeout_s
        while left_s >= 0 or self._replies:
            if not self._replies:
                self.listen(left_s)
            while self._replies:
                kind, answered, payload = self._replies.popleft()
                if answered == serial:
                    return kind, payload
            left_s = deadline - time.monotonic()
        return None

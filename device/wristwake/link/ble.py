"""The Bluetooth carrier. It exists for one window, and the radio is on for exactly that long.

The stack calls on_event on a task of its own with little stack, so that touches no bus or file; receive() acts.

Anyone in range can make NimBLE delete or replace a bond, by asking to pair in its name, and a refusal makes it try for
ever. So the stack changes a copy of the secrets as it likes. The copy is kept only when the wearer opened the window
and a passkey confirmed the pairing, and is otherwise dropped with the connection.
"""

import errno
import json
import os
from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec import protocol
from shared_spec.ble import MTU
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.once import call_once

if TYPE_CHECKING:
    from typing import Any

    import bluetooth

    from wristwake.link.bonds import Secrets
    from wristwake.link.stream import Stream
    from wristwake.watch import Watch

_BUTTON_LINGER_MS = const(60_000)  # after a request
_PERIODIC_LINGER_MS = const(10_000)
_SEND_AHEAD_BYTES = const(128)  # no request is served while more than this waits for the stack's buffers
_MOST_UNSENT_BYTES = const(4096)
_JOINED_BYTES = const(200)  # shorter packets are joined, since each object costs 40 bytes
_MOST_UNREAD = const(24)  # of those: two windows
_MOST_BONDS = const(3)  # as many as NimBLE is built for on an ESP32

_CONNECT = const(1)
_DISCONNECT = const(2)
_WRITE = const(3)
_MTU_EXCHANGED = const(21)
_ENCRYPTION_UPDATE = const(28)
_GET_SECRET = const(29)
_SET_SECRET = const(30)
_PASSKEY_ACTION = const(31)
_DISPLAY_PASSKEY = const(3)


class BleCarrier:
    """What carries the bytes. window.py, which shares its state, does the rest."""

    window_bytes = 2048

    # Set by window.py
    closes_ms: int
    grace_ms: int
    inbound: int
    name: str
    outbound: int
    radio: "bluetooth.BLE"
    saved: "Secrets"  # the secrets on flash
    secrets: "Secrets"  # the stack's copy
    settled: "Secrets"  # those that outlast the connection

    # Only a window that the wearer opened may pair. Raises OSError if the radio cannot start.
    def __init__(self, watch: "Watch", may_pair: bool) -> None:
        self.watch = watch
        self.may_pair = may_pair
        self.reader: protocol.FrameReader | None = None
        self.peer: int | None = None
        self.passkey = -1  # to be shown
        self._trusted = self.paired = self.told_events = self.hung_up = self.has_news = False
        self._packet_bytes = 20
        self.unread: list[bytes] = []
        self.unsent = b""
        call_once("link.window", "start", self)

    def close(self) -> None:
        call_once("link.window", "close", self)

    def forget(self) -> None:
        call_once("link.window", "forget", self)

    def on_second(self) -> None:
        now_ms = ticks_ms()
        self.watch.stay_awake(3000)  # the radio does not survive light sleep
        stream = self.stream()
        if stream and stream.wanted == protocol.WANT_EVENTS and not self.may_pair:
            # A listener would hold the radio on for good, so it gets what was queued and waits for the next window.
            if self.told_events:
                self.close()
            self.told_events = not self.unsent
        elif stream:
            self._hold(now_ms)
        elif ticks_diff(now_ms, self.closes_ms) > 0:
            self.close()

    def receive(self) -> "bytes | None":
        if self.has_news:
            call_once("link.window", "attend", self)
        stream, schedule = self.stream(), self.watch.link.schedule
        if stream and stream.wanted & protocol.WANT_EVENTS:
            while schedule and schedule.count and len(self.unsent) < _SEND_AHEAD_BYTES:
                self.unsent += protocol.encode(protocol.EVENT, 0, json.dumps(schedule.take()).encode())
        self._flush()
        if not self.unread or len(self.unsent) > _SEND_AHEAD_BYTES:
            return None
        # A frame at a time, since each short request may have a long reply.
        data = self.unread.pop(0)
        end = data.find(protocol.MARK, 1) + 1 or len(data)
        if end < len(data):
            self.unread.insert(0, data[end:])
        self._hold(ticks_ms())
        return data[:end]

    def send(self, frame: bytes) -> None:
        if self._trusted and len(self.unsent) < _MOST_UNSENT_BYTES:
            self.unsent += frame
            self._flush()

    def _flush(self) -> None:
        while self.unsent and self.peer is not None:
            try:
                self.radio.gatts_notify(self.peer, self.outbound, self.unsent[: self._packet_bytes])
            except OSError as error:
                if error.errno != errno.ENOMEM:  # which only means that the stack's buffers are full for now
                    self.unsent = b""
                return
            self.unsent = self.unsent[self._packet_bytes :]

    def stream(self) -> "Stream | None":
        stream = self.watch.link.stream
        return stream if stream and stream.carrier is self else None

    def _hold(self, now_ms: int) -> None:
        linger_ms = _BUTTON_LINGER_MS if self.may_pair else _PERIODIC_LINGER_MS
        if ticks_diff(self.closes_ms, now_ms) < linger_ms:
            self.closes_ms = ticks_add(now_ms, linger_ms)

    # MicroPython never again calls a handler that has raised.
    def on_event(self, event: int, data: "Any") -> "Any":
        try:
            if event == _GET_SECRET:  # without a key, the stack is going through those of a type
                key = data[2] and bytes(data[2])
                found = [entry[2] for entry in self.secrets if entry[0] == data[0] and key in (None, entry[1])]
                return found[data[1]] if data[1] < len(found) else None
            answer = None
            if event == _SET_SECRET:
                answer = self._change(data)
            else:
                self._note(event, data)
            if self.paired and self._trusted and self.may_pair:
                self.settled = self.secrets
            self.has_news |= event != _WRITE
            return answer
        except (MemoryError, OSError):  # a lost packet is sent again, and a peer that has gone has its own event
            if event == _SET_SECRET:  # with no bond to be found, the stack's loops end
                self.secrets, self.may_pair = (), False  # type: ignore[assignment]

    # No value removes the entry, and the answer is whether it was there. A new peer pushes out the oldest.
    def _change(self, data: "Any") -> bool:
        kind, key, before = data[0], bytes(data[1]), self.secrets
        same_kind = [entry for entry in before if entry[0] == kind and entry[1] != key]
        self.paired = bool(data[2])
        if data[2]:
            same_kind.append((kind, key, bytes(data[2])))
        self.secrets = [entry for entry in before if entry[0] != kind] + same_kind[-_MOST_BONDS:]
        return self.paired or len(self.secrets) < len(before)

    # Pairing is answered here. From the loop it could deadlock: the stack holds its lock while it waits to ask for a
    # secret, and a call to the stack waits for that lock without letting the handler run.
    def _note(self, event: int, data: "Any") -> None:
        unread = self.unread
        if event == _WRITE:
            if self._trusted and data[1] == self.inbound and len(unread) < _MOST_UNREAD:
                joined = unread.pop() if unread and len(unread[-1]) < _JOINED_BYTES else b""
                unread.append(joined + self.radio.gatts_read(data[1]))
        elif event == _MTU_EXCHANGED:
            self._packet_bytes = min(data[1], MTU) - 3
        elif event == _CONNECT:
            self.peer = data[0]
        elif event == _DISCONNECT:
            self.secrets, self.peer, self._packet_bytes = self.settled, None, 20
            self._trusted = self.paired = False
            self.hung_up = True
        elif event == _ENCRYPTION_UPDATE:
            self._trusted = bool(data[1] and data[2]) and data[4] == 16
        elif event == _PASSKEY_ACTION and self.may_pair:
            self.passkey = int.from_bytes(os.urandom(6), "little") % 1_000_000
            self.radio.gap_passkey(data[0], _DISPLAY_PASSKEY, self.passkey)
        elif event == _PASSKEY_ACTION:
            self.radio.gap_disconnect(data[0])

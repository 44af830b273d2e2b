"""The Bluetooth carrier. It exists for one window, and the radio is on for exactly that long.

The stack calls _on_event on a task of its own with little stack, so that touches no bus or file; receive() acts.

Anyone in range can make NimBLE delete or replace a bond, by asking to pair in its name, and a refusal makes it try for
ever. So the stack changes a copy of the secrets as it likes. The copy is kept only when the wearer opened the window
and a passkey confirmed the pairing, and is otherwise dropped with the connection.
"""

import errno
import json
import os
from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec import protocol
from shared_spec.ble import ADVERTISE_US, MTU
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.link.once import call_once
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

_BUTTON_WINDOW_MS = const(120_000)
_PERIODIC_WINDOW_MS = const(5000)
_BUTTON_LINGER_MS = const(60_000)  # after a request
_PERIODIC_LINGER_MS = const(10_000)
_GRACE_MS = const(4000)  # added once, for a peer that connects as the window ends
_SEND_AHEAD_BYTES = const(512)  # no request is served while more than this waits to go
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
_OWN_IDENTITY = const(10)


def toggle_window(watch: "Any") -> None:
    radio = watch.field.radio
    if radio:
        radio.close()
    if radio and radio.may_pair:
        watch.show_message("Bluetooth off", 2)
        return
    try:
        watch.show_message("Bluetooth on\n" + BleCarrier(watch, True).name, 5)
    except (OSError, MemoryError) as error:
        watch.fault("radio", error)
        short = not isinstance(error, OSError) or error.errno == errno.ENOMEM
        watch.show_message("No Bluetooth:\n" + ("too little memory" if short else "it did not start"), 5)
        unload("link.ble", "link.once")


class BleCarrier:
    window_bytes = 2048

    # Only a window that the wearer opened may pair. Raises OSError if the radio cannot start.
    def __init__(self, watch: "Any", may_pair: bool) -> None:
        self.watch = watch
        self.may_pair = may_pair
        self.reader = None
        self._secrets: Any = call_once("link.bonds", "load")
        self._peer: Any = None
        self._passkey = -1  # to be shown
        self._trusted = self._paired = self._told_events = self._hung_up = False
        self._packet_bytes = 20
        self._unread: list[bytes] = []
        self._unsent = b""
        started = call_once("link.radio_start", "switch_on", watch.board, self._on_event)
        self._radio, self.name, self._inbound, self._outbound = started
        self._settled = self._saved = self._secrets
        self._paired = False  # that was the watch's own identity
        self._grace_ms = _GRACE_MS
        self._closes_ms = ticks_add(ticks_ms(), _BUTTON_WINDOW_MS if may_pair else _PERIODIC_WINDOW_MS)
        watch.field.radio = self
        watch.link.carriers.append(self)
        watch.add_service(self)
        watch.stay_awake(4000)

    def close(self) -> None:
        watch = self.watch
        self._radio.active(False)
        self._radio.irq(None)
        self._end_session()
        watch.remove_service(self)
        watch.link.carriers.remove(self)
        watch.field.radio = None
        self._keep_bond()
        if watch.link.carrier is self:
            watch.link.carrier = watch.link.carriers[0]
            call_once("link.server", "forget_host", watch.link)
        elif not watch.link.carrier.reader:  # the cable has no host either
            unload("shared_spec.protocol")
        unload("link.ble", "link.once")

    # The peer that is connected may finish, but will not be known again.
    def forget(self) -> None:
        self._secrets = self._settled = self._saved = [entry for entry in self._settled if entry[0] == _OWN_IDENTITY]

    def on_second(self) -> None:
        now_ms = ticks_ms()
        self.watch.stay_awake(3000)  # the radio does not survive light sleep
        stream = self._stream()
        if stream and stream.wanted == protocol.WANT_EVENTS and not self.may_pair:
            # A listener would hold the radio on for good, so it gets what was queued and waits for the next window.
            if self._told_events:
                self.close()
            self._told_events = not self._unsent
        elif stream:
            self._hold(now_ms)
        elif ticks_diff(now_ms, self._closes_ms) > 0:
            self.close()

    def receive(self) -> "bytes | None":
        if self._hung_up:
            self._hung_up = False
            self._end_session()
            self._advertise()
        if self._peer is not None and self._grace_ms:
            self._closes_ms = ticks_add(self._closes_ms, self._grace_ms)
            self._grace_ms = 0
        if self._passkey >= 0:
            self._show_passkey()
        self._keep_bond()
        stream, schedule = self._stream(), self.watch.field.schedule
        if stream and stream.wanted & protocol.WANT_EVENTS:
            while schedule and schedule.count and len(self._unsent) < _SEND_AHEAD_BYTES:
                self._unsent += protocol.encode(protocol.EVENT, 0, json.dumps(schedule.take()).encode())
        self._flush()
        if not self._unread or len(self._unsent) > _SEND_AHEAD_BYTES:
            return None
        # A frame at a time, since each short request may have a long reply.
        data = self._unread.pop(0)
        end = data.find(protocol.MARK, 1) + 1 or len(data)
        if end < len(data):
            self._unread.insert(0, data[end:])
        self._hold(ticks_ms())
        return data[:end]

    def send(self, frame: bytes) -> None:
        if self._trusted and len(self._unsent) < _MOST_UNSENT_BYTES:
            self._unsent += frame
            self._flush()

    def _flush(self) -> None:
        while self._unsent and self._peer is not None:
            try:
                self._radio.gatts_notify(self._peer, self._outbound, self._unsent[: self._packet_bytes])
            except OSError as error:
                if error.errno != errno.ENOMEM:  # which only means that the stack's buffers are full for now
                    self._unsent = b""
                return
            self._unsent = self._unsent[self._packet_bytes :]

    def _stream(self) -> "Any":
        stream = self.watch.link.stream
        return stream if stream and stream.carrier is self else None

    def _hold(self, now_ms: int) -> None:
        linger_ms = _BUTTON_LINGER_MS if self.may_pair else _PERIODIC_LINGER_MS
        if ticks_diff(self._closes_ms, now_ms) < linger_ms:
            self._closes_ms = ticks_add(now_ms, linger_ms)

    def _advertise(self) -> None:
        try:
            if self._peer is None:  # the stack can take a failed connection up again by itself
                self._radio.gap_advertise(ADVERTISE_US)
        except OSError as error:
            self.watch.fault("radio", error)

    def _show_passkey(self) -> None:
        passkey, self._passkey = self._passkey, -1
        self.watch.show_message("Passkey\n%06d" % passkey, 30)
        if not self.watch.board.panel:
            print("wristwake: passkey %06d" % passkey)

    def _keep_bond(self) -> None:
        if self._saved is not self._settled:
            self._saved = self._settled
            try:
                call_once("link.bonds", "save", self._saved)
                self.watch.show_message("Paired", 2)
            except OSError as error:
                self.watch.fault("storage", error)

    def _end_session(self) -> None:
        self._unread.clear()
        self._unsent = b""
        self.reader = None
        self._told_events = False
        if self._stream():
            self.watch.link.stream.stop()

    # MicroPython never again calls a handler that has raised.
    def _on_event(self, event: int, data: "Any") -> "Any":
        try:
            if event == _GET_SECRET:  # without a key, the stack is going through those of a type
                key = data[2] and bytes(data[2])
                found = [entry[2] for entry in self._secrets if entry[0] == data[0] and key in (None, entry[1])]
                return found[data[1]] if data[1] < len(found) else None
            answer = None
            if event == _SET_SECRET:
                answer = self._change(data)
            else:
                self._note(event, data)
            if self._paired and self._trusted and self.may_pair:
                self._settled = self._secrets
            return answer
        except (MemoryError, OSError):  # a lost packet is sent again, and a peer that has gone has its own event
            if event == _SET_SECRET:  # with no bond to be found, the stack's loops end
                self._secrets, self.may_pair = (), False

    # No value removes the entry, and the answer is whether it was there. A new peer pushes out the oldest.
    def _change(self, data: "Any") -> bool:
        kind, key, before = data[0], bytes(data[1]), self._secrets
        same_kind = [entry for entry in before if entry[0] == kind and entry[1] != key]
        self._paired = bool(data[2])
        if data[2]:
            same_kind.append((kind, key, bytes(data[2])))
        self._secrets = [entry for entry in before if entry[0] != kind] + same_kind[-_MOST_BONDS:]
        return self._paired or len(self._secrets) < len(before)

    # Pairing is answered here. From the loop it could deadlock: the stack holds its lock while it waits to ask for a
    # secret, and a call to the stack waits for that lock without letting the handler run.
    def _note(self, event: int, data: "Any") -> None:
        unread = self._unread
        if event == _WRITE:
            if self._trusted and data[1] == self._inbound and len(unread) < _MOST_UNREAD:
                joined = unread.pop() if unread and len(unread[-1]) < _JOINED_BYTES else b""
                unread.append(joined + self._radio.gatts_read(data[1]))
        elif event == _MTU_EXCHANGED:
            self._packet_bytes = min(data[1], MTU) - 3
        elif event == _CONNECT:
            self._peer = data[0]
        elif event == _DISCONNECT:
            self._secrets, self._peer, self._packet_bytes = self._settled, None, 20
            self._trusted = self._paired = False
            self._hung_up = True
        elif event == _ENCRYPTION_UPDATE:
            self._trusted = bool(data[1] and data[2]) and data[4] == 16
        elif event == _PASSKEY_ACTION and self.may_pair:
            self._passkey = int.from_bytes(os.urandom(6), "little") % 1_000_000
            self._radio.gap_passkey(data[0], _DISPLAY_PASSKEY, self._passkey)
        elif event == _PASSKEY_ACTION:
            self._radio.gap_disconnect(data[0])

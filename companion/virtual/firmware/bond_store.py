"""How NimBLE keeps bonds through the program's handler, with every loop that it runs.

Follows the ble_secret_store_ functions and load_irk of MicroPython's extmod/nimble/modbluetooth_nimble.c, and
ble_store.c, ble_store_util.c, ble_sm.c and ble_gap.c of esp-nimble's nimble/host/src.
"""

import struct

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

OUR_KEYS = const(1)
PEERS_KEYS = const(2)
_OWN_IDENTITY = const(10)
_GET_SECRET = const(29)
_SET_SECRET = const(30)
_ENDLESS = const(100)  # turns of a loop that has no limit of its own
_RECORD = "<7s17s16s40sB7s"  # struct ble_store_value_sec: the peer, its long-term key, whether it is authenticated
_RECORD_BYTES = const(88)


class Hang(Exception):
    """The stack's task would never come back."""


class BondStore:
    """A peer is its address's type and the six bytes, least significant first."""

    def __init__(self, ask: "Callable[..., Any]") -> None:
        self._ask = ask

    def start(self) -> None:
        self._listed(PEERS_KEYS)
        if len(self._ask(_GET_SECRET, _OWN_IDENTITY, 0, b"irk") or b"") == 16 or self._ask(
            _SET_SECRET, _OWN_IDENTITY, b"irk", bytes(range(16))
        ):
            self._listed(PEERS_KEYS)

    def key_of(self, peer: bytes) -> "tuple[bytes, bool] | None":
        record = self._read(OUR_KEYS, 0, peer)
        if not record:
            return None
        fields = struct.unpack(_RECORD, record)
        return fields[2], bool(fields[4] & 1)

    def make_way_for(self, peer: bytes) -> None:
        """At a request to pair, which anyone can send in any peer's name. MicroPython always answers "retry"."""
        self._listed(PEERS_KEYS)
        self._listed(OUR_KEYS)
        for _ in range(_ENDLESS):
            if not self._read(PEERS_KEYS, 0, peer):
                return
            self._delete(peer)
        raise Hang("a peer that pairs again is retried until its old bond has gone")

    def keep(self, peer: bytes, key: bytes, authenticated: bool) -> None:
        record = struct.pack(_RECORD, peer, b"", key, b"\x01", authenticated, b"")
        for kind in OUR_KEYS, PEERS_KEYS:
            self._write(kind, peer, record)

    def _write(self, kind: int, peer: bytes, record: bytes) -> None:
        """A refusal means that the store is full, so the oldest bond makes room."""
        for _ in range(_ENDLESS):
            if self._ask(_SET_SECRET, kind, peer, record):
                return
            bonded = self._listed(OUR_KEYS)
            if not bonded:
                return
            self._delete(bonded[0][:7])
        raise Hang("a refused key is offered again for as long as an older bond is left")

    def _delete(self, peer: bytes) -> None:
        for kind in OUR_KEYS, PEERS_KEYS:
            if all(self._ask(_SET_SECRET, kind, peer, None) for _ in range(_ENDLESS)):
                raise Hang("a key is deleted until the handler says that it is not there")

    def _listed(self, kind: int) -> "list[bytes]":
        records: "list[bytes]" = []
        while len(records) < _ENDLESS:
            record = self._read(kind, len(records), None)
            if not record:
                return records
            records.append(record)
        raise Hang("bonds are listed until the handler has no more")

    def _read(self, kind: int, index: int, peer: "bytes | None") -> bytes:
        record = bytes(self._ask(_GET_SECRET, kind, index, peer) or b"")
        return record if len(record) == _RECORD_BYTES else b""

"""The `bluetooth` module: the peripheral half of NimBLE, as strict as the real one and louder about it.

Follows MicroPython's extmod/modbluetooth.c, extmod/nimble/modbluetooth_nimble.c, ports/esp32/mpnimbleport.c and
ports/esp32/boards/sdkconfig.ble; and esp-nimble's porting/nimble/src/nimble_port.c, with ble_gap.c, ble_gatts.c and
ble_sm.c of its nimble/host/src. Packets, pairing and encryption are bumble's, on the host; see `..radio`.
"""

import errno
from binascii import hexlify, unhexlify

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware.cpu import Cpu
from .bond_store import BondStore, Hang

if TYPE_CHECKING:
    from typing import Any

INTERVAL_MS = 30
PACKETS_AN_INTERVAL = 4
_BUFFERS = const(12)  # CONFIG_BT_NIMBLE_MSYS_1_BLOCK_COUNT
_CONTROLLER_BYTES = const(14_000)  # estimated, with its task
_STACK_BYTES = const(41_000)  # and with the host's pools and task
_START_US = const(300_000)
_ANSWER_MS = const(2000)
_PEER = const(1)
_CONNECT = const(1)
_DISCONNECT = const(2)
_WRITE = const(3)
_READ_REQUEST = const(4)
_INDICATE_DONE = const(20)
_MTU = const(21)
_ENCRYPTION = const(28)
_PASSKEY = const(31)
_DISPLAY_PASSKEY = const(3)
_RANDOM_ADDRESS = const(1)
_SUBSCRIBABLE = const(0x30)
_FIRST_SERVICE = const(14)  # the handle after those of the GAP and GATT services
_EBUSY = const(16)
# What has no errno comes through as NimBLE's code, negated.
_TOO_LONG = const(-18)
_DISABLED = const(-30)
_CONTROLLER_REFUSES = const(-530)


class UUID:
    def __new__(cls, value: "int | str | bytes") -> "Any":
        if isinstance(value, int):
            value = bytes((value & 255, value >> 8)) if 0 <= value <= 0xFFFF else b""
        elif isinstance(value, str):
            value = bytes(reversed(unhexlify(value.replace("-", "")))) if len(value.replace("-", "")) == 32 else b""
        if len(value) not in (2, 4, 16):
            raise ValueError("invalid UUID")
        return bytes(value)


class Bluetooth:
    """Both the module and its one BLE object. Without a host's `tell`, nobody is in range."""

    UUID = UUID
    FLAG_READ, FLAG_WRITE_NO_RESPONSE, FLAG_WRITE, FLAG_NOTIFY, FLAG_INDICATE = 2, 4, 8, 16, 32

    def __init__(self, cpu: Cpu) -> None:
        self._cpu, self._hardware = cpu, cpu.hardware
        self.tell: "Any" = lambda name, value=None, payload=b"": None
        self.slow_events = 0  # in which the handler used a bus or the flash, and so held the stack up
        self._boot = -1
        self._active = self._sending = self._stopping = False
        self._bonds = BondStore(self._raise)
        self._address = b""
        self._stop()

    def BLE(self) -> "Bluetooth":
        self._notice_reset()
        return self

    def _notice_reset(self) -> None:
        if self._boot != len(self._cpu.resets):
            self._boot = len(self._cpu.resets)
            self._handler: "Any" = None
            self._options = {"bond": False, "mitm": False, "le_secure": False, "io": 3, "mtu": 256, "addr_mode": 0}
            self._name = b"MPY ESP32"
            self._stop()

    def _stop(self) -> None:
        if self._active:
            self.tell("off")
        self._active = self._advertising = self._cpu.radio_on = False
        self._values: "dict[int, bytes]" = {}
        self._sizes: "dict[int, int]" = {}
        self._appending: "set[int]" = set()
        self._services: "list[Any]" = []
        self._advertisement = b""
        self._drop_peer()

    def _drop_peer(self) -> None:
        self._connected = self._awaits_passkey = False
        self._mtu = 23
        self._unsent: "list[tuple[int, bytes]]" = []
        self._answer_by_ms = 0

    def _require(self, peer: "int | None" = None) -> None:
        if not self._active:
            raise OSError(errno.ENODEV, "ENODEV")
        if peer is not None and not (self._connected and peer == _PEER):
            raise OSError(errno.ENOTCONN, "ENOTCONN")

    def _broken(self, rule: str) -> None:
        self._hardware.rules.broken("Bluetooth: " + rule)

    def irq(self, handler: "Any") -> None:
        if handler is not None and not callable(handler):
            raise ValueError("invalid handler")
        self._handler = handler

    def active(self, wanted: "bool | None" = None) -> bool:
        if wanted is not None:
            if self._connected:  # the handler hears of it while the stack is stopping
                self._stopping = True
                self.disconnect(self._address)
                self._stopping = False
            self._stop()
        if wanted:
            self._start()
        return self._active

    def _start(self) -> None:
        free_bytes = self._cpu.system_free_bytes
        # MicroPython takes only a negative result for a failure, and ESP_ERR_NO_MEM is positive.
        if free_bytes < _CONTROLLER_BYTES:
            self._broken("started without the system heap that its controller needs, which crashes")
            self._hardware.stop("panic")
        if free_bytes < _STACK_BYTES:
            raise OSError(errno.EIO, "EIO")
        self._hardware.spend(_START_US)
        self._in_store(self._bonds.start)
        self._active = self._cpu.radio_on = True
        self._watch_for_reset()

    def _watch_for_reset(self) -> None:
        self._notice_reset()
        if self._active:
            self._hardware.clock.at(self._hardware.clock.ms + 500, self._watch_for_reset)

    def config(self, *asked: str, **options: "Any") -> "Any":
        for name in asked or options:
            if name not in (("gap_name", "mac", "mtu") if asked else ["gap_name"] + list(self._options)):
                raise ValueError("unknown config param")
            if name in ("mac", "mtu", "addr_mode"):
                self._require()
        if asked:
            return {"gap_name": self._name, "mac": (0, b"\x24\x0a\xc4WW\x02"), "mtu": self._options["mtu"]}[asked[0]]
        chosen = options.pop("gap_name", self._name)
        if len(chosen) > 31 or not 23 <= options.get("mtu", 23) <= 527:
            raise OSError(errno.EINVAL, "EINVAL")
        self._name = chosen.encode() if isinstance(chosen, str) else bytes(chosen)
        self._options.update(options)

    def gatts_register_services(self, services: "Any") -> "list[list[int]]":
        self._require()
        if self._advertising or self._connected:
            raise OSError(_EBUSY, "EBUSY")
        self._services, self._sizes, self._values = [], {}, {}
        handles: "list[list[int]]" = []
        last = _FIRST_SERVICE - 1
        for service, characteristics in services:
            listed, own = [], []
            last += 1
            for uuid, flags, *descriptors in characteristics:
                own.append(last + 2)
                listed.append((hexlify(uuid).decode(), flags, own[-1]))
                last += 3 if flags & _SUBSCRIBABLE else 2
                for _ in descriptors[0] if descriptors else ():
                    last += 1
                    own.append(last)
            self._sizes.update({handle: 20 for handle in own})
            self._services.append((hexlify(service).decode(), listed))
            handles.append(own)
        return handles

    def gatts_set_buffer(self, handle: int, size: int, append: bool = False) -> None:
        self.gatts_write(handle, b"")
        self._sizes[handle] = size
        (self._appending.add if append else self._appending.discard)(handle)

    def gatts_read(self, handle: int) -> bytes:
        self._require()
        if handle not in self._sizes:
            raise OSError(errno.EINVAL, "EINVAL")
        return self._values.pop(handle, b"") if handle in self._appending else self._values.get(handle, b"")

    def gatts_write(self, handle: int, data: "Any", send_update: bool = False) -> None:
        self.gatts_read(handle)
        self._values[handle] = data.encode() if isinstance(data, str) else bytes(data)
        self._sizes[handle] = max(self._sizes[handle], len(self._values[handle]))
        if send_update and self._connected:
            self.gatts_notify(_PEER, handle)

    def gatts_indicate(self, peer: int, handle: int, data: "Any" = None) -> None:
        self.gatts_notify(peer, handle, data)
        self._raise(_INDICATE_DONE, peer, handle, 0)

    # It goes to the peer whether or not that has subscribed, or is encrypted.
    def gatts_notify(self, peer: int, handle: int, data: "Any" = None) -> None:
        self._require(peer)
        data = self._values.get(handle, b"") if data is None else data.encode() if isinstance(data, str) else data
        if len(self._unsent) >= _BUFFERS:
            raise OSError(errno.ENOMEM, "ENOMEM")
        if len(data) > self._mtu - 3:
            self._broken("a notification longer than the MTU allows is cut short")
        self._unsent.append((handle, bytes(data[: self._mtu - 3])))
        if not self._sending:
            self._next_interval()

    def _next_interval(self) -> None:
        clock = self._hardware.clock
        self._sending = True
        clock.at(clock.ms - clock.ms % INTERVAL_MS + INTERVAL_MS, self._send_some)

    def _send_some(self) -> None:
        self._sending = False
        for handle, data in self._unsent[:PACKETS_AN_INTERVAL]:
            self.tell("notify", handle, data)
        self._unsent = self._unsent[PACKETS_AN_INTERVAL:]
        # The watch may have more to say once there is room for it.
        self._answer_by_ms = min(self._answer_by_ms, self._hardware.clock.ms + 10)
        if self._unsent:
            self._next_interval()

    def gap_advertise(
        self, interval_us: "int | None", adv_data: "Any" = None, *, resp_data: "Any" = None, connectable: bool = True
    ) -> None:
        if self._advertising:
            self._advertising = False
            self.tell("quiet")
        if interval_us is None:
            return
        self._require()
        if self._stopping:
            raise OSError(_DISABLED)
        if max(len(adv_data or b""), len(resp_data or b"")) > 31:
            raise OSError(_TOO_LONG)
        if interval_us >= 625 and not 20_000 <= interval_us <= 10_240_000:  # less is 0, which asks for the default
            raise OSError(_CONTROLLER_REFUSES)
        if adv_data is not None:
            self._advertisement = bytes(adv_data)
        self._advertising = True
        self.tell("advertise", [self._options, self._services], self._advertisement)

    def gap_disconnect(self, peer: int) -> bool:
        self._require()
        if self._connected and peer == _PEER:
            self.tell("disconnect")
        return self._connected and peer == _PEER

    def gap_pair(self, peer: int) -> None:
        self._require(peer)
        self.tell("ask_to_pair")

    def gap_passkey(self, peer: int, action: int, passkey: int) -> None:
        if not (self._awaits_passkey and peer == _PEER):
            raise OSError(errno.ENOENT, "ENOENT")
        if action != _DISPLAY_PASSKEY or not 0 <= passkey <= 999_999:
            raise OSError(errno.EINVAL, "EINVAL")
        self._awaits_passkey = False
        self.tell("passkey", passkey)

    # The rest is for the other side of the air.

    def owes_answer(self) -> bool:
        return self._sending or self._hardware.clock.ms < self._answer_by_ms

    def from_host(self, payload: bytes, name: str, *arguments: "Any") -> "Any":
        """Make one of the calls below. Bytes come last."""
        self._notice_reset()
        if self._active and (self._connected or name == "connect"):
            return getattr(self, name)(*(arguments + (payload,) if payload else arguments))
        return None

    def connect(self, address: bytes) -> None:
        """The address's least significant byte comes first, as on the air."""
        self._connected, self._advertising, self._address = True, False, address
        self._raise(_CONNECT, _PEER, _RANDOM_ADDRESS, bytes(reversed(address)))

    def disconnect(self, address: bytes) -> None:
        self._drop_peer()
        self._raise(_DISCONNECT, _PEER, _RANDOM_ADDRESS, bytes(reversed(address)))
        self._expect_answer(100)

    def read(self, handle: int) -> bytes:
        return b"" if self._raise(_READ_REQUEST, _PEER, handle) else self._values.get(handle, b"")

    def exchange_mtu(self, mtu: int) -> None:
        self._mtu = mtu
        self._raise(_MTU, _PEER, mtu)

    def write(self, handle: int, data: bytes) -> None:
        if handle in self._appending:
            data = self._values.get(handle, b"") + data
        if len(data) > self._sizes[handle]:
            self._broken("a write longer than its characteristic's buffer is cut short")
        self._values[handle] = data[: self._sizes[handle]]
        self._raise(_WRITE, _PEER, handle)
        self._expect_answer(_ANSWER_MS)

    def ask_passkey(self) -> None:
        self._awaits_passkey = True
        self._raise(_PASSKEY, _PEER, _DISPLAY_PASSKEY, 0)
        self._expect_answer(100)

    def encrypt(self, encrypted: bool, authenticated: bool) -> None:
        self._raise(_ENCRYPTION, _PEER, encrypted, authenticated, encrypted, 16 * encrypted)
        self._expect_answer(500)

    def request_pairing(self) -> None:
        self._in_store(self._bonds.make_way_for, self._peer())

    def bond(self, authenticated: bool, key: bytes) -> None:
        if self._options["bond"]:
            self._in_store(self._bonds.keep, self._peer(), key, authenticated)

    def long_term_key(self) -> bytes:
        """Empty, or whether it is authenticated and then the key."""
        found = self._bonds.key_of(self._peer())
        return bytes((found[1],)) + found[0] if found else b""

    def _peer(self) -> bytes:
        return bytes((_RANDOM_ADDRESS,)) + self._address

    # The stack's task outranks the program's on the same core, so the program never runs again either.
    def _in_store(self, function: "Any", *arguments: "Any") -> None:
        try:
            function(*arguments)
        except Hang as hang:
            self._broken("the watch hangs: %s" % hang)

    def _expect_answer(self, within_ms: int) -> None:
        self._answer_by_ms = max(self._answer_by_ms, self._hardware.clock.ms + within_ms)

    def _raise(self, event: int, *data: "Any") -> "Any":
        if not self._handler:
            return None
        lent = [bytearray(part) if isinstance(part, bytes) else part for part in data]
        clock = self._hardware.clock
        before = clock.ms, clock.us
        try:
            return self._handler(event, tuple(memoryview(p) if isinstance(p, bytearray) else p for p in lent))
        except Exception as error:
            self._handler = None
            self._broken("the handler raised %r, and is never called again" % error)
        finally:
            self.slow_events += before != (clock.ms, clock.us)
            for part in lent:  # the stack's memory is only lent
                if isinstance(part, bytearray):
                    part[:] = bytes(len(part))

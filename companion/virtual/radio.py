"""A virtual watch's radio: a bumble device that does what the watch's `bluetooth` module tells it to."""

import asyncio
import logging
import threading
from contextlib import suppress
from typing import Any

from bumble import att, gatt
from bumble.controller import Controller
from bumble.core import UUID, BaseBumbleError
from bumble.device import Connection, Device
from bumble.hci import Address
from bumble.host import Host
from bumble.keys import KeyStore, PairingKeys
from bumble.link import LocalLink
from bumble.pairing import PairingConfig, PairingDelegate
from bumble.transport.common import AsyncPipeSink

from companion.errors import CompanionError
from companion.virtual.watch import VirtualWatch

_NOTICES = ("advertise", "quiet", "off", "notify", "disconnect", "passkey", "ask_to_pair")
_READABLE, _READ_NEEDS_ENCRYPTION = 0x0002, 0x0600
_WRITABLE, _NEEDS_ENCRYPTION, _NEEDS_AUTHENTICATION = 0x000C, 0x1000, 0x2000
_ADVERTISE_MS = 20  # of the desktop's time

logging.getLogger("bumble").addHandler(logging.NullHandler())


def make_device(link: LocalLink, address: str) -> Device:
    controller = Controller(address, link=link)
    return Device(name=address, address=Address(address), host=Host(controller, AsyncPipeSink(controller)))


class WatchRadio(PairingDelegate, KeyStore):
    """Its keys and its passkey come from the watch's code, as NimBLE's do."""

    def __init__(self, watch: VirtualWatch, link: LocalLink, address: str) -> None:
        super().__init__()
        self.watch, self.address = watch, address
        self.advertising = threading.Event()
        self.shown_passkey: asyncio.Queue[int] = asyncio.Queue()
        self.packets = 0  # both ways
        self.cut_at_packet: int | None = None  # the connection drops in place of this one
        self._passkey: asyncio.Queue[int] = asyncio.Queue()
        self._device = make_device(link, address)
        self._device.keystore = self
        self._device.on("connection", self._on_connection)
        self._connection: Connection | None = None
        self._authenticated = False
        self._characteristics: dict[int, gatt.Characteristic] = {}
        self._notices: asyncio.Queue[tuple[str, Any, bytes]] = asyncio.Queue()

    async def start(self) -> None:
        loop = asyncio.get_running_loop()

        def listen(name: str) -> None:
            def pass_on(value: Any, payload: bytes) -> None:
                with suppress(RuntimeError):  # the watch may outlive the loop
                    loop.call_soon_threadsafe(self._notices.put_nowait, (name, value, payload))

            self.watch.bridge.listeners[name] = pass_on

        for name in _NOTICES:
            listen(name)
        await self._device.power_on()
        self.watch.bridge.call("attach_radio")
        self._task = loop.create_task(self._obey())

    def press_for_window(self) -> None:
        """Three presses, as the wearer would."""
        self.watch.advance(1)
        for _ in range(3):
            self.watch.press()
            self.watch.advance(0.2)
        self.watch.advance(0.5)

    async def _obey(self) -> None:
        while True:
            name, value, payload = await self._notices.get()
            with suppress(BaseBumbleError):  # the peer went first
                if name == "advertise":
                    await self._advertise(value[0], value[1], payload)
                elif name == "passkey":
                    self._passkey.put_nowait(value)
                    self.shown_passkey.put_nowait(value)
                elif name == "notify":
                    if self._connection and self._survives():
                        source = self._characteristics[value]
                        await self._device.notify_subscriber(self._connection, source, payload, force=True)
                elif name == "ask_to_pair":
                    if self._connection:
                        self._connection.request_pairing()
                else:
                    if name != "disconnect":
                        self.advertising.clear()
                        await self._device.stop_advertising()
                    if name != "quiet":
                        await self._hang_up()

    async def _hang_up(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.disconnect()

    def _survives(self) -> bool:
        self.packets += 1
        if self.packets - 1 == self.cut_at_packet:
            self._cutting = asyncio.ensure_future(self._hang_up())
            return False
        return True

    async def _advertise(self, options: dict[str, Any], services: list[Any], advertisement: bytes) -> None:
        self.io_capability = PairingDelegate.IoCapability(options["io"])
        config = PairingConfig(
            options["le_secure"], options["mitm"], options["bond"], self, PairingConfig.AddressType.RANDOM
        )
        self._device.pairing_config_factory = lambda _: config
        self._device.gatt_server.max_mtu = options["mtu"]
        if not self._characteristics:
            for service, listed in services:
                made = {handle: self._characteristic(uuid, flags, handle) for uuid, flags, handle in listed}
                self._device.add_service(gatt.Service(UUID.from_bytes(bytes.fromhex(service)), [*made.values()]))
                self._characteristics |= made
        await self._device.start_advertising(
            advertising_data=advertisement,
            advertising_interval_min=_ADVERTISE_MS,
            advertising_interval_max=_ADVERTISE_MS,
        )
        self.advertising.set()

    def _characteristic(self, uuid: str, flags: int, handle: int) -> gatt.Characteristic:
        def read(connection: Connection) -> bytes:
            if not flags & _READABLE:
                raise att.ATT_Error(att.ATT_READ_NOT_PERMITTED_ERROR)
            if flags & _READ_NEEDS_ENCRYPTION and not connection.is_encrypted:
                raise att.ATT_Error(att.ATT_INSUFFICIENT_AUTHENTICATION_ERROR)
            return self._ask("read", handle) or b""

        # bumble takes any encrypted link for an authenticated one, so the checks are ours.
        def write(connection: Connection, data: bytes) -> None:
            if not flags & _WRITABLE:
                raise att.ATT_Error(att.ATT_WRITE_NOT_PERMITTED_ERROR)
            if flags & _NEEDS_AUTHENTICATION and not (self._authenticated and connection.is_encrypted):
                raise att.ATT_Error(att.ATT_INSUFFICIENT_AUTHENTICATION_ERROR)
            if flags & _NEEDS_ENCRYPTION and not connection.is_encrypted:
                raise att.ATT_Error(att.ATT_INSUFFICIENT_ENCRYPTION_ERROR)
            if self._connection and self._survives():
                self._tell("write", handle, payload=data)

        properties = gatt.Characteristic.Properties(flags & 0xFF)
        value = att.AttributeValue(read, write)
        return gatt.Characteristic(UUID.from_bytes(bytes.fromhex(uuid)), properties, gatt.Attribute.WRITEABLE, value)

    def _tell(self, name: str, *arguments: Any, payload: bytes = b"") -> None:
        self.watch.bridge.post("radio", name, *arguments, payload=payload)

    def _ask(self, name: str, *arguments: Any, payload: bytes = b"") -> Any:
        with suppress(CompanionError):
            return self.watch.bridge.call("radio", name, *arguments, payload=payload)

    def _on_connection(self, connection: Connection) -> None:
        self.advertising.clear()
        self._connection, self._authenticated = connection, False
        address = bytes(connection.peer_address)

        def gone(_: int) -> None:
            self._connection = None
            self._tell("disconnect", payload=address)

        def secured(*_: object) -> None:
            self._tell("encrypt", connection.is_encrypted, self._authenticated)

        def pairing() -> None:
            self._authenticated = False
            self._tell("request_pairing")

        connection.on("disconnection", gone)
        connection.on("connection_att_mtu_update", lambda: self._tell("exchange_mtu", connection.att_mtu))
        connection.on("pairing_start", pairing)
        for event in ("connection_encryption_change", "pairing", "pairing_failure"):
            connection.on(event, secured)
        self._tell("connect", payload=address)

    async def generate_passkey(self) -> int:
        self._tell("ask_passkey")
        return await self._passkey.get()

    async def update(self, name: str, keys: PairingKeys) -> None:
        if key := keys.ltk or keys.ltk_peripheral:
            self._authenticated = key.authenticated
            self._ask("bond", key.authenticated, payload=key.value)

    async def get(self, name: str) -> PairingKeys | None:
        if not (stored := self._ask("long_term_key")):
            return None
        self._authenticated = bool(stored[0])
        return PairingKeys(ltk=PairingKeys.Key(stored[1:], self._authenticated))

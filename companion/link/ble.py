"""Finding a watch over Bluetooth, and the carrier to it."""

import asyncio
import queue
import sys
import threading
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from bleak import BleakClient, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak.exc import BleakError

from companion.errors import CompanionError
from companion.link.remote import RemoteWatch, Virtual
from companion.link.session import LinkLost, Session
from shared_spec import ble, protocol

Result = TypeVar("Result")

_FAILURES = (BleakError, OSError, EOFError)  # a time-out is an OSError
_REPLY_TIMEOUT_S = 4.0  # the longest reply takes 1.6 s at one packet of 20 bytes an interval
PIECE_BYTES = 464  # its frame fits two packets, and the watch holds several copies of it beside the radio
_PAIRING_S = 45.0  # some systems ask for the passkey while the first write waits
# macOS silently drops unacknowledged writes past a short queue, and bleak does not ask whether it has room. Reports
# put the queue at 10 to 20 packets.
_MACOS_QUEUED_WRITES = 10
_OPEN_WINDOW = "Press the watch's button three times, so that it says Bluetooth on"
_PAIRING_STEPS = {
    "win32": "in Settings > Bluetooth & devices choose Add device > Bluetooth > {name}, and type the passkey that the "
    "watch shows. If {name} is listed already, remove it first",
    "darwin": "run this command again, and type the passkey that the watch shows into the box that macOS opens. If "
    "none opens, forget {name} in System Settings > Bluetooth first",
    "linux": "run `bluetoothctl`, and in it `scan on` and `pair {address}`; type the passkey that the watch shows, "
    "then `disconnect` and `quit`. If it is paired already, `remove {address}` first",
}


class NotPaired(CompanionError):
    """The watch will not take requests from this computer."""


def pairing_steps(name: str, address: str) -> str:
    steps = _PAIRING_STEPS.get(sys.platform, _PAIRING_STEPS["linux"]).format(name=name, address=address)
    return f"{_OPEN_WINDOW}. Then {steps}."


class Adapter:
    """This computer's radio. bleak is asynchronous, so its event loop runs on a thread."""

    lease_s = 60
    settle_s = 0.5  # for a second watch to be heard
    reconnect_s = 8.0

    def __init__(self) -> None:
        self.queued_writes = _MACOS_QUEUED_WRITES if sys.platform == "darwin" else None  # None: the system paces them
        self.scanner_options: dict[str, Any] = {}
        self.client_options: dict[str, Any] = {}
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.run(self._cancel_tasks())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = asyncio.run_coroutine_threadsafe(work, self.loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _cancel_tasks(self) -> None:
        # Again and again, since asyncio.wait_for can swallow a cancellation.
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=0.05)

    async def find(self, wanted: str | None, patience_s: float) -> tuple[BLEDevice, str]:
        """The watch with this name, id or address, or the only one that can be heard; and its name."""
        found: dict[str, tuple[BLEDevice, str]] = {}
        heard = asyncio.Event()

        def note(device: BLEDevice, advertisement: AdvertisementData) -> None:
            name = advertisement.local_name or device.address
            if not wanted or {wanted.lower(), ble.name_of(wanted).lower()} & {name.lower(), device.address.lower()}:
                found[device.address] = device, name
                heard.set()

        try:
            async with BleakScanner(note, [ble.SERVICE], **self.scanner_options):
                with suppress(TimeoutError):
                    await asyncio.wait_for(heard.wait(), patience_s)
                    await asyncio.sleep(0 if wanted else self.settle_s)
        except _FAILURES as error:
            reason = str(error.args[0] if isinstance(error, BleakError) and error.args else error).rstrip(".")
            raise CompanionError(
                f"This computer's Bluetooth cannot be used ({reason}). Switch it on and let this program use it, "
                "or leave out --ble and use the cable."
            ) from error
        if len(found) > 1:
            names = ", ".join(sorted(name for _, name in found.values()))
            raise CompanionError(f"Several watches are in range: {names}. Choose one with --port NAME.")
        if not found:
            missing = f"{wanted} was not" if wanted else "No watch was"
            raise LinkLost(f"{missing} heard over Bluetooth. {_OPEN_WINDOW}, and try again.")
        return found.popitem()[1]


class BleCarrier:
    """A dropped connection is made again if it can be; the session then repeats whatever was not answered."""

    def __init__(self, adapter: Adapter, wanted: str | None, patience_s: float) -> None:
        self.lease_s = adapter.lease_s
        self.adapter = adapter
        self._arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._lost = False
        adapter.run(self._connect(wanted, patience_s))

    async def _connect(self, wanted: str | None, patience_s: float) -> None:
        device, self.name = await self.adapter.find(wanted, patience_s)
        self._address = device.address
        self._queued = 0
        options = self.adapter.client_options
        client = self._client = BleakClient(device, lambda _: self._arrived.put(b""), [ble.SERVICE], **options)
        try:
            await client.connect()
            self._to_watch: Any = client.services.get_characteristic(ble.TO_WATCH)
            await client.start_notify(ble.FROM_WATCH, lambda _, data: self._arrived.put(bytes(data)))
        except _FAILURES as error:
            await self._disconnect()
            raise LinkLost(
                f"Could not connect to {self.name} ({str(error) or 'no answer'}). Bring it closer and try again. "
                "If its bonds were cleared, remove it from this computer's Bluetooth devices too."
            ) from error
        try:
            # Only a write that asks for a response tells whether the watch accepts us.
            await asyncio.wait_for(client.write_gatt_char(ble.TO_WATCH, protocol.MARK, True), _PAIRING_S)
        except _FAILURES as error:
            steps, hung_up = pairing_steps(self.name, device.address), not client.is_connected
            await self._disconnect()
            if hung_up:
                raise LinkLost(f"{self.name} hung up. If it is not paired with this computer yet: {steps}") from error
            raise NotPaired(f"{self.name} is not paired with this computer. {steps}") from error

    async def _disconnect(self) -> None:
        with suppress(*_FAILURES):
            await self._client.disconnect()

    def close(self) -> None:
        self.adapter.run(self._disconnect())

    def write(self, data: bytes) -> None:
        self._mend()
        with suppress(*_FAILURES):  # as good as lost in the air
            self.adapter.run(self._write(data))

    async def _write(self, data: bytes) -> None:
        size = self._to_watch.max_write_without_response_size
        for start in range(0, len(data), size):
            self._queued += 1
            # Writes go in order, so one that is acknowledged has emptied the queue.
            if acknowledged := self._queued == self.adapter.queued_writes:
                self._queued = 0
            await self._client.write_gatt_char(self._to_watch, data[start : start + size], acknowledged)

    def read(self, timeout_s: float) -> bytes:
        pieces = []
        if self._arrived.empty():
            self._mend()
        with suppress(queue.Empty):
            pieces.append(self._arrived.get(timeout=timeout_s))
            while True:
                pieces.append(self._arrived.get_nowait())
        return b"".join(pieces)

    def _mend(self) -> None:
        if not self._lost and not self._client.is_connected:
            try:
                self.adapter.run(self._connect(self._address, self.adapter.reconnect_s))
            except CompanionError:
                self._lost = True
        if self._lost:
            raise LinkLost(f"Lost {self.name}. Bring it closer and try again; a transfer carries on where it stopped.")


@contextmanager
def over_adapter(
    adapter: Adapter, wanted: str | None, patience_s: float, virtual: Virtual | None = None
) -> Iterator[RemoteWatch]:
    carrier = BleCarrier(adapter, wanted, patience_s)
    try:
        session = Session(carrier, _REPLY_TIMEOUT_S)
        session.piece_bytes = PIECE_BYTES
        deadline = time.monotonic() + 3 * _REPLY_TIMEOUT_S
        while not (hello := session.greet(_REPLY_TIMEOUT_S)):
            if time.monotonic() > deadline:
                raise LinkLost(f"{carrier.name} is connected but does not answer. Reset it and try again.")
        yield RemoteWatch(session, hello, virtual)
    finally:
        carrier.close()

"""Listens for a host on every carrier."""

from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.link.usb import UsbCarrier

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO, Protocol

    from shared_spec.protocol import FrameReader
    from wristwake.link.ble import BleCarrier
    from wristwake.link.checkup import Meter
    from wristwake.link.schedule import Schedule
    from wristwake.link.stream import Stream
    from wristwake.link.trial import Trial
    from wristwake.watch import Watch

    class Carrier(Protocol):
        window_bytes: int
        reader: FrameReader | None

        def receive(self) -> bytes | None: ...
        def send(self, frame: bytes) -> None: ...


_BUSY_MS = const(2000)
_HOST_GONE_MS = const(600_000)
_SHARED_WAIT_MS = const(5)


class Link:
    """Holds all that must outlast a request, since the commands' modules come and go."""

    carrier: "Carrier"
    carriers: "list[Carrier]"
    stream: "Stream | None" = None
    radio: "BleCarrier | None" = None
    radio_has_started = False  # since boot
    schedule: "Schedule | None" = None
    meter: "Meter | None" = None
    trial: "Trial | None" = None
    upload: "tuple[BinaryIO, str, int, int] | None" = None  # its file, path, size and checksum
    answered: "tuple[tuple[int, int, bytes], bytes] | None" = None  # the last request, and its reply

    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self.carrier = UsbCarrier()  # the one that spoke last
        self.carriers = [self.carrier]
        self.commands: dict[int, Callable[[Link, bytes], object]] = {}
        self.listeners: list[Callable[[str, object], None]] = []  # each is called with an event's name and value
        self.busy = False
        self._heard_ms: int | None = None

    def on_button(self, presses: int) -> None:
        if presses == 3:
            from wristwake.once import call_once

            call_once("link.radio_switch", "toggle", self.watch)

    # Returns whether any serial byte arrived.
    def poll(self) -> bool:
        heard = False
        for carrier in self.carriers:
            try:
                data = carrier.receive()
                if data:
                    from wristwake.link.server import serve

                    heard = heard or carrier is self.carriers[0]  # the radio keeps the watch awake itself
                    if serve(self, carrier, data):
                        self._heard_ms = ticks_ms()
            except MemoryError as error:  # the host will ask again
                self.watch.fault("memory", error)
        if self._heard_ms is not None:
            quiet_ms = ticks_diff(ticks_ms(), self._heard_ms)
            self.busy = quiet_ms < _BUSY_MS or self.stream is not None
            if quiet_ms > _HOST_GONE_MS and not self.busy:
                from wristwake.link.leaving import forget_host

                self._heard_ms = None
                forget_host(self)
        return heard

    # Sleeps, but answers a host at once. Only the first carrier can be waited on.
    def wait(self, duration_ms: int) -> bool:
        heard = False
        end_ms = ticks_add(ticks_ms(), duration_ms)
        while duration_ms > 0:
            wait_ms = duration_ms if len(self.carriers) == 1 else min(duration_ms, _SHARED_WAIT_MS)
            self.carriers[0].wait(wait_ms)  # type: ignore[attr-defined]
            heard |= self.poll()
            duration_ms = ticks_diff(end_ms, ticks_ms())
        return heard

    def emit(self, name: str, value: object = None) -> None:
        for listener in self.listeners:
            listener(name, value)

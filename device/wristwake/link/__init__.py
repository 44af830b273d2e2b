"""Listens for a host on every carrier. A carrier has `window_bytes`, `reader`, `receive()` and `send(frame)`."""

from time import ticks_add, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.link.usb import UsbCarrier

if TYPE_CHECKING:
    from typing import Any

_BUSY_MS = const(2000)
_HOST_GONE_MS = const(600_000)
_SHARED_WAIT_MS = const(5)


class Link:
    def __init__(self, watch: "Any") -> None:
        self.watch = watch
        self.carrier: Any = UsbCarrier()  # the one that spoke last
        self.carriers = [self.carrier]
        self.commands: Any = {}
        self.listeners: Any = []  # each is called with an event's name and value
        self.busy = False
        self.stream: Any = None
        self.upload: Any = None
        self.answered: Any = None  # the last request, and its reply
        self._heard_ms: Any = None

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
            self.carriers[0].wait(duration_ms if len(self.carriers) == 1 else min(duration_ms, _SHARED_WAIT_MS))
            heard |= self.poll()
            duration_ms = ticks_diff(end_ms, ticks_ms())
        return heard

    def emit(self, name: str, value: "Any" = None) -> None:
        for listener in self.listeners:
            listener(name, value)

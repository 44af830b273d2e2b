"""Opens the radio briefly every so often, for bonded peers, and keeps the events that happen in between."""

import os
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.frame import COUNT_MASK
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.protocol import WANT_EVENTS
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from typing import Any

    from wristwake.watch import Watch

_KEPT_EVENTS = const(64)


class Schedule:
    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self.count = 0
        self._first = 0
        self._events: list[Any] = [None] * (3 * _KEPT_EVENTS)  # name, value and sample, in a ring that never allocates
        self._opened_ms = ticks_ms()
        watch.link.schedule = self
        watch.add_service(self)
        watch.link.listeners.append(self)

    def on_second(self) -> None:
        watch = self.watch
        every_min = watch.settings["radio_every_min"]
        if not every_min:
            watch.remove_service(self)
            watch.link.listeners.remove(self)
            watch.link.schedule = None
        elif ticks_diff(ticks_ms(), self._opened_ms) >= 60_000 * every_min:
            self._opened_ms = ticks_ms()
            if not watch.link.radio and "bonds.json" in os.listdir(DATA_FOLDER):
                from wristwake.link.ble import BleCarrier

                BleCarrier(watch, False)

    def __call__(self, name: str, value: object) -> None:
        stream = self.watch.link.stream
        if not (stream and stream.wanted & WANT_EVENTS):
            if self.count == _KEPT_EVENTS:
                self._drop_oldest()
            at = (self._first + self.count) % _KEPT_EVENTS * 3
            self._events[at] = name
            self._events[at + 1] = value
            self._events[at + 2] = self.watch.sample_count
            self.count += 1

    # The oldest event's name, value, sample and age in samples.
    def take(self) -> "list[Any]":
        event = self._events[3 * self._first : 3 * self._first + 3]
        self._drop_oldest()
        return event + [(self.watch.sample_count - event[2]) & COUNT_MASK]

    def _drop_oldest(self) -> None:
        self._first = (self._first + 1) % _KEPT_EVENTS
        self.count -= 1

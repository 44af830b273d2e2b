"""Commands that send samples and events to a host as they happen, and show its cues."""

import json
import struct
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec import protocol
from shared_spec.frame import COUNT_MASK, SAMPLE_MS
from shared_spec.model_file import CONTEXT
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.imu import FOR_STREAM
from wristwake.once import call_once

if TYPE_CHECKING:
    from array import array

    from wristwake.link import Link

_UNTOLD = const(-2)
_STEPS_EVERY_S = const(5)


class Stream:
    """A service of the watch for as long as a host wants it."""

    def __init__(self, link: "Link", wanted: int, lease_ms: int) -> None:
        self.link = link
        self.watch = link.watch
        self.carrier = link.carrier
        self.wanted = wanted
        self.lease_ms = lease_ms
        self.renewed_ms = self._batch_ms = ticks_ms()
        self._battery_percent = self._steps = _UNTOLD
        self._steps_due_s = 0
        self._with_gyro = bool(wanted & protocol.WANT_GYRO and self.watch.imu.has_gyro)
        if wanted & protocol.WANT_EVENTS:
            link.listeners.append(self)
        # Only a program that holds the context can add a sensor.
        tapped = wanted & protocol.WANT_READINGS and CONTEXT in self.watch.kept
        self._tap = tapped and call_once("sensor_tap", "open_tap", self.watch)
        link.stream = self
        self.watch.add_service(self)
        if wanted & protocol.WANT_JUDGEMENTS:
            call_once("telling", "Teller", self)
        self.watch.imu.ask_gyro(FOR_STREAM, self._with_gyro, bool(wanted & protocol.WANT_SAMPLES))

    def stop(self) -> None:
        self.link.stream = None
        if self._tap:
            self._tap.close()
        self.watch.remove_service(self)
        if self in self.link.listeners:
            self.link.listeners.remove(self)
        self.watch.imu.ask_gyro(FOR_STREAM, False)

    # The number of the sample being taken now, which is still in the IMU's FIFO.
    def sample_now(self) -> int:
        return (self.watch.sample_count + ticks_diff(ticks_ms(), self._batch_ms) // SAMPLE_MS) & COUNT_MASK

    def on_batch(self, samples: "array[int]", count: int) -> None:
        self._batch_ms = ticks_ms()
        for text in self._tap.take() if self._tap else ():
            self.carrier.send(protocol.encode(protocol.READING, 0, struct.pack("<I", self.sample_now()) + text))
        # A gyroscope that is still starting gives nonsense; the host sees a gap instead.
        if self.wanted & protocol.WANT_SAMPLES and (self.watch.imu.gyro_ready or not self._with_gyro):
            payload = struct.pack("<IB", (self.watch.sample_count - count) & COUNT_MASK, count)
            payload += bytes(memoryview(samples)[: 3 * count])
            if self._with_gyro:
                payload += bytes(memoryview(self.watch.imu.gyro)[: 3 * count])
            self.carrier.send(protocol.encode(protocol.SAMPLES, 0, payload))

    def on_second(self) -> None:
        if self.lease_ms and ticks_diff(ticks_ms(), self.renewed_ms) > self.lease_ms:
            self.stop()
        elif self.wanted & protocol.WANT_EVENTS and self.watch.battery_percent != self._battery_percent:
            scheduler = self.watch.scheduler
            if self._battery_percent == _UNTOLD and scheduler:  # so a new listener need not wait for a change
                self("context", scheduler.context.name)
            self._battery_percent = self.watch.battery_percent
            if self._battery_percent >= 0:
                self("battery", self._battery_percent)
        self._steps_due_s = max(self._steps_due_s - 1, 0)
        steps = self.watch.steps
        if self in self.link.listeners and steps not in (None, self._steps) and not self._steps_due_s:
            self._steps, self._steps_due_s = steps, _STEPS_EVERY_S
            self("steps", steps)

    def __call__(self, name: str, value: object) -> None:
        event = json.dumps([name, value, self.watch.sample_count & COUNT_MASK])
        self.carrier.send(protocol.encode(protocol.EVENT, 0, event.encode()))


# Starts, renews or stops the stream. The lease ends it when the host has gone without saying so.
def stream(link: "Link", payload: bytes) -> None:
    wanted, lease_s = struct.unpack("<BH", payload)
    if link.stream and (link.stream.wanted != wanted or link.stream.carrier is not link.carrier):
        link.stream.stop()
    if wanted:
        if link.watch.problem and not link.stream:
            raise ValueError(link.watch.problem)
        running = link.stream or Stream(link, wanted, 1000 * lease_s)
        running.lease_ms, running.renewed_ms = 1000 * lease_s, ticks_ms()


def cue(link: "Link", payload: bytes) -> bytes:
    seconds = struct.unpack_from("<H", payload)[0]
    text = payload[2:].decode()
    link.watch.show_message(text if text and seconds else None, seconds)
    return struct.pack("<I", link.stream.sample_now() if link.stream else link.watch.sample_count)


COMMANDS = {protocol.STREAM: stream, protocol.CUE: cue}

"""The serial line as MicroPython sees it: a wire with a speed, and a 259-byte ring at its end.

Follows MicroPython's ports/esp32/uart.c and mphalport.c, and shared/tinyusb/mp_usbd_cdc.c.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .clock import FAR_US, Clock, Deadline

if TYPE_CHECKING:
    from typing import Any

RING_BYTES = 259
_BURST_BYTES = const(32)
UART_BYTE_US = 87  # 115200 baud
_USB_BYTE_US = const(2)


class Serial:
    def __init__(self, clock: Clock, native_usb: bool) -> None:
        self._clock = clock
        self._native_usb = native_usb
        self.byte_us = _USB_BYTE_US if native_usb else UART_BYTE_US
        self._wire = self._ring = b""
        self._arrived = self._taken = 0
        self._next_burst = Deadline(clock)
        self.in_flight = 0
        self.waiting = 0
        self.output = bytearray()
        self.interrupt_byte = 3
        self.interrupted = False
        self.deaf = False  # in light sleep, or off
        self.connected = True
        self.heard_ms = -1  # when a byte last arrived with no output since
        self.bytes_lost = 0

    def send(self, data: bytes) -> None:
        """From the host to the watch."""
        was_idle = not self.in_flight
        self._wire, self._arrived = self._wire[self._arrived :] + data, 0
        self.in_flight = len(self._wire)
        if was_idle:
            self._next_burst.set(min(self.in_flight, _BURST_BYTES) * self.byte_us)

    def next_arrival_us(self) -> int:
        return self._next_burst.left_us() if self.moving() else FAR_US

    def moving(self) -> bool:
        return self.in_flight > 0 and not self._held_back()

    def _held_back(self) -> bool:
        return self._native_usb and self.waiting >= RING_BYTES and not self.deaf and self.connected

    def catch_up(self) -> None:
        while self.in_flight and not self._next_burst.pending() and not self.interrupted:
            # USB holds the host back when the ring is full, though an interrupt still gets through.
            if self._held_back():
                if self.interrupt_byte < 0 or bytes([self.interrupt_byte]) not in self._wire[self._arrived :]:
                    return
                self.waiting = 0
            count = min(self.in_flight, _BURST_BYTES)
            if self._native_usb and self.waiting < RING_BYTES:
                count = min(count, RING_BYTES - self.waiting)
            count = self._receive(self._wire[self._arrived : self._arrived + count])
            self._arrived += count
            self.in_flight -= count
            self._next_burst.extend(min(self.in_flight, _BURST_BYTES) * self.byte_us)

    def _receive(self, burst: bytes) -> int:
        if self.deaf or not self.connected:
            self.bytes_lost += len(burst)
            return len(burst)
        self.heard_ms = self._clock.ms
        at = burst.find(bytes([self.interrupt_byte])) if self.interrupt_byte >= 0 else -1
        if at >= 0:
            self.interrupted, self.waiting = True, 0
            return at + 1
        kept = burst[: RING_BYTES - self.waiting]
        self.bytes_lost += len(burst) - len(kept)
        self._ring, self._taken = self._ring[self._taken : self._taken + self.waiting] + kept, 0
        self.waiting = len(self._ring)
        return len(burst)

    def readable(self) -> bool:
        return self.waiting > 0

    def take_byte(self) -> int:
        self._taken += 1
        self.waiting -= 1
        return self._ring[self._taken - 1]

    def take(self, most: int) -> bytes:
        count = min(most, self.waiting)
        self._taken += count
        self.waiting -= count
        return self._ring[self._taken - count : self._taken]

    def write(self, data: "Any") -> None:
        if not self.waiting and not self.in_flight:
            self.heard_ms = -1
        if self.connected:
            self.output.extend(data)

    def take_output(self) -> bytes:
        output, self.output = self.output, bytearray()
        return bytes(output)

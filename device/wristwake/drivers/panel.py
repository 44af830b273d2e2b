"""What SPI colour panels share. Pixels are RGB565, high byte first."""

import os
from time import sleep_ms, ticks_diff, ticks_ms  # type: ignore[attr-defined]

from machine import SPI, Pin

from shared_spec.portable import TYPE_CHECKING, const

_SLEEP = const(0x10)
_WAKE = const(0x11)
_DISPLAY_OFF = const(0x28)
_DISPLAY_ON = const(0x29)
_COLUMNS = const(0x2A)
_ROWS = const(0x2B)
_PIXELS = const(0x2C)
_SCAN_ORDER = const(0x36)

_MIRROR_Y = const(0x80)
_MIRROR_X = const(0x40)
_SWAP = const(0x20)
_SETTLE_MS = const(122)  # between falling asleep and waking, either way round


class Panel:
    """A driver adds _start. The ESP32-S3's pins float in light sleep, so those that matter are held."""

    name = ""
    round = False
    _memory_rows = 320
    wake_ms = 6
    _busy_ms = 0

    # `glass` is the visible width and height, their offsets in the memory, and the scan order that is upright.
    def __init__(self, sck: int, mosi: int, cs: int, dc: int, reset: "int | None", glass: "tuple[int, ...]") -> None:
        self._cs = Pin(cs, Pin.OUT, value=1, hold=True)
        self._dc = Pin(dc, Pin.OUT, value=1)
        # A classic ESP32 crashes above a third of its 80 MHz bus clock, unless the pins are the bus's own.
        baudrate = 40_000_000 if os.uname().machine.endswith("S3") else 26_666_666
        # Without miso=None, SPI claims a default pin that these boards use for something else.
        self.spi = SPI(1, baudrate=baudrate, sck=Pin(sck), mosi=Pin(mosi), miso=None)
        self._byte = bytearray(1)
        self._span = bytearray(4)
        self._glass = glass
        if reset is None:
            sleep_ms(_SETTLE_MS)  # it may just have been woken, or powered
            self.command(0x01)
        else:
            Pin(reset, Pin.OUT, value=0, hold=True)
            sleep_ms(100)
            Pin(reset, Pin.OUT, value=1, hold=True)
        sleep_ms(150)
        self._start()
        self._changed_at_ms = ticks_ms()
        self.awake = True
        self.turn(0)

    # Turns the picture clockwise, in steps of 90 degrees.
    def turn(self, degrees: int) -> None:
        width, height, left, top, order = self._glass
        for _ in range(degrees // 90):
            width, height, left, top = height, width, top, (self._memory_rows if order & _SWAP else 240) - width - left
            order ^= _SWAP | (_MIRROR_Y if order & _SWAP else _MIRROR_X)
        self.width, self.height, self._left, self._top = width, height, left, top
        self.command(_SCAN_ORDER, bytes((order,)))

    def wake(self) -> None:
        self.set_awake(True)
        self.command(_DISPLAY_ON)

    # The picture is kept, and can be drawn on, while the panel sleeps.
    def sleep(self) -> None:
        self.command(_DISPLAY_OFF)
        self.set_awake(False)

    def command(self, command: int, data: "bytes | bytearray" = b"") -> None:
        self._select()
        self._send(command, data)
        self.end()

    # Follow with spi.write() of width * height pixels, then end().
    def begin(self, x: int, y: int, width: int, height: int) -> None:
        self._select()
        self._send_span(_COLUMNS, x + self._left, width)
        self._send_span(_ROWS, y + self._top, height)
        self._send(_PIXELS, b"")

    def end(self) -> None:
        self._cs.init(value=1, hold=True)

    def blit(self, pixels: "bytes | bytearray", x: int, y: int, width: int, height: int) -> None:
        self.begin(x, y, width, height)
        self.spi.write(pixels)
        self.end()

    # Returns at once; the next command waits for the panel to be ready.
    def set_awake(self, awake: bool) -> None:
        if awake != self.awake:
            self._wait(_SETTLE_MS)
            self.command(_WAKE if awake else _SLEEP)
            self._changed_at_ms = ticks_ms()
            self._busy_ms = self.wake_ms if awake else 6
            self.awake = awake

    def _select(self) -> None:
        if self._busy_ms:
            self._wait(self._busy_ms)
            self._busy_ms = 0
        self._cs.init(value=0, hold=False)

    def _wait(self, after_change_ms: int) -> None:
        since_ms = ticks_diff(ticks_ms(), self._changed_at_ms)
        if 0 <= since_ms < after_change_ms:
            sleep_ms(after_change_ms - since_ms)

    def _send(self, command: int, data: "bytes | bytearray") -> None:
        self._byte[0] = command
        self._dc.value(0)
        self.spi.write(self._byte)
        self._dc.value(1)
        if data:
            self.spi.write(data)

    def _send_span(self, command: int, first: int, length: int) -> None:
        span = self._span
        last = first + length - 1
        span[0] = first >> 8
        span[1] = first & 0xFF
        span[2] = last >> 8
        span[3] = last & 0xFF
        self._send(command, span)

    if TYPE_CHECKING:

        def _start(self) -> None: ...

"""ST7789 and GC9A01 display controllers, with their frame memory.

Follows the vendors' start-up code: ST7789_Init.h and ST7789_Rotation.h in Xinyuan-LilyGO/TTGO_TWatch_Library, and
Panel_ST7789.hpp and Panel_GC9A01.hpp in m5stack/M5GFX. A delay is a rule only if published drivers all keep it.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .chip import Rules
from .clock import Clock, Deadline

if TYPE_CHECKING:
    from typing import Any

_RESET = const(0x01)
_SLEEP = const(0x10)
_WAKE = const(0x11)
_INVERT_OFF = const(0x20)
_INVERT_ON = const(0x21)
_OFF = const(0x28)
_ON = const(0x29)
_COLUMNS = const(0x2A)
_ROWS = const(0x2B)
_PIXELS = const(0x2C)
_ORIENTATION = const(0x36)
_FORMAT = const(0x3A)
_MIRROR_ROWS = const(0x80)
_MIRROR_COLUMNS = const(0x40)
_EXCHANGE = const(0x20)
_BLUE_FIRST = const(0x08)
_MEMORY_COLUMNS = const(240)


class St7789:
    name = "ST7789"
    memory_rows = 320
    _reversing_command = 0xC0

    def __init__(self, clock: Clock, rules: Rules, glass: "tuple[int, int, int, int, int]", pixels: bool) -> None:
        """`glass` is the orientation that shows upright, then x, y, width and height of what is visible in it."""
        self._rules = rules
        self._upright, self._x, self._y, self.width, self.height = glass
        # Frame memory powers up as noise. It is kept here in the upright orientation.
        self._memory = bytearray(b"\x5a\xc3\x96" * (_MEMORY_COLUMNS * self.memory_rows * 2 // 3)) if pixels else None
        self._ready, self._may_sleep, self._may_wake = Deadline(clock), Deadline(clock), Deadline(clock)
        self._arguments = bytearray(16)
        self._window = [0, 0, 0, 0]
        self._seen = bytearray(256)
        self.pixel_bytes = 0
        self.awake = False
        self.reset()

    def reset(self, by_command: bool = False) -> None:
        if by_command or self.awake:
            self._may_wake.set(120_000)
        self.awake = self.on = self._inverted = self._sixteen_bit = False
        self._command = self._count = self._orientation = self._flipped = 0
        for command in range(256):
            self._seen[command] = 0
        self._ready.set(5000)

    def broken(self, rule: str) -> None:
        self._rules.broken(self.name + ": " + rule)

    def command(self, command: int) -> None:
        self._command = self._count = 0
        if self._ready.pending() and command != _RESET:
            self.broken("command sent during the delay after a reset or a sleep")
        elif command in (_SLEEP, _RESET) and self._may_sleep.pending():
            self.broken("put to sleep or reset within 120 ms of waking")
        elif command == _WAKE and self._may_wake.pending():
            self.broken("woken too soon after a reset")
        else:
            self._command = command
            self._seen[command] = 1
            self._run(command)

    def _run(self, command: int) -> None:
        if command == _RESET:
            self.reset(by_command=True)
        elif command == _WAKE:
            self.awake = True
            self._may_sleep.set(120_000)
        elif command == _SLEEP:
            self.awake = False
            self._ready.set(5000)
        elif command in (_ON, _OFF):
            self.on = command == _ON
        elif command in (_INVERT_ON, _INVERT_OFF):
            self._inverted = command == _INVERT_ON
        elif command == _PIXELS:
            self._check_window()

    def _check_window(self) -> None:
        left, right, top, bottom = self._window
        if not self._sixteen_bit:
            self.broken("pixels sent before 16-bit colour was chosen")
        elif left > right or top > bottom:
            self.broken("the window ends before it starts")
        else:
            return
        self._command = 0

    def data(self, data: "Any") -> None:
        command, arguments = self._command, self._arguments
        if command == _PIXELS:
            if self._memory:
                self._paint(memoryview(bytes(data)), self._memory)
            self.pixel_bytes = (self.pixel_bytes + len(data)) & 0xFFFFFFF
            return
        for value in data:
            arguments[self._count & 15] = value
            self._count += 1
        if command in (_COLUMNS, _ROWS) and self._count == 4:
            at = 2 * (command - _COLUMNS)
            self._window[at], self._window[at + 1] = arguments[0] << 8 | arguments[1], arguments[2] << 8 | arguments[3]
        elif command == _ORIENTATION:
            self._orientation = arguments[0] ^ self._flipped
        elif command == self._reversing_command:
            flipped = self._reversed_bits(arguments)
            self._orientation ^= self._flipped ^ flipped
            self._flipped = flipped
        elif command == _FORMAT:
            self._sixteen_bit = arguments[0] & 7 == 5

    def _reversed_bits(self, arguments: bytearray) -> int:
        """The bits of the orientation that this command's arguments turn round."""
        changed = arguments[0] ^ 0x2C
        return (changed & 0x40) << 1 | (changed & 0x08) << 3 | (changed & 0x20) >> 2

    def _paint(self, data: memoryview, memory: bytearray) -> None:
        left, right, top, bottom = self._window
        row_bytes = 2 * (right - left + 1)
        turn = (self._orientation ^ self._upright) & (_MIRROR_ROWS | _MIRROR_COLUMNS | _EXCHANGE)
        done = 0
        while done < len(data):
            row, offset = top + self._count // row_bytes % (bottom - top + 1), self._count % row_bytes
            column = left + offset // 2
            count = min((2 - offset % 2) if turn else row_bytes - offset, len(data) - done)
            if turn & _EXCHANGE:
                row, column = column, row
            if turn & _MIRROR_COLUMNS:
                column = _MEMORY_COLUMNS - 1 - column
            if turn & _MIRROR_ROWS:
                row = self.memory_rows - 1 - row
            at = 2 * (row * _MEMORY_COLUMNS + column) + offset % 2
            if 0 <= row < self.memory_rows and 0 <= column < _MEMORY_COLUMNS:  # the rest is ignored
                kept = min(count, 2 * (_MEMORY_COLUMNS - column) - offset % 2)
                memory[at : at + kept] = data[done : done + kept]
            done += count
            self._count += count

    def picture(self) -> "tuple[bytes, bool, bool]":
        """The visible pixels as big-endian RGB565, whether they show as a negative, and whether red and blue swap."""
        assert self._memory, "this panel was made with pixels=False"
        starts = [2 * (row * _MEMORY_COLUMNS + self._x) for row in range(self._y, self._y + self.height)]
        pixels = b"".join([bytes(self._memory[start : start + 2 * self.width]) for start in starts])
        return pixels, not self._inverted, bool((self._orientation ^ self._upright) & _BLUE_FIRST)


class Gc9a01(St7789):
    name = "GC9A01"
    memory_rows = 240
    _reversing_command = 0xB6
    _START_UP = bytes.fromhex("efebfe8485868788898a8b8c8d8e8fb690bdbcffc3c4c9bee1dff0f1f2f3edaecd70e862636466677498")

    def _reversed_bits(self, arguments: bytearray) -> int:
        return ((arguments[1] ^ 0x20) & 0x60) << 1

    def _run(self, command: int) -> None:
        if command == _WAKE:
            for needed in self._START_UP:
                if not self._seen[needed]:
                    self.broken("woken without the whole start-up list")
                    return
        St7789._run(self, command)

"""Smooth text and rectangles, sent straight to the panel: no frame buffer, and no allocation.

The font stays on flash. It is a version, then where each glyph starts (u16, in strips of 24 pixels), then the glyphs
at two bits a pixel, row by row. Codes 16 to 126 are 24 pixels high; after them come "-./0123456789:" at 72.
"""

from array import array

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels.pixels import expand

if TYPE_CHECKING:
    from typing import TypeAlias

    from wristwake.drivers.panel import Panel

    Text: TypeAlias = str | bytes | bytearray

SMALL = const(24)
LARGE = const(72)

_FIRST_CODE = const(16)
_FIRST_LARGE = const(111)
_GLYPHS = const(125)
_STRIP_BYTES = const(48)
_RUN_STRIPS = const(8)


class Canvas:
    """Colours are 0xRRGGBB. Text is drawn on black; a str allocates, and bytes do not."""

    def __init__(self, panel: "Panel") -> None:
        self.panel = panel
        self._font = open(__file__[: __file__.rindex("canvas")] + "defaults/face.font", "rb")  # noqa: SIM115
        self._starts = array("H", bytes(2 * _GLYPHS + 4))
        self._font.readinto(self._starts)
        self._palette = bytearray(8)
        self._pixels = bytearray(_RUN_STRIPS * _STRIP_BYTES)
        self._strip = memoryview(self._pixels)[:_STRIP_BYTES]
        self._pixel = self._strip[:2]
        self._packed = bytearray(6 * _RUN_STRIPS)
        self._packed_strip = memoryview(self._packed)[:6]

    def clear(self) -> None:
        self.fill(0, 0, self.panel.width, self.panel.height)

    def fill(self, x: int, y: int, width: int, height: int, colour: int = 0) -> None:
        panel = self.panel
        width = min(x + width, panel.width) - max(x, 0)
        height = min(y + height, panel.height) - max(y, 0)
        if width > 0 and height > 0:
            for shade in range(4):
                self._set_shade(shade, colour, 3)
            expand(self._pixels, self._palette, self._packed, 6 * _RUN_STRIPS)
            panel.begin(max(x, 0), max(y, 0), width, height)
            left = 2 * width * height
            while left:
                run = (
                    self._pixels if left >= len(self._pixels) else self._strip if left >= _STRIP_BYTES else self._pixel
                )
                panel.spi.write(run)
                left -= len(run)
            panel.end()

    def measure(self, text: "Text", size: int = SMALL) -> int:
        strips = 0
        for code in text.encode() if isinstance(text, str) else text:
            strips += self._strips(self._glyph(code, size))
        return strips * SMALL // size

    # Returns the x after the text. Glyphs that would cross the panel's edge are left out.
    def text(self, text: "Text", x: int, y: int, colour: int = 0xFFFFFF, size: int = SMALL) -> int:
        panel = self.panel
        for shade in range(4):
            self._set_shade(shade, colour, shade)
        for code in text.encode() if isinstance(text, str) else text:
            glyph = self._glyph(code, size)
            strips = self._strips(glyph)
            width = strips * SMALL // size
            if width and 0 <= x <= panel.width - width and 0 <= y <= panel.height - size:
                self._font.seek(2 * _GLYPHS + 4 + 6 * self._starts[glyph])
                panel.begin(x, y, width, size)
                while strips:
                    packed = self._packed if strips >= _RUN_STRIPS else self._packed_strip
                    expand(self._pixels, self._palette, packed, self._font.readinto(packed))
                    panel.spi.write(self._pixels if strips >= _RUN_STRIPS else self._strip)
                    strips -= len(packed) // 6
                panel.end()
            x += width
        return x

    # Centres the text and blanks the rest of its row.
    def line(self, text: "Text", y: int, colour: int = 0xFFFFFF, size: int = SMALL) -> None:
        left = max(self.panel.width - self.measure(text, size), 0) // 2
        self.fill(0, y, left, size)
        self.fill(self.text(text, left, y, colour, size), y, self.panel.width, size)

    # Counts from 1, after the version; 0 draws nothing. A character outside ASCII shows as one "?".
    def _glyph(self, code: int, size: int) -> int:
        if size == LARGE:
            return _FIRST_LARGE + code - 44 if 45 <= code <= 58 else 0
        if code >= 0xC0:
            code = 63
        return code - _FIRST_CODE + 1 if _FIRST_CODE <= code < 127 else 0

    def _strips(self, glyph: int) -> int:
        return self._starts[glyph + 1] - self._starts[glyph] if glyph else 0

    def _set_shade(self, shade: int, colour: int, thirds: int) -> None:
        red = (colour >> 16 & 0xFF) * thirds // 3
        green = (colour >> 8 & 0xFF) * thirds // 3
        blue = (colour & 0xFF) * thirds // 3
        self._palette[2 * shade] = red & 0xF8 | green >> 5
        self._palette[2 * shade + 1] = (green & 0x1C) << 3 | blue >> 3

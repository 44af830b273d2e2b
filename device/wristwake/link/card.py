"""The test picture: a white frame, a yellow mark at the top, and red, green and blue from the left."""

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from wristwake.canvas import Canvas

_FRAME_PIXELS = const(3)  # thin, so that a wrong offset hides a side


def draw(canvas: "Canvas") -> None:
    width, height = canvas.panel.width, canvas.panel.height
    canvas.fill(0, 0, width, height, 0xFFFFFF)
    canvas.fill(_FRAME_PIXELS, _FRAME_PIXELS, width - 2 * _FRAME_PIXELS, height - 2 * _FRAME_PIXELS)
    canvas.fill(width // 2 - 12, 8, 24, 12, 0xFFFF00)
    canvas.text(b"Top", (width - canvas.measure(b"Top")) // 2, 22)
    side = width // 4
    for at, (letter, colour) in enumerate(((b"R", 0xFF0000), (b"G", 0x00FF00), (b"B", 0x0000FF))):
        left = side // 2 + at * side
        canvas.fill(left, height // 2 - 16, side, 32, colour)
        canvas.text(letter, left + (side - canvas.measure(letter)) // 2, height // 2 + 20)

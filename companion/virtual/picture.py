"""The fake panel's frame memory, as the glass would show it."""

from typing import TYPE_CHECKING

from companion.errors import CompanionError
from companion.virtual.hardware.boards.generic import Generic
from companion.virtual.hardware.panel import Gc9a01

if TYPE_CHECKING:
    from PIL.Image import Image


def require_screen(board: type[Generic]) -> None:
    if not board.panel:
        raise CompanionError("This board has no screen. Choose another board to get a picture.")


def to_image(board: type[Generic], pixels: bytes, negative: bool, swapped: bool, lit: bool) -> "Image":
    """Black while the screen is dark. The corners that a round screen lacks are transparent."""
    import numpy as np
    from PIL import Image

    width, height = board.glass[3:]
    words = np.frombuffer(pixels, ">u2").reshape(height, width).astype(np.int32) ^ (0xFFFF if negative else 0)
    red, green, blue = (words >> 11) * 255 // 31, (words >> 5 & 63) * 255 // 63, (words & 31) * 255 // 31
    rows, columns = np.indices(words.shape)
    outside = np.hypot(rows - (height - 1) / 2, columns - (width - 1) / 2) > width / 2
    alpha = np.where(outside & (board.panel is Gc9a01), 0, 255)
    colours = [channel * lit for channel in ((blue, green, red) if swapped else (red, green, blue))]
    return Image.fromarray(np.dstack([*colours, alpha]).astype(np.uint8))

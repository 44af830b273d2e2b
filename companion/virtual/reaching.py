"""What stands behind a port called virtual:BOARD."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from companion.errors import CompanionError
from companion.virtual.watch import VirtualWatch

if TYPE_CHECKING:
    from companion.virtual.desktop_radio import VirtualAdapter


def start(board: str, **options: Any) -> VirtualWatch:
    return VirtualWatch(board, **options)


@contextmanager
def start_paired(board: str) -> Iterator[tuple["VirtualAdapter", VirtualWatch]]:
    """A computer's radio, and a watch that is paired with it and listening."""
    try:
        from companion.virtual.desktop_radio import VirtualAdapter
    except ModuleNotFoundError as error:
        raise CompanionError("A virtual watch's radio needs bumble. Install wristwake[virtual].") from error

    with VirtualWatch(board) as watch, VirtualAdapter() as adapter:
        radio = adapter.bring_near(watch)
        radio.press_for_window()
        adapter.pair(radio)
        yield adapter, watch

"""Flashing, installing, calibrating and checking a board. Nothing else in the link imports this."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from companion.link.transfer import Progress


@dataclass(frozen=True)
class Dialogue:
    """How a job reaches whoever started it."""

    tell: Callable[[str], None]
    agrees: Callable[[str], bool]
    choose_board: Callable[[Sequence[str]], str]  # among these, or among all if there are none
    progress: Callable[[str], AbstractContextManager[Progress]]

"""Single key presses, without Enter and without waiting."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        """Yields a function that returns what has been typed since it was last called."""
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        """Yields a function that returns what has been typed, or piped in, since it was last called."""
        keys = sys.stdin.fileno()
        with ExitStack() as stack:
            if os.isatty(keys):
                stack.callback(termios.tcsetattr, keys, termios.TCSAFLUSH, termios.tcgetattr(keys))
                tty.setcbreak(keys)
            yield lambda: os.read(keys, 64).decode(errors="ignore") if select.select([keys], [], [], 0)[0] else ""

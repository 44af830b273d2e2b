"""From a command's --port and --ble to a watch that answers."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from companion.errors import CompanionError
from companion.link.remote import RemoteWatch, Virtual
from companion.link.session import GREETING, LinkLost, Session
from companion.link.tracebacks import last_line, own_place
from companion.link.usb import SerialCarrier, find_port, open_port, virtual_board
from shared_spec.protocol import MARK

PATIENCE_S = 15.0  # opening the port may reboot the watch, and uncompiled code takes seconds to start

_LEAVE_RAW_REPL = b"\x02"
_PADDING = 240 * MARK  # with the greeting, a little over 20 ms at 115200 baud


@contextmanager
def locate(port: str | None, **virtual_options: Any) -> Iterator[tuple[str, Virtual | None]]:
    """A port that pyserial can open, and the virtual watch behind it if one had to be started."""
    if board := virtual_board(port):
        with _virtual_watches().start(board, **virtual_options) as virtual:
            yield virtual.port, virtual
    else:
        yield port or find_port(), None


@contextmanager
def connect(port: str | None = None, ble: bool = False, patience_s: float = PATIENCE_S) -> Iterator[RemoteWatch]:
    """`port` is a serial port, a pyserial URL or virtual:BOARD; None finds the watch."""
    with _connect_ble(port, patience_s) if ble else _connect_serial(port, patience_s) as watch:
        yield watch


@contextmanager
def attend(port: str | None = None, ble: bool = False) -> Iterator[RemoteWatch]:
    """As `connect`, and renews the watch's clock. Every command reaches the watch in this way."""
    with connect(port, ble) as watch:
        watch.renew_clock()
        yield watch


@contextmanager
def _connect_serial(port: str | None, patience_s: float) -> Iterator[RemoteWatch]:
    with locate(port) as (name, virtual), open_port(name) as transport:
        yield greet_over_serial(SerialCarrier(transport), patience_s, virtual)


@contextmanager
def _connect_ble(port: str | None, patience_s: float) -> Iterator[RemoteWatch]:
    """Here `port` is a watch's name, id or address, or virtual:BOARD."""
    from companion.link.ble import Adapter, over_adapter

    if port and (port.startswith(("/", "COM")) or "://" in port):
        raise CompanionError(f"{port} is a serial port. With --ble, give --port a watch's name, such as WW-1a2b3.")
    with ExitStack() as stack:
        if board := virtual_board(port):
            adapter, virtual = stack.enter_context(_virtual_watches().start_paired(board))
            yield stack.enter_context(over_adapter(adapter, None, patience_s, virtual))
        else:
            yield stack.enter_context(over_adapter(stack.enter_context(Adapter()), port, patience_s))


def _virtual_watches() -> ModuleType:
    """The one import from a layer above this one."""
    from companion.virtual import reaching

    return reaching


def wake(session: Session, patience_s: float, native_usb: bool) -> dict[str, Any] | None:
    """Greet until the watch answers, or until an echo shows that the REPL is listening instead."""
    deadline = time.monotonic() + patience_s
    hello = session.greet(0.1)
    while not hello and GREETING not in session.last_bytes and time.monotonic() < deadline:
        # A dozing watch hears only in the milliseconds for which it is up, so leave the line no pause. Native USB
        # loses nothing, and unread bytes would block it, even for Ctrl-C.
        hello = session.greet(3.0, _LEAVE_RAW_REPL) if native_usb else session.greet(0.02, _LEAVE_RAW_REPL + _PADDING)
    return hello


def greet_over_serial(carrier: SerialCarrier, patience_s: float, virtual: Virtual | None = None) -> RemoteWatch:
    session = Session(carrier)
    hello = wake(session, patience_s, carrier.native_usb)
    if not hello and GREETING in session.last_bytes:
        _restart_main(session)  # mpremote leaves the watch at the REPL
        hello = wake(session, patience_s, carrier.native_usb)
        if not hello and GREETING in session.last_bytes:
            raise _not_running(carrier.name, session.last_bytes)
    if not hello:
        raise LinkLost(
            f"No answer on {carrier.name}. Press the watch's button, or reset it, and try again. "
            "A program of your own answers only if it steps a Watch or a wristwake.guest.Guest. "
            "Only a board that has never had MicroPython needs `companion flash`."
        )
    return RemoteWatch(session, hello, virtual)


def _restart_main(session: Session) -> None:
    session.carrier.write(b"\x03\x04")
    deadline = time.monotonic() + PATIENCE_S
    while b"soft reboot" not in session.last_bytes and time.monotonic() < deadline:
        session.listen(0.1)
    session.last_bytes = session.last_bytes.rpartition(b"soft reboot")[2]


def _not_running(port: str, printed: bytes) -> CompanionError:
    _, stopped, traceback = printed.decode(errors="replace").rpartition("Traceback (most recent call last):")
    if not stopped:
        advice = "`companion install --keep-main` adds it, and leaves a main.py of your own as it is."
        return CompanionError(f"The board on {port} runs MicroPython, but it does not start Wristwake. {advice}")
    error, place = last_line(traceback), own_place(traceback) or "main.py"
    advice = "Mend that line, and reset the watch."
    if re.search("wristwake|shared_spec|incompatible .mpy", traceback):
        advice = "Mend that line if it is yours. `companion install --keep-main` renews only Wristwake's own files."
    return CompanionError(f"The board on {port} runs MicroPython, but {place} stops with {error!r}. {advice}")

"""Finding and opening a serial port."""

import errno
import select
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport
from serial.tools import list_ports

from companion.boards import board_names
from companion.errors import CompanionError
from companion.link.session import LinkLost

ESPRESSIF = 0x303A
# The chip's own USB, and the bridges of Silicon Labs, WCH and FTDI.
_VENDORS = {ESPRESSIF, 0x10C4, 0x1A86, 0x0403}
_READ_BYTES = 65536


class _SocketTransport(SerialTransport):
    """mpremote sleeps for 10 ms whenever no byte is waiting, which is most of an install's time on a socket."""

    def read_until(self, *arguments: Any, **options: Any) -> bytes:
        select.select([self.serial], [], [], 0.1)
        return super().read_until(*arguments, **options)


def find_port() -> str:
    ports = [port for port in list_ports.comports() if port.vid in _VENDORS]
    if not ports:
        raise LinkLost(
            "No watch found on USB. Switch it on and use a cable that carries data, or name its port with --port. "
            "With no watch, try --port virtual:t-watch-s3."
        )
    if len(ports) > 1:
        listed = ", ".join(f"{port.device} ({port.description})" for port in sorted(ports))
        raise CompanionError(f"Several ports could be the watch: {listed}. Choose one with --port.")
    return ports[0].device


def virtual_board(port: str | None) -> str | None:
    """The BOARD of virtual:BOARD."""
    if not port or port.partition(":")[0] != "virtual":
        return None
    board = port.partition(":")[2]
    if board not in (names := board_names()):
        raise CompanionError(f"There is no board called {board!r}. After virtual: put one of {', '.join(names)}.")
    return board


@contextmanager
def open_port(port: str) -> Iterator[SerialTransport]:
    """mpremote opens it, since it knows how to do so without resetting an ESP32."""
    try:
        transport = (_SocketTransport if port.startswith("socket://") else SerialTransport)(port, timeout=10)
    except TransportError as error:
        raise explain_closed_port(port) from error
    except ValueError as error:
        raise CompanionError(f"{port} is not a serial port or a pyserial URL: {error}.") from error
    connection = getattr(transport.serial, "_socket", None)
    try:
        if connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield transport
    finally:
        if connection:  # pyserial's own close would sleep for 0.3 s
            connection.close()
            transport.serial.is_open = False
        with suppress(OSError):
            transport.close()
        transport.serial.close()


def explain_closed_port(port: str) -> CompanionError:
    """mpremote and esptool drop the reason, so open the port once more to learn it."""
    try:
        serial.serial_for_url(port, exclusive=True).close()
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        # Windows reports a port that is in use as "access denied".
        if code in (errno.EBUSY, errno.EAGAIN) or (sys.platform == "win32" and "PermissionError" in str(error)):
            return CompanionError(
                f"{port} is busy. Close the program that has it open (mpremote, Thonny, a serial monitor or another "
                "companion) and try again."
            )
        if code in (errno.EACCES, errno.EPERM):
            return CompanionError(
                f"You lack permission to open {port}. Join the group that owns it (`sudo usermod -aG dialout $USER`; "
                "on Arch the group is uucp), then log out and in again."
            )
        return LinkLost(f"Cannot open {port}: {error}. Check the cable, or leave out --port to find the watch.")
    return LinkLost(f"{port} could not be opened a moment ago, but can now. Try again.")


class SerialCarrier:
    def __init__(self, transport: SerialTransport) -> None:
        self.name: str = transport.device_name
        self._is_socket = self.name.startswith("socket://")
        # A virtual watch's clock can run too far ahead of ours for a lease to be renewed in time.
        self.lease_s = 0 if self._is_socket else 60
        self.native_usb = any(port.device == self.name and port.vid == ESPRESSIF for port in list_ports.comports())
        self._serial = transport.serial
        # Set once: on Windows each change sets the whole port up again.
        self._serial.timeout = 0 if self._is_socket else 0.02
        self._serial.write_timeout = 5  # native USB holds us back for as long as nothing reads

    def write(self, data: bytes) -> None:
        with self._as_link_lost():
            self._serial.write(data)

    def read(self, timeout_s: float) -> bytes:
        with self._as_link_lost():
            if not self._is_socket:
                return self._serial.read(max(1, self._serial.in_waiting))
            # pyserial cannot say how much is waiting on a socket.
            select.select([self._serial], [], [], timeout_s)
            return self._serial.read(_READ_BYTES)

    @contextmanager
    def _as_link_lost(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            check = "that it still runs, and that no other program is using it" if self._is_socket else "the cable"
            raise LinkLost(f"Lost the watch on {self.name}. Check {check}, and try again.") from error

"""The virtual watch's serial port: a loopback socket, which works on every system, or a pseudo-terminal."""

import os
import queue
import re
import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import chain

import psutil

# The port reaches a REPL, and any web page can make a browser send a request to a loopback address.
_WEB_REQUEST = re.compile(rb"(GET|HEAD|POST|PUT|OPTIONS) /|\x16\x03")
_TERMINAL_POLL_S = 0.05


def _is_own_users(peer: tuple[str, int], server: tuple[str, int]) -> bool:
    """Whether one of this user's programs holds the other end. Anyone can connect to a loopback port."""
    own = psutil.Process()
    user = own.username()
    for pid in chain([own.pid], reversed(psutil.pids())):  # the newest programs are the likeliest
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.username() == user and any(
                (each.laddr, each.raddr) == (peer, server) for each in process.net_connections("tcp4")
            ):
                return True
    return False


class SocketPort:
    """Like a real port it serves one program at a time, and what the watch says while it is closed is lost."""

    def __init__(self, on_input: Callable[[bytes], None]) -> None:
        self._on_input = on_input
        self._server = socket.create_server(("127.0.0.1", 0))
        self._address = self._server.getsockname()
        self.url = f"socket://127.0.0.1:{self._address[1]}"
        self._client: socket.socket | None = None
        self._free = threading.Semaphore()
        self._closing = False
        # Unbounded, so that a slow reader loses nothing and never holds the watch up.
        self._output: queue.SimpleQueue[tuple[socket.socket, bytes] | None] = queue.SimpleQueue()
        for work in (self._accept, self._write):
            threading.Thread(target=work, daemon=True).start()

    def write(self, data: bytes) -> None:
        if client := self._client:
            self._output.put((client, data))

    def hang_up(self) -> None:
        if client := self._client:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closing = True
        self.hang_up()
        self._output.put(None)
        with suppress(OSError):  # closing a socket does not end another thread's accept() everywhere
            socket.create_connection(self._address, timeout=1).close()
        self._server.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, peer = self._server.accept()
                if self._closing:
                    client.close()
                    return
                # The last program may have closed the port an instant ago.
                if _is_own_users(peer, self._address) and self._free.acquire(timeout=1):
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._client = client
                    threading.Thread(target=self._read, args=(client,), daemon=True).start()
                else:
                    client.close()

    def _read(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            data = client.recv(65536)
            if not _WEB_REQUEST.match(data):
                while data:
                    self._on_input(data)
                    data = client.recv(65536)
        self._client = None
        self._free.release()

    def _write(self) -> None:
        while item := self._output.get():
            with suppress(OSError):
                item[0].sendall(item[1])


class TerminalPort:
    """A device such as /dev/pts/3, for programs that take no URL. mpremote also copies faster over it."""

    def __init__(self, on_input: Callable[[bytes], None]) -> None:
        import tty  # not on Windows

        self._on_input = on_input
        self._master, device = os.openpty()
        os.fchmod(device, 0o600)  # as made, the group of terminals may write to it
        tty.setraw(device)
        self.url = os.ttyname(device)
        os.close(device)
        os.set_blocking(self._master, False)
        self._output: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._in_use = False
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._read, self._write)]
        for thread in self._threads:
            thread.start()

    def write(self, data: bytes) -> None:
        if self._in_use and data:
            self._output.put(data)

    def hang_up(self) -> None:
        self.close()

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._output.put(b"")
            for thread in self._threads:
                thread.join()
            os.close(self._master)

    def _read(self) -> None:
        while not self._closing.is_set():
            try:
                data = os.read(self._master, 65536)
            except BlockingIOError:
                self._in_use = True
                select.select([self._master], [], [], _TERMINAL_POLL_S)
                continue
            except OSError:  # nobody has the device open
                data = b""
            self._in_use = bool(data)
            if data:
                self._on_input(data)
            else:
                self._closing.wait(_TERMINAL_POLL_S)

    def _write(self) -> None:
        while data := self._output.get():
            while data and self._in_use and not self._closing.is_set():
                with suppress(OSError):
                    select.select([], [self._master], [], _TERMINAL_POLL_S)
                    data = data[os.write(self._master, data) :]

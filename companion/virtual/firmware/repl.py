"""Boot, then MicroPython's friendly and raw REPLs, as far as mpremote and a person at a terminal need them.

Follows MicroPython's ports/esp32/main.c and shared/runtime/pyexec.c.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware.assembly import Stopped
from .modules import Firmware

if TYPE_CHECKING:
    from typing import Any

_RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n"
_PASTE_WINDOW_BYTES = const(128)
_CTRL_A = const(1)
_CTRL_B = const(2)
_CTRL_C = const(3)
_CTRL_D = const(4)


class Repl:
    def __init__(self, firmware: Firmware, interpreter: "Any") -> None:
        """`interpreter` has `reset(soft)`, which gives fresh globals, `compile` and `open`."""
        self._firmware, self._interpreter = firmware, interpreter
        self._hardware = firmware.hardware
        self._line = firmware.stdio.buffer
        self._raw = False
        self.globals: "dict[str, Any]" = {}
        self.owes, self.asked_ms = False, 0  # an answer to code sent through the raw REPL
        self.crashes: "list[str]" = []  # what ended boot.py or main.py, Ctrl-C aside
        self.running = ""

    def run(self) -> None:
        """Boot and reboot until the hardware is halted."""
        reason = None
        while reason != "halt":
            try:
                if reason:
                    self._firmware.cpu.restart(reason)
                self._boot(reason == "soft")
            except Stopped as stop:
                reason = stop.args[0]
        self._hardware.stopped = None

    def _boot(self, soft: bool) -> None:
        self._raw = self._raw and soft
        self._hardware.serial.interrupt_byte = -1
        self.globals = {}
        self.globals = self._interpreter.reset(soft)
        if soft:
            self._line.write(b"MPY: soft reboot\r\n")
        if self._run_file("boot.py") and not self._raw:
            self._run_file("main.py")
        while True:
            if self._raw:
                self._serve_raw()
            else:
                self._serve_friendly()
            self._raw = not self._raw

    def _run_file(self, name: str) -> bool:
        """False if it ended with an exception."""
        try:
            with self._interpreter.open(name, "rb") as file:
                source = file.read()
        except OSError:
            return True
        error = self._execute(source, name, "exec")
        if error:
            if not isinstance(error, KeyboardInterrupt):
                self.crashes.append(name + ": " + repr(error))
            self._report(error)
        return not error

    def _execute(self, source: bytes, name: str, mode: str) -> "BaseException | None":
        serial = self._hardware.serial
        serial.interrupt_byte, self.running = _CTRL_C, name
        try:
            value = eval(self._interpreter.compile(source, name, mode), self.globals)
            if value is not None:
                self._firmware.print(repr(value))
        except SystemExit:
            if self.owes:
                self._line.write(b"\x04\x04")
            self._hardware.stop("soft")
        except BaseException as error:
            if self._hardware.stopped:
                raise self._hardware.stopped
            return error
        finally:
            serial.interrupt_byte, serial.interrupted, self.running = -1, False, ""
        return None

    def _report(self, error: BaseException) -> None:
        self._firmware.modules["sys"].print_exception(error)

    def _serve_raw(self) -> None:
        line, source = self._line, bytearray()
        line.write(_RAW_BANNER + b">")
        while True:
            byte = line.read_some(1)[0]
            if byte == _CTRL_A:
                if source == b"\x05A":
                    self._answer(self._receive_paste())
                else:
                    line.write(_RAW_BANNER + b">")
            elif byte == _CTRL_B:
                line.write(b"\r\n")
                return
            elif byte == _CTRL_D:
                line.write(b"OK")
                if not source:
                    line.write(b"\r\n")
                    self._hardware.stop("soft")
                self._answer(bytes(source))
            elif byte != _CTRL_C:
                source.append(byte)
                continue
            source = bytearray()

    def _receive_paste(self) -> "bytes | None":
        line, room = self._line, _PASTE_WINDOW_BYTES
        parts: "list[bytes]" = []
        line.write(b"R\x01" + bytes([_PASTE_WINDOW_BYTES, 0, 1]))
        while True:
            part = line.read_some(room)
            if b"\x03" in part or b"\x04" in part:
                line.write(b"\x04")
                return None if b"\x03" in part else b"".join(parts) + part.split(b"\x04")[0]
            parts.append(part)
            room -= len(part)
            if not room:
                line.write(b"\x01")
                room = _PASTE_WINDOW_BYTES

    def _answer(self, source: "bytes | None") -> None:
        self.owes, self.asked_ms = True, self._hardware.clock.ms
        try:
            error = KeyboardInterrupt() if source is None else self._execute(source, "<stdin>", "exec")
            self._line.write(b"\x04")
            if error:
                self._report(error)
            self._line.write(b"\x04>")
        finally:
            self.owes = False

    def _serve_friendly(self) -> None:
        line, source = self._line, b""
        version = self._firmware.modules["os"].uname().version
        line.write("MicroPython %s on a virtual %s\r\n>>> " % (version, self._hardware.name))
        while True:
            key = line.read_some(1)
            if key[0] == _CTRL_A and not source:
                line.write(b"\r\n")
                return
            if key[0] == _CTRL_D and not source:
                line.write(b"\r\n")
                self._hardware.stop("soft")
            elif key[0] in (_CTRL_B, _CTRL_C):
                source = b""
                line.write(b"\r\n>>> ")
            elif key in (b"\x08", b"\x7f") and source[-1:] not in (b"", b"\n"):
                source = source[:-1]
                line.write(b"\x08\x1b[K")
            elif key == b"\r":
                source = self._enter(source)
            elif 32 <= key[0] < 127:
                source += key
                line.write(key)

    def _enter(self, source: bytes) -> bytes:
        """Run what was typed, unless it is a block that an empty line has yet to end."""
        self._line.write(b"\r\n")
        if source.split(b"\n")[0].rstrip().endswith(b":") and not source.endswith(b"\n"):
            self._line.write(b"... ")
            return source + b"\n"
        try:
            self._interpreter.compile(source, "<stdin>", "eval")
            mode = "eval"
        except SyntaxError:
            mode = "exec"
        error = self._execute(source + b"\n", "<stdin>", mode)
        if error:
            self._report(error)
        self._line.write(b">>> ")
        return b""

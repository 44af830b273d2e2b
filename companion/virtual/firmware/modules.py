"""The modules that differ between a desktop's MicroPython and an ESP32's."""

import builtins
import io
import sys

from shared_spec.portable import TYPE_CHECKING

from ..hardware.assembly import Hardware
from ..hardware.cpu import Cpu
from .bluetooth import Bluetooth
from .chip_modules import Esp32, Machine
from .streams import Select, Stdio
from .timing import Time

if TYPE_CHECKING:
    from typing import Any


class Overlay:
    """A module with some names replaced."""

    def __init__(self, module: "Any", **names: "Any") -> None:
        self._module = module
        for name, value in names.items():
            setattr(self, name, value)

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._module, name)


class Firmware:
    def __init__(self, hardware: Hardware, serial_number: int = 0) -> None:
        self.hardware = hardware
        self.cpu = Cpu(hardware)
        self.stdio = Stdio(hardware)
        # By import name. Add a module here before the first boot, and the watch can import it.
        self.modules: "dict[str, Any]" = {
            "machine": Machine(self.cpu, serial_number),
            "bluetooth": Bluetooth(self.cpu),
            "esp32": Esp32(self.cpu),
            "time": Time(self.cpu),
            "select": Select(hardware),
        }

    def print(self, *values: "Any", sep: str = " ", end: str = "\n", file: "Any" = None) -> None:
        (file or self.stdio).write(sep.join([str(value) for value in values]) + end)

    def set_interrupt_byte(self, byte: int) -> None:
        self.hardware.serial.interrupt_byte = byte

    def schedule(self, function: "Any", argument: "Any") -> None:
        self.hardware.clock.at(self.hardware.clock.ms, lambda: function(argument))

    def overlay(self, system: "Any", os: "Any", micropython: "Any", print_exception: "Any") -> None:
        """Make an interpreter's own `sys`, `os` and `micropython` look like this board's."""
        board, stdio = self.hardware.board, self.stdio
        release = ".".join([str(part) for part in system.implementation.version[:3]])
        uname = Overlay(None, sysname="esp32", nodename="esp32", release=release, version="v" + release)
        uname.machine = board.machine  # type: ignore[attr-defined]

        def print_own_frames(error: BaseException, file: "Any" = stdio) -> None:
            text = io.StringIO()
            print_exception(error, text)
            file.write("\n".join([line for line in text.getvalue().split("\n") if "/companion/virtual/" not in line]))

        self.modules["os"] = Overlay(os, uname=lambda: uname)
        self.modules["micropython"] = Overlay(micropython, kbd_intr=self.set_interrupt_byte, schedule=self.schedule)
        self.modules["sys"] = Overlay(
            system,
            platform="esp32",
            implementation=Overlay(system.implementation, _machine=board.machine, _build=board.build),
            stdin=stdio,
            stdout=stdio,
            stderr=stdio,
            print_exception=print_own_frames,
        )
        for name in ("machine", "os", "select", "sys", "time"):
            self.modules["u" + name] = self.modules[name]


def install(hardware: Hardware, serial_number: int = 0, serial_print: bool = False) -> Firmware:
    """Under MicroPython, make every later import see this board."""
    import os

    import micropython

    firmware = Firmware(hardware, serial_number)
    firmware.overlay(sys, os, micropython, sys.print_exception)  # type: ignore[attr-defined]
    sys.modules.update(firmware.modules)
    if serial_print:
        builtins.print = firmware.print  # type: ignore[assignment]
    return firmware

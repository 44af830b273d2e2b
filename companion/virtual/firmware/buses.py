"""`machine.I2C` and `SoftI2C`. Transfers take the time that their bits do.

Follows MicroPython's ports/esp32/machine_i2c.c (its new driver) and extmod/machine_i2c.c, and ESP-IDF's i2c_master.c.
"""

from shared_spec.portable import TYPE_CHECKING, const

from .pins import UNSET, Peripheral, find_pin

if TYPE_CHECKING:
    from typing import Any

_NO_DEVICE = const(19)
_TIMED_OUT = const(116)
_ADDRESSES = range(0x08, 0x78)


class _Bus(Peripheral):
    def _attach(self, scl: "Any", sda: "Any", freq: int, timeout: int, signal: "Any") -> None:
        hardware = self.hardware
        scl, sda = find_pin(self.hardware, scl), find_pin(self.hardware, sda)
        self._chips = hardware.buses.get((sda, scl), {})
        self._byte_us, self._timeout_us, self._signal = 9_000_000 // freq + 1, timeout, signal
        self._scl, self._sda = hardware.gpio.pads[scl], hardware.gpio.pads[sda]
        for pin in (scl, sda):
            hardware.drives(pin)
            hardware.gpio.pads[pin].route(signal)
        if freq > 400_000:
            hardware.rules.broken("I2C: these chips allow 400 kHz at most")

    def _present(self, address: int) -> "Any":
        if self._scl.signal is not self._signal or self._sda.signal is not self._signal:
            self.hardware.rules.broken("I2C: its clock or data pin has been given to something else")
            return None
        chip = self._chips.get(address)
        if chip is None or (chip is self.hardware.touch and not self.hardware.touch_running()):
            return None
        return chip if chip.acknowledges() else None

    def _start(self, address: int, count: int) -> "Any":
        hardware = self.hardware
        hardware.spend(30 + 2 * self._byte_us)
        if hardware.i2c_hangs:
            hardware.i2c_hangs = False
            hardware.wait(-1)
        if hardware.i2c_failures:
            hardware.i2c_failures -= 1
            raise OSError(_TIMED_OUT if hardware.i2c_failures & 1 else _NO_DEVICE)
        chip = self._present(address)
        if chip is None and self._scl.level() != 0:
            raise OSError(_NO_DEVICE)
        # The controller's time-out is for the whole transfer; in software it is for each stretch of the clock.
        if chip is None or (self._signal and count * self._byte_us > self._timeout_us):
            hardware.spend(self._timeout_us)
            raise OSError(_TIMED_OUT)
        return chip

    def scan(self) -> "list[int]":
        stalled = self._scl.level() == 0
        for _ in _ADDRESSES:
            self.hardware.spend(self._timeout_us if stalled else 2 * self._byte_us)
        answer_all = self._sda.level() == 0  # a line held low reads as an acknowledgement
        return [] if stalled else [address for address in _ADDRESSES if answer_all or self._present(address)]

    def readfrom_mem_into(self, address: int, register: int, buffer: "Any", *, addrsize: int = 8) -> None:
        self._start(address, len(buffer)).read(register, buffer)
        self.hardware.spend((1 + len(buffer)) * self._byte_us)

    def readfrom_mem(self, address: int, register: int, count: int, *, addrsize: int = 8) -> bytes:
        buffer = bytearray(count)
        self.readfrom_mem_into(address, register, buffer)
        return bytes(buffer)

    def readfrom_into(self, address: int, buffer: "Any", stop: bool = True) -> None:
        self.readfrom_mem_into(address, self._start(address, 0).pointer, buffer)

    def readfrom(self, address: int, count: int, stop: bool = True) -> bytes:
        return self.readfrom_mem(address, self._start(address, 0).pointer, count)

    def writeto(self, address: int, data: "Any", stop: bool = True) -> int:
        chip = self._start(address, len(data))
        if len(data):
            chip.pointer = data[0]
        if len(data) > 1:
            self.hardware.spend((len(data) - 1) * self._byte_us)
            chip.write(data[0], data, 1)
        return len(data)

    def writevto(self, address: int, parts: "Any", stop: bool = True) -> int:
        # This allocates, as the real one does since MicroPython 1.29.
        return self.writeto(address, b"".join([bytes(part) for part in parts]))

    def writeto_mem(self, address: int, register: int, data: "Any", *, addrsize: int = 8) -> None:
        self.writevto(address, (bytes([register]), data))


class SoftI2C(_Bus):
    def __init__(self, scl: "Any", sda: "Any", *, freq: int = 400_000, timeout: int = 50_000) -> None:
        self._attach(scl, sda, freq, timeout, None)

    init = __init__


class I2C(_Bus):
    """One object for each controller, which outlives a soft reset and keeps what it is not given anew."""

    _configuration: "Any" = None

    def __new__(cls, id: int = 0, **options: "Any") -> "Any":
        if not 0 <= id < len(cls.hardware.board.soc.i2c_pins):
            raise ValueError("I2C(%d) doesn't exist" % id)
        return cls.cpu.controllers.setdefault(("I2C", id), object.__new__(cls))

    def __init__(
        self, id: int = 0, *, scl: "Any" = UNSET, sda: "Any" = UNSET, freq: "Any" = UNSET, timeout: "Any" = UNSET
    ) -> None:
        kept = self._configuration or self.hardware.board.soc.i2c_pins[id] + (400_000, 50_000)
        scl, sda, freq, timeout = (old if new is UNSET else new for new, old in zip((scl, sda, freq, timeout), kept))
        self._attach(scl, sda, freq, timeout, self)
        self._configuration = scl, sda, freq, timeout

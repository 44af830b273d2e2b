"""`machine.SPI` and `SoftSPI`. Transfers take the time that their bits do.

Follows MicroPython's ports/esp32/machine_hw_spi.c and extmod/machine_spi.c, and ESP-IDF's spi_master.c, spi_common.c,
spi_hal_iram.c and spi_ll.h.
"""

from shared_spec.portable import TYPE_CHECKING, const

from ..hardware.socs import Esp32
from .pins import UNSET, Peripheral, find_pin

if TYPE_CHECKING:
    from typing import Any

_BUS_CLOCK_HZ = const(80_000_000)
_LEAST_MATRIX_DIVIDER = const(3)  # the classic ESP32's GPIO matrix delays what is read by 25 ns
_TRANSFER_CYCLES = const(28 * 240)  # ESP-IDF's spi_master.rst gives 28 us a transfer, at 240 MHz
_SOFTWARE_MOST_HZ = const(500_000)


def _divider(wanted_hz: int) -> int:
    slower = _BUS_CLOCK_HZ // wanted_hz + 1
    faster = max(slower - 1, 1)
    return faster if _BUS_CLOCK_HZ // faster - wanted_hz < wanted_hz - _BUS_CLOCK_HZ // slower else slower


class _Bus(Peripheral):
    """No board wires its panel's output, so every read gives zeros."""

    MSB, LSB = 0, 1
    _pins = (-1, -1, -1)
    _bytes_per_ms = 1

    def _choose_pins(self, pins: "tuple[Any, ...]") -> "Any":
        return tuple(
            kept if pin is UNSET else -1 if pin is None else find_pin(self.hardware, pin)
            for pin, kept in zip(pins, self._pins)
        )

    def _claim_pins(self) -> None:
        for pin, drives in zip(self._pins, (True, True, False)):
            if pin < 0:
                continue
            if pin not in self.hardware.gpio.pads:
                self.hardware.rules.broken("SPI: a default pin was taken from the PSRAM")
                self.hardware.stop("panic")
            self.hardware.gpio.pads[pin].route(self if drives else None)
            if drives:
                self.hardware.drives(pin)
        self.hardware.outputs_changed()

    def write(self, data: "Any") -> None:
        hardware = self.hardware
        hardware.spend(_TRANSFER_CYCLES // (self.cpu.frequency_hz // 1_000_000))
        sck, mosi = hardware.board.spi
        if sck == self._pins[0] and mosi == self._pins[1]:
            if hardware.gpio.pads[sck].signal is self and hardware.gpio.pads[mosi].signal is self:
                hardware.screen.transfer(data)
            else:
                hardware.rules.broken("SPI: its clock or data pin has been given to something else")
        hardware.spend(len(data) * 1000 // self._bytes_per_ms)

    def read(self, count: int, write: int = 0) -> bytes:
        self.write(bytes([write]) * count)
        return bytes(count)

    def readinto(self, buffer: "Any", write: int = 0) -> None:
        buffer[:] = self.read(len(buffer), write)

    def write_readinto(self, data: "Any", buffer: "Any") -> None:
        if len(data) != len(buffer):
            raise ValueError("buffers must be the same length")
        self.write(data)
        buffer[:] = bytes(len(buffer))


class SoftSPI(_Bus):
    def __init__(self, baudrate: int = 500_000, *, sck: "Any", mosi: "Any", miso: "Any", **mode: int) -> None:
        self.init(
            baudrate,
            sck=find_pin(self.hardware, sck),
            mosi=find_pin(self.hardware, mosi),
            miso=find_pin(self.hardware, miso),
        )

    def init(
        self, baudrate: int = -1, *, sck: "Any" = UNSET, mosi: "Any" = UNSET, miso: "Any" = UNSET, **mode: int
    ) -> None:
        if baudrate > 0:
            self._bytes_per_ms = max(1, min(baudrate, _SOFTWARE_MOST_HZ) // 8000)
        self._pins = self._choose_pins((sck, mosi, miso))
        self._claim_pins()

    def deinit(self) -> None:
        """It holds nothing to give back."""


class SPI(_Bus):
    """One object for each bus, which outlives a soft reset."""

    _configuration: "Any" = None
    _open = _refused = _stuck = False

    def __new__(cls, id: int, *arguments: "Any", **options: "Any") -> "Any":
        if not 1 <= id <= len(cls.hardware.board.soc.spi_pins):
            raise ValueError("SPI(%d) doesn't exist" % id)
        return cls.cpu.controllers.setdefault(("SPI", id), object.__new__(cls))

    def __init__(self, id: int, baudrate: int = 500_000, **options: "Any") -> None:
        self._pins = self._own_pins = self.hardware.board.soc.spi_pins[id - 1]
        self._mode = (0, 0, 8, 0)
        self.init(baudrate, **options)

    def init(
        self,
        baudrate: int = -1,
        *,
        polarity: int = -1,
        phase: int = -1,
        bits: int = -1,
        firstbit: int = -1,
        sck: "Any" = UNSET,
        mosi: "Any" = UNSET,
        miso: "Any" = UNSET,
    ) -> None:
        self._pins = self._choose_pins((sck, mosi, miso))
        self._mode = tuple(old if new < 0 else new for new, old in zip((polarity, phase, bits, firstbit), self._mode))  # type: ignore[assignment]
        divider = _divider(baudrate) if baudrate > 0 else self._configuration[0]
        if self._open and self._configuration == (divider, self._pins, self._mode):
            return
        self.deinit()
        self._configuration = divider, self._pins, self._mode
        if self._stuck:
            raise OSError("SPI host already in use")
        gpio = self.hardware.gpio
        if gpio.input_only(self._pins[0]) or gpio.input_only(self._pins[1]):
            raise OSError("invalid configuration")
        through_matrix = any(pin not in (own, -1) for pin, own in zip(self._pins, self._own_pins))
        # ESP-IDF then adds no device, and MicroPython does not look for that error.
        self._refused = through_matrix and divider < _LEAST_MATRIX_DIVIDER and self.hardware.board.soc is Esp32
        self._bytes_per_ms = max(1, _BUS_CLOCK_HZ // divider // 8000)
        self._open = True
        self._claim_pins()

    def write(self, data: "Any") -> None:
        if not self._open:
            raise OSError("transfer on deinitialized SPI")
        if not len(data):
            raise ValueError("buffer too short")
        if not self._refused:
            return _Bus.write(self, data)
        self.hardware.spend(20)
        self.hardware.rules.broken("SPI: a classic ESP32 refuses more than 26.67 MHz on these pins, and then crashes")
        if len(data) > 4:  # shorter transfers check the missing device's handle, and are dropped
            self.hardware.stop("panic")

    def deinit(self) -> None:
        if self._open:
            self._open, self._stuck = False, self._refused
            if self._refused:
                raise OSError("invalid configuration")
            for pad in self.hardware.gpio.pads.values():
                if pad.signal is self:
                    pad.route(None)

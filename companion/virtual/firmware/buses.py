"""`machine.I2C` and `SoftI2C`. Transfers take the time that their bits do."""

from shared_spec.portable import TYPE_CHECKING, const

from .pins import Peripheral, pin_number

if TYPE_CHECKING:
    from typing import Any

_NO_DEVICE = const(19)
_TIMED_OUT = const(116)


class SoftI2C(Peripheral):
    def __init__(self, scl: "Any", sda: "Any", *, freq: int = 400_000, timeout: int = 50_000) -> None:
        self._chips = self.hardware.buses.get((pin_number(sda), pin_number(scl)), {})
        self._byte_us = 9_000_000 // freq + 1
        self._timeout_us = timeout
        if freq > 400_000:
            self.hardware.rules.broken("I2C: these chips allow 400 kHz at most")

    def _present(self, address: int) -> "Any":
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
        if chip is None:
            raise OSError(_NO_DEVICE)
        if count * self._byte_us > self._timeout_us:
            hardware.spend(self._timeout_us)
            raise OSError(_TIMED_OUT)
        return chip

    def scan(self) -> "list[int]":
        self.hardware.spend(112 * 2 * self._byte_us)
        return [address for address in sorted(self._chips) if self._present(address)]

    def readfrom_mem_into(self, address: int, register: int, buffer: "Any") -> None:
        self._start(address, len(buffer)).read(register, buffer)
        self.hardware.spend((1 + len(buffer)) * self._byte_us)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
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

    def writeto_mem(self, address: int, register: int, data: "Any") -> None:
        # This allocates, as the real one does since MicroPython 1.29.
        self.writeto(address, bytes([register]) + bytes(data))


class I2C(SoftI2C):
    def __init__(self, bus: int = 0, *, scl: "Any", sda: "Any", freq: int = 400_000, timeout: int = 50_000) -> None:
        if bus not in (0, 1):
            raise ValueError("I2C(%d) doesn't exist" % bus)
        super().__init__(scl, sda, freq=freq, timeout=timeout)

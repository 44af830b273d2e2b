"""What all I2C chips share, and the list of rules that the watch's code has broken."""

from shared_spec.portable import TYPE_CHECKING

from .clock import Clock

if TYPE_CHECKING:
    from typing import Any


class Rules:
    """A real chip misbehaves in silence. A fake one misbehaves too, and says why here."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._first_broken_ms: "dict[str, int]" = {}

    def broken(self, rule: str) -> None:
        self._first_broken_ms.setdefault(rule, self._clock.ms)

    def report(self) -> "list[str]":
        return sorted("%s (first at %d ms)" % entry for entry in self._first_broken_ms.items())

    def clear(self) -> None:
        self._first_broken_ms.clear()


class Chip:
    name = "chip"
    reset_values: "dict[int, int]" = {}
    absent = False  # not fitted, or dead

    def __init__(self, clock: Clock, rules: Rules) -> None:
        self.clock = clock
        self.rules = rules
        self.registers = bytearray(256)
        self.pointer = 0
        self.reset()

    def reset(self) -> None:
        for register in range(256):
            self.registers[register] = self.reset_values.get(register, 0)

    def broken(self, rule: str) -> None:
        self.rules.broken(self.name + ": " + rule)

    def acknowledges(self) -> bool:
        """Called first in every transfer."""
        return not self.absent

    def read(self, register: int, buffer: "Any") -> None:
        for index in range(len(buffer)):
            buffer[index] = self.read_register((register + index) & 0xFF)

    def write(self, register: int, data: "Any", start: int) -> None:
        for index in range(start, len(data)):
            self.write_register((register + index - start) & 0xFF, data[index])

    def read_register(self, register: int) -> int:
        return self.registers[register]

    def write_register(self, register: int, value: int) -> None:
        self.registers[register] = value

"""A sensor that is registered with the context. A watch that has none to read never loads this."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class Sensor:
    """`read` takes the values of the sources, if there are any, and returns a number, or None for no reading."""

    def __init__(self, read: "Any", cost: float, sources: "list[Sensor]", switch: "Any") -> None:
        self.read = read
        self.cost = cost
        self.sources = sources
        self.switch = switch
        self.own = read is not None  # a program's, even under a built-in one's name
        self.value: Any = None
        self.auto = True  # until something else decides when to read it
        self.readings = 0  # so far, modulo 2^16

    def refresh(self) -> "Any":
        self.value = None
        if self.sources:
            values = [source.refresh() if source.auto else source.value for source in self.sources]
            self.value = None if None in values else self.read(*values)
        elif self.read:
            self.value = self.read()
        if self.value is not None:
            self.readings = self.readings + 1 & 0xFFFF
        return self.value


def find_sources(name: str, sources: "Any", sensors: "dict[str, Sensor]") -> "list[Sensor]":
    for source in sources:
        if source not in sensors:
            raise ValueError("add the sensor %s before %s, which is made from it" % (source, name))
    return [sensors[source] for source in sources]

"""Register access over I2C that allocates nothing."""

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from machine import I2C

# What a button is doing, if not 0
DOWN = const(1)
LONG = const(2)


class Chip:
    name = "none"

    def __init__(self, i2c: "I2C", address: int) -> None:
        self.i2c = i2c
        self.address = address
        self.pair = bytearray(2)
        self._byte = bytearray(1)

    def read_byte(self, register: int) -> int:
        self.i2c.readfrom_mem_into(self.address, register, self._byte)
        return self._byte[0]

    # writeto_mem would take a block from the heap.
    def write(self, register: int, value: int) -> None:
        self.pair[0] = register
        self.pair[1] = value
        self.i2c.writeto(self.address, self.pair)

    # Takes register, value, register, value, ...
    def write_all(self, pairs: bytes) -> None:
        for at in range(0, len(pairs), 2):
            self.write(pairs[at], pairs[at + 1])

    def write_bits(self, register: int, mask: int, bits: int) -> None:
        self.write(register, self.read_byte(register) & ~mask | bits)

    def expect_id(self, register: int, ids: "tuple[int, ...]") -> int:
        found = self.read_byte(register)
        if found not in ids:
            raise OSError("expected a %s at I2C 0x%02x but read id 0x%02x" % (self.name, self.address, found))
        return found

"""Writes a model file, as model_layout.py describes it."""

import struct

from shared_spec.frame import RATE_HZ
from shared_spec.model_file import HEADER_BYTES, VERSION, check_size
from shared_spec.model_layout import MAGIC, checksum_of
from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator


def pack(tables: "dict[int, bytes]") -> bytes:
    return b"".join(packed({kind: len(tables[kind]) for kind in tables}, lambda kind: (tables[kind],)))


# The file piece by piece, so that a watch need not hold it. `read(kind)` gives a table's pieces, and is called twice.
def packed(sizes: "dict[int, int]", read: "Callable[[int], Iterable[bytes]]") -> "Iterator[bytes]":
    size = HEADER_BYTES + sum(4 + length + -length % 4 for length in sizes.values())
    check_size(size)
    yield struct.pack("<4sHHII", MAGIC, VERSION, RATE_HZ, size, checksum_of(_body(sizes, read)))
    yield from _body(sizes, read)


def _body(sizes: "dict[int, int]", read: "Callable[[int], Iterable[bytes]]") -> "Iterator[bytes]":
    for kind in sorted(sizes):
        yield struct.pack("<HH", kind, sizes[kind])
        yield from read(kind)
        yield bytes(-sizes[kind] % 4)

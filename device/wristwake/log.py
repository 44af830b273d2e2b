"""Writes one log, a few seconds at a time, so that a flat battery loses no more than that."""

from array import array

from shared_spec import log_file
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels.log import BITS, pack

if TYPE_CHECKING:
    from typing import BinaryIO

_RECORD_SAMPLES = const(90)
_RECORD_BITS = const(8 * 1100)  # leaves room for the largest batch


class Log:
    """`file` is open for writing. Every method may raise OSError."""

    def __init__(self, file: "BinaryIO", sequence: bytes, with_gyro: bool) -> None:
        self.file = file
        self.size_bytes = file.write(log_file.MAGIC + bytes([log_file.VERSION]))
        self._with_gyro = with_gyro
        self._first = self._count = 0
        self.mark(log_file.SEQUENCE, 0, sequence)

    # At most 20 samples, of which the first has the number `first`.
    def add(self, first: int, accel: "array[int]", gyro: "array[int]", count: int) -> None:
        if first != self._first + self._count:
            self.flush()
        if not self._count:
            self._first = first
            self._state = array("i", [0, 6 if self._with_gyro else 3] + [0, log_file.FIRST_LEVEL] * 6)
            self._bits = bytearray(log_file.MAX_RECORD_BYTES)
        self._count += count
        if pack(self._state, self._bits, accel, gyro, count) > _RECORD_BITS or self._count >= _RECORD_SAMPLES:
            self.flush()

    # Reaches the flash with the next flush.
    def mark(self, kind: int, sample: int, payload: "bytes | bytearray" = b"", count: int = 0) -> None:
        self.size_bytes += self.file.write(log_file.pack_record(kind, sample, payload, count))

    def flush(self) -> None:
        count, self._count = self._count, 0
        if count:
            kind = log_file.ACCEL_AND_GYRO if self._with_gyro else log_file.ACCEL
            self.mark(kind, self._first, self._bits[: (self._state[BITS] + 7) >> 3], count)
            self.file.flush()

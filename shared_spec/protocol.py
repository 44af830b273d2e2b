"""The wire between companion and watch, whatever carries it. docs/formats.md gives each command's payload.

A message is: kind u8, serial u8, payload, CRC-32 of those u32, all little-endian. A reply repeats its request's serial.
A frame is the escaped message between two marks. The mark and the escape byte never occur in UTF-8, so printed text
between frames is told apart. No frame holds Ctrl-C, Ctrl-D or Enter: mpremote can still interrupt the watch, and a
REPL that is sent frames runs nothing.
"""

import struct
from binascii import crc32

from shared_spec.portable import const

VERSION = const(1)
RELEASE = const("0.1.0")
MAX_PAYLOAD_BYTES = const(1024)
MAX_UPLOAD_BYTES = const(32768)
MAX_CHECK_BYTES = const(32768)

# Requests. The high four bits name the module that serves them.
HELLO = const(0x00)  # the same in every version, so that a mismatch can be named
PUT_BEGIN = const(0x10)
PUT_CHUNK = const(0x11)
FILE_SAVE = const(0x12)
FILE_LIST = const(0x13)
FILE_READ = const(0x14)
FILE_CHECK = const(0x15)
FILE_DELETE = const(0x16)
MODEL_COMMIT = const(0x20)
MODEL_ROLLBACK = const(0x21)
MODEL_STATE = const(0x22)
STREAM = const(0x30)
CUE = const(0x31)
SETTINGS = const(0x40)
SET_TIME = const(0x41)
STATUS = const(0x50)
MEASURE = const(0x51)
FIELD = const(0x60)
DETAILS = const(0x70)
PICTURE = const(0x71)
TRIAL = const(0x72)
RESTART = const(0x73)

# From the watch: two replies, and five messages that nobody acknowledges.
DONE = const(0x80)
REFUSED = const(0x81)
SAMPLES = const(0x82)
EVENT = const(0x83)
PROMPT = const(0x84)
JUDGEMENT = const(0x85)
READING = const(0x86)

# What STREAM asks for.
WANT_SAMPLES = const(1)
WANT_GYRO = const(2)
WANT_EVENTS = const(4)
WANT_JUDGEMENTS = const(8)
WANT_READINGS = const(16)

MARK = b"\xc0"
# Threes of a plain byte and the two that stand for it; as tuples they would take 400 bytes more of the heap.
# The escape byte comes first when escaping, and last when undoing it.
_ESCAPES = b"\xc1\xc1e\xc0\xc1m\x03\xc1c\x04\xc1d\r\xc1r"
_CRC_START = const(0x5757)  # from 0, eight FF bytes of line noise would be a valid message
_MAX_ESCAPED_BYTES = const(2 * (2 + 1024 + 4))


def encode(kind: int, serial: int, payload: bytes = b"") -> bytes:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError("a message of %d bytes is over the limit of %d" % (len(payload), MAX_PAYLOAD_BYTES))
    message = bytes((kind, serial)) + payload
    message += struct.pack("<I", crc32(message, _CRC_START))
    for at in range(0, len(_ESCAPES), 3):
        message = message.replace(_ESCAPES[at : at + 1], _ESCAPES[at + 1 : at + 3])
    return MARK + message + MARK


# Whatever the serial and the checksum turn out to be. No command's code needs escaping.
def frame_bytes_at_most(payload: bytes) -> int:
    size = 2 + 1 + 2 * (1 + 4) + len(payload)
    for at in range(0, len(_ESCAPES), 3):
        size += payload.count(_ESCAPES[at : at + 1])
    return size


def _decode(message: bytes) -> "tuple[int, int, bytes] | None":
    for at in range(len(_ESCAPES) - 3, -1, -3):
        message = message.replace(_ESCAPES[at + 1 : at + 3], _ESCAPES[at : at + 1])
    if (
        not 6 <= len(message) <= MAX_PAYLOAD_BYTES + 6
        or struct.pack("<I", crc32(message[:-4], _CRC_START)) != message[-4:]
    ):
        return None
    return message[0], message[1], message[2:-4]


class FrameReader:
    """Finds messages in bytes that arrive in pieces of any size. Whatever is not an intact frame is dropped."""

    def __init__(self) -> None:
        self._pending = b""

    # Returns (kind, serial, payload) for each frame that data completes.
    def feed(self, data: bytes) -> "list[tuple[int, int, bytes]]":
        pieces = (self._pending + data).split(MARK)
        # One byte over the limit is enough to spoil an overlong frame.
        self._pending = pieces.pop()[: _MAX_ESCAPED_BYTES + 1]
        return [message for message in (_decode(piece) for piece in pieces if piece) if message]

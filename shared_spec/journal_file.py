"""The journal's format.

An entry is 128 rows of three little-endian int16. The first is the format's version, the kind of moment and the
samples since the screen woke; the others are the last five seconds of motion, oldest first.
"""

from shared_spec.portable import const

VERSION = const(1)
MISSED = const(1)  # a press on a dark screen
DROPPED = const(2)  # a wake that the wrist ended at once
CONFIRMED = const(3)  # a wake, then a press
ENTRY_BYTES = const(768)

"""The journal's format.

An entry starts with 128 rows of three little-endian int16. The first is the format's version, the kind of moment and
the samples since the screen woke. Then come the last five seconds of motion, oldest first. The last row is two zeros
and a checksum of every halfword before it, which a later format must keep; in version 1 it is more motion.

From version 3 a tail follows: STAMP, NOTES, MAKERS, and the same checksum carried on
over each of the tail's bytes.

A journal is a file `new`, which when full replaces the file `old`. The file `lost` has a byte for each `old` that was
replaced: how many entries it had. Until that byte is written, the file that made way is named `dropped-COUNT`.
"""

from shared_spec.portable import const

VERSION = const(3)
MISSED = const(1)  # a press on a dark screen
DROPPED = const(2)  # a wake that the wrist ended at once
CONFIRMED = const(3)  # a wake, then a press
WRONG = const(4)  # a wake, then a long press; the motion is the wake's
WITHDRAWN = const(5)  # stands where a press had been filed that turned out to be long
READ = const(6)  # a wake that timed out and was renewed; it counts seconds, not samples, and its motion is no look
ROWS_BYTES = const(768)
TAIL_BYTES = const(96)
ENTRY_BYTES = const(ROWS_BYTES + TAIL_BYTES)
STAMP = const("<iih")  # a UTC minute since 1970 (-1: the clock is unset), ms since it began, and the zone's minutes
STAMP_BYTES = const(10)
NOTES_AT = const(STAMP_BYTES)
# The glance table's CRC-32; the points added to its threshold; the time-out in samples; since start-up, this context's
# wakes and its time-outs that were not renewed; and the name of the context in which the screen lit.
NOTES = const("<Ih3H40s")
MAKERS_AT = const(62)
MAKERS = const("32s")  # the release, a space and the board
FILE_BYTES = const(128 * ENTRY_BYTES)
# check = (check * CHECK_FACTOR + halfword) % CHECK_MODULUS, from 1. Unlike a CRC-32 it stays a small int.
CHECK_FACTOR = const(251)
CHECK_MODULUS = const(65521)

"""Checks a glance table, since viper checks no bounds. Needed only while one is loaded."""

import io
import struct
from array import array

from shared_spec.model_file import ModelError
from shared_spec.portable import const
from wristwake.kernels import features
from wristwake.kernels.trees import FEATURE_SLOTS

TABLE_VERSION = const(1)
MAX_TABLE_BYTES = const(8000)
MAX_DEPTH = const(10)
MAX_LAG_SAMPLES = const(48)


# A table is halfwords: version, threshold (signed), feature specs, forest.
def parse_table(table: "bytes | memoryview") -> "tuple[int, array[int], array[int]]":
    if not 8 <= len(table) <= MAX_TABLE_BYTES:
        raise ModelError("the glance table has %d bytes; it must have 8 to %d" % (len(table), MAX_TABLE_BYTES))
    version, threshold, count = struct.unpack_from("<HhH", table)
    if version != TABLE_VERSION:
        raise ModelError("glance table format %d; this release reads format %d" % (version, TABLE_VERSION))
    forest_at = 6 + 2 * features.SPEC_HALFWORDS * count
    if count > FEATURE_SLOTS or forest_at + 2 > len(table):
        raise ModelError("the glance table lists too many features: %d" % count)
    trees, depth = divmod(struct.unpack_from("<H", table, forest_at)[0], 16)
    if not trees or not 1 <= depth <= MAX_DEPTH or len(table) != forest_at + 3 * (trees << depth):
        raise ModelError("the glance table's size does not match its %d trees of depth %d" % (trees, depth))
    for number in range(count):
        kind, lag, scale, shift = struct.unpack_from("<4H", table, 6 + 8 * number)
        if kind & 15 == features.DIFFERENCE:
            valid = lag < number and scale < min(number, 28) and kind < 16
        elif kind & 15 == features.SLOW:
            valid = lag < 3 and not scale and kind < 16
        else:
            valid = kind & 15 not in (2, 6, 7, 15) and lag <= MAX_LAG_SAMPLES and scale <= 5
        if not valid or kind >= 512 or shift > 8:
            raise ModelError("glance feature %d is not in this release's bank" % number)
    specs = array("H", bytes(table[4:forest_at]))
    forest = array("H", range((len(table) - forest_at) // 2))
    source = io.BytesIO(table)  # a slice would be a third copy
    source.seek(forest_at)
    source.readinto(forest)
    for node in range(trees, trees << depth):
        if forest[node] & 31 >= count:
            raise ModelError("a glance tree uses a feature that the table does not list")
    return threshold, specs, forest

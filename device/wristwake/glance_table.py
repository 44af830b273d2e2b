"""Checks a glance table, since viper checks no bounds. Needed only while one is loaded."""

import io
import struct
from array import array

from shared_spec.model_file import ModelError
from shared_spec.portable import const
from wristwake.kernels import features, glance
from wristwake.kernels.trees import FEATURE_SLOTS

TABLE_VERSION = const(2)
MAX_TABLE_BYTES = const(8000)
MAX_DEPTH = const(10)
MAX_LAG_SAMPLES = const(48)
MAX_ZONES = const(12)

_MOST_SIXTEENTHS = const(32)


# Tables of version 1 have no gate of their own, and were trained behind this one.
def _first_gate() -> "array[int]":
    gate = array("H", (400, 300, 10, 0, 0, 2, 4))
    for kind, x_mg, y_mg, z_mg in (
        (glance.IN_VIEW, 629, -229, 451),
        (glance.IN_VIEW, 629, 451, -4000),
        (glance.STAYS_LIT, 700, -280, 300),
        (glance.STAYS_LIT, 700, 300, -4000),
    ):
        gate.append(kind)
        for bound_mg in (-x_mg, x_mg, y_mg, 4000, z_mg, 4000):
            gate.append(bound_mg + glance.POSE_OFFSET)
    return gate


# A table is halfwords: version, threshold (signed), feature specs, gate, forest. The specs returned end with the gate.
def parse_table(table: "bytes | memoryview") -> "tuple[int, array[int], array[int]]":
    if not 8 <= len(table) <= MAX_TABLE_BYTES:
        raise ModelError("the glance table has %d bytes; it must have 8 to %d" % (len(table), MAX_TABLE_BYTES))
    version, threshold, count = struct.unpack_from("<HhH", table)
    if not 1 <= version <= TABLE_VERSION:
        raise ModelError("glance table format %d; this release reads formats 1 to %d" % (version, TABLE_VERSION))
    forest_at = gate_at = 6 + 2 * features.SPEC_HALFWORDS * count
    if version > 1:
        forest_at += 2 * glance.GATE_HALFWORDS
        if forest_at <= len(table):
            zones = struct.unpack_from("<H", table, gate_at + 2 * glance.ZONES)[0]
            forest_at += 2 * glance.ZONE_HALFWORDS * zones
    if count > FEATURE_SLOTS or forest_at + 2 > len(table):
        raise ModelError("the glance table lists too many features (%d) or poses" % count)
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
    if version == 1:
        specs += _first_gate()
    _check_gate(specs[gate_at // 2 - 2 :], trees)
    forest = array("H", range((len(table) - forest_at) // 2))
    source = io.BytesIO(table)  # a slice would be a third copy
    source.seek(forest_at)
    source.readinto(forest)
    for node in range(trees, trees << depth):
        if forest[node] & 31 >= count:
            raise ModelError("a glance tree uses a feature that the table does not list")
    return threshold, specs, forest


def _check_gate(gate: "array[int]", trees: int) -> None:
    valid = gate[glance.OPENING_ZONES] <= gate[glance.ZONES] <= MAX_ZONES and gate[glance.TAUGHT_TREES] < trees
    for zone in range(gate[glance.ZONES]):
        kind = gate[glance.GATE_HALFWORDS + glance.ZONE_HALFWORDS * zone]
        if zone >= gate[glance.OPENING_ZONES]:
            valid = valid and kind == glance.STAYS_LIT
        else:
            valid = valid and (kind == glance.IN_VIEW or (kind == glance.TAUGHT and gate[glance.TAUGHT_TREES] > 0))
    if not valid or gate[glance.TURNED_SIXTEENTHS] > _MOST_SIXTEENTHS:
        raise ModelError("the glance table's gate is damaged")

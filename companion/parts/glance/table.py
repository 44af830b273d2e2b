"""A glance model as arrays, to and from the table that the watch runs."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.jit import with_kernels
from companion.parts.glance.features import Feature, decode_specs, encode_specs
from companion.parts.glance.gate import GENERAL_GATE, Gate
from wristwake.glance_table import MAX_TABLE_BYTES, MAX_ZONES, TABLE_VERSION, parse_table
from wristwake.kernels import trees as kernel
from wristwake.kernels.features import SPEC_HALFWORDS
from wristwake.kernels.glance import GATE_HALFWORDS, ZONE_HALFWORDS
from wristwake.kernels.trees import FEATURE_SHIFT, LEAF_OFFSET, walk

_MOST_STEPS = 336  # nodes and leaves visited: about 10,000 Xtensa instructions
NEVER_ABOVE = 2047  # the threshold of a node that only pads a short branch


@dataclass(frozen=True)
class Forest:
    """Complete trees, a row each, level by level. A value above its node's threshold goes to the second child."""

    columns: NDArray[np.int64]  # (trees, 2^depth - 1)
    thresholds: NDArray[np.int64]
    leaves: NDArray[np.int64]  # (trees, 2^depth), points from -128 to 127

    @property
    def depth(self) -> int:
        return self.leaves.shape[1].bit_length() - 1

    def __len__(self) -> int:
        return len(self.leaves)

    def __add__(self, other: "Forest") -> "Forest":
        return Forest(*(np.vstack(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def pack(self) -> NDArray[np.uint16]:
        nodes = self.thresholds << FEATURE_SHIFT | self.columns
        levels = [nodes[:, (1 << level) - 1 : (2 << level) - 1].ravel() for level in range(self.depth)]
        header = np.zeros(len(self), int)
        header[0] = len(self) << 4 | self.depth
        leaves = (self.leaves + LEAF_OFFSET).astype(np.uint8).ravel().view("<u2")
        return np.concatenate([header, *levels, leaves]).astype(np.uint16)

    @classmethod
    def unpack(cls, packed: NDArray[np.uint16]) -> "Forest":
        trees, depth = divmod(int(packed[0]), 16)
        levels = [packed[trees << level : trees << level + 1].reshape(trees, -1) for level in range(depth)]
        nodes = np.hstack(levels).astype(int)
        leaves = packed[trees << depth :].view(np.uint8).reshape(trees, -1).astype(int) - LEAF_OFFSET
        return cls(nodes & (1 << FEATURE_SHIFT) - 1, nodes >> FEATURE_SHIFT, leaves)

    def scores(self, values: NDArray[np.int16]) -> NDArray[np.int32]:
        """In points, through the watch's own tree walk."""
        return _walk_rows(self.pack().astype(np.int32), values)


@with_kernels(kernel)
def _walk_rows(forest: Any, rows: Any) -> Any:
    scores = np.empty(len(rows), np.int32)
    values = np.zeros(kernel.FEATURE_SLOTS, np.int32)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            values[column] = rows[row, column] << FEATURE_SHIFT
        scores[row] = walk(0, 0, forest, values)
    return scores


@dataclass(frozen=True)
class GlanceModel:
    features: list[Feature]
    forest: Forest
    threshold: int  # a score above it lights the screen
    gate: Gate = GENERAL_GATE

    def to_table(self) -> bytes:
        header = struct.pack("<Hh", TABLE_VERSION, self.threshold)
        return header + encode_specs(self.features, self.gate).tobytes() + self.forest.pack().tobytes()

    @classmethod
    def from_table(cls, table: bytes) -> "GlanceModel":
        threshold, specs, forest = parse_table(table)
        features, gate = decode_specs(specs)
        return cls(features, Forest.unpack(np.asarray(forest)), threshold, gate)


def trees_that_fit(feature_count: int, depth: int) -> int:
    """In a table with the largest gate."""
    halfwords = 3 + SPEC_HALFWORDS * feature_count + GATE_HALFWORDS + ZONE_HALFWORDS * MAX_ZONES
    return (MAX_TABLE_BYTES - 2 * halfwords) // (3 << depth)


def most_trees(feature_count: int, depth: int) -> int:
    """That the watch has room for, and time to walk for one sample."""
    return min(trees_that_fit(feature_count, depth), _MOST_STEPS // (depth + 1))


def describe_features(table: bytes) -> list[tuple[str, int]]:
    """Each feature's name and the number of nodes that test it, most used first."""
    model = GlanceModel.from_table(table)
    tested = model.forest.columns[model.forest.thresholds != NEVER_ABOVE]
    uses = np.bincount(tested, minlength=len(model.features)).tolist()
    return sorted(zip(map(str, model.features), uses, strict=True), key=lambda pair: -pair[1])

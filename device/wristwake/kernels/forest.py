"""A forest in place of the network. Imported only for a table that is one.

The table is a network's of one layer, up to that layer's width. In place of the rows come the number of trees; the
output for each total of votes, once that is halved until it fits a byte; and each tree's length in two bytes and its
nodes. A split is a feature's number, the highest value that goes left, and the length of its left side in two bytes;
its two sides follow it. A leaf is LEAF, a count, and so many pairs of a context's number and its votes out of 255.
"""

from shared_spec.portable import const, ptr8
from wristwake.kernels.network import HEADER_BYTES

LEAF = const(255)
SPLIT_BYTES = const(4)
MOST_TREES = const(255)

_FEATURES = const(3)  # where the header has their number
_SHARES = const(256)


# As network.forward. `values` has two bytes for each context's votes, and then its output.
# It is bytecode: a walk is short, and machine code would take instruction RAM.
def vote(at: int, value: int, table: ptr8, features: ptr8, values: ptr8) -> int:
    at = HEADER_BYTES + table[_FEATURES]
    contexts = table[at]
    trees = table[at + 1]
    outputs_at = at + 2
    tree_at = outputs_at + _SHARES
    for slot in range(2 * contexts):
        values[slot] = 0
    for _ in range(trees):
        at = tree_at + 2
        tree_at = at + (table[tree_at] | table[tree_at + 1] << 8)
        while table[at] != LEAF:
            if features[table[at]] > table[at + 1]:
                at += table[at + 2] | table[at + 3] << 8
            at += SPLIT_BYTES
        last = at + 2 * table[at + 1]
        while at < last:
            at += 2
            slot = 2 * table[at]
            value = (values[slot] | values[slot + 1] << 8) + table[at + 1]
            values[slot] = value & 255
            values[slot + 1] = value >> 8
    shift = 0
    while trees > 1 << shift:
        shift += 1
    for number in range(contexts):
        value = values[2 * number] | values[2 * number + 1] << 8
        values[2 * contexts + number] = table[outputs_at + (value >> shift)]
    return tree_at


# Where the trees end, given where their number is; or 0 if a walk could leave them or use an undeclared feature.
def trees_end(table: bytes, at: int, contexts: int) -> int:
    declared = table[HEADER_BYTES : at - 1]
    try:
        trees, at = table[at], at + 1 + _SHARES
        for _ in range(trees):
            ends = [at + 2 + (table[at] | table[at + 1] << 8)]
            at += 2
            while ends:
                if table[at] != LEAF:
                    if table[at : at + 1] not in declared:
                        return 0
                    ends.append(at + SPLIT_BYTES + (table[at + 2] | table[at + 3] << 8))
                    at += SPLIT_BYTES
                    continue
                numbers = [table[at + 2 + 2 * pair] for pair in range(table[at + 1])]
                at += 2 + 2 * len(numbers)
                if at != ends.pop() or numbers != sorted(set(numbers)) or (numbers and numbers[-1] >= contexts):
                    return 0
    except IndexError:
        return 0
    return at if trees else 0

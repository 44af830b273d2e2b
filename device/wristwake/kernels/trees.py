"""Walks a forest of complete trees.

forest[0] is trees << 4 | depth. The trees share one heap: the roots are nodes trees .. 2 * trees - 1, and node n has
children 2n and 2n + 1. A node is threshold << 5 | feature, and features are stored as value << 5, so one subtraction
tests value > threshold. Leaves follow the nodes, a byte each, offset by 128. No node can point outside the arrays.
"""

from shared_spec.portable import const, micropython, ptr16, ptr32

FEATURE_SLOTS = const(32)
FEATURE_SHIFT = const(5)
LEAF_OFFSET = const(128)

_TREES_SHIFT = const(4)
_DEPTH_MASK = const(15)
_FEATURE_MASK = const(31)
_ABOVE = const(20)  # a node less its feature, shifted so far, is -1 if the value is above the threshold and else 0
_LEAF_MASK = const(255)
_LEAF_SHIFT = const(3)  # from a leaf's byte to its bit


# Viper keeps only a function's first two locals in registers, so those are the working values.
# They come in as 0, 0 to walk every tree, as n, 0 to walk only the last n, and as 0, n to walk all but those.
@micropython.viper
def walk(node: int, test: int, forest: ptr16, features: ptr32) -> int:
    trees = int(forest[0]) >> _TREES_SHIFT
    depth = int(forest[0]) & _DEPTH_MASK
    first_leaf = trees << depth
    one_level = depth & 1
    two_levels = depth & 2
    first_root = trees + trees - node if node else trees
    root = trees + trees - test
    score = (first_root - root) * LEAF_OFFSET
    while root - first_root:
        node = root - 1
        root = node
        # A turn of a loop costs half as much as a level, so take the levels one, two and then four at a time.
        if one_level:
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
        if two_levels:
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
        while node < first_leaf:
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
            test = int(forest[node])
            node = node - ((test - features[test & _FEATURE_MASK]) >> _ABOVE) + node
        test = (node + first_leaf) >> 1  # borrowed, for the halfword that holds the leaf
        score = ((forest[test] >> ((node & 1) << _LEAF_SHIFT)) & _LEAF_MASK) + score
    return score

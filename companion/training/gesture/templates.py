"""Makes a gesture's templates: one for each way in which its examples were made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from companion.parts.gesture.table import Frames, Template
from companion.training.gesture.aligning import FARTHEST, Steps, align, distances
from companion.training.gesture.everyday import load_everyday
from companion.training.gesture.examples import Example
from wristwake.gesture_table import MAX_STEPS, WHOLE_WEIGHT
from wristwake.kernels.gesture import CHANGE, POSE

# Distances are between frames, in the units of the table's curves. A template's limit is the mean that it allows.
_SHARED_LIMIT = 74  # for several people's gesture. With more, over a tenth of other deliberate movements match
_OWN_LIMITS = (44, 61)  # for one person's
_LIMIT_SPREADS = 1.8
_FLOOR_SPREADS = 1.15
_SAME_WAY = 50
_REPETITION = 46
_COVERED_SHARE = 0.75  # of several people's examples, within the limit
_EDGE_STEPS = 2
_EDGE_WEIGHT = 5
_SMALL_TRAVEL = 70  # of the pose
_BRISK_SHAKING = 160
_SMALL_WEIGHT = 3
_REACH_LIMITS = 1.35
_DISAGREEMENT = 4  # how much an anchor's worst example counts against it
_MOST_EXAMPLES = 60


@dataclass(frozen=True)
class Way:
    """One way of making a gesture."""

    template: Template
    floor: int  # with a lower limit, its own examples would be missed


def learn_ways(examples: Sequence[Example], most: int) -> tuple[list[Way], list[Example]]:
    """At most so many, and the examples that are like no other and were left out."""
    examples = [examples[int(at)] for at in np.linspace(0, len(examples) - 1, min(len(examples), _MOST_EXAMPLES))]
    groupings, strays = _group(examples, most)
    if not is_shared(examples):
        return [_learn_way(group, False) for group in groupings[-1]], strays
    # Several people's templates are wide, and each keeps the watch busy: have no more than the examples need.
    for groups in groupings:
        ways = [_learn_way(group, True) for group in groups]
        views = [each.views[0] for group in groups for each in group]
        if np.mean(_nearest([way.template.frames for way in ways], views) < _SHARED_LIMIT) >= _COVERED_SHARE:
            break
    return ways, strays


def are_repetitions(stretches: Sequence[Frames], examples: Sequence[Example]) -> NDArray[np.bool_]:
    """Whether each is as near to one of the examples as a person's own next one would be."""
    few = examples[:: len(examples) // _MOST_EXAMPLES + 1]
    return _nearest([each.frames for each in few], stretches) < _REPETITION if stretches else np.zeros(0, bool)


def _nearest(patterns: Sequence[Frames], stretches: Sequence[Frames]) -> NDArray[np.float64]:
    return np.asarray(_apart(patterns, stretches).min(axis=0))


def _apart(patterns: Sequence[Frames], stretches: Sequence[Frames]) -> NDArray[np.float64]:
    frames, lengths = np.concatenate(stretches), [len(each) for each in stretches]
    return np.array([align(each, _pose_weights(each), frames, lengths)[0] for each in patterns])


def is_shared(examples: Sequence[Example]) -> bool:
    return len({each.person for each in examples}) > 1


def _group(examples: Sequence[Example], most: int) -> tuple[list[list[list[Example]]], list[Example]]:
    """The examples in one group, in two, and so on while the groups differ; and those that fit none."""
    if len(examples) == 1:
        return [[list(examples)]], []
    apart = _apart([each.frames for each in examples], [each.views[0] for each in examples])
    apart = (apart + apart.T) / 2
    np.fill_diagonal(apart, np.inf)
    nearest = apart.min(axis=1)
    stray = nearest > max(2 * np.median(nearest), _SHARED_LIMIT)
    kept = np.flatnonzero(~stray)
    tree = linkage(apart[np.ix_(kept, kept)][np.triu_indices(len(kept), 1)], "ward")
    groupings = []
    for count in range(min(fcluster(tree, _SAME_WAY, "distance").max(), most)):
        numbers = fcluster(tree, count + 1, "maxclust")
        groups = [[examples[at] for at in kept[numbers == number]] for number in np.unique(numbers)]
        groupings.append(sorted(groups, key=len, reverse=True))
    return groupings, [examples[at] for at in np.flatnonzero(stray).tolist()]


def _pose_weights(steps: Steps | Frames) -> NDArray[np.uint8]:
    """Where the arm comes from and goes back to counts for little, as does the pose of a brisk one on the spot."""
    travel = np.linalg.norm(steps[:, POSE:] - steps[0, POSE:].astype(float), axis=1).max()
    if travel < _SMALL_TRAVEL and steps[:, :CHANGE].sum(axis=1).max() > _BRISK_SHAKING:
        return np.full(len(steps), _SMALL_WEIGHT, np.uint8)
    weights = np.full(len(steps), _EDGE_WEIGHT, np.uint8)
    weights[_EDGE_STEPS:-_EDGE_STEPS] = WHOLE_WEIGHT
    return weights


def _learn_way(examples: Sequence[Example], several_people: bool) -> Way:
    count = min(round(np.median([len(each.frames) for each in examples])), MAX_STEPS)
    middling = min(examples, key=lambda each: abs(len(each.frames) - count)).frames
    steps: Steps = middling[np.linspace(0, len(middling) - 1, count).round().astype(int)].astype(float)
    weights, views = _pose_weights(steps), [view for each in examples for view in each.views]
    for _ in range(4):
        costs, ends = align(steps, weights, np.concatenate(views), [len(view) for view in views])
        met = np.where(costs[:, None, None] == FARTHEST, steps, ends.mean(axis=2))
        steps = np.mean(met, axis=0)
    # An example is nearer to a mean that it is part of than the next one will be.
    members = len(examples)
    spread = np.mean(costs) * np.sqrt((members + 1) / (members - 1)) if members > 1 else _OWN_LIMITS[0]
    limit = _SHARED_LIMIT if several_people else round(np.clip(_LIMIT_SPREADS * spread, *_OWN_LIMITS))
    anchors = _anchors(steps, weights, met, _REACH_LIMITS * limit)
    template = Template(examples[0].name, np.rint(steps).astype(np.uint8), weights, 0, anchors, 0)
    floor = round(_FLOOR_SPREADS * spread) if members > 1 else _OWN_LIMITS[0]
    return Way(with_limit(template, limit), min(floor, limit))


def with_limit(template: Template, limit: float) -> Template:
    reach = _REACH_LIMITS * (limit + (template.check.leeway if template.check else 0))
    return replace(template, limit=min(round(limit), 180), reach=min(round(reach), 255))


def _anchors(steps: Steps, weights: NDArray[np.uint8], met: NDArray[np.float64], reach: float) -> tuple[int, int]:
    """Two steps, well apart, that everyday motion is seldom near and that the examples agree on."""
    everyday = load_everyday()
    near = 1 / (1 + np.exp((distances(steps, weights, everyday.means) - reach) / 8))
    disagreement = np.linalg.norm(met - steps, axis=2).max(axis=0)
    costs = np.log(near @ everyday.shares + 1e-4) + _DISAGREEMENT * disagreement / reach
    first, second = np.triu_indices(len(steps), max(len(steps) // 4, 2))
    best = np.argmin(costs[first] + costs[second])
    return int(first[best]), int(second[best])

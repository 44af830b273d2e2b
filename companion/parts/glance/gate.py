"""The poses in which a glance model asks its trees, and those in which it keeps the screen lit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shared_spec.frame import RANGE_MG
from wristwake.kernels.glance import GATE_HALFWORDS, IN_VIEW, POSE_OFFSET, STAYS_LIT, TAUGHT, ZONE_HALFWORDS

Bounds = tuple[int, int]

ANY: Bounds = (-RANGE_MG, RANGE_MG)


@dataclass(frozen=True)
class Zone:
    """A box of poses, with its bounds."""

    x_mg: Bounds = ANY
    y_mg: Bounds = ANY
    z_mg: Bounds = ANY

    def holds(self, poses_mg: NDArray[Any]) -> NDArray[np.bool_]:
        lows, highs = np.transpose([self.x_mg, self.y_mg, self.z_mg])
        return np.all((poses_mg >= lows) & (poses_mg <= highs), axis=-1)

    @classmethod
    def around(cls, poses_mg: NDArray[Any], margin_mg: int) -> "Zone":
        bounds = np.column_stack([poses_mg.min(axis=0) - margin_mg, poses_mg.max(axis=0) + margin_mg])
        return cls(*map(tuple, bounds.clip(*ANY).astype(int).tolist()))


def in_any(zones: Sequence[Zone], poses_mg: NDArray[Any]) -> NDArray[np.bool_]:
    return np.logical_or.reduce([np.zeros(poses_mg.shape[:-1], bool), *(zone.holds(poses_mg) for zone in zones)])


@dataclass(frozen=True)
class Gate:
    in_view: tuple[Zone, ...] = ()
    stays_lit: tuple[Zone, ...] = ()
    taught: tuple[Zone, ...] = ()  # in view too; where no zone of `in_view` holds the pose, the taught trees judge
    taught_trees: int = 0  # the forest's last
    least_change_mg: int = 400  # of the pose, within 1.1 s
    turned_back_mg: int = 300  # a fall in Y that ends a look
    turned_sixteenths: int = 10  # the tangent of a turn that does
    flick_samples: int = 24

    def encode(self) -> list[int]:
        halfwords = [self.least_change_mg, self.turned_back_mg, self.turned_sixteenths, self.flick_samples]
        opening = len(self.in_view) + len(self.taught)
        halfwords += [self.taught_trees, opening, opening + len(self.stays_lit)]
        for kind, zones in (IN_VIEW, self.in_view), (TAUGHT, self.taught), (STAYS_LIT, self.stays_lit):
            for zone in zones:
                halfwords += [kind, *(bound + POSE_OFFSET for bound in (*zone.x_mg, *zone.y_mg, *zone.z_mg))]
        return halfwords

    @classmethod
    def decode(cls, halfwords: Sequence[int]) -> "Gate":
        zones: dict[int, tuple[Zone, ...]] = {IN_VIEW: (), STAYS_LIT: (), TAUGHT: ()}
        for kind, *bounds in np.reshape(halfwords[GATE_HALFWORDS:], (-1, ZONE_HALFWORDS)).tolist():
            zones[kind] += (Zone(*map(tuple, (np.reshape(bounds, (3, 2)) - POSE_OFFSET).tolist())),)
        change, turned_back, turned, flick, trees = halfwords[:5]
        return cls(zones[IN_VIEW], zones[STAYS_LIT], zones[TAUGHT], trees, change, turned_back, turned, flick)


def _upright_or_lying(level_mg: int, steep_mg: int, least_y_mg: int, facing_mg: int) -> tuple[Zone, ...]:
    """Face up or towards the wearer, on a forearm near level; or face down over someone lying, on a steeper one."""
    level, steep, rolled = (-level_mg, level_mg), (-steep_mg, steep_mg), (least_y_mg, RANGE_MG)
    return (
        Zone(level, rolled, (facing_mg, RANGE_MG)),
        Zone(level, (facing_mg, RANGE_MG)),
        Zone(steep, rolled, (-RANGE_MG, 450 - facing_mg)),
    )


GENERAL_GATE = Gate(_upright_or_lying(630, 760, -230, 450), _upright_or_lying(700, 860, -280, 300))

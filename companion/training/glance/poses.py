"""Widens a gate to the poses in which one wearer looks."""

from dataclasses import replace

import numpy as np

from companion.parts.glance.gate import Gate, Zone, in_any
from companion.wearer.arm import Motion
from wristwake.glance_table import MAX_ZONES

LEAST_LOOKS_A_POSE = 3  # fewer may be slips of the label or the button

_NEAR_EDGE_MG = 80
_SAME_POSE_MG = 450
_VIEW_MARGIN_MG = 170
_LIT_MARGIN_MG = 320


def widened(gate: Gate, poses_mg: Motion) -> Gate:
    """With a taught zone round each group of poses that lie outside its view, or at the edge; the largest first."""
    nudges_mg = _NEAR_EDGE_MG * np.vstack([np.eye(3), -np.eye(3)])
    left = poses_mg[~in_any(gate.in_view, poses_mg[:, None] + nudges_mg).all(axis=1)]
    while len(left) and len(gate.in_view + gate.taught + gate.stays_lit) + 2 <= MAX_ZONES:
        centres = left[:: 1 + len(left) // 500]
        near = np.linalg.norm(centres[:, None] - left, axis=2) < _SAME_POSE_MG
        group = near[np.argmax(near.sum(axis=1))]
        if group.sum() < LEAST_LOOKS_A_POSE:
            break
        view, lit = (Zone.around(left[group], margin_mg) for margin_mg in (_VIEW_MARGIN_MG, _LIT_MARGIN_MG))
        gate = replace(gate, taught=(*gate.taught, view), stays_lit=(*gate.stays_lit, lit))
        left = left[~view.holds(left)]
    return gate

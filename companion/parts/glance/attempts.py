"""Tells the wrist's movements apart, and notes how far each got with the glance kernels. It decides nothing.

`note` reads their state after each score, and at least once a batch. `replay` compiles it with them, and `live` gives
it the words that a watch sends.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wristwake.kernels.glance import (
    CHANGE_MG,
    IN_VIEW,
    LIT_SAMPLES,
    POSE,
    POSE_OFFSET,
    SCORE,
    TAUGHT,
    THRESHOLD,
    ZONE,
)

# The kinds of attempt.
LIT, SCORED, OUT_OF_VIEW, TOO_LITTLE_TURN = range(4)
# An attempt's row: its kind, its sample, the state's score and threshold, the change of pose, and X, Y and Z in mg.
KIND, AT, ITS_SCORE, ITS_THRESHOLD, TURN_MG, POSE_MG = range(6)
ROW_WORDS = 8

_HOLD_WITHIN_MG = 250  # distances are summed over the axes, as the gate's are
_HOLD_SAMPLES = 20
_SHUT_SAMPLES = 8  # a gate that opens again sooner is the same attempt
_PASSING_SAMPLES = 8  # a face that is in view for less only swings through it, on its way to another pose
_AFTERMATH_SAMPLES = 40  # a pose reached so soon after light or a score is part of that movement
_LOOK_SAMPLES = 125  # to leave the view so soon after coming into it is to lower the arm
_LONG_AGO = -1000

# What `note` remembers.
_WAS_LIT, _LIT_AT, _OPENED_AT, _SCORED_AT, _POSE_AT, _READINGS, _HELD, _MOST_CHANGE_MG, _VIEW_AT, _HAS_HELD = range(10)
_POSE_SUM, _LAST_HELD = 10, 13  # X, Y and Z each
_BEST = 16  # the row of the best score since the gate opened
_BEST_SCORE, _BEST_THRESHOLD = _BEST + ITS_SCORE, _BEST + ITS_THRESHOLD
_MEMORY_WORDS = _BEST + ROW_WORDS


def new_memory() -> NDArray[np.int64]:
    memory = np.zeros(_MEMORY_WORDS, np.int64)
    memory[_LIT_AT] = memory[_SCORED_AT] = memory[_VIEW_AT] = _LONG_AGO
    return memory


def in_view(state: Any) -> bool:
    return bool(state[ZONE] & (IN_VIEW | TAUGHT))


def note(memory: Any, state: Any, least_change_mg: int, at: int, rows: Any, count: int) -> int:
    """Adds up to two rows after the first `count`, and returns their number. SCORE must be 0 unless it is new."""
    if state[LIT_SAMPLES]:
        if not memory[_WAS_LIT]:
            _fill(rows[count], LIT, at, state)
            count += 1
            memory[_BEST_SCORE] = 0
        memory[_LIT_AT] = at
    elif state[SCORE]:
        if not memory[_BEST_SCORE] or state[SCORE] - state[THRESHOLD] > memory[_BEST_SCORE] - memory[_BEST_THRESHOLD]:
            _fill(memory[_BEST:], SCORED, at, state)
        if at - memory[_SCORED_AT] > _SHUT_SAMPLES:
            memory[_OPENED_AT] = at
        memory[_SCORED_AT] = at
    elif memory[_BEST_SCORE] and at - memory[_SCORED_AT] >= _SHUT_SAMPLES:
        if not in_view(state) and memory[_SCORED_AT] - memory[_OPENED_AT] < _PASSING_SAMPLES:
            memory[_BEST_SCORE] = 0
        count = finish(memory, rows, count)
    memory[_WAS_LIT] = state[LIT_SAMPLES]
    if _has_come_to_rest(memory, state, at):
        count = _note_rest(memory, state, least_change_mg, rows, count)
    return count


def finish(memory: Any, rows: Any, count: int) -> int:
    """Adds the attempt that is under way, if there is one."""
    if not memory[_BEST_SCORE]:
        return count
    for word in range(ROW_WORDS):
        rows[count, word] = memory[_BEST + word]
    memory[_BEST_SCORE] = 0
    return count + 1


def _fill(row: Any, kind: int, at: int, state: Any) -> None:
    row[KIND], row[AT], row[TURN_MG] = kind, at, state[CHANGE_MG]
    row[ITS_SCORE], row[ITS_THRESHOLD] = state[SCORE], state[THRESHOLD]
    for axis in range(3):
        row[POSE_MG + axis] = state[POSE + axis] - POSE_OFFSET


def _has_come_to_rest(memory: Any, state: Any, at: int) -> bool:
    """True once for each pose that is held."""
    readings, away = memory[_READINGS], 0
    for axis in range(3):
        away += abs(state[POSE + axis] * readings - memory[_POSE_SUM + axis])
    if away >= _HOLD_WITHIN_MG * readings:
        if memory[_HELD]:
            memory[_MOST_CHANGE_MG] = 0
        memory[_POSE_AT], memory[_READINGS], memory[_HELD] = at, 0, 0
        memory[_POSE_SUM] = memory[_POSE_SUM + 1] = memory[_POSE_SUM + 2] = 0
    if memory[_HELD]:
        return False
    memory[_READINGS] += 1
    for axis in range(3):
        memory[_POSE_SUM + axis] += state[POSE + axis]
    if in_view(state):
        memory[_MOST_CHANGE_MG] = max(memory[_MOST_CHANGE_MG], state[CHANGE_MG])
    memory[_HELD] = at - memory[_POSE_AT] >= _HOLD_SAMPLES
    return bool(memory[_HELD])


def _note_rest(memory: Any, state: Any, least_change_mg: int, rows: Any, count: int) -> int:
    """The wrist holds a new pose. If the gate kept the trees from being asked about it, that is an attempt."""
    row, since, moved_mg = rows[count], memory[_POSE_AT] - _AFTERMATH_SAMPLES, 0
    for axis in range(3):
        pose = memory[_POSE_SUM + axis] // memory[_READINGS]
        moved_mg += abs(pose - memory[_LAST_HELD + axis])
        memory[_LAST_HELD + axis] = pose
        row[POSE_MG + axis] = pose - POSE_OFFSET
    row[AT], row[ITS_SCORE], row[ITS_THRESHOLD] = memory[_POSE_AT], 0, state[THRESHOLD]
    if in_view(state):
        row[KIND], row[TURN_MG] = TOO_LITTLE_TURN, memory[_MOST_CHANGE_MG]
        blocked = moved_mg >= _HOLD_WITHIN_MG and row[TURN_MG] < least_change_mg and memory[_SCORED_AT] < since
    else:
        row[KIND], row[TURN_MG] = OUT_OF_VIEW, moved_mg
        blocked = moved_mg >= least_change_mg and memory[_POSE_AT] - memory[_VIEW_AT] > _LOOK_SAMPLES
    blocked = blocked and memory[_HAS_HELD] > 0 and memory[_LIT_AT] < since
    memory[_VIEW_AT], memory[_HAS_HELD] = memory[_POSE_AT] if in_view(state) else _LONG_AGO, 1
    return count + 1 if blocked else count

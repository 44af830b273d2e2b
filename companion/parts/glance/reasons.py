"""Why the screen lit or stayed dark, in the words that `replay`, `show`, `label` and `live` all use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from companion.parts.glance import attempts
from companion.wording import counted
from shared_spec.frame import ONE_G_MG
from wristwake.kernels.glance import NEVER_POINTS, SCORE_OFFSET

Outcome = Literal["wake", "near miss", "rejected", "blocked"]
# The ways to stay dark, each with its list and its count in `replay --json`.
DARK: dict[Outcome, tuple[str, str]] = {
    "near miss": ("near_misses", "near_miss_count"),
    "rejected": ("rejected", "rejected_count"),
    "blocked": ("blocked", "blocked_count"),
}
NEAR_POINTS = 64  # about what 20 steps of sensitivity make up

OUT_OF_VIEW = "out of view"
TOO_LITTLE_TURN = "too little turn"
QUIET_HOURS = "quiet hours"
FLICK = "flick"
BUTTON = "button"
BY_GESTURE = "gesture"

_AT_A_LOOK_S = 1.5


@dataclass(frozen=True)
class Decision:
    """The trees turned down a near miss narrowly, and a rejected movement clearly. A blocked one was not up to them."""

    outcome: Outcome
    at_s: float
    reason: str
    score: int | None  # None if the trees were not asked
    threshold: int | None  # None while no score would do
    pose_mg: tuple[int, int, int]
    turn_mg: int
    least_turn_mg: int

    @classmethod
    def of(cls, row: Sequence[int], at_s: float, least_turn_mg: int) -> Self:
        """From a row of `attempts.note`."""
        kind, _, score_word, threshold_word, turn_mg, x_mg, y_mg, z_mg = row
        score, threshold = points(score_word), points(threshold_word)
        margin = score_word - threshold_word
        outcome: Outcome
        if kind == attempts.LIT:
            outcome, reason = "wake", f"{counted(margin, 'point')} over" if margin > 0 else FLICK
        elif kind != attempts.SCORED:
            outcome, reason = "blocked", OUT_OF_VIEW if kind == attempts.OUT_OF_VIEW else TOO_LITTLE_TURN
        elif threshold is None:
            outcome, reason = "blocked", QUIET_HOURS
        else:
            outcome = "near miss" if -margin <= NEAR_POINTS else "rejected"
            reason = f"{counted(-margin, 'point')} short" if margin else "level with the threshold"
        return cls(outcome, round(at_s, 3), reason, score, threshold, (x_mg, y_mg, z_mg), turn_mg, least_turn_mg)

    def as_json(self) -> dict[str, Any]:
        return {
            "reason": self.reason,
            "score": self.score,
            "threshold": self.threshold,
            "pose_g": [each / ONE_G_MG for each in self.pose_mg],
            "turn_g": self.turn_mg / ONE_G_MG,
            "least_turn_g": self.least_turn_mg / ONE_G_MG,
        }


@dataclass(frozen=True)
class Attempts:
    """A recording's rows from `attempts.note`. A day has thousands, so only those asked for are put into words."""

    rows: NDArray[np.int32]
    times_s: NDArray[np.float64]
    least_turn_mg: int

    def wakes(self, lit_at_s: NDArray[np.float64]) -> list[Decision]:
        """What lit the screen at each of these moments, which are the ends of batches."""
        lit = np.flatnonzero(self.rows[:, attempts.KIND] == attempts.LIT)
        return self._decisions(lit[np.searchsorted(self.times_s[lit], lit_at_s, "right") - 1])

    def dark(self, outcome: Outcome, most: int | None, looks_s: Sequence[float]) -> tuple[list[Decision], int]:
        """Up to `most` in order of time, and how many there are. Those at a look are kept first, then the nearest."""
        scored = self.rows[:, attempts.KIND] == attempts.SCORED
        short = scored * (self.rows[:, attempts.ITS_THRESHOLD] - self.rows[:, attempts.ITS_SCORE])
        if outcome == "blocked":
            found = np.flatnonzero(~scored & (self.rows[:, attempts.KIND] != attempts.LIT))
        else:
            found = np.flatnonzero(scored & ((short <= NEAR_POINTS) == (outcome == "near miss")))
        at_s, starts_s = self.times_s[found], np.sort(looks_s)
        elsewhere = np.searchsorted(starts_s, at_s - _AT_A_LOOK_S) == np.searchsorted(starts_s, at_s + _AT_A_LOOK_S)
        return self._decisions(np.sort(found[np.lexsort((short[found], elsewhere))[:most]])), len(found)

    def _decisions(self, chosen: NDArray[np.intp]) -> list[Decision]:
        pairs = zip(self.rows[chosen].tolist(), self.times_s[chosen].tolist(), strict=True)
        return [Decision.of(row, at_s, self.least_turn_mg) for row, at_s in pairs]


def points(word: int) -> int | None:
    """A score or threshold in the kernels' state; None where there is none."""
    return word - SCORE_OFFSET if 0 < word < NEVER_POINTS else None


def explain(decision: dict[str, Any]) -> str:
    """The reason in `Decision.as_json`, with the figures behind it."""
    reason = str(decision["reason"])
    if reason == OUT_OF_VIEW:
        return f"{reason} ({pose_in_words(decision['pose_g'])})"
    if reason == TOO_LITTLE_TURN:
        return f"{reason} ({decision['turn_g']:.2f} g of {decision['least_turn_g']:.2f} g)"
    figures = [f"{name} {decision[name]}" for name in ("score", "threshold") if decision[name] is not None]
    return reason if decision["score"] is None else f"{reason} ({', '.join(figures)})"


def pose_in_words(pose_g: Sequence[float]) -> str:
    return ", ".join(f"{axis} {value:+.2f}" for axis, value in zip("XYZ", pose_g, strict=True)) + " g"

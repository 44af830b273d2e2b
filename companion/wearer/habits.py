"""One simulated person's way of looking."""

from dataclasses import replace

import numpy as np

from companion.recordings.recording import Samples
from companion.wearer.arm import LYING, Graft, Style, draw_style, graft


class Looker:
    """Someone with habits of their own. An `unusual` one looks in a way that few people do."""

    def __init__(self, seed: int = 0, wrist: str = "left", unusual: bool = False) -> None:
        self.name = f"wearer-{seed}"
        self.wrist = wrist
        self._rng = rng = np.random.default_rng(seed)
        self._build = rng.uniform(0.9, 1.1)
        self._tilt_deg, self._pitch_deg = rng.uniform(22, 48), rng.normal(0, 4)
        self._raise_s, self._tremor_mg = rng.uniform(0.5, 0.9), rng.uniform(5, 18)
        if unusual:
            # A hand held high or low, a face barely turned, and on top of that a slow or a shaky arm.
            self._pitch_deg = rng.choice([-1, 1]) * rng.uniform(22, 32)
            self._tilt_deg = rng.uniform(0, 30)
            self._raise_s, self._tremor_mg = (1.5, 15.0) if rng.uniform() < 0.5 else (0.7, 55.0)

    def look_over(self, background_mg: Samples, at: int, posture: str, hold_s: float = 2.5) -> Graft | None:
        """This wearer's look in someone's real motion; None where no look can start from the pose at sample `at`."""
        return graft(background_mg.astype(float), at, self._style(posture, hold_s), self.wrist, self._rng)

    def _style(self, posture: str, hold_s: float) -> Style:
        rng = self._rng
        style = draw_style(rng, posture, hold_s)
        style = replace(style, raise_s=self._raise_s * rng.uniform(0.8, 1.2), tremor_mg=self._tremor_mg)
        if posture in LYING:
            return style
        return replace(style, tilt_deg=self._tilt_deg + rng.normal(0, 5), pitch_deg=self._pitch_deg + rng.normal(0, 3))

"""The simulated wearer, answering `record`'s cues on a virtual watch."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from companion.recordings.recording import Samples
from companion.virtual.wearer import Wearer
from shared_spec.frame import RATE_HZ

_REACTION_S = 0.3
_USUAL_RAISE_S = 0.7
_SETTLE_S = 2.0
_PIECE_SAMPLES = 10 * RATE_HZ


class Stage(Protocol):
    def play(self, accel_mg: Samples, /) -> object: ...


class Actor:
    def __init__(self, watch: Stage, wearer: Wearer) -> None:
        self._watch, self._wearer = watch, wearer
        self.name = wearer.name
        self._scenario = ""
        self._planned: Samples = np.empty((0, 3), np.int16)

    def prepare(self, scenario: str) -> None:
        """Get into position, before the recording starts."""
        self._scenario = scenario
        for _ in self.act(_SETTLE_S):
            pass

    def look(self, lower_cue_in_s: float) -> None:
        """Plan to raise the arm a moment from now, and to lower it a moment after the next cue."""
        reaction = self._wearer.activity(self._scenario, _REACTION_S)
        motion, _ = self._wearer.look(self._scenario, lower_cue_in_s - _USUAL_RAISE_S)
        self._planned = np.concatenate([self._planned, reaction, motion])

    def act(self, seconds: float) -> Iterator[None]:
        """Play what is planned, then the activity. Yields between pieces, so that the caller can keep reading."""
        count = round(seconds * RATE_HZ)
        for done in range(0, count, _PIECE_SAMPLES):
            length = min(_PIECE_SAMPLES, count - done)
            piece, self._planned = self._planned[:length], self._planned[length:]
            rest = self._wearer.activity(self._scenario, (length - len(piece)) / RATE_HZ)
            self._watch.play(np.concatenate([piece, rest]))
            yield

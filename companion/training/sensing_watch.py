"""Trains the sensing policy for the watch's own sensors."""

from collections.abc import Sequence

from companion.models import Model
from companion.recordings.recording import Recording
from companion.training.sensing import SensingLearner


def train_sensing(recordings: Sequence[Recording], current: Model | None = None) -> Model:
    """Refines the shipped policy, and compares it with `current` (default: shipped) on records that it has not seen."""
    return SensingLearner().train(recordings, current)

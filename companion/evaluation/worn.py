"""A whole model at work on a recording. `replay` and `evaluate` both decide through this, so that they agree."""

from collections.abc import Sequence

import numpy as np

from companion.evaluation.energy import Usage, gesture_usage, our_usage
from companion.evaluation.scoring import TIMEOUT_S
from companion.evaluation.sensing.replay import deep_sleeps, gyro_schedule
from companion.models import Model
from companion.parts.behaviour import Habits
from companion.parts.context.features import WINDOW_S
from companion.parts.glance.detect import Detection, detect
from companion.parts.glance.quiet import with_quiet_hours
from companion.parts.sensing.schedule import follow_as_worn
from companion.recordings.recording import Recording
from shared_spec.model_file import CONTEXT, GESTURE, GLANCE, SENSING
from wristwake.kernels.network import USES_GYRO


class Worn:
    """Sensing says what the context sees, and the context sets glance's batches, strictness and time-out."""

    def __init__(self, recording: Recording, model: Model) -> None:
        self.recording, self.model = recording, model
        context, sensing = model.tables[CONTEXT], model.tables[SENSING]
        uses_gyro = recording.gyro is not None and context[1] & USES_GYRO
        self._gyro_on = gyro_schedule(recording, sensing) if uses_gyro else False
        self.timeline, self._sensor_mas = follow_as_worn(recording, context, sensing, self._gyro_on)
        self.contexts = self.timeline.changes()

    def detect(
        self,
        sensitivity: int = 50,
        timeout_s: float = TIMEOUT_S,
        explained: bool = False,
        quiet_hours: str = "off",
        lights_s: Sequence[float] = (),
    ) -> Detection:
        habits = with_quiet_hours(Habits.of(self.model).schedule(self.contexts, timeout_s), self.recording, quiet_hours)
        table, steady_s = self.model.tables[GLANCE], self.timeline.steady_s()
        return detect(self.recording, table, sensitivity, timeout_s, explained, habits, steady_s, lights_s)

    def usage(self, detection: Detection, built_in: bool = False) -> Usage:
        """The watch always listens for taught gestures, and for the `built_in` ones only if asked to."""
        gyroscope_s = WINDOW_S * float(np.sum(self._gyro_on))
        asleep_s = float(np.diff(deep_sleeps(self.recording, self.timeline)).sum())
        usage = our_usage(self.recording, detection, gyroscope_s, asleep_s, self.timeline)
        usage += gesture_usage(usage.drained_samples, bool(self.model.tables.get(GESTURE)), built_in)
        return usage + Usage(sensor_mas=self._sensor_mas)

"""The glance detector. It needs only samples, so it also works alone, behind any IMU driver."""

from array import array
from binascii import crc32

from shared_spec import model_file
from shared_spec.frame import SAMPLE_MS
from shared_spec.portable import const
from wristwake.kernels import glance as kernel
from wristwake.kernels.detector import judge
from wristwake.kernels.glance import LOWERED as LOWERED
from wristwake.kernels.glance import RAISED as RAISED
from wristwake.kernels.glance import TIMED_OUT as TIMED_OUT
from wristwake.kernels.trees import FEATURE_SLOTS

POINTS_PER_SENSITIVITY = const(3)  # 32 points multiply the odds of a look by e


class Glance:
    """Decides when the screen should be lit, from samples in mg at 25 Hz. Time is counted in samples."""

    def __init__(self, table: "bytes | memoryview | None" = None) -> None:
        self.state = array("i", bytes(4 * kernel.STATE_WORDS))
        self.features = array("i", bytes(4 * FEATURE_SLOTS))
        self._sample = array("h", bytes(6))
        self._margin = self._strictness = self._timeout_ms = self._habit_points = self._habit_ms = 0
        self.state[kernel.BATCH_SAMPLES] = kernel.STRIDE
        if table is None:
            from wristwake.shipped import shipped_table

            table = shipped_table(model_file.GLANCE)
        self.load(table)
        self.configure()

    # Raises ModelError, and keeps the table in use, if the new one is not valid.
    def load(self, table: "bytes | memoryview") -> None:
        from wristwake.glance_table import parse_table

        self._threshold, self.specs, self.forest = parse_table(table)
        self.crc32 = crc32(table)
        self.set_strictness(self._strictness)

    # Sensitivity runs from 0 (fewest wakes) to 100. While not enabled, only light() turns the screen on.
    def configure(self, sensitivity: int = 50, timeout_ms: int = 5000, enabled: bool = True) -> None:
        self._timeout_ms = timeout_ms
        self._margin = (50 - sensitivity) * POINTS_PER_SENSITIVITY if enabled else kernel.NEVER_POINTS
        self.set_strictness(self._strictness)

    # Raises the threshold by so many points, for as long as a context calls for it.
    def set_strictness(self, points: int) -> None:
        self._strictness = points
        points += self._margin + self._habit_points
        self.bias_points = min(points, 0x7FFF)  # the most, while not enabled
        self.state[kernel.THRESHOLD] = kernel.SCORE_OFFSET + self._threshold + points
        self.state[kernel.TIMEOUT_SAMPLES] = max((self._timeout_ms + self._habit_ms) // SAMPLE_MS, 1)

    # What the wearer's habits in this context add to the threshold and the time-out.
    def set_habit(self, points: int, longer_ms: int) -> None:
        self._habit_points, self._habit_ms = points, longer_ms
        self.set_strictness(self._strictness)

    # Returns RAISED, LOWERED or TIMED_OUT when the screen should change, else 0.
    def feed(self, x_mg: int, y_mg: int, z_mg: int) -> int:
        sample = self._sample
        sample[0] = x_mg
        sample[1] = y_mg
        sample[2] = z_mg
        return self.feed_batch(sample, 1)

    # As feed(), for `count` samples of x, y, z in an array("h"). Returns the last change.
    def feed_batch(self, samples: "array[int]", count: int) -> int:
        if 3 * count > len(samples):
            raise ValueError("count exceeds the samples given")
        return judge(self.state, self.specs, self.forest, self.features, samples, count)

    def light(self) -> None:
        kernel.light(self.state, 0)

    def darken(self) -> None:
        self.state[kernel.LIT_SAMPLES] = self.state[kernel.ARMED_SAMPLES] = 0

    # Call after a gap in the samples, so that the jump across it is not taken for a movement.
    def restart(self) -> None:
        self.state[kernel.PRIMED] = 0

    @property
    def lit(self) -> bool:
        return self.state[kernel.LIT_SAMPLES] > 0

    # How many samples the FIFO may gather before the next call without making a look late.
    @property
    def batch_samples(self) -> int:
        return self.state[kernel.BATCH_SAMPLES]

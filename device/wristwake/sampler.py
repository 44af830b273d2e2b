"""Keeps the motion sensor running, accounts for its gaps, and sizes its batches."""

from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.frame import COUNT_MASK, SAMPLE_MS
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels.glance import BATCH_SAMPLES, STILL_SAMPLES

if TYPE_CHECKING:
    from wristwake.drivers.imu import Imu
    from wristwake.glance import Glance
    from wristwake.screen import Screen

_SILENT_MS = const(2000)
_FROZEN_CHECKS = const(200)  # ten minutes, while idle
_DOZE_AFTER_SAMPLES = const(50)
_DOZE_SAMPLES = const(75)
_STIRRED_SAMPLES = const(24)
_STIRRED_BATCH = const(6)
_TURNING_BATCH = const(4)  # the detector asks for no more while a look may be starting
_ALERT_SAMPLES = const(125)


class Sampler:
    """Each `count` is the watch's, of all samples so far."""

    def __init__(self, imu: "Imu", glance: "Glance", screen: "Screen") -> None:
        self._imu, self._glance, self._screen = imu, glance, screen
        self._counted = self._last_reading = self._same_readings = 0
        self._stirred_at = -_ALERT_SAMPLES
        self._heard_at_ms = ticks_ms()

    # Returns why it did not start, or None.
    def start(self) -> "str | None":
        try:
            self._imu.start()
            return None
        except OSError as error:
            return "the motion sensor does not start: %s" % error
        finally:
            if not self._counted:  # later, the time that this took counts as a gap
                self._heard_at_ms = ticks_ms()

    # While the wrist is still, a sensor that wakes on motion may gather three seconds at a time.
    # Returns the count at which to be asked again: `again_at`, or sooner.
    def plan_batch(self, count: int, again_at: int, awake_ms: int) -> int:
        imu, state = self._imu, self._glance.state
        batch = state[BATCH_SAMPLES]
        if imu.can_doze:
            since_doze = count - self._stirred_at
            if batch <= _TURNING_BATCH and 0 <= since_doze < _ALERT_SAMPLES:
                self._screen.prepare()
            if 0 <= since_doze < _STIRRED_SAMPLES:
                batch = min(batch, _STIRRED_BATCH)
                again_at = min(again_at, self._stirred_at + _STIRRED_SAMPLES)
            elif state[STILL_SAMPLES] >= _DOZE_AFTER_SAMPLES and not (imu.gyro_on or awake_ms or self._screen.lit):
                imu.set_batch(_DOZE_SAMPLES, True)
                return 0  # whenever the doze ends
        imu.set_batch(batch)
        return again_at

    # Whether the sensor has fallen silent, or keeps giving one reading.
    def is_stuck(self, count: int, now_ms: int) -> bool:
        imu = self._imu
        new_samples = (count - self._counted) & COUNT_MASK
        if imu.dozing and new_samples < _DOZE_SAMPLES - 2:
            self._stirred_at = count  # motion that cuts a doze short may be a look's first sign
        if not new_samples:
            return ticks_diff(now_ms, self._heard_at_ms) >= _SILENT_MS
        self._counted = count
        self._heard_at_ms = now_ms
        samples = imu.samples
        reading = samples[0] + (samples[1] << 4) + (samples[2] << 8)
        self._same_readings = self._same_readings + 1 if reading == self._last_reading else 0
        self._last_reading = reading
        return self._same_readings == _FROZEN_CHECKS

    # How many samples a gap has cost, by the time that has passed.
    def lost_samples(self, count: int) -> int:
        now_ms = ticks_ms()
        lost = max(self._counted + ticks_diff(now_ms, self._heard_at_ms) // SAMPLE_MS - count, 1)
        self._counted = count + lost
        self._heard_at_ms = now_ms
        return lost

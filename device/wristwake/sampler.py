"""Keeps the motion sensor running, accounts for its gaps, and sizes its batches."""

from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec.frame import SAMPLE_MS
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels.glance import BATCH_SAMPLES, STILL_SAMPLES

if TYPE_CHECKING:
    from wristwake.watch import Watch

_COUNT_MASK = const(0x1FFFFFFF)
_SILENT_MS = const(2000)
_FROZEN_CHECKS = const(200)  # ten minutes, while idle
_DOZE_AFTER_SAMPLES = const(50)
_DOZE_SAMPLES = const(75)
_STIRRED_SAMPLES = const(24)
_STIRRED_BATCH = const(6)
_TURNING_BATCH = const(4)  # the detector asks for no more while a look may be starting
_ALERT_SAMPLES = const(125)


class Sampler:
    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self._counted = self._last_reading = self._same_readings = 0
        self._stirred_at = -_ALERT_SAMPLES
        self._heard_at_ms = ticks_ms()

    def start(self) -> None:
        watch = self.watch
        try:
            watch.imu.start()
            watch.problem = watch.board.problem
        except OSError as error:
            watch.problem = watch.board.problem or "the motion sensor does not start: %s" % error
        if not watch.sample_count:  # later, the time that this took counts as a gap
            self._heard_at_ms = ticks_ms()

    # While the wrist is still, a sensor that wakes on motion may gather three seconds at a time.
    def plan_batch(self) -> None:
        watch = self.watch
        imu, state = watch.imu, watch.glance.state
        batch = state[BATCH_SAMPLES]
        if imu.can_doze:
            since_doze = watch.sample_count - self._stirred_at
            if batch <= _TURNING_BATCH and 0 <= since_doze < _ALERT_SAMPLES:
                watch.screen.prepare()
            if 0 <= since_doze < _STIRRED_SAMPLES:
                batch = min(batch, _STIRRED_BATCH)
                watch.tend_at = min(watch.tend_at, self._stirred_at + _STIRRED_SAMPLES)
            elif state[STILL_SAMPLES] >= _DOZE_AFTER_SAMPLES and not imu.gyro_on and watch.is_idle():
                watch.tend_at = 0  # whenever the doze ends
                imu.set_batch(_DOZE_SAMPLES, True)
                return
        imu.set_batch(batch)

    # Restarts a sensor that has fallen silent, or keeps giving one reading.
    def check(self, now_ms: int) -> None:
        watch = self.watch
        imu = watch.imu
        new_samples = watch.sample_count - self._counted
        if imu.dozing and new_samples < _DOZE_SAMPLES - 2:
            self._stirred_at = watch.sample_count  # motion that cuts a doze short may be a look's first sign
        if new_samples:
            self._counted = watch.sample_count = watch.sample_count & _COUNT_MASK
            self._heard_at_ms = now_ms
            samples = imu.samples
            reading = samples[0] + (samples[1] << 4) + (samples[2] << 8)
            self._same_readings = self._same_readings + 1 if reading == self._last_reading else 0
            self._last_reading = reading
            if self._same_readings != _FROZEN_CHECKS:
                return
        elif ticks_diff(now_ms, self._heard_at_ms) < _SILENT_MS:
            return
        watch.glance.darken()  # its time-out counts samples
        self.start()
        self.note_gap("imu_restart")

    def note_gap(self, fault: str) -> None:
        watch = self.watch
        watch.fault(fault)
        now_ms = ticks_ms()
        due = self._counted + ticks_diff(now_ms, self._heard_at_ms) // SAMPLE_MS
        lost = max(due - watch.sample_count, 1)
        self._counted = watch.sample_count = watch.sample_count + lost
        self._heard_at_ms = now_ms
        watch.glance.restart()
        watch.notify("on_gap", lost)

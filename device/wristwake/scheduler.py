"""Runs the context on the watch: decides the windows that are worth it, reports them, and deep-sleeps off the wrist.

The accelerometer itself is never touched, so glances always have samples.
"""

from shared_spec.frame import RATE_HZ
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.context import CHANGED
from wristwake.kernels.glance import HEAD, STEADY, STILL_SAMPLES
from wristwake.kernels.pace import PRICE, START, price_of_window, take_window
from wristwake.kernels.window import LENGTH, WINDOW_SAMPLES

if TYPE_CHECKING:
    from array import array

    from wristwake.context import Context
    from wristwake.sensing import Sensing
    from wristwake.sensor_schedule import SensorSchedule
    from wristwake.watch import Watch

_RING_MASK = const(511)  # the glance detector's ring has four words for each sample


class Scheduler:
    """`sensors` reads the other sensors. It and the policy's table are loaded only when there are some to read."""

    def __init__(self, watch: "Watch", context: "Context") -> None:
        self.watch = watch
        self.context = context
        self.sensors: SensorSchedule | None = None
        self.recording = 0  # how many streams and logs want every reading
        self._off_wrist_samples = 0
        self._put_down = self._takes_batches = False
        self.use(None, WINDOW_SAMPLES)
        self.on_settings()
        self.on_gap(0)

    # A record is `interval` samples long. Call it again when the policy has a new table.
    def use(self, policy: "Sensing | None", interval: int) -> None:
        self.policy = policy
        self.interval = interval
        if self.sensors:
            self.sensors.bound = 0

    # Only a program that holds the context can add a sensor, or see what the battery and the thermometer have read.
    def has_sensors_to_read(self) -> bool:
        return bool(self.watch.kept) or self.context.takes_sensors

    def on_settings(self) -> None:
        settings = self.watch.settings
        alpha = None if settings["sensing"] == "off" else float(settings["sensing_alpha"])
        self.context.pace[PRICE] = price_of_window(alpha)

    # Acts on the window that has just ended, if one has, and writes over the last batch.
    # Returns the samples that the next one lacks.
    def follow(self) -> int:
        watch, context = self.watch, self.context
        ring, pace = watch.glance.state, context.pace
        left = WINDOW_SAMPLES - ((ring[HEAD] - pace[START] & _RING_MASK) >> 2)
        if context.table[1] and not self._takes_batches:
            self._takes_batches = True
            watch.subscribe("on_batch", self._feed, self)
        if left > 0:
            return left
        sensors = self.sensors
        ring[STEADY] = 0
        if context.table[1] or not context.state[LENGTH]:
            pace[START] = pace[START] + 4 * WINDOW_SAMPLES & _RING_MASK
            if sensors and not context.state[LENGTH]:
                sensors.record(None)
        elif take_window(pace, ring, context.state, watch.imu.samples, context.needs_every_window):
            self._report(context.decide())
        else:
            ring[STEADY] = 1
        if self._put_down:
            self._sleep_if_overdue()
        return left + WINDOW_SAMPLES

    def on_gap(self, lost_samples: int) -> None:
        self.context.restart(lost_samples)
        self.context.pace[START] = self.watch.glance.state[HEAD]
        if self.sensors and lost_samples >= RATE_HZ:  # they are still read while the motion sensor is silent
            self.sensors.record(None)

    # The ring holds nothing for the gyroscope's features or the spectrum's.
    def _feed(self, samples: "array[int]", count: int) -> None:
        if self.context.table[1]:
            imu = self.watch.imu
            event = self.context.feed_batch(samples, count, imu.gyro if imu.gyro_ready else None)
            if event:
                self._report(event)

    def _report(self, event: int) -> None:
        watch, context = self.watch, self.context
        if event == CHANGED:
            watch.link.emit("context", context.name)
            watch.notify("on_context", context.name)
        if self.sensors is not None:
            self.sensors.record(context.features)
        elif self.has_sensors_to_read():  # since a new model came
            try:
                watch.fit_learned_parts()
            except MemoryError as error:  # the radio may have the heap; the next decision tries again
                watch.fault("memory", error)
        if watch.hooks["on_window"]:
            watch.notify("on_window")
        self._put_down = context.seems_put_down()
        if not self._put_down:
            self._off_wrist_samples = 0

    # It must both seem put down and lie still throughout: a sleeper can lie as still, and the context can be wrong.
    def _sleep_if_overdue(self) -> None:
        watch = self.watch
        self._off_wrist_samples = min(self._off_wrist_samples + WINDOW_SAMPLES, watch.glance.state[STILL_SAMPLES])
        if 0 < 60 * RATE_HZ * watch.settings["deep_sleep_min"] <= self._off_wrist_samples and self.may_deep_sleep():
            if self.sensors:
                self.sensors.switch(0)
            watch.deep_sleep()

    def may_deep_sleep(self) -> bool:
        watch = self.watch
        busy = watch.recorder or watch.link.radio or "sleep" in watch.board.left_out
        return (watch.loses_nothing or watch.settings["deep_sleep"] == "always") and watch.is_idle() and not busy

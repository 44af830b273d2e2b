"""Acts on the context's windows: reports them, reads the sensors that are due, and deep-sleeps off the wrist.

A record is one of those windows. The sensing policy says which sensors it reads; without one, it reads them all.
The accelerometer itself is never touched, so glances always have samples.
"""

from shared_spec.portable import TYPE_CHECKING, const
from wristwake.context import CHANGED
from wristwake.kernels.glance import GATE_AGE, STILL_SAMPLES
from wristwake.kernels.window import FILLED, GYRO_AGE, LENGTH, WINDOW_SAMPLES, gather
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.context import Context
    from wristwake.watch import Watch

_COUNT_MASK = const(0x1FFFFFFF)
_CALM_SAMPLES = const(128)  # longer than from one on_second to the next
_PATIENT_RECORDS = const(24)  # with a sensor that has been switched on and has no value yet
# Between these places in a window, a gyroscope would start too late for it and too early for the next.
_LATE_SAMPLES = const(8)
_AHEAD_SAMPLES = const(50)


class Scheduler:
    """`due` has a bit for each sensor that the coming record reads."""

    def __init__(self, watch: "Watch", context: "Context") -> None:
        self.watch = watch
        self.context = context
        self.interval = WINDOW_SAMPLES  # from one record to the next
        self.due = self._off_wrist = self._scheduled_bits = 0
        self._read_at = watch.sample_count
        self._gyro = self._gyro_on = self._hooked = False
        self._scheduled: Any = ()
        self.use(None)
        if watch.imu.has_gyro:
            context.add_sensor("gyro", None, 4, (), watch.imu.set_gyro)
        context.add_sensor("battery", watch.read_battery)
        context.add_sensor("temperature", watch.imu.temperature_centi_c)
        watch.subscribe("on_gap", context.restart, self)
        watch.add_service(self)
        watch.follower = context.state, gather, self._follow

    # Takes a Sensing, or None. Call it again when the policy has a new table.
    def use(self, policy: "Any") -> None:
        self.policy = policy
        self._bound = 0
        if policy:
            from wristwake.kernels import policy as kernel

            self._kernel = kernel
            self.interval = policy.interval

    # Leaves the watch as it would be with no context.
    def stop(self) -> None:
        watch = self.watch
        watch.remove_service(self)
        watch.follower = None, None, None
        watch.context_label = b""
        watch.auto_battery = True
        self.context.pause(True)  # the loop may offer it a few more batches
        self._switch(0)
        if self._gyro_on:
            watch.imu.set_gyro(False)  # a stream or a recording that needs it switches it on again

    # The rest of a batch, given what gather returned.
    def _follow(self, done: int, count: int) -> None:
        watch, context = self.watch, self.context
        imu = watch.imu
        event = context.finish(done, imu.samples, count, imu.gyro if imu.gyro_ready else None)
        if event == CHANGED:
            watch.context_label = context.label
            watch.link.emit("context", context.name)
            watch.notify("on_context", context.name)
        if event:
            watch.notify("on_window")

    def on_window(self) -> None:
        elapsed = (self.watch.sample_count - self._read_at) & _COUNT_MASK
        if elapsed + 32 >= self.interval:
            self._record(elapsed, self.context.features)
            if self._gyro != self._gyro_on:
                self._switch_gyro(None, 0)

    # Keeps time while no windows come, and ends a pause as soon as the wrist moves.
    def on_second(self) -> None:
        watch = self.watch
        running = self.context.state[LENGTH]
        elapsed = (watch.sample_count - self._read_at) & _COUNT_MASK
        if elapsed >= self.interval + 2 * running:
            self._record(elapsed, None)
        elif not running and watch.glance.state[STILL_SAMPLES] < _CALM_SAMPLES:
            self.context.pause(False)

    # Switching empties the FIFO, so it waits while the wrist may be turning into view. A recording has priority.
    def _switch_gyro(self, _: "Any", __: int) -> None:
        if self._gyro != self._gyro_on:
            watch = self.watch
            imu, recorder = watch.imu, watch.field.recorder
            if watch.glance.state[GATE_AGE] or watch.link.stream or (recorder and recorder.log):
                return
            if not self._gyro:
                self._gyro_on = imu.set_gyro(False)
            elif not (imu.gyro_on or _LATE_SAMPLES < self.context.state[FILLED] < _AHEAD_SAMPLES):
                self._gyro_on = imu.set_gyro(True)
                imu.set_batch(min(watch.glance.batch_samples, 4))  # only a whole batch counts as settled

    # Gives each registered sensor a bit, and a place in the policy. This allocates, so it acts only when they change.
    def bind(self) -> None:
        sensors, policy = self.context.sensors, self.policy
        if self._bound == len(sensors):
            return
        self._switch(0)
        self._bound = len(sensors)
        self._bits: dict[str, int] = {}
        self._scheduled = []
        self._scheduled_bits = 0
        for name in ["accel", "gyro"] + list(sensors):
            sensor = sensors.get(name)
            if name in self._bits or (sensor and sensor.sources):
                continue
            number = len(self._bits)
            if policy:
                try:
                    if name not in policy.names or name not in ("accel", "gyro", "battery", "temperature"):
                        policy.add_sensor(name, sensor.cost if sensor else 1)
                except ValueError as error:
                    self.watch.fault("sensor", error)
                    continue
                number = policy.names.index(name)
            self._bits[name] = 1 << number
            if sensor and name != "gyro":
                sensor.auto = False
                self._scheduled.append([number, sensor, 0])  # and for how many records it has been on
                self._scheduled_bits |= 1 << number
        if policy:
            self._accel_slot = policy.slot("accel")
            self._gyro_slot = policy.slot("gyro")
            unload("sensing_setup")
        self._look_ahead()

    def _record(self, elapsed: int, features: "Any") -> None:
        watch, context, policy = self.watch, self.context, self.policy
        self._read_at = watch.sample_count
        watch.auto_battery = False
        if self._bound != len(context.sensors):
            self.bind()
            return
        if features and policy is not None:
            self._kernel.observe(policy.state, policy.table, features, self._accel_slot)
            if self._gyro and not features[GYRO_AGE]:
                self._kernel.observe(policy.state, policy.table, features, self._gyro_slot)
        if self.due & self._scheduled_bits:
            for entry in self._scheduled:
                if self.due >> entry[0] & 1:
                    self._read(entry)
        if policy is not None:
            self._kernel.plan(policy.state, policy.table)
        self._look_ahead((elapsed + 32) // self.interval or 1)

        # Both must hold throughout: a sleeper can lie as still as a table, and the context can be wrong.
        if context.name == "off-wrist":
            self._off_wrist = min(self._off_wrist + elapsed, watch.glance.state[STILL_SAMPLES])
            overdue = 0 < 1500 * watch.settings["deep_sleep_min"] <= self._off_wrist
            busy = watch.field.radio or watch.field.recorder
            if overdue and watch.is_idle() and not busy and "sleep" not in watch.board.left_out:
                self._switch(0)
                watch.deep_sleep()
        else:
            self._off_wrist = 0

    def _read(self, entry: "Any") -> None:
        number, sensor, records_on = entry
        value = None
        try:
            value = sensor.refresh()
        except Exception as error:
            self.watch.fault("sensor", error)
        if value is None and 0 < records_on < _PATIENT_RECORDS:
            entry[2] += 1
            return
        entry[2] = min(records_on, 1)
        if self.policy is not None:
            self.policy.observe(number, value)

    def _look_ahead(self, steps: int = 1) -> None:
        watch, context, bits = self.watch, self.context, self._bits
        due = -1 if self.policy is None else self._kernel.count_down(self.policy.state, steps if steps < 1024 else 1024)
        for name in context.needs:
            due |= bits[name] if name in bits else self._sources(context.sensors.get(name))
        if self.due & self._scheduled_bits:  # only a sensor that is on can be waited for
            for entry in self._scheduled:
                if entry[2] > 1:
                    due |= 1 << entry[0]
        wanted = "gyro" in context.uses or "gyro" in context.needs
        self._gyro = wanted and watch.imu.has_gyro and due & bits["gyro"] > 0
        if self._gyro and not self._hooked:
            self._hooked = watch.subscribe("on_batch", self._switch_gyro, self)
        moving = watch.glance.state[STILL_SAMPLES] < _CALM_SAMPLES
        paused = not (moving or due & bits["accel"] or self._gyro or self.interval > _CALM_SAMPLES)
        if paused or not context.state[LENGTH]:
            context.pause(paused)
        if (due ^ self.due) & self._scheduled_bits:
            self._switch(due)
        self.due = due

    # The bits of all that a virtual sensor is made from.
    def _sources(self, sensor: "Any") -> int:
        due = 0
        for entry in self._scheduled:
            if entry[1] is sensor:
                due = 1 << entry[0]
        for source in sensor.sources if sensor else ():
            due |= self._sources(source)
        return due

    def _switch(self, due: int) -> None:
        self.due = due
        for entry in self._scheduled:
            on = due >> entry[0] & 1
            if entry[1].switch and on != (entry[2] > 0):
                entry[2] = on
                try:
                    entry[1].switch(on > 0)
                except Exception as error:
                    self.watch.fault("sensor", error)

"""Acts on the context's windows: reports them, reads the sensors that are due, and deep-sleeps off the wrist.

A record is one of those windows. The sensing policy says which sensors it reads; without one, it reads them all.
The accelerometer itself is never touched, so glances always have samples.
"""

from shared_spec.frame import COUNT_MASK, RATE_HZ
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.context import CHANGED
from wristwake.drivers.imu import FOR_CONTEXT
from wristwake.kernels.window import FILLED, GYRO_AGE, LENGTH, WINDOW_SAMPLES
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.context import Context, Sensor
    from wristwake.sensing import Sensing
    from wristwake.watch import Watch

_CALM_SAMPLES = const(128)  # longer than from one on_second to the next
_PATIENT_RECORDS = const(24)  # with a sensor that has been switched on and has no value yet
# Between these places in a window, a gyroscope would start too late for it and too early for the next.
_LATE_SAMPLES = const(8)
_AHEAD_SAMPLES = const(50)


class Scheduler:
    """Each sensor has a number, and so a bit in `due`, which says what the coming record reads."""

    def __init__(self, watch: "Watch", context: "Context") -> None:
        self.watch = watch
        self.context = context
        self.due = self._off_wrist_samples = 0
        self._scheduled: list[tuple[int, Sensor]] = []  # those that this reads, with their numbers
        self._scheduled_bits = self._powered_bits = self._awaited_bits = 0
        self._awaited_records: dict[int, int] = {}  # by number
        self._read_at = watch.sample_count
        self._needs_gyro = self._asked_for_gyro = self._hooked = False
        self.use(None, WINDOW_SAMPLES)

    # Call it again when the policy has a new table. Without a policy, a record is `interval` samples long.
    def use(self, policy: "Sensing | None", interval: int = 0) -> None:
        self.policy = policy
        self.interval = policy.interval if policy else interval
        self._bound = 0
        if policy:
            from wristwake.kernels import policy as kernel

            self._kernel = kernel

    def stop(self) -> None:
        self.context.pause(True)  # the loop may offer it a few more batches
        self._switch(0)
        self.watch.imu.ask_gyro(FOR_CONTEXT, False)

    # The rest of a batch, given what gather returned.
    def follow(self, done: int, count: int) -> None:
        watch, context = self.watch, self.context
        imu = watch.imu
        event = context.finish(done, imu.samples, count, imu.gyro if imu.gyro_ready else None)
        if event == CHANGED:
            watch.link.emit("context", context.name)
            watch.notify("on_context", context.name)
        if event:
            watch.notify("on_window")

    def on_window(self) -> None:
        elapsed = (self.watch.sample_count - self._read_at) & COUNT_MASK
        if elapsed + 32 >= self.interval:
            self._record(elapsed, self.context.features)
            if self._needs_gyro != self._asked_for_gyro:
                self._ask_for_gyro(None, 0)

    # Keeps time while no windows come, and ends a pause as soon as the wrist moves.
    def on_second(self) -> None:
        watch = self.watch
        running = self.context.state[LENGTH]
        elapsed = (watch.sample_count - self._read_at) & COUNT_MASK
        if elapsed >= self.interval + 2 * running:
            self._record(elapsed, None)
        elif not running and watch.glance.still_samples < _CALM_SAMPLES:
            self.context.pause(False)

    # Switching empties the FIFO, so it waits while the wrist may be turning into view.
    def _ask_for_gyro(self, _: object, __: int) -> None:
        on = self._needs_gyro
        if on != self._asked_for_gyro:
            mistimed = on and _LATE_SAMPLES < self.context.state[FILLED] < _AHEAD_SAMPLES
            if not (mistimed or self.watch.glance.turning):
                self._asked_for_gyro = on
                self.watch.imu.ask_gyro(FOR_CONTEXT, on)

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
                self._scheduled.append((number, sensor))
                self._awaited_records[number] = 0
                self._scheduled_bits |= 1 << number
        if policy:
            self._accel_slot = policy.slot("accel")
            self._gyro_slot = policy.slot("gyro")
            unload("sensing_setup")
        self._look_ahead()

    def _record(self, elapsed: int, features: "bytearray | None") -> None:
        watch, context, policy = self.watch, self.context, self.policy
        self._read_at = watch.sample_count
        if self._bound != len(context.sensors):
            self.bind()
            return
        if features and policy is not None:
            self._kernel.observe(policy.state, policy.table, features, self._accel_slot)
            if self._needs_gyro and not features[GYRO_AGE]:
                self._kernel.observe(policy.state, policy.table, features, self._gyro_slot)
        if self.due & self._scheduled_bits:
            for number, sensor in self._scheduled:
                if self.due >> number & 1:
                    self._read(number, sensor)
        if policy is not None:
            self._kernel.plan(policy.state, policy.table)
        self._look_ahead((elapsed + 32) // self.interval or 1)

        # Both must hold throughout: a sleeper can lie as still as a table, and the context can be wrong.
        if context.seems_put_down():
            self._off_wrist_samples = min(self._off_wrist_samples + elapsed, watch.glance.still_samples)
            overdue = 0 < 60 * RATE_HZ * watch.settings["deep_sleep_min"] <= self._off_wrist_samples
            if overdue and watch.may_deep_sleep():
                self._switch(0)
                watch.deep_sleep()
        else:
            self._off_wrist_samples = 0

    def _read(self, number: int, sensor: "Sensor") -> None:
        bit, value = 1 << number, None
        try:
            value = sensor.refresh()
        except Exception as error:
            self.watch.fault("sensor", error)
        if value is None and self._powered_bits & bit:
            records = self._awaited_records[number] + 1 if self._awaited_bits & bit else 1
            if records < _PATIENT_RECORDS:
                self._awaited_records[number] = records
                self._awaited_bits |= bit
                return
        self._awaited_bits &= ~bit
        if self.policy is not None:
            self.policy.observe(number, value)

    def _look_ahead(self, steps: int = 1) -> None:
        watch, context, bits = self.watch, self.context, self._bits
        due = -1 if self.policy is None else self._kernel.count_down(self.policy.state, steps if steps < 1024 else 1024)
        for name in context.needs:
            due |= bits[name] if name in bits else self._sources(context.sensors.get(name))
        due |= self._awaited_bits
        wanted = "gyro" in context.uses or "gyro" in context.needs
        self._needs_gyro = wanted and watch.imu.has_gyro and due & bits["gyro"] > 0
        if self._needs_gyro and not self._hooked:
            self._hooked = True
            watch.subscribe("on_batch", self._ask_for_gyro, self)
        needed = due & bits["accel"] or self._needs_gyro or self.interval > _CALM_SAMPLES
        paused = not needed and watch.glance.still_samples >= _CALM_SAMPLES
        if paused or not context.state[LENGTH]:
            context.pause(paused)
        if (due ^ self.due) & self._scheduled_bits:
            self._switch(due)
        self.due = due

    # The bits of all that a virtual sensor is made from.
    def _sources(self, sensor: "Sensor | None") -> int:
        due = 0
        for number, scheduled in self._scheduled:
            if scheduled is sensor:
                due = 1 << number
        for source in sensor.sources if sensor else ():
            due |= self._sources(source)
        return due

    # Powers the sensors that are due and have a switch, and no others.
    def _switch(self, due: int) -> None:
        self.due = due
        self._awaited_bits &= due
        for number, sensor in self._scheduled:
            bit = 1 << number
            if sensor.switch and (due ^ self._powered_bits) & bit:
                self._powered_bits ^= bit
                try:
                    sensor.switch(due & bit > 0)
                except Exception as error:
                    self.watch.fault("sensor", error)

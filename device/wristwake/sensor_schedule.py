"""Reads the sensors that are due, and powers them and the gyroscope only for that.

A record is one of the context's windows. The policy says which sensors it reads; without one, it reads them all.
"""

from shared_spec.frame import COUNT_MASK
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.drivers.imu import FOR_CONTEXT
from wristwake.kernels.glance import GATE_AGE
from wristwake.kernels.window import FILLED, GYRO_AGE, WINDOW_SAMPLES
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.scheduler import Scheduler
    from wristwake.sensing import Sensing
    from wristwake.sensor import Sensor

_PATIENT_RECORDS = const(24)  # with a sensor that has been switched on and has no value yet
# Between these places in a window, a gyroscope would start too late for it and too early for the next.
_LATE_SAMPLES = const(8)
_AHEAD_SAMPLES = const(50)


class SensorSchedule:
    """Each sensor has a number, and so a bit in `due`, which says what the coming record reads."""

    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._watch, self._context = scheduler, scheduler.watch, scheduler.context
        self.due = self.bound = 0  # the second is how many of the context's additions have their bits
        self._scheduled: list[tuple[int, Sensor]] = []  # those that this reads, with their numbers
        self._scheduled_bits = self._powered_bits = self._awaited_bits = 0
        self._awaited_records: dict[int, int] = {}  # by number
        self._read_at = self._watch.sample_count
        self._needs_gyro = self._asked_for_gyro = self._hooked = False

    def stop(self) -> None:
        self._release()
        self._watch.remove_service(self)
        self._watch.imu.ask_gyro(FOR_CONTEXT, False)

    def _release(self) -> None:
        self.switch(0)
        for _, sensor in self._scheduled:
            sensor.auto = True

    # Gives each registered sensor a bit, and a place in the policy. This allocates, so it acts only when they change.
    def bind(self) -> None:
        sensors, policy = self._context.sensors, self._scheduler.policy
        if self.bound == self._context.additions:
            return
        self._release()
        self.bound = self._context.additions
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
                    if name not in policy.names or (sensor and sensor.own):
                        policy.add_sensor(name, sensor.cost if sensor else 1)
                except ValueError as error:
                    self._watch.fault("sensor", error)
                    continue
                number = policy.names.index(name)
            self._bits[name] = 1 << number
            if sensor and name != "gyro":
                sensor.auto = False
                self._scheduled.append((number, sensor))
                self._awaited_records[number] = 0
                self._scheduled_bits |= 1 << number
        if policy:
            from wristwake.kernels import policy as kernel

            self._kernel = kernel
            self._accel_slot = policy.slot("accel")
            self._gyro_slot = policy.slot("gyro")
            unload("sensing_setup")
        self._look_ahead(1)

    # Makes a record, if it is time for one. `features` are the context's, if they are new.
    def record(self, features: "bytearray | None") -> None:
        scheduler, context = self._scheduler, self._context
        policy, count = scheduler.policy, self._watch.sample_count
        records = ((count - self._read_at & COUNT_MASK) + WINDOW_SAMPLES // 2) // scheduler.interval
        if self.bound != context.additions:
            self._read_at = count
            self.bind()
        elif records:
            self._read_at = count
            self._take_readings(policy, features)
            self._look_ahead(records)
        if self._needs_gyro != self._asked_for_gyro:
            self._ask_for_gyro(None, 0)

    # Powers the sensors that are due and have a switch, and no others.
    def switch(self, due: int) -> None:
        self.due = due
        self._awaited_bits &= due
        for number, sensor in self._scheduled:
            bit = 1 << number
            if sensor.switch and (due ^ self._powered_bits) & bit:
                self._powered_bits ^= bit
                try:
                    sensor.switch(due & bit > 0)
                except Exception as error:
                    self._watch.fault("sensor", error)

    def _take_readings(self, policy: "Sensing | None", features: "bytearray | None") -> None:
        if features and policy is not None:
            self._kernel.observe(policy.state, policy.table, features, self._accel_slot)
            if self._needs_gyro and not features[GYRO_AGE]:
                self._kernel.observe(policy.state, policy.table, features, self._gyro_slot)
        if self.due & self._scheduled_bits:
            for number, sensor in self._scheduled:
                if self.due >> number & 1:
                    self._read(number, sensor)
        if policy is not None:
            policy.plan(self._context.features)

    def _read(self, number: int, sensor: "Sensor") -> None:
        bit, value, last_value = 1 << number, None, sensor.value
        try:
            value = sensor.refresh()
        except Exception as error:
            self._watch.fault("sensor", error)
        if value is None and self._powered_bits & bit:
            records = self._awaited_records[number] + 1 if self._awaited_bits & bit else 1
            if records < _PATIENT_RECORDS:
                self._awaited_records[number] = records
                self._awaited_bits |= bit
                sensor.value = last_value  # or a context that reads it would flicker at each power-up
                return
        self._awaited_bits &= ~bit
        if self._scheduler.policy is not None:
            self._scheduler.policy.observe(number, value)

    def _look_ahead(self, records: int) -> None:
        context, bits, policy = self._context, self._bits, self._scheduler.policy
        due = -1 if policy is None else self._kernel.count_down(policy.state, records if records < 1024 else 1024)
        for name in context.needs:
            due |= bits[name] if name in bits else self._sources(context.sensors.get(name))
        due |= self._scheduled_bits if self._scheduler.recording else self._awaited_bits
        wanted = "gyro" in context.uses or "gyro" in context.needs
        self._needs_gyro = wanted and self._watch.imu.has_gyro and due & bits["gyro"] > 0
        if self._needs_gyro and not self._hooked:
            self._hooked = True
            self._watch.subscribe("on_batch", self._ask_for_gyro, self)
        if (due ^ self.due) & self._scheduled_bits:
            self.switch(due)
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

    # Switching empties the FIFO, so it waits while the wrist may be turning into view.
    def _ask_for_gyro(self, _: object, __: int) -> None:
        on = self._needs_gyro
        if on != self._asked_for_gyro:
            mistimed = on and _LATE_SAMPLES < self._context.state[FILLED] < _AHEAD_SAMPLES
            if not (mistimed or self._watch.glance.state[GATE_AGE]):
                self._asked_for_gyro = on
                self._watch.imu.ask_gyro(FOR_CONTEXT, on)

"""The context and sensing half of parts.py, which a watch that runs glance alone never loads. Unloaded between uses."""

from shared_spec.model_file import CONTEXT, SENSING
from shared_spec.portable import TYPE_CHECKING
from wristwake.kernels.glance import STEADY
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.context import Context
    from wristwake.scheduler import Scheduler
    from wristwake.watch import Watch


def make(watch: "Watch", kind: int, table: bytes) -> None:
    if kind == SENSING:
        from wristwake.sensing import Sensing

        watch.parts[kind] = Sensing(table)
        return
    from wristwake.context import Context
    from wristwake.scheduler import Scheduler

    context = watch.parts[kind] = Context(table, watch.fault)
    watch.scheduler = Scheduler(watch, context)
    watch.add_service(watch.scheduler)


def check(watch: "Watch", kind: int, table: bytes) -> None:
    if kind == CONTEXT:
        from wristwake.context_table import make_spectrum, parse_table

        try:
            parse_table(table)
            make_spectrum(table)
        finally:
            unload("context", "spectrum")
    else:
        from wristwake.sensing_table import record_samples

        interval = record_samples(table)
        if watch.scheduler:
            watch.scheduler.use(None, interval)


# Takes out the parts that are not among `kinds`, and gives the others their settings.
def fit(watch: "Watch", kinds: "list[int]") -> None:
    parts, settings = watch.parts, watch.settings
    if watch.scheduler and CONTEXT not in kinds:
        _drop_sensor_schedule(watch.scheduler)
        watch.remove_service(watch.scheduler)
        watch.scheduler, watch.glance.state[STEADY] = None, 0
        del parts[CONTEXT]
        unload("context", "context_inputs", "scheduler", "sensor", "spectrum")
    if SENSING not in kinds and parts.pop(SENSING, None):
        unload("sensing")
    scheduler = watch.scheduler
    if scheduler:
        policy = None if settings["sensing"] == "off" else parts.get(SENSING)
        if policy:
            policy.configure(settings["sensing"], float(settings["sensing_alpha"]))
        if policy is not scheduler.policy:
            _drop_sensor_schedule(scheduler)
            scheduler.use(policy, policy.interval if policy else scheduler.interval)
        if scheduler.has_sensors_to_read():
            from wristwake.sensor_schedule import SensorSchedule

            if not scheduler.context.sensors:
                _add_built_in_sensors(watch, scheduler.context)
            scheduler.sensors = scheduler.sensors or SensorSchedule(scheduler)
            scheduler.sensors.bind()
    unload("sensing_setup")


def _add_built_in_sensors(watch: "Watch", context: "Context") -> None:
    if watch.imu.has_gyro:
        context.add_sensor("gyro", None, 4)
    context.add_sensor("battery", watch.read_battery).own = False
    if watch.imu.i2c:  # samples that a program feeds in come with no thermometer
        context.add_sensor("temperature", watch.imu.temperature_centi_c).own = False


def _drop_sensor_schedule(scheduler: "Scheduler") -> None:
    if scheduler.sensors:
        scheduler.sensors.stop()
        scheduler.sensors = None
        unload("sensor_schedule")

"""What the wearer is doing. It needs only samples, so it also works alone, behind any IMU driver."""

from array import array

from shared_spec import model_file
from shared_spec.portable import TYPE_CHECKING, const
from wristwake.kernels import network, pace, window

if TYPE_CHECKING:
    from typing import Any

    from wristwake.sensor import Sensor

DECIDED = const(1)
CHANGED = const(3)

BUILT_IN = ("accel", "gyro", "battery", "temperature")
_UNKNOWN = ("unknown", b"", ("accel",))


class Context:
    """Decides once a window, from samples in mg at 25 Hz. `on_error(name, error)` hears of a sensor that raises."""

    def __init__(self, table: "bytes | None" = None, on_error: "Any" = None) -> None:
        self.state = array("i", bytes(4 * window.STATE_WORDS))
        self.pace = array("i", bytes(4 * pace.STATE_WORDS))
        self.features = bytearray(window.ALL_FEATURES)
        self.sensors: dict[str, Sensor] = {}
        self.additions = 0  # to the sensors; one may replace another of its name
        self.name, self.label, self.needs = _UNKNOWN
        self.number = -1  # its place in names()
        self._on_error = on_error
        self.table = b""
        self.state[window.LENGTH] = window.WINDOW_SAMPLES
        if table is None:
            from wristwake.shipped import shipped_table

            table = shipped_table(model_file.CONTEXT)
        self.load(table)

    # Raises ModelError, and keeps the table in use, if the new one is not valid or needs ulab and there is none.
    def load(self, table: bytes) -> None:
        from wristwake.context_table import make_ready

        if not self.table:
            self._contexts: list[Any] = []  # an upload has taken the old table, to make room
        (
            self.table,
            self._contexts,
            self._run,
            self._further,
            self._values,
            self._scores,
            self.uses,
            self.takes_sensors,
            self._has_off_wrist,
        ) = make_ready(table, self.sensors, self._on_error)
        self.pace[pace.CHOSEN] = 0
        window.discard(self.state)
        self._bar()

    def names(self) -> "list[str]":
        return [context[0] for context in self._contexts]

    # With stillness, this lets the watch sleep deeply.
    def seems_put_down(self) -> bool:
        return (
            self.name == "off-wrist"
            if self._has_off_wrist
            else bool(window.lies_alone(self.features, self.name != "asleep"))
        )

    # With `sources`, the names of other sensors, it is a virtual sensor. `switch(on)` powers it up and down.
    def add_sensor(
        self, name: str, read: "Any", cost: float = 1, sources: "Any" = (), switch: "Any" = None
    ) -> "Sensor":
        from wristwake.sensor import Sensor, find_sources

        sensor = self.sensors[name] = Sensor(read, cost, find_sources(name, sources, self.sensors), switch)
        self.additions += 1
        self._bar()
        return sensor

    # `count` samples of x, y, z in an array("h"), and as many from the gyroscope while it is on.
    # Returns DECIDED if they complete a window, CHANGED if `name` is then new, else 0.
    def feed_batch(self, samples: "array[int]", count: int, gyro: "array[int] | None" = None) -> int:
        if 3 * count > len(samples) or (gyro and 3 * count > len(gyro)):
            raise ValueError("count is more than the samples hold")
        event = start = 0
        while start < count and self.state[window.LENGTH]:
            done = window.gather(0, 0, self.state, samples, start, count)
            end = done or count
            if self._further is not None:
                self._further.add(samples, gyro, start, end)
            if done:
                window.absorb(self.state)
                event |= self.decide()
            start = end
        return event

    # While paused, samples are ignored and the context stays as it is.
    def pause(self, paused: bool) -> None:
        if paused == bool(self.state[window.LENGTH]):
            self.state[window.LENGTH] = 0 if paused else window.WINDOW_SAMPLES
            self.restart(0)

    # Call after a gap in the samples.
    def restart(self, lost_samples: int = 0x10000) -> None:
        window.resume(self.state, lost_samples)
        if self._further:
            self._further.restart(lost_samples)

    # From the windows that have been taken in so far.
    def decide(self) -> int:
        state, features, values = self.state, self.features, self._values
        fresh = 1 if state[window.POOLED] == 1 else 0
        window.report(state, state, features, 0)
        if self._further is not None:
            self._further.describe(state, features, values, fresh)
        rows_end = self._run(0, 0, self.table, features, values)
        number = pace.conclude(self.pace, rows_end, len(self._contexts), self.table, values, self._scores, fresh)
        self.number = number
        name = self.name
        self.name, self.label, self.needs = _UNKNOWN if number < 0 else self._contexts[number]
        return DECIDED if name == self.name else CHANGED

    # A context is never chosen while a sensor that it needs is not there.
    def _bar(self) -> None:
        self.pace[pace.LEAD] = 0
        # The motion says nothing of when further inputs change, and a program's sensors are planned from each window.
        self.needs_every_window = bool(self._further or [name for name in self.sensors if name not in BUILT_IN])
        for number, context in enumerate(self._contexts):
            missing = [name for name in context[2] if name != "accel" and name not in self.sensors]
            self._scores[network.CONTEXT_SLOTS * number + network.BARRED] = len(missing) > 0

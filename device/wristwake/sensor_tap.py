"""Copies what a program's own sensors read, for a stream or a log. Held only while one runs with such a sensor."""

from array import array

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from typing import Any

    from wristwake.watch import Watch

_MOST_BYTES = const(1000)  # fits a message, and a log's record


# None if the program has added no sensor.
def open_tap(watch: "Watch") -> "Tap | None":
    scheduler: Any = watch.scheduler
    own = {name: sensor.readings for name, sensor in scheduler.context.sensors.items() if sensor.own}
    return Tap(watch, scheduler, own) if own else None


class Tap:
    """While it is open, the scheduler reads every sensor at every record: training needs what a rule would skip."""

    def __init__(self, watch: "Watch", scheduler: "Any", counts: "dict[str, int]") -> None:
        self._watch, self._scheduler = watch, scheduler
        self._counts = counts  # of each sensor's readings, when its last was taken
        scheduler.recording += 1

    # Call it at each batch. Returns the new readings, each as the payload of a log's READING.
    def take(self) -> "list[bytes]":
        sensors, counts, taken = self._scheduler.context.sensors, self._counts, []
        fresh = [name for name in counts if sensors[name].readings != counts[name]]
        for name in counts if fresh else ():
            sensor = sensors[name]
            try:
                if sensor.sources and name not in fresh:  # nothing else reads one that no context uses yet
                    sensor.refresh()
                is_new, value = sensor.readings != counts[name], sensor.value
                counts[name] = sensor.readings
                if is_new and value is not None:
                    numbers = [0 if sensor.sources else sensor.cost]
                    numbers.extend(value if isinstance(value, (tuple, list, array)) else [value])
                    text = (",".join(map(str, numbers)) + "\n" + name).encode()
                    if len(text) > _MOST_BYTES:
                        raise ValueError(name + " has too many values to record")
                    taken.append(text)
            except Exception as error:
                self._watch.fault("sensor", error)
        return taken

    def close(self) -> None:
        self._scheduler.recording -= 1

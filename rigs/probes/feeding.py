"""Times a part as a maker's own loop would feed it."""

import time
from array import array

_BLOCK_VALUES = 3 * 1500


class _Nowhere:
    def write(self, data):
        return len(data)

    def flush(self):
        pass


def _make(name, table):
    """Imports only what is timed."""
    module = __import__("wristwake." + name.lower().replace("gestures", "gesture"), None, None, [name])
    if name == "Log":
        return module.Log(_Nowhere(), b"{}", False)
    return getattr(module, name)(table) if table else getattr(module, name)()


def time_feeding(name, table, motion, batch_samples):
    """Microseconds for whole blocks of a minute. Each is copied to one buffer first, so that no view is made."""
    part, count = _make(str(name, "ascii"), table), int(batch_samples)
    samples, block = memoryview(array("h", motion)), memoryview(array("h", bytes(2 * _BLOCK_VALUES)))
    batches = [block[at : at + 3 * count] for at in range(0, _BLOCK_VALUES, 3 * count)]
    total_us = number = 0
    for first in range(0, len(samples) - _BLOCK_VALUES + 1, _BLOCK_VALUES):
        block[:] = samples[first : first + _BLOCK_VALUES]
        started = time.ticks_us()
        if name == b"Log":
            for batch in batches:
                part.add(number, batch, batch, count)
                number += count
        elif count == 1:
            for batch in batches:
                part.feed(batch[0], batch[1], batch[2])
        else:
            for batch in batches:
                part.feed_batch(batch, count)
        total_us += time.ticks_diff(time.ticks_us(), started)
    return total_us


def time_planning(records):
    """Microseconds for the shipped policy to count down, take each reading that is due, and plan."""
    sensing, values = _make("Sensing", b""), [3, 1, -2]
    started = time.ticks_us()
    for record in range(int(records)):
        due, values[0] = sensing.count_down(), record & 7
        for number in range(len(sensing.names)):
            if due >> number & 1:
                sensing.observe(number, values)
        sensing.plan()
    return time.ticks_diff(time.ticks_us(), started)

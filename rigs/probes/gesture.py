import gc
from array import array
from binascii import crc32

from wristwake.gesture import Gestures


# Each gesture and the batch that ends with it, and a checksum of all the states that the kernels pass through.
def trace(table, motion, batch_samples=b"1", built_in=b"shake double-twist"):
    gestures, samples, count = Gestures(table, built_in.decode().split()), array("h", motion), int(batch_samples)
    events, checksum = [], 0
    gestures.on_gesture = lambda name: events.append((at // 3 + count - 1, name))
    for at in range(0, len(samples), 3 * count):
        batch = samples[at : at + 3 * count]
        gestures.feed_batch(batch, len(batch) // 3)
        checksum = crc32(gestures.state, crc32(gestures.strokes, checksum))
    return {"events": events, "checksum": checksum}


def allocation(table, motion):
    gestures, samples, fired, at = Gestures(table), array("h", motion), 0, 0
    gestures.feed(0, 0, 1000)
    gc.collect()
    gc.disable()
    before = gc.mem_alloc()
    while at < len(samples):
        if gestures.feed(samples[at], samples[at + 1], samples[at + 2]):
            fired += 1
        at += 3
    gestures.finish()
    allocated = gc.mem_alloc() - before
    gc.enable()
    return {"fired": fired, "bytes": allocated}


# Bytes of heap that the table and the states take. Code is apart.
def weight(table):
    held = [Gestures(table)]  # loads the code
    gc.collect()
    before = gc.mem_alloc()
    held.append(Gestures(memoryview(table)))
    gc.collect()
    return gc.mem_alloc() - before

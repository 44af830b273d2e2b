from array import array
from binascii import crc32

from wristwake.glance import Glance


# Each screen event, and after every sample a checksum of the features and of the state, which holds the score.
def trace(table, motion):
    glance, samples = Glance(table), array("h", motion)
    events, checksums = [], []
    for at in range(0, len(samples), 3):
        if event := glance.feed(samples[at], samples[at + 1], samples[at + 2]):
            events.append((at // 3, event))
        checksums.append(crc32(glance.features, crc32(glance.state)))
    return {"events": events, "checksums": checksums}


# The samples at which the screen changes, when the detector chooses the size of each batch.
def screen_changes(table, motion):
    glance, samples = Glance(table), array("h", motion)
    changes, done = [], 0
    while done < len(samples):
        batch = samples[done : done + 3 * glance.batch_samples]
        glance.feed_batch(batch, len(batch) // 3)
        done += len(batch)
        if glance.lit != len(changes) % 2:
            changes.append(done // 3 - 1)
    return changes


def traces(motion, *tables):
    return [trace(table, motion) for table in tables]

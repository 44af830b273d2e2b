from itertools import pairwise

from companion.virtual.wearer import Wearer


def stream_for(watch, virtual, seconds):
    """Returns the samples received, and those lost in the sensor or on the way."""
    batches = []
    with watch.stream(gyro=True) as stream:
        virtual.advance(1)
        lost_before = virtual.status()["samples_lost"]
        virtual.play(Wearer(0).perform("walking", seconds, 20).accel_mg)
        watch.cue("", 0)  # its answer comes after every sample
        batches += stream.read(0)
        lost = virtual.status()["samples_lost"] - lost_before
    lost += sum(after.first_sample - before.first_sample - len(before.accel_mg) for before, after in pairwise(batches))
    return sum(len(batch.accel_mg) for batch in batches), lost

"""The watch's API, in MicroPython's unix port."""

from functools import partial

from benchmarks import loop
from benchmarks.speed import gesture
from benchmarks.speed.harness import HOUR_S, MINUTE_S, WATCH, Cost, best, case
from companion.parts.context.features import WINDOW_S
from rigs.probes.feeding import time_feeding, time_planning
from rigs.targets.interpreters import run_unix, without_emitters
from shared_spec.frame import RATE_HZ
from shared_spec.model_file import GESTURE

_BYTECODE = "it as bytecode"


def beside_bytecode(work, probe, inputs_for):
    """The bytecode is slow, so it is timed on an hour at most, and scaled."""
    ours = best(lambda: Cost(run_unix(probe, inputs_for(work.seconds)) / 1e6), warm=True)
    some_s = min(work.seconds, HOUR_S)
    return ours, Cost(run_unix(probe, inputs_for(some_s), rewrite=without_emitters) / 1e6 * work.seconds / some_s)


def feed(name, batch_samples, work, table=b""):
    def inputs_for(seconds):
        return [name, table, work.recording.accel_mg[-seconds * RATE_HZ :].tobytes(), b"%d" % batch_samples]

    return beside_bytecode(work, time_feeding, inputs_for)


for feature, name, batch_samples in (
    ("Glance.feed", b"Glance", 1),
    ("Glance.feed_batch, 4", b"Glance", 4),
    ("Context.feed_batch, 4", b"Context", 4),
    ("Steps.feed_batch, 4", b"Steps", 4),
    ("Gestures.feed_batch, 4, built in", b"Gestures", 4),
    ("packing a log, 4", b"Log", 4),
):
    case(feature, WATCH, baseline=_BYTECODE)(partial(feed, name, batch_samples))


@case("Gestures.feed_batch, 4, and five taught", WATCH, baseline=_BYTECODE)
def feeding_taught(work):
    return feed(b"Gestures", 4, work, gesture.model().tables[GESTURE])


@case("Sensing, a plan each window", WATCH, baseline=_BYTECODE)
def planning(work):
    return beside_bytecode(work, time_planning, lambda seconds: [b"%d" % (seconds / WINDOW_S)])


def race(peer, _work):
    from benchmarks.trees import measure  # its peers are in the `benchmarks` group

    results = measure()
    return Cost(results["wristwake"]["call_us"] / 1e6), Cost(results[peer]["call_us"] / 1e6)


for peer in ("everywhereml", "m2cgen"):
    case("10 trees of depth 8", WATCH, baseline=peer, sized=False)(partial(race, peer))


@case("Watch.step, 4 samples", WATCH, sized=False, targets={MINUTE_S: Cost(20_000, "instructions")})
def stepping(work):
    instructions, _ = loop.count("t-watch-s3", loop.choose_motion(work.data), 4)
    return Cost(instructions, "instructions")

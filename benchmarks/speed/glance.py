from benchmarks.speed.harness import COMMAND_LINE, HOUR_S, MINUTE_S, PYTHON, WATCH, Cost, case, timed
from companion.evaluation.glance import Comparison
from companion.evaluation.peers import PEERS
from companion.models import load_model
from companion.parts.glance.detect import detect
from companion.training.glance import train_glance
from rigs.probes.glance import time_feeding
from rigs.targets import interpreters
from shared_spec.frame import RATE_HZ
from shared_spec.model_file import GLANCE

_READ = "import polars; polars.read_csv('plain.csv')"


def shipped_table():
    return load_model().tables[GLANCE]


@case(
    "replay",
    COMMAND_LINE,
    baseline="only reading, polars",
    targets={MINUTE_S: Cost(1.5), 24 * HOUR_S: Cost(3, peak_mb=500)},
)
def replay_command(work):
    return work.companion("replay", work.plain_csv, "--json"), work.script(_READ)


@case("train glance", COMMAND_LINE, targets={15 * MINUTE_S: Cost(5)})
def train_command(work):
    return work.companion("train", "glance", work.labelled_csv, "--force")


@case("evaluate glance --json", COMMAND_LINE)
def evaluate_command(work):
    return work.companion("evaluate", "glance", work.labelled_csv, "--json")


@case("evaluate glance, report", COMMAND_LINE)
def report_command(work):
    return work.companion("evaluate", "glance", work.labelled_csv, "--force")


@case("detect", PYTHON, baseline="InfiniTime in numba")
def detecting(work):
    return timed(detect, work.recording, shipped_table()), timed(PEERS["infinitime"].wakes, work.recording)


@case("train_glance", PYTHON)
def training(work):
    return timed(train_glance, [work.recording])


@case("Comparison", PYTHON)
def comparing(work):
    table, recordings = shipped_table(), [work.recording]
    return timed(lambda: Comparison(recordings, table).overall_table())


def feed(work, batch_samples):
    """In the unix port. The bytecode is slow, so it is timed on the last hour at most, and scaled."""
    motion = work.recording.accel_mg
    inputs = [shipped_table(), motion.tobytes(), b"%d" % batch_samples]
    ours_us = interpreters.run_unix(time_feeding, inputs)
    inputs[1] = motion[-HOUR_S * RATE_HZ :].tobytes()
    bytecode_us = interpreters.run_unix(time_feeding, inputs, rewrite=interpreters.without_emitters)
    return Cost(ours_us / 1e6), Cost(bytecode_us / 1e6 * motion.nbytes / len(inputs[1]))


@case("Glance.feed", WATCH, baseline="it as bytecode")
def feeding(work):
    return feed(work, 1)


# At 100 hours, making the batches' memoryviews takes MicroPython minutes.
@case("Glance.feed_batch, 4", WATCH, baseline="it as bytecode", longest_s=10 * HOUR_S)
def feeding_batches(work):
    return feed(work, 4)


def race(peer):
    from benchmarks.trees import measure  # its peers are in the `benchmarks` group

    results = measure()
    return Cost(results["wristwake"]["call_us"] / 1e6), Cost(results[peer]["call_us"] / 1e6)


@case("10 trees of depth 8", WATCH, baseline="everywhereml", sized=False)
def trees_against_everywhereml(work):
    return race("everywhereml")


@case("10 trees of depth 8", WATCH, baseline="m2cgen", sized=False)
def trees_against_m2cgen(work):
    return race("m2cgen")

from benchmarks.speed import baselines
from benchmarks.speed.harness import COMMAND_LINE, MINUTE_S, PYTHON, Cost, case, timed
from benchmarks.speed.workload import READING
from companion.evaluation.glance import Comparison
from companion.evaluation.peers import PEERS
from companion.models import load_model
from companion.parts.glance.detect import detect
from companion.training.glance import train_glance
from shared_spec.model_file import GLANCE


def shipped_table():
    return load_model().tables[GLANCE]


@case("train glance", COMMAND_LINE, baseline=READING, targets={15 * MINUTE_S: Cost(5)})
def train_command(work):
    return work.companion("train", "glance", work.labelled_csv, "--force"), work.reading


@case("evaluate glance --json", COMMAND_LINE, baseline=READING)
def evaluate_command(work):
    return work.companion("evaluate", "glance", work.labelled_csv, "--json"), work.reading


@case("evaluate glance, report", COMMAND_LINE, baseline=READING)
def report_command(work):
    return work.companion("evaluate", "glance", work.labelled_csv, "--force"), work.reading


@case("detect", PYTHON, baseline="InfiniTime in numba")
def detecting(work):
    return timed(detect, work.recording, shipped_table()), timed(PEERS["infinitime"].wakes, work.recording)


@case("train_glance", PYTHON, baseline="scikit-learn's boosted trees")
def training(work):
    return timed(train_glance, [work.recording]), timed(baselines.fit_boosted_trees, work.recording)


@case("Comparison", PYTHON)
def comparing(work):
    table, recordings = shipped_table(), [work.recording]
    return timed(lambda: Comparison(recordings, table).overall_table())

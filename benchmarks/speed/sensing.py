from benchmarks.speed.harness import COMMAND_LINE, PYTHON, case, timed
from companion.evaluation.sensing import evaluate_person
from companion.training.sensing.fitting import fit_sensing
from rigs.sensing_records import make_records, write_csv

_COSTS = ("--cost", "status=0,acc=1,gps=20")


def _table(work, count):
    return write_csv(make_records(count), work.folder / f"records-{count}.csv")


@case("train sensing, 10,000 records", COMMAND_LINE, sized=False)
def train_command(work):
    return work.companion("train", "sensing", _table(work, 10_000), *_COSTS, "--force")


@case("evaluate sensing, 10,000 records", COMMAND_LINE, sized=False)
def evaluate_command(work):
    return work.companion("evaluate", "sensing", _table(work, 10_000), *_COSTS, "--json")


@case("fit_sensing, 10,000 records", PYTHON, sized=False)
def fit(work):
    return timed(fit_sensing, make_records(10_000))


@case("evaluate_person, 300 records", PYTHON, sized=False)
def evaluate(work):
    return timed(evaluate_person, make_records(300), fit_sensing)

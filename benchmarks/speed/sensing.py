from benchmarks.speed.harness import COMMAND_LINE, HOUR_S, PYTHON, case, timed
from benchmarks.speed.workload import READING
from companion.evaluation.sensing import evaluate_person
from companion.parts.sensing.schedule import latent_table
from companion.recordings.store import write_recording
from companion.training.sensing.fitting import fit_sensing
from companion.training.sensing_watch import train_sensing
from rigs.own_sensors import with_body
from rigs.sensing_records import make_records, write_csv

_COSTS = ("--cost", "status=0,acc=1,gps=20")
_LENGTHS_S = (HOUR_S, 10 * HOUR_S, 100 * HOUR_S)  # a minute is too little to train on


def table(work):
    return write_csv(make_records(10_000), work.folder / "records.csv")


def with_pulse(work):
    if not (path := work.folder / "pulse.csv").exists():
        write_recording(with_body(work.recording), path)
    return path


@case("train sensing, a heart rate", COMMAND_LINE, baseline=READING, lengths_s=_LENGTHS_S)
def train_command(work):
    return work.companion("train", "sensing", with_pulse(work), "--force"), work.reading


@case("evaluate sensing, a heart rate", COMMAND_LINE, baseline=READING, lengths_s=_LENGTHS_S)
def evaluate_command(work):
    return work.companion("evaluate", "sensing", with_pulse(work), "--json"), work.reading


@case("train sensing, a table of 10,000 records", COMMAND_LINE, sized=False)
def train_on_table(work):
    return work.companion("train", "sensing", table(work), *_COSTS, "--force")


@case("evaluate sensing, a table of 10,000 records", COMMAND_LINE, sized=False)
def evaluate_on_table(work):
    return work.companion("evaluate", "sensing", table(work), *_COSTS, "--json")


@case("train_sensing, a heart rate", PYTHON, lengths_s=_LENGTHS_S)
def training(work):
    return timed(train_sensing, [with_body(work.recording)])


@case("latent_table", PYTHON)
def latent(work):
    return timed(latent_table, work.recording)


@case("evaluate_person, 300 records", PYTHON, sized=False)
def evaluate(work):
    return timed(evaluate_person, make_records(300), fit_sensing)

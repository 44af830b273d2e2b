from functools import cache

from benchmarks.speed import baselines
from benchmarks.speed.harness import COMMAND_LINE, MINUTE_S, PYTHON, Cost, case, timed
from benchmarks.speed.workload import READING
from companion.evaluation.gesture import Assessment
from companion.parts.gesture.detect import find_gestures
from companion.recordings.cutting import cut
from companion.recordings.store import write_recording
from companion.training.gesture import train_gesture
from rigs.gesture_motions import performed
from shared_spec.model_file import GESTURE

_NAMES = ["twist", "knock", "punch", "wave", "circle"]


@cache
def lesson():
    return performed(_NAMES, 10, postures=("level", "hanging"))


@cache
def model():
    return train_gesture([lesson()])


def model_file(work):
    model().save(work.folder / "five.wwm")
    return work.folder / "five.wwm"


def files(work):
    """The workload is the other motion, beside ten each of five gestures."""
    write_recording(lesson(), work.folder / "gestures.csv", True)
    return work.folder / "gestures.csv", work.labelled_csv


@case("train gesture", COMMAND_LINE, baseline=READING, targets=dict.fromkeys((MINUTE_S, 15 * MINUTE_S), Cost(5)))
def train_command(work):
    return work.companion("train", "gesture", *files(work), "--force"), work.reading


@case("train gesture, eight by five people", COMMAND_LINE, sized=False, targets={MINUTE_S: Cost(5)})
def train_the_most(work):
    for person in range(5):
        write_recording(performed([*_NAMES, "lift", "swipe", "chop"], 5, person=person), work.folder / f"{person}.csv")
    return work.companion("train", "gesture", *(f"{person}.csv" for person in range(5)), "--force")


@case("evaluate gesture, report", COMMAND_LINE, baseline=READING)
def report_command(work):
    return work.companion("evaluate", "gesture", *files(work), "--model", model_file(work), "--force"), work.reading


@case("find_gestures", PYTHON, baseline="scipy, five rigid templates")
def finding(work):
    one_of_each = {span.name: span for span in lesson().gestures}.values()
    templates = [cut(lesson(), span.from_s, span.to_s).accel_mg for span in one_of_each]
    ours = timed(find_gestures, work.recording, model().tables[GESTURE])
    return ours, timed(baselines.correlate, work.recording, templates)


@case("train_gesture", PYTHON)
def training(work):
    return timed(train_gesture, [lesson(), work.recording])


@case("gesture Assessment", PYTHON)
def assessing(work):
    return timed(Assessment, [lesson(), work.recording], lambda _: model().tables[GESTURE])

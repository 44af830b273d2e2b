"""`upload` loses nothing that the watch was taught, and leaves it able to work."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from companion.models import Model, load_model
from companion.parts.context.follow import follow
from companion.parts.context.table import names_in, own_ways_in
from companion.parts.gesture.detect import find_gestures
from companion.parts.gesture.table import gesture_names
from companion.recordings.recording import Recording
from companion.training.context import ContextLearner
from companion.training.gesture import GestureLearner
from companion.virtual.wearer import Wearer
from rigs.context_models import labelled, random_model, rowing, table_of
from rigs.gesture_motions import performed
from shared_spec.model_file import CONTEXT, GESTURE


@pytest.fixture
def uploader(joined, companion, monkeypatch):
    """A board's watch, and a function that runs `companion upload` of a model to it."""

    def make(board="t-watch-s3"):
        watch = joined(board)[2].connect()
        monkeypatch.setattr("companion.link.attend", lambda *_: nullcontext(watch))

        def upload(model, *words):
            model.save(Path("new.wwm"))
            return companion("upload", "new.wwm", "--port", "virtual:" + board, *words)

        return watch, upload

    return make


def gestures(*names, wrist="left"):
    return Model({GESTURE: GestureLearner().fit([performed(names, 3, wrist=wrist)])})


def test_a_second_gesture_joins_the_first_though_it_was_taught_on_the_other_wrist(uploader):
    watch, upload = uploader()
    assert upload(gestures("circle", "punch"))[0] == upload(gestures("wave", wrist="right"))[0] == 0
    table = watch.read_model().tables[GESTURE]
    for wrist in "left", "right":
        again = performed(["circle", "punch", "wave"], 2, seed=1, wrist=wrist)
        assert [each.name for each in find_gestures(again, table, ())] == [label.name for label in again.gestures]

    renamed = Model({GESTURE: gestures("circle").tables[GESTURE].replace(b"circle", b"ring")})
    code, _, err = upload(renamed)
    assert code == 1 and "would lose these gestures: circle." in err
    assert upload(renamed, "--yes")[0] == 0
    assert gesture_names(watch.read_model().tables[GESTURE]) == ["punch", "wave", "ring"]


def test_a_second_context_joins_the_first_unless_that_was_removed(uploader):
    watch, upload = uploader()
    motions = {"rowing": rowing, "dancing": lambda seconds, seed: Wearer(seed).activity("dancing", seconds)}
    for name, motion in motions.items():
        code, _, err = upload(Model({CONTEXT: ContextLearner().fit([labelled(name, motion(60, 0))])}))
    table = watch.read_model().tables[CONTEXT]
    assert code == 0 and "Keeping rowing." in err
    for name, motion in motions.items():
        assert follow(Recording("", motion(40, 0)), table).changes()[-1]["name"] == name

    renamed = ContextLearner(renamed={"rowing": "boating"}).train([], Model({CONTEXT: table}))
    assert upload(renamed, "--yes")[0] == 0 and "rowing" not in names_in(watch.read_model().tables[CONTEXT])
    assert upload(load_model(), "--replace")[0] == 0 and watch.read_model().tables == load_model().tables


def taught(name, motion, current=None):
    return Model(ContextLearner().train([labelled(name, motion)], current).tables)


def last_shown(model, motion):
    return follow(Recording("", motion), model.tables[CONTEXT]).changes()[-1]["name"]


@pytest.fixture(scope="module")
def rowing_as_desk():
    assert last_shown(load_model(), rowing(60, 1)) != "desk"
    return taught("desk", rowing(60))


def test_an_own_way_of_doing_a_shipped_context_outlasts_later_uploads(uploader, rowing_as_desk):
    watch, upload = uploader()
    assert upload(rowing_as_desk)[0] == 0
    code, _, err = upload(taught("cycling", Wearer(0).activity("cycling", 60)))
    assert code == 0 and "Keeping your own desk." in err
    held = watch.read_model()
    assert own_ways_in(held.tables[CONTEXT]) == ("desk",)
    assert (
        last_shown(held, rowing(60, 1)) == "desk" and last_shown(held, Wearer(0).activity("cycling", 40)) == "cycling"
    )
    assert upload(load_model(), "--replace")[0] == 0 and watch.read_model().tables == load_model().tables


def test_upload_asks_before_it_loses_an_own_way_that_the_new_model_contradicts(uploader, rowing_as_desk):
    watch, upload = uploader()
    upload(rowing_as_desk)
    code, _, err = upload(rowing_itself := taught("rowing", rowing(60)))
    assert code == 1 and "would lose these contexts: your own desk." in err
    assert watch.read_model().tables[CONTEXT] == rowing_as_desk.tables[CONTEXT]
    assert upload(rowing_itself, "--yes")[0] == 0 and last_shown(watch.read_model(), rowing(60, 1)) == "rowing"


def test_training_as_sync_does_keeps_an_own_way_that_it_has_no_recording_of(rowing_as_desk):
    model = taught("cycling", Wearer(0).activity("cycling", 60), rowing_as_desk)
    assert own_ways_in(model.tables[CONTEXT]) == ("desk",) and last_shown(model, rowing(60, 1)) == "desk"


@pytest.mark.parametrize(("board", "code"), [("m5stickc-plus", 1), ("t-watch-s3", 0)])
def test_a_model_that_would_leave_the_radio_no_memory_is_held_back(uploader, board, code):
    watch, upload = uploader(board)
    watch.upload(Model({CONTEXT: table_of(random_model(0))}))
    large = Model({CONTEXT: table_of(random_model(0, hidden=(200, 50)))})
    result, _, err = upload(large)
    assert (result, "to start Bluetooth" in err) == (code, bool(code))
    assert upload(large, "--yes")[0] == upload(large)[0] == 0


def test_a_table_whose_sensor_has_the_name_of_the_watchs_own_is_refused(uploader, companion):
    rows = "".join(f"{3 * at},{at % 7},{at * at % 11},{at % 5}\n" for at in range(100))
    Path("table.csv").write_text("time,gyro_mean,gyro_most,light\n" + rows)
    assert companion("train", "sensing", "table.csv", "--cost", "gyro=4", "--cost", "light=1")[0] == 0
    uploader()
    code, _, err = companion("upload", "sensing.wwm", "--port", "virtual:t-watch-s3")
    assert code == 1 and "the table's gyro" in err

"""A "no" in the labelling page's review is kept, counted and learnt from."""

from dataclasses import replace

import numpy as np

from companion.evaluation.dismissals import still_woken
from companion.evaluation.scoring import score
from companion.models import load_model
from companion.parts.gesture.detect import find_gestures
from companion.parts.glance.detect import detect
from companion.recordings.cutting import cut
from companion.recordings.read import read_recording
from companion.recordings.recording import LOOK, Look, Recording, Span
from companion.recordings.store import write_recording
from companion.training.gesture import train_gesture
from companion.training.glance import train_glance
from companion.virtual.wearer import Wearer
from rigs.gesture_motions import performed
from shared_spec.model_file import GESTURE, GLANCE
from tests.field.test_wrong_wakes import sip

SHIPPED = load_model().tables[GLANCE]


def reviewed_sips(count, seed):
    rng = np.random.default_rng(seed)
    day = Recording("day", np.concatenate([sip(rng) for _ in range(count)]), all_looks_labelled=False)
    return replace(day, dismissed=[Span(LOOK, *wake) for wake in detect(day, SHIPPED).wakes.round(3).tolist()])


def test_they_survive_an_import_and_a_cut(companion, tmp_path):
    day = reviewed_sips(3, 0)
    write_recording(day, tmp_path / "day.csv")
    assert companion("import", "day.csv", "--out", "kept.parquet", "--person", "ana")[0] == 0
    assert read_recording(tmp_path / "kept.parquet").dismissed == day.dismissed != []
    assert [round(span.from_s + 10, 3) for span in cut(day, 10, 30).dismissed] == [s.from_s for s in day.dismissed[1:]]


def test_each_counts_once_and_never_against_a_labelled_look():
    spans = [Span(LOOK, 10, 15), Span(LOOK, 30, 32), Span(LOOK, 50, 55), Span("knock", 70, 72)]
    day = Recording("", np.zeros((2500, 3), np.int16), looks=[Look(50, 52)], all_looks_labelled=False, dismissed=spans)
    wakes = [(9.5, 11), (13, 14), (20, 21), (50.2, 52), (70, 71)]
    assert still_woken(score(day, wakes)).tolist() == [[9.5, 11]]
    assert len(still_woken(score(replace(day, all_looks_labelled=True), wakes))) == 0, "they are unasked wakes already"


def test_they_train_the_wakes_away():
    day, another = reviewed_sips(16, 0), reviewed_sips(12, 1)
    model = train_glance([day])
    assert model.verdict("glance").better, model.verdict("glance").comparison
    assert model.notes["glance"]["old_on_all"]["unasked_wakes"] == len(day.dismissed) > 10
    assert len(detect(another, model.tables[GLANCE]).wakes) <= len(another.dismissed) / 4


def test_a_gesture_that_was_dismissed_once_in_a_day_is_trained_away():
    examples = performed(["circle"], 3)
    table = train_gesture([examples]).tables[GESTURE]
    # A looser circle, where one stray firing is allowed for: among several people's motion.
    loose = performed(["circle"], 8, seed=1, postures=("walking", "seated"))
    others = [replace(performed(["sip"], 1, person=number), gestures=[]) for number in range(1, 20)]
    fired = [span for span in loose.gestures if find_gestures(cut(loose, span.from_s - 1, span.to_s + 1.5), table, ())]
    day = replace(loose, gestures=[])

    def firings(day):
        return len(find_gestures(day, train_gesture([examples, day, *others]).tables[GESTURE], ()))

    assert firings(replace(day, dismissed=fired)) < firings(day) / 2


def test_a_model_that_removes_no_wake_is_not_recommended(companion, tmp_path):
    day = Wearer(1).perform("desk", 60, 6)
    first = Span(LOOK, *detect(day, SHIPPED).wakes[0].tolist())
    write_recording(replace(day, looks=[], all_looks_labelled=False, dismissed=[first]), tmp_path / "day.csv")
    said = companion("train", "glance", "day.csv")[1]
    assert "gains nothing" in said and "Send it" not in said

import json
import shutil
import subprocess
import sys
import time
import warnings
from contextlib import nullcontext
from unittest.mock import Mock

import numpy as np
import pytest

from companion.errors import CompanionError
from companion.field import learning, syncing
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.learnt import welcome_back
from companion.link import LinkLost, connect, remote
from companion.models import Model, load_model, read_model
from companion.parts.context.table import names_in, with_names
from companion.parts.gesture.table import gesture_names
from companion.recordings.labels import is_journal
from companion.recordings.read import read_recordings
from companion.recordings.recording import Recording, Span
from companion.recordings.store import write_recording
from companion.training.context import ContextLearner
from companion.training.gesture import GestureLearner
from companion.training.glance import GlanceLearner
from companion.training.glance.comparing import tally
from companion.virtual.wearer import Wearer
from rigs.field_cuts import EARLIER, FIXTURES, stored_files
from rigs.field_logs import pack_log, press, press_during
from rigs.line import glance_model
from shared_spec.model_file import CONTEXT, GESTURE, GLANCE

LOGS = "/wristwake-data/logs/"


def test_presses_teach_the_watch_a_look_that_it_missed(virtual_watch, companion, tmp_path):
    shipped, scenarios = load_model().tables[GLANCE], ("standing", "couch", "walking")

    def caught(seed, table):
        return tally([Wearer(seed, unusual=True).perform(each, 300, 30) for each in scenarios], table).caught

    seed = min(range(6), key=lambda seed: caught(seed, shipped))
    virtual, wearer = virtual_watch(speed=0, pixels=False), Wearer(seed, unusual=True)
    for scenario in scenarios * 8:
        lead = wearer.activity(scenario, 8)
        motion, look = wearer.look(scenario, 3)
        at = round(25 * (look.in_view_s + 1.4))
        press_during(virtual, np.concatenate([lead, motion[:at]]), motion[at:])
    code, out, _ = companion("sync", "--port", virtual.port, "--person", "ann", "--json")
    assert code == 0 and json.loads(out)["models"][0]["uploaded"], out
    with connect(virtual.port) as watch:
        assert 30 - caught(seed, watch.read_model().tables[GLANCE]) <= (30 - caught(seed, shipped)) / 2
        watch.rollback()
    assert "Nothing new" in companion("sync", "--port", virtual.port)[1]
    with connect(virtual.port) as watch:
        assert watch.read_model().tables[GLANCE] == shipped, "a rollback stands until there is new data"
    assert len(list(tmp_path.glob("synced/*/ann/models/*.wwm"))) == 1


@pytest.mark.parametrize(("enough", "better"), [(2, True), (2, False), (3, True)])
def test_only_enough_data_and_a_better_model_lead_to_an_upload(joined, tmp_path, monkeypatch, enough, better):
    model = Model(glance_model(3).tables, {"glance": {"better": better, "comparison": "Compared."}})
    learner = type("Ready", (GlanceLearner,), {"enough": enough, "train": lambda *_: model})()
    monkeypatch.setattr(learning, "LEARNERS", [(learner, True)])
    watch, archive = joined(files=stored_files())[2].connect(), Archive(tmp_path, "w")
    list(collect(watch, archive))
    [lesson] = learning.improve(watch, archive)
    assert lesson.uploaded == watch.model_state()["parts"]["glance"]["uploaded"] == (better and enough == 2)


def test_a_journal_is_known_by_its_labels_wherever_it_is_kept(joined, tmp_path):
    watch, archive = joined(files=stored_files())[2].connect(), Archive(tmp_path, "w")
    kinds = {fetched.kind: fetched.path for fetched in collect(watch, archive)}
    logs, journal = kinds["logs"].parent, kinds["journal"].parent
    before = list(learning.improve(watch, archive))
    logs.rename(logs.with_name("swap"))
    journal.rename(logs)
    logs.with_name("swap").rename(journal)
    assert list(learning.improve(watch, archive)) == before
    assert [is_journal(each) for folder in (logs, journal) for each in read_recordings(folder)[:1]] == [True, False]


@pytest.mark.parametrize(("module", "heavy"), [("syncing", "numba sklearn"), ("learning", "numba sklearn")])
def test_a_sync_with_nothing_new_imports_nothing_heavy(module, heavy):
    script = f"import sys, companion.field.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(heavy.split()) & set(loaded.split())


def test_a_context_recorded_offline_is_learned(virtual_watch, companion):
    virtual = virtual_watch(speed=0, pixels=False)
    assert companion("record", "--offline", "--context", "dancing", "--minutes", 2, "--port", virtual.port)[0] == 0
    press(virtual, 2)
    virtual.play(Wearer(0).activity("dancing", 130))
    code, out, err = companion("sync", "--port", virtual.port)
    assert code == 0 and "Uploaded a new context model" in out, out + err


@pytest.mark.parametrize("kind", [CONTEXT, GESTURE])
def test_what_was_taken_off_stays_off_until_more_of_it_is_recorded(joined, tmp_path, monkeypatch, kind):
    """The learner is given each name that it would teach; its table is a stock one, under those names."""
    given, watch, archive = [], joined()[2].connect(), Archive(tmp_path, "w")
    stock = read_model(FIXTURES.parent / "gesture-1.wwm").over(load_model()).tables[kind]
    name = names_in(stock)[0] if kind == CONTEXT else gesture_names(stock)[0]
    field, learner = ("contexts", ContextLearner) if kind == CONTEXT else ("gestures", GestureLearner)
    lacking = with_names(stock, {name: "renamed"}) if kind == CONTEXT else b""

    def train(self, recordings, current):
        given.append({span.name for each in recordings for span in getattr(each, field)})
        return Model({kind: stock if name in given[-1] else lacking}, {self.part: {"better": True}})

    def synced(label):
        spans = {field: [Span(label, 1 + 4 * at, 4 + 4 * at) for at in range(3)]}
        recording = Recording("", Wearer(len(given)).activity("walking", 20), person="ana", **spans)
        write_recording(recording, archive.wearer_folder("ana") / f"logs/{len(given)}.csv")
        [lesson] = [each for each in learning.improve(watch, archive) if each.part == field[:-1]]
        return given[-1], "no longer has it" in lesson.outcome

    monkeypatch.setattr(learning, "LEARNERS", [(type("Ready", (learner,), {"enough": 1, "train": train})(), False)])
    archive.name_wearer("ana")
    assert synced(name) == ({name}, False)
    watch.upload(Model({kind: lacking}))
    assert synced("other") == synced("other") == ({"other"}, True)
    assert synced(name) == ({name, "other"}, False)
    watch.start_afresh(Model({kind: lacking}))
    watch.delete_file("wearer/learnt", watch.list_files("wearer")["learnt"])
    for path in archive.wearer_folder("ana").glob("models/*"):
        Model({kind: stock}).save(path)
    welcome_back(watch, archive)
    assert synced("other") == ({name, "other"}, False), "a watch that changed hands is taught everything again"


def test_slow_work_does_not_let_the_watch_go(joined, monkeypatch):
    monkeypatch.setattr(remote, "_KEEP_EVERY_S", 0.01)
    line = joined()[2]
    with line.connect().kept_listening():
        while line.frames < 4:
            time.sleep(0.01)
    frames = line.frames
    time.sleep(0.05)
    assert line.frames == frames


def test_watches_and_wearers_never_mix(virtual_watch, companion, tmp_path):
    for number, person in (1, "../Zoë"), (2, "bo"):
        log = pack_log(EARLIER[number - 1], line=json.dumps({"person": person}).encode())
        virtual = virtual_watch(speed=0, pixels=False, serial_number=number, files={LOGS + "a.wwl": log})
        assert companion("sync", "data", "--port", virtual.port)[0] == 0
    found = {each.name.rsplit("/", 2)[0]: each for each in read_recordings(tmp_path / "data")}
    assert [name[-6:] for name in found] == ["1/_Zoë", "002/bo"]
    assert all(np.array_equal(each.accel_mg, motion) for each, motion in zip(found.values(), EARLIER, strict=True))


def test_a_log_that_cannot_be_stored_or_read_stays_on_the_watch(joined, tmp_path):
    files = {LOGS + "a.wwl": b"WWLG\x09 from a later release", LOGS + "b.wwl": pack_log(EARLIER[1])}
    watch = joined(files=files)[2].connect()
    (tmp_path / "w").mkdir()
    (tmp_path / "w" / "unnamed").write_text("in the way")
    with pytest.warns(UserWarning) as told, pytest.raises(CompanionError, match="is a file"):
        list(collect(watch, Archive(tmp_path, "w")))
    assert "a.wwl stays on the watch: it is in log format 9" in str(told[0].message)
    assert list(watch.list_files("logs")) == ["a.wwl", "b.wwl"]


def test_a_download_resumes_in_the_next_sync(joined, tmp_path):
    log = pack_log(np.tile(EARLIER[0], (6, 1)))
    line = joined(files={LOGS + "a.wwl": log})[2]
    watch = line.connect()
    line.cut_at = 10 + 2 * len(log) // 1024 * 3 // 4
    with pytest.raises(LinkLost):
        list(collect(watch, Archive(tmp_path, "w")))
    assert len(list(collect(line.connect(), Archive(tmp_path, "w")))) == 1 and line.bytes_to_host < len(log) * 0.6


def test_every_rides_out_an_absent_watch(virtual_watch, companion, monkeypatch):
    virtual, waits = virtual_watch(speed=0, pixels=False), []
    present = iter([False, False, True, False, True])

    def find():
        if next(present):
            return virtual.port
        raise LinkLost("No watch found.")

    def wait(seconds):
        waits.append(seconds)
        if len(waits) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr("companion.link.connecting.find_port", find)
    monkeypatch.setattr(syncing, "sleep", wait)
    code, out, err = companion("sync", "--every", "30m")
    assert (code, waits, out.count("Nothing new"), err.count("Waiting")) == (0, [1, 1, 1800, 1, 1800], 2, 2)


def test_a_loss_is_told_at_each_visit_that_finds_one(monkeypatch):
    monkeypatch.setattr(syncing, "sleep", Mock(side_effect=[None, KeyboardInterrupt]))
    with warnings.catch_warnings(record=True, action="default") as told, pytest.raises(KeyboardInterrupt):
        syncing.keep_visiting(nullcontext, lambda _: warnings.warn("The journal was full.", stacklevel=1), 1, print)
    assert len(told) == 2


@pytest.mark.parametrize("text", ["30", "0m", "-1h", "soon", "", "400d"])
def test_an_interval_needs_a_number_and_a_unit(companion, text):
    code, _, err = companion("sync", f"--every={text}", "--port", "virtual:generic")
    assert code == 1 and "such as 30m" in err


def test_a_sync_state_in_format_1_opens(tmp_path):
    (tmp_path / "w").mkdir()
    shutil.copy(FIXTURES / "sync-1.json", tmp_path / "w" / "sync.json")
    archive = Archive(tmp_path, "w")
    assert (archive.wearer, archive.trained_on) == ("ann", {"ann/glance": 14})

"""What a watch learns from one wearer does not reach the next."""

import json

import pytest

from companion.errors import CompanionError
from companion.field import learning
from companion.field.learnt import upload_learnt
from companion.field.syncing import sync_once
from companion.field.wearers import Wearers, hand_over
from companion.link import LinkLost, connect
from companion.models import Model, load_model, read_model
from companion.parts.behaviour import Habit, Habits
from companion.training.glance import GlanceLearner
from rigs.field_cuts import EARLIER, FIXTURES, stored_files
from rigs.field_logs import pack_entry, pack_log
from shared_spec.journal_file import READ
from shared_spec.model_file import BEHAVIOUR, GESTURE, GLANCE

pytestmark = pytest.mark.filterwarnings("ignore:The watch no longer runs")

HERS, STUDY = (read_model(FIXTURES.parent / f"glance-{version}.wwm").tables for version in (1, 2))
KNOCK = read_model(FIXTURES.parent / "gesture-1.wwm").tables
HABITS = {BEHAVIOUR: Habits({"driving": Habit(100, 0)}).to_table()}
SHIPPED = load_model().tables


@pytest.fixture
def sync(tmp_path, monkeypatch):
    """Whoever has data learns the same glance model."""
    model = Model(HERS, {"glance": {"better": True, "comparison": "Compared."}})
    learner = type("Ready", (GlanceLearner,), {"enough": 1, "train": lambda *_: model})()
    monkeypatch.setattr(learning, "LEARNERS", [(learner, True)])
    return lambda watch, person="": sync_once(watch, tmp_path / "synced", person, True, print, print)


@pytest.mark.parametrize("own", [{}, STUDY | KNOCK])
@pytest.mark.parametrize("by_sync", [False, True])
def test_the_next_wearer_gets_what_the_watch_ran_before_it_learnt(joined, sync, own, by_sync):
    _, on_wrist, line = joined(files=stored_files())
    watch = line.connect()
    if own:
        watch.upload(Model(own))
    sync(watch, "ana")
    upload_learnt(watch, Model(HABITS))
    assert watch.read_model().tables == SHIPPED | own | HERS | HABITS and BEHAVIOUR in on_wrist.parts
    with pytest.warns(UserWarning, match="last wearer: (glance, behaviour|behaviour, glance)"):
        sync(watch, "ben") if by_sync else hand_over(watch, "ben")
    assert watch.read_model().tables == SHIPPED | own and BEHAVIOUR not in on_wrist.parts
    assert watch.model_state()["parts"]["glance"]["uploaded"] == bool(own)
    assert list(watch.list_files("wearer")) == ["turns"]
    watch.rollback()
    assert watch.read_model().tables == SHIPPED
    hand_over(watch, "ana")
    sync(watch)
    assert watch.read_model().tables[GLANCE] == HERS[GLANCE], "hers is trained again when she has it back"


def test_a_model_that_was_uploaded_over_a_learnt_one_stays(joined):
    watch = joined()[2].connect()
    upload_learnt(watch, Model(HERS))
    watch.upload(Model(STUDY))
    hand_over(watch, "ben")
    assert watch.read_model().tables == SHIPPED | STUDY
    watch.rollback()
    assert watch.read_model().tables == SHIPPED


def test_a_hand_over_that_is_cut_loses_no_upload_and_leaves_nothing_learnt(joined):
    line = joined()[2]
    line.connect().upload(Model(KNOCK))
    for frame in range(0, 400, 13):
        upload_learnt(watch := line.connect(), Model({GESTURE: b""} | HABITS))
        line.cut_at = frame
        try:
            hand_over(watch, f"p{frame}")
            break
        except LinkLost:
            hand_over(watch := line.connect(), f"p{frame}")
        assert watch.read_model().tables == SHIPPED | KNOCK
    assert 20 < frame < 390


@pytest.mark.parametrize("note", [(FIXTURES / "learnt-1.json").read_bytes(), b"{"])
@pytest.mark.filterwarnings("ignore:The watch's note of what it learnt")
def test_a_stored_or_damaged_note_takes_the_model_off(joined, note):
    watch = joined()[2].connect()
    watch.upload(Model(HERS))
    watch.save_file("wearer/learnt", note)
    hand_over(watch, "ben")
    assert watch.read_model().tables == SHIPPED


def test_a_model_that_the_first_release_sent_is_known_by_its_copy(joined, sync, tmp_path):
    watch = joined()[2].connect()
    watch.upload(Model(HERS))
    Model(HERS).save(tmp_path / "synced" / watch.info.id / "ana/models/old.wwm")
    sync(watch, "ana")
    hand_over(watch, "ben")
    assert watch.read_model().tables == SHIPPED


@pytest.mark.parametrize("wearer", ["ana", "ben"])
def test_forgetting_reaches_the_watch_at_its_next_sync(joined, sync, companion, tmp_path, wearer):
    watch = joined(files=stored_files())[2].connect()
    sync(watch, "ana")
    hand_over(watch, wearer)
    upload_learnt(watch, Model(HABITS))
    assert companion("sync", "--forget", "ana", "--yes")[0] == 0
    sync(watch)
    assert watch.read_model().tables == SHIPPED | (HABITS if wearer == "ben" else {})
    [state] = tmp_path.glob("synced/*/sync.json")
    assert b"ana" not in watch.download("wearer/turns") and "forgotten" not in json.loads(state.read_text())
    assert not (state.parent / "ana").exists()


@pytest.mark.parametrize(
    ("handed_to", "given", "filed"),
    [("ana", "", set()), ("ben", "", {"ben"}), ("ana", "ana", {"ana"}), ("", "", set()), ("", "ben", {"ben"})],
)
def test_what_a_forgotten_wearer_left_on_the_watch_does_not_come_back(
    joined, companion, tmp_path, handed_to, given, filed
):
    watch, folder = joined()[2].connect(), tmp_path / "synced"
    sync_once(watch, folder, "ana", False, print, print)
    for name, fixture in ("journal/old", "journal-2.bin"), ("diary/000000", "diary-1.bin"):
        watch.save_file(name, (FIXTURES / fixture).read_bytes())
    watch.save_file("logs/1.wwl", pack_log(EARLIER[1]))
    if handed_to:
        hand_over(watch, handed_to)
    if handed_to == "ben":
        watch.save_file("logs/2.wwl", pack_log(EARLIER[1][::-1]))
    companion("sync", "--forget", "ana", "--yes")
    if not given:
        with pytest.raises(CompanionError, match="--yes"):
            sync_once(watch, folder, given, False, print, print)
        assert "1.wwl" in watch.list_files("logs")
    sync_once(watch, folder, given, False, print, print, lambda _: not given)
    assert {path.name for path in folder.glob("*/*/")} == filed
    assert len(list(folder.glob("*/*/originals/*"))) == (3 if given else len(filed))
    assert not any(size for each in ("logs", "handed", "journal", "diary") for size in watch.list_files(each).values())


def test_erasing_a_forgotten_wearer_may_be_cut_at_any_frame(joined, companion, tmp_path):
    line, folder = joined()[2], tmp_path / "synced"
    for frame in range(0, 400, 3):
        sync_once(watch := line.connect(), folder, "ana", False, print, print)
        watch.save_file("journal/old", (FIXTURES / "journal-2.bin").read_bytes())
        watch.save_file("logs/1.wwl", pack_log(EARLIER[1]))
        upload_learnt(watch, Model(HABITS))
        companion("sync", "--forget", "ana", "--yes")
        watch, line.cut_at = line.connect(), frame
        try:
            sync_once(watch, folder, "", False, print, print, lambda _: True)
            break
        except LinkLost:
            sync_once(watch := line.connect(), folder, "", False, print, print, lambda _: True)
        assert not list(folder.glob("*/*/")) and b"ana" not in watch.download("wearer/turns")
        assert not any(size for each in ("logs", "handed", "journal") for size in watch.list_files(each).values())
        assert watch.read_model().tables == SHIPPED
    assert 20 < frame < 390


def test_the_folder_is_read_again_only_once_it_has_changed(joined, sync, tmp_path, monkeypatch):
    watch, reads = joined(files=stored_files())[2].connect(), []
    sync(watch, "ana")
    monkeypatch.setattr(learning, "read_recordings", lambda folder: reads.append(folder) or [])
    sync(watch)
    assert not reads
    with next(tmp_path.glob("synced/*/ana/journal/*.labels.csv")).open("a") as labels:
        labels.write("look,1,2\n")
    sync(watch)
    watch.save_file("journal/old", pack_entry(READ, EARLIER[1][:126]))
    sync(watch)
    sync(watch)
    assert len(reads) == 2


def test_a_recording_by_cable_asks_whether_the_watch_changes_hands(virtual_watch, companion):
    port = virtual_watch(pixels=False).port
    companion("sync", "--person", "ana", "--port", port)
    for person, answer, asked, wearer in ("ana", "", 0, "ana"), ("ben", "", 1, "ana"), ("ben", "y\n", 1, "ben"):
        words = "--person", person, "--context", "desk", "--minutes", 0.1, "--port", port, "--force"
        code, _, err = companion("record", "a.csv", *words, answers=answer)
        with connect(port) as watch:
            assert (code, err.count("go on wearing it"), Wearers.read(watch).person) == (0, asked, wearer), err

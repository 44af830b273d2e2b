"""A watch's data goes to whoever wore it, and can be taken away again."""

import json
import shutil
import warnings
import zipfile
from pathlib import Path

import pytest

from companion.errors import CompanionError
from companion.field.archive import Archive
from companion.field.collecting import collect
from companion.field.plan import load_plan
from companion.field.wearers import MOST_TURNS, hand_over
from companion.link import LinkLost, connect
from companion.recordings.read import read_recordings
from companion.recordings.sequences import context_sequence
from companion.virtual.wearer import Wearer
from rigs.field_cuts import EARLIER, FIXTURES, stored_files
from rigs.field_logs import pack_log

DATA = "/wristwake-data/"
RELEASE = Path(__file__).parents[1] / "fixtures/release-0.1.0/stored.zip"


@pytest.fixture
def worn(joined, tmp_path):
    """Functions that leave so many moments in a watch's journal, and that sync it; and the line to it."""
    made, watch, line = joined()
    wearer = Wearer(0)

    def wear(moments):
        for _ in range(moments):
            made.play(wearer.activity("desk", 1))
            made.run_steps(watch, 1)
            watch.journal.on_glance()
            watch.journal.on_lower(False)

    def sync(person="", folder="synced"):
        found = {}
        for each in collect(line.connect(), Archive(tmp_path / folder, "w"), person):
            found[each.path.parts[-3]] = found.get(each.path.parts[-3], 0) + len(each.recording.scenarios)
        return found

    return wear, sync, line


@pytest.mark.parametrize(
    ("known", "given", "hers"),
    [("ana", "", "ana"), ("ana", "ben", "ana"), ("", "", "unnamed"), ("", "ben", "unnamed"), ("", "ana", "ana")],
)
@pytest.mark.filterwarnings("ignore:The watch was handed")
def test_moments_stay_with_whoever_wore_the_watch(worn, known, given, hers):
    wear, sync, line = worn
    sync(known, folder="another computer")
    wear(2)
    load_plan(line.connect(), [context_sequence("desk", 5)], person="ben", journal=True)
    wear(1)
    assert sync(given) == {hers: 2, "ben": 1}
    assert line.connect().list_files("handed") == {}


def test_the_person_at_a_sync_is_whoever_wore_it_since_the_last(worn):
    wear, sync, _ = worn
    for given, owner in ("ana", "ana"), ("", "ana"), ("ben", "ben"), ("", "ben"):
        wear(1)
        assert sync(given) == {owner: 1}


def test_a_wearer_who_comes_back_in_another_spelling_keeps_one_folder(worn, tmp_path):
    wear, sync, _ = worn
    for given, owner in ("Åse", "Åse"), ("ben", "ben"), ("åse", "Åse"):
        wear(1)
        assert sync(given) == {owner: 1}
    assert {each.person for each in read_recordings(tmp_path / "synced/w/Åse")} == {"Åse"}


def test_forgetting_takes_every_spelling_of_a_name(companion, tmp_path):
    watch = tmp_path / "synced/028b00000000"
    for name in "Ana", "ana", "ben":
        (watch / name).mkdir(parents=True, exist_ok=True)
    assert companion("sync", "--forget", "ANA", "--yes")[0] == 0
    assert sorted(path.name for path in watch.iterdir()) == ["ben", "sync.json"]


def test_a_folder_within_the_watchs_own_stands_for_the_sync_folder(worn, tmp_path):
    wear, sync, _ = worn
    for folder in "synced", "synced/w", "synced/w/ana":
        wear(1)
        sync("ana", folder)
    assert len(list(tmp_path.glob("synced/w/ana/journal/*.labels.csv"))) == 3


def test_a_hand_over_that_is_cut_at_any_frame_gives_nothing_to_the_wrong_person(worn):
    wear, sync, line = worn
    for frame in range(99):
        sync("ana")
        wear(1)
        remote = line.connect()
        line.cut_at = frame
        try:
            hand_over(remote, "ben")
            break
        except LinkLost:
            hand_over(line.connect(), "ben")
        assert sync() == {"ana": 1}
    assert 8 < frame < 98


def test_turns_are_bounded_and_can_be_erased(worn):
    wear, _, line = worn
    remote = line.connect()
    with pytest.raises(CompanionError, match="companion sync"):
        for number in range(MOST_TURNS + 1):
            wear(1)
            hand_over(remote, f"p{number}")
    assert len(remote.list_files("handed")) == MOST_TURNS
    remote.erase_journal()
    assert remote.list_files("handed") == {}


def test_a_damaged_note_of_wearers_names_nobody(worn):
    wear, sync, line = worn
    sync("ana")
    wear(1)
    hand_over(line.connect(), "ben")
    wear(1)
    line.connect().save_file("wearer/turns", b"{")
    with pytest.warns(UserWarning, match="names nobody"):
        assert sync() == {"unnamed": 2}


def test_a_log_does_not_claim_the_journal_and_one_with_no_name_stays_with_its_wearer(joined, tmp_path):
    files = stored_files() | {DATA + "logs/2.wwl": pack_log(EARLIER[1][::-1], line=b'{"person":"ben"}')}
    for folder, handed in ("a", False), ("b", True):
        remote, archive = joined(files=files)[2].connect(), Archive(tmp_path, folder)
        archive.name_wearer("ana")
        if handed:
            hand_over(remote, "ben")
        owners = [(each.kind, each.recording.person) for each in collect(remote, archive)]
        assert owners == [("logs", "ana"), ("logs", "ana"), ("logs", "ben"), ("journal", "ana")]
        assert archive.wearer == "ben"


def test_a_watch_given_to_a_person_keeps_no_journal_unless_asked(virtual_watch, companion):
    port = virtual_watch(speed=0, pixels=False).port
    for words, journal in [([], "on"), (["--person", "ben"], "off"), (["--person", "ben", "--journal"], "on")]:
        code, _, err = companion("record", "--offline", "--force", "--context", "desk", "--port", port, *words)
        with connect(port) as watch:
            assert (code, watch.settings()["journal"], "journal is now off" in err) == (0, journal, journal == "off")


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_deleting_a_persons_folder_leaves_none_of_their_motion(joined, tmp_path):
    list(collect(joined(files=stored_files())[2].connect(), Archive(tmp_path, "w"), "ana"))
    shutil.rmtree(tmp_path / "w/ana")
    assert files_in(tmp_path) == {"w/sync.json"}


@pytest.mark.parametrize("deleted_by_hand", [False, True])
def test_one_command_forgets_a_person_in_a_folder_of_the_first_release(companion, joined, tmp_path, deleted_by_hand):
    with zipfile.ZipFile(RELEASE) as stored:
        stored.extractall(tmp_path)
    [folder] = (tmp_path / "synced").iterdir()
    files = {DATA + "journal/new": (FIXTURES / "journal-2.bin").read_bytes()}
    list(collect(joined(files=files)[2].connect(), Archive(folder.parent, folder.name), "ben"))
    Archive(folder.parent, folder.name).name_wearer("ana")
    bens, before = {f"ben/{name}" for name in files_in(folder / "ben")}, len(files_in(folder))
    assert "ana, ben" in companion("sync", "--forget", "anna", "--yes")[2]
    assert "this has none" in companion("sync", folder, "--forget", "ana", "--yes")[2]
    assert "--yes" in companion("sync", "--forget", "ana")[2] and len(files_in(folder)) == before
    if deleted_by_hand:
        for original in folder.glob("ana/originals/*"):
            original.rename(folder / "originals" / original.name)
        shutil.rmtree(folder / "ana")
    assert companion("sync", "--forget", "ana", answers="y\n")[0] == 0
    assert files_in(folder) == bens | {"sync.json"} and len(bens) == 3
    assert "ana" not in json.dumps(json.loads((folder / "sync.json").read_text()))
    with warnings.catch_warnings(action="error"):
        assert [each.person for each in read_recordings(folder)] == ["ben"]


def test_the_first_releases_originals_move_to_their_wearer_and_are_not_filed_twice(tmp_path):
    with zipfile.ZipFile(RELEASE) as stored:
        stored.extractall(tmp_path)
    [folder] = (tmp_path / "synced").iterdir()
    originals, archive = (
        [path.read_bytes() for path in sorted(folder.glob("originals/*"))],
        Archive(folder.parent, folder.name),
    )
    assert archive.sort_originals() == [] and all(map(archive.holds, originals))
    assert [path.read_bytes() for path in sorted(folder.glob("ana/originals/*"))] == originals != []


def test_a_hand_over_that_is_sent_again_after_a_restart_keeps_the_journal(worn):
    wear, _, line = worn
    wear(2)
    remote = line.connect()
    remote.act("hand over 0")
    handed = remote.list_files("handed")
    remote.act("hand over 0")
    assert remote.list_files("handed") == handed and handed["0-new"]

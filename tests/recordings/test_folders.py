"""Nothing is skipped, counted twice or overwritten."""

import errno
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from companion.errors import CompanionError
from companion.labelling.server import LabelServer
from companion.people import person_of
from companion.recordings import store
from companion.recordings.labels import without_inferred
from companion.recordings.read import read_recording, read_recordings
from companion.recordings.recording import Look, Recording, Span
from companion.recordings.writer import RecordingWriter

STILL = np.tile(np.int16([0, 0, 1000]), (30, 1))


def rows(seed):
    return [["t", *"xyz"], *([i / 25, round(seed / 50 + np.sin(i) / 20, 3), 0.3, 0.95] for i in range(300))]


def plain(seed):
    return "".join(",".join(map(str, row)) + "\n" for row in rows(seed))


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_study_with_a_subfolder_called_driving_is_not_the_public_sets():
    put("study/desk/rec.csv", plain(1))
    put("study/driving/phone.csv", plain(2))
    put("study/driving/ACC.csv", "1594140175.0, 1594140175.0, 1594140175.0\n32.0, 32.0, 32.0\n" + "16,32,48\n" * 640)
    recordings = read_recordings("study")
    assert [each.name for each in recordings] == ["desk/rec.csv", "driving/ACC.csv", "driving/phone.csv"]
    assert not any(each.dataset or each.contexts for each in recordings)


def test_every_file_in_a_folder_is_read_or_named(companion):
    put("in/a.csv", plain(1))
    with xlsxwriter.Workbook("in/a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows(2)):
            sheet.write_row(number, 0, row)
    put("in/b.zip", zipped({"log.csv": plain(3)}))
    put("in/b.labels.csv", "from_s\n4\n")
    put("in/c.zip", zipped({"../../one.csv": plain(4), "two.csv": plain(5), "more.zip": zipped({"d.csv": plain(6)})}))
    put("in/week.cwa", b"MD\xfc\x03")
    put("in/settings.json", "{}")
    with pytest.warns(UserWarning) as caught:
        recordings = read_recordings("in")
    assert [each.name for each in recordings] == ["a.csv", "a.xlsx", "b.zip", "c.zip/one.csv", "c.zip/two.csv"]
    assert [len(each.looks) for each in recordings] == [0, 0, 1, 0, 0]
    said = " ".join(str(warning.message) for warning in caught)
    assert all(name in said for name in ("week.cwa", "settings.json", "more.zip"))
    with pytest.warns(UserWarning):
        companion("import", "in", "--out", "out")
    written = sorted(path.as_posix() for path in Path("out").rglob("*.csv") if "labels" not in path.name)
    assert written == ["out/a-csv.csv", "out/a-xlsx.csv", "out/b.csv", "out/c/one.csv", "out/c/two.csv"]


@pytest.mark.parametrize("by", ["its origin", "its motion"])
def test_a_file_and_its_import_are_one_recording(companion, by):
    put("phone.csv", plain(1))
    put("phone.labels.csv", "from_s\n1\n4\n8\n")
    companion("import", "phone.csv", "--axes=-y,x,z", "--person", "ana", "--out", "ana-phone.csv")
    if by == "its motion":  # as release 0.1.0 wrote it
        put("ana-phone.csv", Path("ana-phone.csv").read_bytes().replace(b"# origin", b"# note"))
    for paths in (".", ["phone.csv", "ana-phone.csv"]):
        with pytest.warns(UserWarning, match="counts once"):
            [recording] = read_recordings(paths)
        assert (recording.person, len(recording.looks)) == ("ana", 3)


def test_a_file_that_needed_options_is_read_as_its_import(companion):
    put("log.csv", "x,y,z\n" + "0,0,4096\n" * 50)
    companion("import", "log.csv", "--rate", 25, "--units", 4096, "--parquet")
    with pytest.warns(UserWarning, match="is read as its import"):
        assert [each.name for each in read_recordings(".")] == ["recordings/log.parquet"]


def test_an_interrupted_import_carries_on_and_keeps_edited_labels(companion):
    for number, name in enumerate("abc"):
        put(f"{name}.csv", plain(number))
    companion("import", ".")
    put("recordings/a.labels.csv", "from_s\n4\n")
    for name in ("b.labels.csv", "c.csv", "c.labels.csv"):
        Path("recordings", name).unlink()
    companion("import", ".")
    recordings = read_recordings("recordings")
    assert [(len(each.looks), each.all_looks_labelled) for each in recordings] == [(1, True), (0, True), (0, True)]
    put("a.csv", plain(9))
    with pytest.raises(CompanionError, match="already exists"):
        companion("import", ".")


def test_a_name_is_claimed_when_a_recording_starts():
    path = Path("a.csv")
    with RecordingWriter(path), pytest.raises(CompanionError, match="already exists"):
        RecordingWriter(path)
    assert not path.exists()
    with RecordingWriter(path) as first:
        with RecordingWriter(path, "ben", force=True) as second:
            second.add(0, STILL)
        with pytest.raises(CompanionError, match="written by something else"):
            first.add(0, STILL)
    with RecordingWriter(path, force=True):
        pass
    assert read_recording(path).person == "ben"


def test_a_full_disk_names_the_file_and_the_cause(monkeypatch):
    put("a.csv", plain(1))

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(store, "csv_rows", full)
    with pytest.raises(CompanionError, match=r"b\.csv cannot be written: the disk is full"):
        store.write_recording(read_recording("a.csv"), "b.csv")
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def edited_on_the_page(path, edit):
    with LabelServer(read_recording(path), Path(path), {}) as server:
        page = server.file.read()
        edit(page)
        server.file.save(page)
    return page


@pytest.mark.filterwarnings("ignore:.*line")
def test_the_page_keeps_what_it_does_not_know():
    put("a.csv", plain(1))
    put(
        "a.labels.csv",
        "# rater,bo\nkind,from_s,to_s,name,note\nlook,1,3,,sure\n# lunch\nsneeze,4,5,big,loud\nlook,90,92,,late\n",
    )
    edited_on_the_page("a.csv", lambda page: page["labels"][0].update(from_s=1.5))
    assert Path("a.labels.csv").read_text("utf-8-sig").splitlines()[1:] == [
        "# rater,bo",
        "# lunch",
        "kind,from_s,to_s,name,source,scored,note",
        "look,1.5,3.0,,edited,yes,sure",
        "sneeze,4.0,5.0,big,,,loud",
        "look,90.0,92.0,,,,late",
    ]


def test_unnamed_columns_of_numbers_survive_a_save():
    put("a.csv", plain(1))
    put("a.labels.csv", "kind,from_s,to_s,,,,note\nlook,1,2,5,6,7,a\nlook,3,4,8,9,10,b\n")
    edited_on_the_page("a.csv", lambda page: None)
    assert len(read_recording("a.csv").looks) == 2
    assert Path("a.labels.csv").read_text("utf-8-sig").endswith("yes,8,9,10,b\n")


def test_a_label_file_with_no_labels_and_a_bar_in_a_heading_opens():
    put("a.csv", plain(1))
    put("a.labels.csv", "# wristwake labels,1\nkind,from_s,to_s,name,source,scored,ana|ben\n")
    assert read_recording("a.csv").looks == []


def test_a_note_of_two_lines_neither_loses_a_comment_nor_makes_one():
    put("a.csv", plain(1))
    put("a.labels.csv", 'kind,from_s,to_s,note\nlook,1,2,"sure\n# of it"\n# lunch\nlook,3,4,\n')
    edited_on_the_page("a.csv", lambda page: None)
    saved = Path("a.labels.csv").read_text("utf-8-sig")
    assert saved.count("# lunch") == saved.count("# of it") == 1
    put("a.labels.csv", 'kind,from_s,to_s,note\nlook,1,2,"two\nlines"\nlook,4,3,\n')
    with pytest.raises(CompanionError, match="line 4: a look needs"):
        read_recording("a.csv")


@pytest.mark.parametrize("path", ["a.csv", "recordings/a.csv"])
def test_the_page_calls_a_file_complete_only_when_told(companion, path):
    put("a.csv", plain(1))
    companion("import", "a.csv")
    look = {"kind": "look", "from_s": 1, "to_s": 3, "name": "", "source": "edited", "scored": True}
    edited_on_the_page(path, lambda page: page["labels"].append(look))
    recording = read_recording(path)
    assert (recording.looks, recording.all_looks_labelled) == ([Look(1, 3, "edited")], False)
    edited_on_the_page(path, lambda page: page.update(all_looks_labelled=True))
    assert edited_on_the_page(path, len)["all_looks_labelled"] and read_recording(path).all_looks_labelled


def test_inferred_labels_are_not_scored(companion):
    motion = np.tile(STILL, (10, 1))
    journal = Recording("journal", motion, scenarios=[Span("dropped wake", 0, 12)])
    mixed = Recording("mixed", motion, looks=[Look(1, 3), Look(5, 7, "inferred")])
    with pytest.warns(UserWarning, match="Inferred labels are not scored"):
        [kept] = without_inferred([journal, mixed])
    assert [look.scored for look in kept.looks] == [True, False]
    store.write_recording(journal, "sync/ana/journal.csv")
    with pytest.raises(CompanionError, match="only a watch's journals"):
        companion("evaluate", "glance", "sync")


def test_files_that_name_nobody_are_one_person():
    for number, name in enumerate("abc"):
        put(f"{name}.csv", plain(number))
    assert [person_of(each) for each in read_recordings(".")] == ["unnamed"] * 3


def test_a_label_of_under_a_millisecond_can_be_saved_and_read_again():
    store.write_recording(Recording("", STILL, gestures=[Span("knock", 1, 1.0002)]), "a.csv")
    assert read_recording("a.csv").gestures == [Span("knock", 1, 1.001)]


def test_a_gesture_with_a_full_stop_or_in_wide_letters_is_the_same_gesture():
    names = ["knock", "knock", "knock.", "\uff4bnock"]
    store.write_recording(Recording("", STILL, gestures=[Span(name, 0, 1) for name in names]), "a.csv")
    with pytest.warns(UserWarning, match="spelled two ways"):
        assert {span.name for span in read_recordings("a.csv")[0].gestures} == {"knock"}


def test_a_person_whom_files_spell_two_ways_is_one_person():
    for number, person in enumerate(["Ana", "ana", "ana", "ben"]):
        store.write_recording(Recording("", STILL + np.int16(number), person=person), f"study/{number}.csv")
    with pytest.warns(UserWarning, match="People that are spelled two ways"):
        assert [each.person for each in read_recordings("study")] == ["ana", "ana", "ana", "ben"]

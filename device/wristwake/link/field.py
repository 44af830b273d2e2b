"""One command for the recorder, journal, diary and bonds. Its payload names an action; its reply is their state."""

import os

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from wristwake.once import call_once

if TYPE_CHECKING:
    from wristwake.journal import Journal
    from wristwake.link import Link
    from wristwake.watch import Watch


def _names(folder: str) -> "list[str]":
    try:
        return os.listdir(DATA_FOLDER + folder)
    except OSError:
        return []


def _empty(folder: str) -> None:
    for name in _names(folder):
        os.remove(DATA_FOLDER + folder + "/" + name)


def _start_plan(watch: "Watch") -> None:
    from wristwake.recorder import Recorder

    try:
        recorder = watch.recorder or Recorder(watch, int(_names("/plan")[0]))
    except (LookupError, ValueError):
        raise ValueError("it has no plan that it can read; run `companion install` to update it")
    recorder.offer()


def _move_journal(journal: "Journal | None", action: bytes) -> None:
    if journal:
        journal.close()
    names, folder = _names("/journal"), DATA_FOLDER + "/journal/"
    try:
        if action == b"erase journal":
            _empty("/journal")
            _empty("/handed")
        elif action != b"seal journal":  # the wearer's files go aside, under the number of their turn
            if "handed" not in _names(""):
                os.mkdir(DATA_FOLDER + "/handed")
            for name in names:
                aside = "%d-%s" % (int(action[10:]), name)
                if aside not in _names("/handed"):  # the request may come again, after a restart
                    os.rename(folder + name, DATA_FOLDER + "/handed/" + aside)
        elif "old" not in names and "new" in names and os.stat(folder + "new")[6]:
            os.rename(folder + "new", folder + "old")
    finally:
        if journal:
            journal.reopen()


def act(link: "Link", action: bytes) -> "dict[str, object]":
    watch = link.watch
    if action.startswith(b"diary "):
        return call_once("diary_files", "act", watch, action[6:])
    if action == b"start plan":
        _start_plan(watch)
    elif action == b"cancel plan":
        if watch.recorder:
            watch.recorder.cancel("Cancelled")
        _empty("/plan")
    elif action in (b"seal journal", b"erase journal") or action.startswith(b"hand over "):
        _move_journal(watch.journal, action)
        if action.startswith(b"hand"):
            call_once("step_file", "forget", watch)
    elif action == b"forget bonds":
        if "bonds.json" in _names(""):
            os.remove(DATA_FOLDER + "/bonds.json")
        if link.radio:
            link.radio.forget()
    elif action:
        raise ValueError("it does not know that action; run `companion install` to update it")
    recorder = watch.recorder
    return {
        "next": recorder and recorder.sequence and recorder.sequence["title"],
        "open_log": recorder and recorder.log and recorder.sequence["file"],
        "bonded": "bonds.json" in _names(""),
        "journal_open": bool(watch.journal and watch.journal.file),
    }


COMMANDS = {protocol.FIELD: act}

"""One command for the recorder, the journal and the bonds. Its payload names an action; its reply is their state."""

import os

from shared_spec import protocol
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import Any

    from wristwake.link import Link


def _names(folder: str) -> "list[str]":
    try:
        return os.listdir(DATA_FOLDER + folder)
    except OSError:
        return []


def _empty(folder: str) -> None:
    for name in _names(folder):
        os.remove(DATA_FOLDER + folder + "/" + name)


def act(link: "Link", action: bytes) -> "dict[str, Any]":
    field = link.watch.field
    if action == b"start plan":
        if not field.recorder:
            from wristwake.parts import resume_plan

            unload("parts")
            resume_plan(link.watch)
        if not field.recorder:
            raise ValueError("it has no plan that it can read; run `companion install` to update it")
        field.recorder.offer()
    elif action == b"cancel plan":
        if field.recorder:
            field.recorder.cancel("Cancelled")
        _empty("/plan")
    elif action in (b"seal journal", b"erase journal"):
        if field.journal:
            field.journal.close()
        try:
            if action == b"erase journal":
                _empty("/journal")
            elif _names("/journal") == ["new"] and os.stat(DATA_FOLDER + "/journal/new")[6]:
                os.rename(DATA_FOLDER + "/journal/new", DATA_FOLDER + "/journal/old")
        finally:
            if field.journal:
                field.journal.reopen()
    elif action == b"forget bonds":
        if "bonds.json" in _names(""):
            os.remove(DATA_FOLDER + "/bonds.json")
        if field.radio:
            field.radio.forget()
    elif action:
        raise ValueError("it does not know that action; run `companion install` to update it")
    recorder = field.recorder
    return {
        "next": recorder and recorder.sequence and recorder.sequence["title"],
        "open_log": recorder and recorder.log and recorder.sequence["file"],
        "bonded": "bonds.json" in _names(""),
    }


COMMANDS = {protocol.FIELD: act}

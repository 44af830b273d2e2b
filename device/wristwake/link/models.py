"""Commands that change the model, all parts or none.

All the old tables go first, changed or not. That makes room for the code that stages the change, and then for the copy
that a part makes of its new table. The loop does not run until every part has a table again.
"""

import os

import machine

from shared_spec import protocol
from shared_spec.model_file import GLANCE
from shared_spec.portable import TYPE_CHECKING
from wristwake.once import call_once
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.link import Link
    from wristwake.link.model_files import Tables
    from wristwake.watch import Watch


# With a payload, nothing of the old model is kept, not even to roll back to.
def commit(link: "Link", afresh: bytes) -> None:
    _switch(link.watch, call_once("link.checksums", "take_upload", link), afresh)


def rollback(link: "Link", _: bytes) -> None:
    _switch(link.watch, None, b"")


# The parts validate their tables by taking them, so the rename comes last, and a failure puts the old tables back.
def _switch(watch: "Watch", upload: "str | None", afresh: bytes) -> None:
    try:
        _free_tables(watch)
        path, tables = call_once("link.model_files", "stage", watch, upload, afresh)
        _install(watch, tables)
        if path:
            _put_in_force(watch, path, 0 if afresh else watch.model_state[0])
    except BaseException:
        try:
            _free_tables(watch)
            _install(watch, call_once("link.model_files", "abandon", watch))
        except Exception:
            machine.reset()  # a part has no table, and the flash still holds a whole model
        raise


def _put_in_force(watch: "Watch", path: str, previous: int) -> None:
    from wristwake.model_places import numbers, path_of

    unload("model_places", "shared_spec.model_layout")
    newest = max(numbers() + [0]) + 1
    os.rename(path, path_of(newest))
    watch.model_state = newest, ""
    for number in numbers():
        if number not in (newest, previous):
            os.remove(path_of(number))


def _free_tables(watch: "Watch") -> None:
    for kind, part in watch.parts.items():
        if kind == GLANCE:
            part.specs = part.forest = None
        else:
            part.table = None


def _install(watch: "Watch", tables: "Tables") -> None:
    for kind, name, path, at, length in tables:
        with open(path, "rb") as file:
            file.seek(at)
            try:
                watch.install_table(kind, file.read(length))
            except ValueError as error:
                raise ValueError("%s table: %s" % (name, error))
    for kind in set(watch.parts) - {table[0] for table in tables}:
        watch.install_table(kind, b"")  # a part that ships no table forgets what it had learned


COMMANDS = {protocol.MODEL_COMMIT: commit, protocol.MODEL_ROLLBACK: rollback}

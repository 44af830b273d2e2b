"""Commands that change the model, all parts or none, and say which is running."""

import os

import machine

from shared_spec import protocol
from shared_spec.model_file import CONTEXT, GLANCE, SENSING
from shared_spec.portable import TYPE_CHECKING
from wristwake.link.once import call_once

if TYPE_CHECKING:
    from wristwake.link import Link
    from wristwake.model_store import ModelStore, Places

_KINDS = GLANCE, SENSING, CONTEXT  # context comes last, since it alone takes its table without a copy


def commit(link: "Link", _: bytes) -> None:
    path = call_once("link.upload", "take_upload", link)
    change = call_once("link.model_files", "stage_upload", link.watch.models, path)
    if change:
        _switch(link.watch.models, *change)


def rollback(link: "Link", _: bytes) -> None:
    _switch(link.watch.models, *call_once("link.model_files", "stage_previous", link.watch.models))


def state(link: "Link", _: bytes) -> "dict[str, object]":
    return call_once("link.model_files", "describe", link.watch.models)


# The parts validate their tables by taking them, so the rename comes last, and a failure puts the old tables back.
def _switch(store: "ModelStore", path: str, places: "Places") -> None:
    newest = max(store.numbers() + [0]) + 1
    old = store.places(store.in_force)
    try:
        _replace(store, places)
        os.rename(path, store.path(newest))
    except BaseException:
        try:
            _replace(store, old)
        except Exception:
            machine.reset()  # a part has no table, and the flash still holds the old model
        if path.endswith(".partial"):
            os.remove(path)
        raise
    previous, store.in_force, store.problem = store.in_force, newest, ""
    for number in store.numbers():
        if number not in (newest, previous):
            os.remove(store.path(number))


# All the old tables go first, changed or not, to make room for the copy that a part makes of a new one.
def _replace(store: "ModelStore", places: "Places") -> None:
    for kind in _KINDS:
        store.install_table(kind, None)
    store.install(places, _KINDS)


COMMANDS = {protocol.MODEL_COMMIT: commit, protocol.MODEL_ROLLBACK: rollback, protocol.MODEL_STATE: state}

"""Compares, merges and describes model files on flash, a few hundred bytes at a time.

A change is staged as the file that a rename will put in force, and its tables' places.
"""

import os

from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import checksum_of, packed, pieces
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from wristwake.model_store import place_of, places_in

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from wristwake.model_store import ModelStore, Places

_STAGED = DATA_FOLDER + "/upload-staged.partial"


def stage_upload(store: "ModelStore", path: str) -> "tuple[str, Places] | None":
    try:
        new, old = places_in(path), store.places(store.in_force)
        changed = any(_summary(new[kind]) != _summary(place_of(old, kind)) for kind in new)
        # A host that missed the reply sends the same model again, which must not push out the previous one.
        if not changed and not store.problem:
            return None
        old.update(new)
        if len(old) == len(new):
            os.rename(path, _STAGED)
        else:
            with open(_STAGED, "wb") as file:
                for data in packed({kind: old[kind][2] for kind in old}, lambda kind: _pieces(old[kind])):
                    file.write(data)
        return _STAGED, places_in(_STAGED)
    finally:
        if path.rsplit("/", 1)[1] in os.listdir(DATA_FOLDER):
            os.remove(path)


def stage_previous(store: "ModelStore") -> "tuple[str, Places]":
    if not store.in_force:
        raise ValueError("it runs the shipped model and has no previous one")
    previous = max([number for number in store.numbers() if number < store.in_force] + [0])
    if not previous:
        open(_STAGED, "wb").close()
    return store.path(previous) if previous else _STAGED, store.places(previous)


def describe(store: "ModelStore") -> "dict[str, object]":
    uploaded = store.places(store.in_force)
    parts = {}
    for kind, name in PART_NAMES.items():
        summary = _summary(place_of(uploaded, kind))
        if summary:
            file = "model-%d.wwm" % store.in_force if kind in uploaded else "shipped/%s.wwm" % name
            parts[name] = {"uploaded": kind in uploaded, "bytes": summary[0], "crc32": summary[1], "file": file}
    return {"parts": parts, "can_roll_back": store.in_force > 0, "problem": store.problem}


def _summary(place: "Any") -> "tuple[int, int] | None":
    return place and (place[2], checksum_of(_pieces(place)))


def _pieces(place: "tuple[str, int, int]") -> "Iterator[bytes]":
    with open(place[0], "rb") as file:
        yield from pieces(file, place[1], place[2])

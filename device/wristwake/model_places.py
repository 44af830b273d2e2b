"""Where on flash each table lies: in an uploaded model, or else in the shipped one.

Each change is one rename to the next number: model-7.wwm is in force and model-6.wwm is what a rollback restores.
So a power cut leaves the old model or the new one. An empty file, or none, stands for the shipped model.
"""

import os

from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import locate
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER

if TYPE_CHECKING:
    from typing import TypeAlias

    Places: TypeAlias = dict[int, tuple[str, int, int]]  # by kind, a table's file, offset and length


def path_of(number: int) -> str:
    return "%s/model-%d.wwm" % (DATA_FOLDER, number)


# Newest first.
def numbers() -> "list[int]":
    try:
        names = os.listdir(DATA_FOLDER)
    except OSError:
        return []
    digits = [name[6:-4] for name in names if name.startswith("model-") and name.endswith(".wwm")]
    return sorted([int(text) for text in digits if text.isdigit()], reverse=True)


def places_of(number: int) -> "Places":
    return places_in(path_of(number)) if number and os.stat(path_of(number))[6] else {}


def places_in(path: str) -> "Places":
    with open(path, "rb") as file:
        return {kind: (path,) + place for kind, place in locate(file).items() if kind in PART_NAMES}


def place_of(places: "Places", kind: int) -> "tuple[str, int, int] | None":
    try:
        shipped = "%sdefaults/%s.wwm" % (__file__[: __file__.rindex("model_places")], PART_NAMES[kind])
        return places.get(kind) or places_in(shipped).get(kind)
    except OSError:
        return None

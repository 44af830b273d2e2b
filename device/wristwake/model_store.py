"""The uploaded model on flash, over the shipped one.

Each change is one rename to the next number: model-7.wwm is in force and model-6.wwm is what a rollback restores.
So a power cut leaves the old model or the new one. An empty file, or none, stands for the shipped model.
"""

import os

from shared_spec.model_file import PART_NAMES, ModelError
from shared_spec.portable import TYPE_CHECKING
from shared_spec.settings import DATA_FOLDER
from wristwake.unload import unload

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Places: TypeAlias = dict[int, tuple[str, int, int]]  # by kind, a table's file, offset and length

_SHIPPED = __file__.replace("\\", "/").rsplit("/", 1)[0] + "/defaults/%s.wwm"


class ModelStore:
    """Reads one table at a time, and keeps none."""

    def __init__(self, install_table: "Callable[[int, Any], object]") -> None:
        self.install_table = install_table
        self.in_force = 0  # the running model's number; 0 is the shipped model
        self.problem = ""  # why a model was passed over at boot

    # Installs the newest model that works.
    def load(self, kinds: "Any" = PART_NAMES) -> None:
        for number in self.numbers() + [0]:
            try:
                self.install(self.places(number), sorted(kinds))
                self.in_force = number
                return
            except (ValueError, OSError, MemoryError) as error:
                self.problem = "%s: %s" % (self.path(number) if number else "the shipped model", error)

    def path(self, number: int) -> str:
        return "%s/model-%d.wwm" % (DATA_FOLDER, number)

    # Newest first.
    def numbers(self) -> "list[int]":
        try:
            names = os.listdir(DATA_FOLDER)
        except OSError:
            return []
        digits = [name[6:-4] for name in names if name.startswith("model-") and name.endswith(".wwm")]
        return sorted([int(text) for text in digits if text.isdigit()], reverse=True)

    def places(self, number: int) -> "Places":
        return places_in(self.path(number)) if number and os.stat(self.path(number))[6] else {}

    # Installs each of kinds from places, or else from the shipped model.
    def install(self, places: "Places", kinds: "Any") -> None:
        for kind in kinds:
            try:
                place = place_of(places, kind)
                unload("shared_spec.model_layout")
                if place:
                    with open(place[0], "rb") as file:
                        file.seek(place[1])
                        self.install_table(kind, file.read(place[2]))
            except ValueError as error:
                raise ModelError("%s table: %s" % (PART_NAMES[kind], error))


def places_in(path: str) -> "Places":
    from shared_spec.model_layout import locate

    with open(path, "rb") as file:
        return {kind: (path,) + place for kind, place in locate(file).items() if kind in PART_NAMES}


def place_of(places: "Places", kind: int) -> "tuple[str, int, int] | None":
    try:
        return places.get(kind) or places_in(_SHIPPED % PART_NAMES[kind]).get(kind)
    except OSError:
        return None

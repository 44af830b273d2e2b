"""Gives the parts the newest model on flash that works."""

from shared_spec.model_file import PART_NAMES, ModelError
from shared_spec.portable import TYPE_CHECKING
from wristwake import model_places
from wristwake.unload import unload

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

unload("model_places", "shared_spec.model_layout")  # they leave the heap with this module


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
                self.problem = "%s: %s" % (model_places.path_of(number) if number else "the shipped model", error)

    def numbers(self) -> "list[int]":
        return model_places.numbers()

    def places(self, number: int) -> "model_places.Places":
        return model_places.places_of(number)

    # Installs each of kinds from places, or else from the shipped model.
    def install(self, places: "model_places.Places", kinds: "Any") -> None:
        for kind in kinds:
            try:
                place = model_places.place_of(places, kind)
                if place:
                    with open(place[0], "rb") as file:
                        file.seek(place[1])
                        self.install_table(kind, file.read(place[2]))
            except ValueError as error:
                raise ModelError("%s table: %s" % (PART_NAMES[kind], error))

"""The command that says which model is running."""

from shared_spec import protocol
from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import checksum_of, pieces
from shared_spec.portable import TYPE_CHECKING
from wristwake.model_places import place_of, places_of
from wristwake.unload import unload

if TYPE_CHECKING:
    from wristwake.link import Link


def state(link: "Link", _: bytes) -> "dict[str, object]":
    unload("link.model_state", "model_places", "shared_spec.model_layout", "shared_spec.model_file")
    in_force, problem = link.watch.model_state
    uploaded = places_of(in_force)
    parts = {}
    for kind, name in PART_NAMES.items():
        place = place_of(uploaded, kind)
        if place:
            file = "model-%d.wwm" % in_force if kind in uploaded else "shipped/%s.wwm" % name
            parts[name] = {"uploaded": kind in uploaded, "bytes": place[2], "crc32": checksum_at(place), "file": file}
    return {"parts": parts, "can_roll_back": in_force > 0, "problem": problem}


def checksum_at(place: "tuple[str, int, int]") -> int:
    with open(place[0], "rb") as file:
        return checksum_of(pieces(file, place[1], place[2]))


COMMANDS = {protocol.MODEL_STATE: state}

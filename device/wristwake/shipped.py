"""The shipped table of one learned part, for a part that is used alone. The whole watch uses its model store."""

from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import unpack


def shipped_table(kind: int) -> bytes:
    with open("%sdefaults/%s.wwm" % (__file__[: __file__.rindex("shipped")], PART_NAMES[kind]), "rb") as file:
        return bytes(unpack(file.read())[kind])

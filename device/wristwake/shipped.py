"""The table of one learned part, for a part that is used alone. The whole watch uses its model store."""

from shared_spec.model_file import PART_NAMES
from shared_spec.model_layout import unpack


def shipped_table(kind: int) -> bytes:
    part = PART_NAMES[kind]
    return read_table("%sdefaults/%s.wwm" % (__file__[: __file__.rindex("shipped")], part), part)


# One part of a .wwm file that is on the flash, as in Glance(read_table("/mine.wwm", "glance")).
def read_table(path: str, part: str) -> bytes:
    with open(path, "rb") as file:
        for kind, table in unpack(file.read()).items():
            if PART_NAMES.get(kind) == part:
                return bytes(table)
    raise ValueError("%s holds no %s model" % (path, part))

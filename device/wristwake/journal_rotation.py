"""Makes the journal's full file its older one. Loaded only for that."""

import os

from shared_spec.journal_file import ENTRY_BYTES
from wristwake.unload import unload


def replace_old(folder: str) -> None:
    unload("journal_rotation")
    lost = os.stat(folder + "/old")[6] // ENTRY_BYTES if "old" in os.listdir(folder) else 0
    os.rename(folder + "/new", folder + "/old")
    if lost:
        try:
            with open(folder + "/lost", "ab") as file:
                file.write(bytes([min(lost, 255)]))
        except OSError:
            pass  # the journal matters more than this count

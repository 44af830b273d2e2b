"""Makes the journal's full file its older one. Loaded only for that.

The file that makes way is first renamed after its count of entries, and ends up as `lost` itself. So wherever the power
fails, the count is on the flash exactly once.
"""

import os

from shared_spec.journal_file import ENTRY_BYTES
from wristwake.unload import unload


def replace_old(folder: str) -> None:
    entries = os.stat(folder + "/old")[6] // ENTRY_BYTES if "old" in os.listdir(folder) else 0
    if entries:
        os.rename(folder + "/old", "%s/dropped-%d" % (folder, min(entries, 255)))
    os.rename(folder + "/new", folder + "/old")
    count_dropped(folder)


def count_dropped(folder: str) -> None:
    unload("journal_rotation")
    try:
        for name in os.listdir(folder):
            if name.startswith("dropped-"):
                path, counts = folder + "/" + name, b""
                open(path, "wb").close()  # a full flash needs its blocks first
                if "lost" in os.listdir(folder):
                    with open(folder + "/lost", "rb") as file:
                        counts = file.read()
                with open(path, "wb") as dropped:
                    dropped.write(counts + bytes([int(name[8:])]))
                os.rename(path, folder + "/lost")
    except (OSError, ValueError):
        pass  # the journal matters more, and the next start tries again

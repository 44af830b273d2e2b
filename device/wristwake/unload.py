"""Gives back the heap of modules that are needed only once in a while."""

import sys


# Names are within wristwake, unless they start with shared_spec. Whatever is still in use survives; the next import
# loads the module afresh. Never name one with kernels: an ESP32 frees machine code only at a reset.
def unload(*names: str) -> None:
    for name in names:
        if not name.startswith("shared_spec"):
            name = "wristwake." + name
        if sys.modules.pop(name, None):
            package, leaf = name.rsplit(".", 1)
            delattr(sys.modules[package], leaf)

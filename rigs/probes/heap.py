import gc
import json
import os
import sys

_MAIN_NAMES = 10  # those of main.py


class _Absent:
    def __getattr__(self, name):
        return None


def forget(modules):
    for name in modules:
        package, leaf = name.rsplit(".", 1)
        if sys.modules.pop(name, None):
            delattr(sys.modules[package], leaf)


# Interns a new name, and returns its place in MicroPython's list of names. Its id is that place, with a 3-bit tag.
def _place_of(name):
    holder = _Absent()
    setattr(holder, name, 0)
    return id(next(iter(holder.__dict__))) >> 3


# py/qstr.c: the first pool has 20 places of 7 bytes, and each further one twice as many.
def pool_bytes(names):
    size, places = 0, 20
    while names > 0:
        size += (7 * places + 28 + 15) // 16 * 16
        names -= places
        places *= 2
    return size


# The live heap that each held module adds, in the order given; then what the unloaded ones leave behind; then the
# pools that list all their names. No fake is loaded: their names would be shared with ours.
def code(modules_json, image):
    import vfs

    sys.modules["machine"] = sys.modules["esp32"] = _Absent()
    if "lib" not in os.listdir("/"):  # each module keeps its path
        os.mkdir("/lib")
    for package in ("/wristwake", "/shared_spec"):
        os.rename(package, "/lib" + package)
    sys.path.insert(0, "/lib")
    if image:
        vfs.mount(vfs.VfsRom(image), "/rom")
        sys.path.insert(0, "/rom")
    held, passing = json.loads(modules_json)
    for number in range(1260):  # starts a pool that has room for all, so that the probe's own names move no step
        getattr(sys, "filler%d" % number, None)
    first_place = _place_of("first " + str(len(held)))
    used = [0] * (len(held) + 2)
    for at in range(len(used)):
        yield
        used[at] = gc.mem_alloc()
        for name in held[at : at + 1] or passing:
            __import__(name)
        forget(passing)
        if at == len(held):
            names = _place_of("last " + str(at)) - first_place + _MAIN_NAMES
    assert 100 < names < 1200, names
    return [used[at + 1] - used[at] for at in range(len(held) + 1)] + [pool_bytes(names)]

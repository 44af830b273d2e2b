import gc
import json
import sys


class _Absent:
    def __getattr__(self, name):
        return None


def forget(modules):
    for name in modules:
        package, leaf = name.rsplit(".", 1)
        if sys.modules.pop(name, None):
            delattr(sys.modules[package], leaf)


# The live heap that each held module adds, in the order given, and last what the unloaded ones leave behind.
# No fake is loaded: their names would be shared with ours.
def code(modules_json, image):
    import vfs

    sys.modules["machine"] = sys.modules["esp32"] = _Absent()
    if image:
        vfs.mount(vfs.VfsRom(image), "/rom")
        sys.path.insert(0, "/rom")
    held, passing = json.loads(modules_json)
    used = [0] * (len(held) + 2)
    for at in range(len(used)):
        yield
        used[at] = gc.mem_alloc()
        for name in held[at : at + 1] or passing:
            __import__(name)
        forget(passing)
    return [used[at + 1] - used[at] for at in range(len(held) + 1)]

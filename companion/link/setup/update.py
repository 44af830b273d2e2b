"""Changing many of a board's files as one step, so that a power cut leaves all the old or all the new.

The new files wait in a folder of their own, beside a plan of renames and removals. One rename, which littlefs makes
atomic, then puts the script that follows the plan at /wristwake.py. MicroPython searches / before /lib, so from then on
a program that imports either package finishes the change and restarts, and never sees half of it.
"""

import json
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath

from mpremote.transport import TransportExecError

from companion.errors import CompanionError
from companion.link.setup.repl import Repl
from companion.link.transfer import Progress

_STAGING = "/wristwake-update"
_PLAN = f"{_STAGING}/plan"
_PARTIAL = "/copy.partial"  # what an interrupted install of 0.1.0 leaves
_FINISHER, _POINTER = "/wristwake.py", "/shared_spec.py"
_MARK = b"# Left by an interrupted `companion install`."
_POINTER_CODE = _MARK + b"\nimport wristwake\n"
_FINISHER_CODE = _MARK + f""" It finishes the job and removes itself.
import json, os
def take(action, *paths):
    try:
        getattr(os, action)(*paths)
    except OSError as error:
        if error.errno not in (2, 17, 39):  # done before the cut, or a folder that is in use again
            raise
    print('.', end='')  # mpremote gives up on a silent board
print('wristwake: finishing an install', end='')
take('mkdir', {_STAGING!r})  # after a torn rename, littlefs hides the next file in the folder until asked to write
with open({_PLAN!r}) as plan:
    for line in plan:
        take(*json.loads(line))
os.remove({_PLAN!r})
os.rmdir({_STAGING!r})
print()
if __name__ == 'wristwake':
    import machine
    machine.reset()
""".encode()  # fmt: skip

_BLOCK_BYTES = 4096
_FOLDER_BLOCKS = 2
_SPARE_BLOCKS = 8  # for folders whose lists of files outgrow their blocks


def settle(repl: Repl) -> None:
    """Finish a change that was cut off after its turning point, and discard one that was cut off before."""
    hooks = [path for path in (_FINISHER, _POINTER) if path in repl.sizes and repl.read(path).startswith(_MARK)]
    if _FINISHER in hooks and _PLAN in repl.sizes:
        _finish(repl)
    staged = [path for path in repl.sizes if path.startswith(f"{_STAGING}/")]
    if leftovers := [path for path in (*hooks, *staged, _PARTIAL) if path in repl.sizes]:
        repl.remove(*leftovers)
    if _STAGING in repl.folders:
        repl.transport.exec(f"os.rmdir({_STAGING!r})")
        repl.folders.remove(_STAGING)


def update(
    repl: Repl, files: dict[str, bytes], removals: Collection[str] = (), on_progress: Progress | None = None
) -> None:
    """Only the files that differ are copied. They take their places in the order given. Call `settle` first."""
    _refuse_shadows(repl)
    current = repl.holds(files)
    changed = {path: content for path, content in files.items() if path not in current}
    if not changed and not removals:
        return
    new_folders = sorted(_folders_of(changed) - repl.folders)
    # An empty folder would still be imported in place of a module of the same name.
    emptied = _folders_of(removals) - _folders_of((repl.sizes.keys() - removals) | changed.keys()) - {"/"}
    steps = [
        ("rename", f"{_STAGING}/pointer", _POINTER),
        *(("remove", path) for path in removals),
        *(("rmdir", folder) for folder in sorted(emptied, reverse=True)),
        *(("mkdir", folder) for folder in new_folders),
        *(("rename", f"{_STAGING}/{number}", path) for number, path in enumerate(changed)),
        ("remove", _POINTER),
        ("remove", _FINISHER),
    ]
    plan = "".join(json.dumps(step, ensure_ascii=False) + "\n" for step in steps).encode()
    staged = dict(enumerate(changed.values())) | {"plan": plan, "pointer": _POINTER_CODE, "finisher": _FINISHER_CODE}
    spare_blocks = _FOLDER_BLOCKS * len(new_folders) + _SPARE_BLOCKS
    _require_room(repl, sum(-(-len(content) // _BLOCK_BYTES) for content in staged.values()) + spare_blocks)
    on_bytes = counter(sum(map(len, staged.values())), on_progress)
    try:
        for name, content in staged.items():
            repl.create(f"{_STAGING}/{name}", content, on_bytes)
        _require_room(repl, spare_blocks // 2 + len(new_folders))
    except (TransportExecError, CompanionError):
        repl.list_files()
        settle(repl)
        raise
    repl.transport.exec(f"os.rename('{_STAGING}/finisher', {_FINISHER!r})")
    _finish(repl)


def replace(repl: Repl, path: str, content: bytes) -> None:
    """One file in a folder that exists needs no plan."""
    if not repl.holds({path: content}):
        repl.create(f"{_STAGING}/0", content)
        repl.transport.exec(f"os.rename('{_STAGING}/0', {path!r})\nos.rmdir({_STAGING!r})")
        repl.list_files()


def counter(total_bytes: int, on_progress: Progress | None) -> Callable[[int], None]:
    done_bytes = 0

    def add(count: int) -> None:
        nonlocal done_bytes
        done_bytes += count
        if on_progress:
            on_progress(done_bytes, total_bytes)

    return add


def _finish(repl: Repl) -> None:
    # A boot.py may have imported the old modules.
    repl.transport.exec(
        f"with open({_FINISHER!r}) as file: script = file.read()\nexec(script)\n"
        "for name in list(sys.modules):\n if name.split('.')[0] in ('wristwake', 'shared_spec'): del sys.modules[name]"
    )
    repl.list_files()


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}


def _refuse_shadows(repl: Repl) -> None:
    shadows = {hook.removesuffix(".py") + ending for hook in (_FINISHER, _POINTER) for ending in ("", ".py", ".mpy")}
    if found := shadows & (repl.sizes.keys() | repl.folders):
        raise CompanionError(
            f"The board would import its {' and '.join(sorted(found))} in place of the library in /lib. Nothing was "
            "changed. Save that with `mpremote cp -r`, remove it with `mpremote rm -r`, and try again."
        )


def _require_room(repl: Repl, blocks: int) -> None:
    block_bytes, _, total, free = repl.transport.eval("tuple(os.statvfs('/')[:4])")
    free = free if free <= total else 0  # littlefs can count a block twice, and the difference is unsigned
    if (missing_bytes := blocks * _BLOCK_BYTES - free * block_bytes) > 0:
        raise CompanionError(
            "The watch's flash is too full to hold the new files beside the old. Nothing was changed. "
            f"Free {-(-missing_bytes // 1000)} kB: fetch recordings with `companion sync`, or use `mpremote rm`."
        )

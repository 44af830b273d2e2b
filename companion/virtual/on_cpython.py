"""The watch's code under CPython: its own imports and its own filesystem, with nothing of the desktop's replaced."""

import builtins
import errno
import gc
import importlib
import io
import linecache
import os
import posixpath
import sys
import traceback
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from companion.virtual.firmware.modules import Firmware, Overlay
from companion.virtual.hardware.assembly import Hardware
from companion.virtual.hardware.flash import BLOCK_BYTES

# What both Pythons have, and that needs no board.
_STANDARD = {"array", "binascii", "collections", "errno", "hashlib", "heapq", "io", "json", "math", "random", "re"}
_STANDARD |= {"struct"}
_NOMINAL_HEAP_BYTES = 1 << 21
_FOLDER, _FILE = 0x4000, 0x8000


@lru_cache(maxsize=256)
def _compile(source: bytes, name: str, mode: str) -> CodeType:
    linecache.cache[name] = (len(source), None, source.decode(errors="replace").splitlines(keepends=True), name)
    return compile(source, name, mode, dont_inherit=True)


class _LimitedFile(io.FileIO):
    def __init__(self, path: Path, mode: str, flash: "FolderFlash") -> None:
        super().__init__(path, mode)
        self._flash, self._room_bytes = flash, flash.free_bytes()

    def write(self, data: Any) -> int:
        size_bytes = memoryview(data).nbytes
        if size_bytes > self._room_bytes:
            raise OSError(errno.ENOSPC, "ENOSPC")
        self._room_bytes -= size_bytes
        self._flash.writes += 1
        self._flash.used_bytes += size_bytes
        return super().write(data)


class FolderFlash:
    """MicroPython's `os` and `open`, on a folder."""

    sep = "/"
    timed = False
    urandom = staticmethod(os.urandom)

    def __init__(self, root: Path, size_bytes: int) -> None:
        self._root, self._size_bytes, self._folder = root, size_bytes, "/"
        self.writes = self.used_bytes = 0

    def locate(self, path: str) -> Path:
        return self._root / posixpath.normpath(posixpath.join(self._folder, path.replace("\\", "_"))).lstrip("/")

    def free_bytes(self) -> int:
        return max(0, self._size_bytes - self.used_bytes)

    def _release(self, path: Path) -> None:
        self.used_bytes -= path.stat().st_size if path.is_file() else 0

    def open(self, path: str, mode: str = "r") -> Any:
        raw_mode, target = mode.replace("b", "").replace("t", ""), self.locate(path)
        if "w" in mode:
            self._release(target)
        file = io.BytesIO(target.read_bytes()) if raw_mode == "r" else _LimitedFile(target, raw_mode, self)
        return file if "b" in mode else io.TextIOWrapper(file, "utf-8", newline="", write_through=True)

    def stat(self, path: str) -> tuple[int, ...]:
        target = self.locate(path)
        kind, size = (_FOLDER, 0) if target.is_dir() else (_FILE, target.stat().st_size)
        return kind, 0, 0, 0, 0, 0, size, 0, 0, 0

    def statvfs(self, path: str) -> tuple[int, ...]:
        free = self.free_bytes() // BLOCK_BYTES
        return BLOCK_BYTES, BLOCK_BYTES, self._size_bytes // BLOCK_BYTES, free, free, 0, 0, 0, 0, 255

    def listdir(self, path: str = "") -> list[str]:
        return sorted(os.listdir(self.locate(path)))

    def ilistdir(self, path: str = "") -> Iterator[tuple[str, int, int, int]]:
        for name in self.listdir(path):
            found = self.stat(posixpath.join(path, name))
            yield name, found[0], 0, found[6]

    def mkdir(self, path: str) -> None:
        self.locate(path).mkdir()

    def rmdir(self, path: str) -> None:
        self.locate(path).rmdir()

    def remove(self, path: str) -> None:
        self._release(self.locate(path))
        self.locate(path).unlink()

    def rename(self, old: str, new: str) -> None:
        self._release(self.locate(new))
        self.locate(old).replace(self.locate(new))

    def getcwd(self) -> str:
        return self._folder

    def chdir(self, path: str) -> None:
        self.listdir(path)
        self._folder = posixpath.normpath(posixpath.join(self._folder, path))

    def sync(self) -> None:
        pass

    def cut_power_at_write(self, count: int) -> None:
        raise ValueError("a power cut at a flash write needs littlefs, and so MicroPython")


class CPython:
    compile = staticmethod(_compile)

    def __init__(self, firmware: Firmware, root: Path, size_bytes: int) -> None:
        self._firmware = firmware
        self.flash = FolderFlash(root, size_bytes)
        self.open = self.flash.open
        self.modules: dict[str, Any] = {}
        self._path = ["", "/lib"]
        self.gc = firmware.modules["gc"] = Overlay(
            gc, collect=lambda: None, mem_alloc=lambda: 0, mem_free=lambda: _NOMINAL_HEAP_BYTES
        )
        system = Overlay(sys, modules=self.modules, path=self._path)
        compiler = SimpleNamespace(const=lambda value: value, viper=lambda code: code, native=lambda code: code)
        firmware.overlay(system, self.flash, compiler, self._print_exception)
        self._builtins = vars(builtins) | {"__import__": self._import, "open": self.open, "print": firmware.print}
        self.reset(soft=False)

    def reset(self, soft: bool) -> dict[str, Any]:
        self.modules.clear()
        self.flash.chdir("/")
        return {"__name__": "__main__", "__builtins__": self._builtins}

    def _print_exception(self, error: BaseException, file: Any) -> None:
        file.write("Traceback (most recent call last):\n")
        for frame in traceback.extract_tb(error.__traceback__):
            file.write(f'  File "{Path(frame.filename).as_posix()}", line {frame.lineno}, in {frame.name}\n')
        if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
            file.write(f"OSError: [Errno {error.errno}] {errno.errorcode[error.errno]}\n")
        else:
            file.write(f"{type(error).__name__}: {error}\n")

    def _import(self, name: str, names: Any = None, _: Any = None, wanted: Sequence[str] = (), level: int = 0) -> Any:
        if level:
            name = ".".join(filter(None, [names["__package__"].rsplit(".", level - 1)[0], name]))
        module = self.load(name)
        for attribute in wanted or ():
            if not hasattr(module, attribute) and self._find(f"{name}.{attribute}"):
                self.load(f"{name}.{attribute}")
        return module if wanted else self.load(name.partition(".")[0])

    def _find(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        candidates = (f"{folder}/{stem}{ending}" for folder in self._path for ending in ("/__init__.py", ".py"))
        return next((path for path in candidates if self.flash.locate(path).is_file()), None)

    def load(self, name: str) -> Any:
        """Import a module as the watch would."""
        if name in self._firmware.modules:
            return self._firmware.modules[name]
        if name.removeprefix("u") in _STANDARD:
            return importlib.import_module(name.removeprefix("u"))
        parent_name, _, child = name.rpartition(".")
        parent = self.load(parent_name) if parent_name else None
        if name in self.modules:
            return self.modules[name]
        path = self._find(name)
        if not path:
            raise ImportError(f"no module named '{name}'")
        module = self.modules[name] = ModuleType(name)
        package = name if path.endswith("/__init__.py") else parent_name
        vars(module).update(__file__=path, __package__=package, __builtins__=self._builtins)
        try:
            exec(_compile(self.flash.locate(path).read_bytes(), path, "exec"), vars(module))
        except BaseException:
            self.modules.pop(name, None)
            raise
        if parent:
            setattr(parent, child, module)
        return module


def _start(hardware: Hardware, options: dict[str, Any]) -> tuple[Firmware, CPython]:
    firmware = Firmware(hardware, options["serial_number"])
    return firmware, CPython(firmware, Path(options["flash"]), options["flash_bytes"])


def main() -> None:
    from companion.virtual.firmware import guest

    guest.main(_start)

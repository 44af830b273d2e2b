"""Runs the watch's kernels, unchanged, at machine speed."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
from numba.extending import register_jitable

_registered: set[ModuleType] = set()


def with_kernels(*modules: ModuleType) -> Callable[[Any], Any]:
    """Decorate a loop that calls functions of these kernel modules, so that numba compiles them all together."""
    for module in set(modules) - _registered:
        _registered.add(module)
        for function in vars(module).values():
            if isinstance(function, FunctionType) and function.__module__ == module.__name__:
                register_jitable(_nrt=False)(function)  # kernels allocate nothing, so need no reference counts
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)

    def compile_loop(loop: Any) -> Any:
        # numba's cache watches only the loop's own file, so the kernels' digest goes into the cache file's name.
        loop.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:12]
        return numba.njit(cache=True, nogil=True)(loop)

    return compile_loop

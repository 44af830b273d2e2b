"""Finding a real MicroPython for the virtual watch."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

from companion.files import cache_folder

VERSION = "1.29"
_FETCH_TIMEOUT_S = 120
_RETRY_AFTER_S = 3600

# In a process of its own, so that it can be given up on, and its threads end with it.
_FETCH = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def fetch(spec, prefix):
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=prefix + "-packages", show_progress=False)

asyncio.run(fetch(*sys.argv[1:]))
"""


def _is_right_version(program: Path) -> bool:
    # Not --version, which gives a commit in place of the release in conda-forge's build.
    question = "import sys; print('%d.%d' % sys.implementation.version[:2])"
    try:
        answer = subprocess.run([program, "-c", question], capture_output=True, text=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return answer.stdout.strip() == VERSION


@cache
def find_micropython() -> Path | None:
    """MicroPython 1.29 from PATH, else from conda-forge, fetched once. None, with a warning, if neither gives it."""
    on_path = shutil.which("micropython")
    if on_path and _is_right_version(Path(on_path)):
        return Path(on_path)
    if sys.platform == "win32":
        warnings.warn(
            "conda-forge has no MicroPython for Windows, so CPython stands in for it. WSL can run the real one.",
            stacklevel=2,
        )
        return None
    prefix = cache_folder("micropython") / VERSION
    program, failure = prefix / "bin" / "micropython", prefix.with_name("last-failure.txt")
    if not _is_right_version(program):
        # Remember a failure, so that each command on a machine with no network does not wait for it again.
        if not failure.exists() or time.time() - failure.stat().st_mtime > _RETRY_AFTER_S:
            failure.write_text(_fetch(prefix))
        if not _is_right_version(program):
            warnings.warn(
                f"MicroPython {VERSION} could not be fetched from conda-forge ({failure.read_text()}). "
                f"Put it on PATH, or delete {failure} to try again now.",
                stacklevel=2,
            )
            return None
        failure.unlink(missing_ok=True)
    return program


def _fetch(prefix: Path) -> str:
    """Install into a scratch folder and rename it, so that two commands at once cannot see half of it."""
    print(f"Fetching MicroPython {VERSION} from conda-forge, once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        staged = Path(scratch) / "prefix"
        command = [sys.executable, "-P", "-c", _FETCH, f"micropython={VERSION}", str(staged)]
        try:
            result = subprocess.run(command, capture_output=True, text=True, timeout=_FETCH_TIMEOUT_S, check=False)
        except subprocess.TimeoutExpired:
            return "it took too long"
        if not staged.is_dir() or result.returncode:
            reason = (result.stderr.strip().splitlines() or ["no reason given"])[-1]
            return "it needs `pip install 'wristwake[virtual]'`" if "named 'rattler'" in reason else reason
        if not _is_right_version(prefix / "bin" / "micropython"):
            shutil.rmtree(prefix, ignore_errors=True)
        with suppress(OSError):  # another command got there first
            os.rename(staged, prefix)
    return "the program does not run here"

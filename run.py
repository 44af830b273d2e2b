"""Runs a command in the project's own environment: `python3 run.py companion demo` is `uv run companion demo`.

It needs neither pip nor venv, which Debian and Ubuntu leave out, and installs nothing into the system's Python.
"""

import hashlib
import io
import os
import platform
import re
import signal
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
_UV = "uv.exe" if os.name == "nt" else "uv"
_WHEEL_TAGS = {
    "Linux x86_64": "musllinux_1_1_x86_64",  # these two are linked statically
    "Linux aarch64": "musllinux_1_1_aarch64",
    "Darwin x86_64": "macosx_10_12_x86_64",
    "Darwin arm64": "macosx_11_0_arm64",
    "Windows AMD64": "win_amd64",
    "Windows ARM64": "win_arm64",
}
_BY_HAND = "Install uv yourself (https://docs.astral.sh/uv/), and type `uv run` in place of `python3 run.py`."


def locked_uv() -> Path:
    """The uv that uv.lock names, fetched once into .uv/."""
    computer = f"{platform.system()} {platform.machine()}"
    wheels = re.findall(r'url = "(\S+/uv-\S+\.whl)", hash = "sha256:(\w+)"', (ROOT / "uv.lock").read_text("utf-8"))
    matching = [wheel for wheel in wheels if wheel[0].endswith(f"{_WHEEL_TAGS.get(computer)}.whl")]
    if not matching:
        sys.exit(f"uv.lock names no uv for {computer}. {_BY_HAND}")
    url, sha256 = matching[0]
    program = ROOT / ".uv" / sha256[:12] / _UV
    if program.exists():
        return program
    print("Fetching uv from PyPI, once.", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read()
    except OSError as error:
        sys.exit(f"Cannot download {url}: {error}. {_BY_HAND}")
    if hashlib.sha256(content).hexdigest() != sha256:
        sys.exit(f"{url} does not match its hash in uv.lock. Try again. {_BY_HAND}")
    wheel = zipfile.ZipFile(io.BytesIO(content))
    partial = program.with_name(f"{os.getpid()}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(wheel.read(next(name for name in wheel.namelist() if name.endswith(f"/scripts/{_UV}"))))
    partial.chmod(0o755)
    return partial.replace(program)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("Give a command, such as: python3 run.py companion demo")
    command = [str(locked_uv()), "run", "--project", str(ROOT), *sys.argv[1:]]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows gives Ctrl-C to the command as well
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()

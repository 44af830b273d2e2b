"""The files that make up the watch's code.

`python -m companion.link.package` rewrites device/package.json. On making a release, add `--release`, so that every
later `companion install` knows its main.py and its library as ours.
"""

import json
import sys
from hashlib import sha256
from pathlib import Path

import shared_spec
import wristwake
from shared_spec.protocol import RELEASE

_DEVICE = Path(wristwake.__file__).parent
_RELEASED = Path(__file__).with_name("released.json")
_SUFFIXES = {".py", ".wwm", ".font"}


def library_files() -> dict[str, Path]:
    """Sources by their path under the watch's /lib."""
    return {
        path.relative_to(package.parent).as_posix(): path
        for package in (Path(shared_spec.__file__).parent, _DEVICE)
        for path in sorted(package.rglob("*"), key=Path.as_posix)
        if path.suffix in _SUFFIXES and path != _DEVICE / "main.py"
    }


def main_file() -> Path:
    """A wheel carries main.py inside the package; the checkout has it alongside."""
    return _DEVICE / "main.py" if (_DEVICE / "main.py").exists() else _DEVICE.parent / "main.py"


def device_files() -> dict[str, Path]:
    """Sources by their path on the watch."""
    return {f"/lib/{name}": path for name, path in library_files().items()} | {"/main.py": main_file()}


def released() -> dict[str, list[str]]:
    """Every library file of an earlier release, and the hash of each main.py."""
    return json.loads(_RELEASED.read_text(encoding="utf-8"))


def main_sha256(content: bytes) -> str:
    """The same with either kind of line ending."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def with_this_release() -> dict[str, list[str]]:
    added = {"main_sha256": [main_sha256(main_file().read_bytes())], "library": list(library_files())}
    return {key: sorted({*earlier, *added[key]}) for key, earlier in released().items()}


def package_json() -> str:
    """mip takes each source relative to the JSON file."""
    pairs = [[name, f"../{name}" if name.startswith("shared_spec/") else name] for name in library_files()]
    urls = ",\n".join(f"    {json.dumps(pair)}" for pair in pairs)
    return f'{{\n  "version": "{RELEASE}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    (_DEVICE.parent / "package.json").write_text(package_json(), newline="\n")
    if "--release" in sys.argv:
        _RELEASED.write_text(json.dumps(with_this_release(), indent=2) + "\n", newline="\n")

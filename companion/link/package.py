"""The files that make up the watch's code. `python -m companion.link.package` rewrites device/package.json."""

import json
from pathlib import Path

import shared_spec
import wristwake
from shared_spec.protocol import RELEASE

_DEVICE = Path(wristwake.__file__).parent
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
    """Every library file of an earlier release, and the hash of each main.py. Add to it on making a release."""
    return json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))


def package_json() -> str:
    """mip takes each source relative to the JSON file."""
    pairs = [[name, f"../{name}" if name.startswith("shared_spec/") else name] for name in library_files()]
    urls = ",\n".join(f"    {json.dumps(pair)}" for pair in pairs)
    return f'{{\n  "version": "{RELEASE}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    (_DEVICE.parent / "package.json").write_text(package_json(), newline="\n")

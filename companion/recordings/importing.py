"""Plans where imported recordings go."""

import os
from pathlib import Path

from companion.errors import CompanionError
from companion.files import file_name
from companion.recordings import store
from companion.recordings.formats.opening import plain_name
from companion.recordings.recording import Recording


def destinations(found: list[tuple[Path, Recording]], out: Path, suffix: str, force: bool) -> list[Path]:
    """A checked path for each recording, given the file or folder that it came from. Nothing is written."""
    if out.suffix.lower() in store.SUFFIXES and not out.is_dir():
        if len(found) > 1:
            raise CompanionError(f"There are {len(found)} recordings, so --out must be a folder.")
        paths = [out]
    else:
        paths = [out / _inside(recording, suffix) for _, recording in found]
        if len(set(paths)) < len(paths):  # many loggers give every file the same name
            folders = [source.resolve() if source.is_dir() else source.resolve().parent for source, _ in found]
            common = os.path.commonpath(folders)
            paths = [
                out / folder.relative_to(common) / path.relative_to(out)
                for folder, path in zip(folders, paths, strict=True)
            ]
    taken = set()
    for (source, recording), path in zip(found, paths, strict=True):
        if path.resolve() == (source / recording.name if source.is_dir() else source).resolve():
            raise CompanionError(f"Importing {path} would replace it. Give another folder with --out.")
        if str(path).casefold() in taken:
            raise CompanionError(f"Two recordings would both become {path}. Rename one, or import them one at a time.")
        taken.add(str(path).casefold())
        store.check_destination(path, force)
    return paths


def _inside(recording: Recording, suffix: str) -> Path:
    name = recording.name.removesuffix(f" ({recording.person})")
    person = f"-{file_name(recording.person)}" if name != recording.name else ""
    return Path(name).with_name(plain_name(Path(name)).stem + person + suffix)

"""Turns other devices' files into recordings in a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from companion.errors import CompanionError
from companion.files import file_name
from companion.recordings import store
from companion.recordings.formats.opening import plain_name
from companion.recordings.labels import without_label_files
from companion.recordings.options import ReadOptions
from companion.recordings.read import iter_recordings
from companion.recordings.recording import Recording, Span


@dataclass(frozen=True)
class Facts:
    """What the user says of every file in an import."""

    person: str = ""
    wrist: str = ""
    scenario: str = ""
    context: str = ""
    unlabelled: bool = False

    def apply(self, recording: Recording) -> None:
        recording.person, recording.wrist = self.person or recording.person, self.wrist or recording.wrist
        recording.all_looks_labelled &= not self.unlabelled
        if self.scenario:
            recording.scenarios = [Span(self.scenario, 0, recording.duration_s)]
        if self.context:
            recording.contexts = [Span(self.context, 0, recording.duration_s)]


def import_recordings(
    sources: list[Path], out: Path, options: ReadOptions, facts: Facts, suffix: str = ".csv", force: bool = False
) -> list[tuple[Path, Recording]]:
    """Everything is read and checked before anything is written."""
    found = [(source, each) for source in without_label_files(sources) for each in iter_recordings(source, options)]
    imported = list(zip(_destinations(found, out, suffix, force), (each for _, each in found), strict=True))
    for path, recording in imported:
        facts.apply(recording)
        store.write_recording(recording, path, force)
    return imported


def _destinations(found: list[tuple[Path, Recording]], out: Path, suffix: str, force: bool) -> list[Path]:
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

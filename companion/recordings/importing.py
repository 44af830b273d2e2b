"""Turns other devices' files into recordings in a folder."""

import os
import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from companion.errors import CompanionError
from companion.files import file_name
from companion.recordings import folders, labels, repeats, store, wall_time
from companion.recordings.formats import dates, own
from companion.recordings.formats.opening import is_container, on_disk, plain_name
from companion.recordings.options import ReadOptions
from companion.recordings.read import iter_recordings, read_recording
from companion.recordings.recording import Recording, Span


@dataclass(frozen=True)
class Facts:
    """What the user says of every file in an import."""

    person: str = ""
    wrist: str = ""
    scenario: str = ""
    context: str = ""
    unlabelled: bool = False
    started: str = ""
    zone: str = ""

    def apply(self, recording: Recording) -> None:
        if self.started:
            try:
                recording.start, recording.clock_changes = wall_time.from_text(self.started), []
            except ValueError:
                raise CompanionError(
                    f"--started cannot be {self.started!r}. Write it as 2027-03-01T14:30:00, or as unknown."
                ) from None
        if self.zone:
            if not (zone := dates.find_zone(self.zone)):
                raise CompanionError(f"--zone cannot be {self.zone!r}. Write it as Europe/Oslo, UTC or +01:00.")
            wall_time.set_zone(recording, zone)
        recording.person, recording.wrist = self.person or recording.person, self.wrist or recording.wrist
        recording.all_looks_labelled &= not self.unlabelled
        if self.scenario:
            recording.scenarios = [Span(self.scenario, 0, recording.duration_s)]
        if self.context:
            recording.contexts = [Span(self.context, 0, recording.duration_s)]


class Imported(NamedTuple):
    path: Path
    recording: Recording
    new: bool  # False: an earlier import made it, and it is kept with its labels


def import_recordings(
    sources: list[Path], out: Path, options: ReadOptions, facts: Facts, suffix: str = ".csv", force: bool = False
) -> list[Imported]:
    """Everything is read and checked before anything is written. An import that was interrupted carries on."""
    found: list[tuple[Path, Recording]] = []
    for files in folders.grouped(labels.without_label_files(sources)):
        source = files.motion
        leave_out = out if source.resolve() in out.resolve().parents else None  # what an earlier run wrote
        found += [(source, recording) for recording in iter_recordings(source, options, leave_out)]
    if len(found) > 1 and facts.started.lower() not in ("", wall_time.UNKNOWN):
        raise CompanionError(f"--started cannot date {len(found)} recordings. Import them one at a time.")
    plan, origin_of = [], cache(repeats.origin_of)  # a file may hold many people
    for (_, recording), path in zip(found, _destinations(found, out, suffix), strict=True):
        facts.apply(recording)
        if recording.source and not own.peek(Path(recording.source)):
            recording.origin = origin_of(Path(recording.source))
        earlier = None if force else _imported_before(path, recording)
        if not earlier:
            store.check_destination(path, force)
        plan.append((path, recording, earlier))
    unfinished = {path for path, _, earlier in plan if not earlier or not labels.labels_path(path).exists()}
    if plan and not unfinished and not any(source.is_dir() for source in sources):
        raise CompanionError(f"{plan[0][0]} was imported before. To replace it and its labels, add --force.")
    for path, recording, earlier in plan:
        if not earlier:
            store.write_recording(recording, path, force)
        elif path in unfinished:
            labels.write_labels(recording, labels.labels_path(path))
    return [
        Imported(path, each if path in unfinished else earlier or each, path in unfinished)
        for path, each, earlier in plan
    ]


def _imported_before(path: Path, recording: Recording) -> Recording | None:
    """What `path` holds, if that is this motion of this wearer. Its labels may have been edited since."""
    if not own.peek(path):
        return None
    with warnings.catch_warnings(action="ignore"):
        earlier = read_recording(path, ReadOptions(axes="x,y,z"))
    same_wearer = (earlier.person, earlier.wrist) == (recording.person, recording.wrist)
    return earlier if same_wearer and np.array_equal(earlier.accel_mg, recording.accel_mg) else None


def _destinations(found: list[tuple[Path, Recording]], out: Path, suffix: str) -> list[Path]:
    """A path for each recording, given the file or folder that was named for it."""
    if out.suffix.lower() in store.SUFFIXES and not out.is_dir():
        if len(found) > 1:
            raise CompanionError(f"There are {len(found)} recordings, so --out must be a folder.")
        paths = [out]
    else:
        paths = [out / _inside(recording, suffix) for _, recording in found]
        if len(set(paths)) < len(paths):  # many loggers give every file the same name
            homes = [source.resolve() if source.is_dir() else on_disk(source).resolve().parent for source, _ in found]
            common = os.path.commonpath(homes)
            paths = [
                out / home.relative_to(common) / path.relative_to(out) for home, path in zip(homes, paths, strict=True)
            ]
        twice = {path for path, count in Counter(paths).items() if count > 1}  # such as a.csv and a.xlsx
        paths = [
            path.with_stem(f"{path.stem}-{Path(recording.source).suffix[1:]}") if path in twice else path
            for (_, recording), path in zip(found, paths, strict=True)
        ]
    sources = {(Path(each.source) if each.source else source / each.name).resolve() for source, each in found}
    source_labels = set(map(labels.labels_path, sources))
    taken = set()
    for path in paths:
        if path.resolve() in sources:
            raise CompanionError(f"Importing {path} would replace it. Give another folder with --out.")
        if (label_file := labels.labels_path(path)).resolve() in source_labels and label_file.exists():
            raise CompanionError(f"Importing to {path} would replace {label_file}. Give another name with --out.")
        if str(path).casefold() in taken:
            raise CompanionError(f"Two recordings would both become {path}. Rename one, or import them one at a time.")
        taken.add(str(path).casefold())
    return paths


def _inside(recording: Recording, suffix: str) -> Path:
    """Where it goes in the folder. A container with several recordings becomes a folder."""
    name = Path(recording.name.removesuffix(f" ({recording.person})"))
    person = f"-{file_name(recording.person)}" if name.as_posix() != recording.name else ""
    parents = [plain_name(Path(part)).stem if is_container(Path(part)) else part for part in name.parent.parts]
    return Path(*parents, plain_name(name).stem + person + suffix)

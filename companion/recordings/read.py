"""Reads recordings from whatever files, folders and exports a user names. `_read_file` is the pipeline."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from companion.errors import CompanionError
from companion.recordings import folders, labels, public_sets, repeats
from companion.recordings.formats import checks, exports, opening, own, public_layouts
from companion.recordings.formats.columns import find_columns
from companion.recordings.formats.containers import NotMotionError
from companion.recordings.formats.converting import convert, turn
from companion.recordings.formats.exports import Files
from companion.recordings.formats.tables import Table, open_table
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Recording
from companion.recordings.spellings import with_gestures_spelled_alike, with_people_spelled_alike

Paths = Iterable[Path | str] | Path | str


def read_recording(path: Path | str, options: ReadOptions | None = None) -> Recording:
    """Read one file or export, with the label file beside it. What had to be mended is told by `warnings`."""
    first, *more = islice(iter_recordings(path, options), 2)
    if more and first.source and first.source == more[0].source:
        raise CompanionError(f"{first.source} holds several people. Split it with `companion import` first.")
    if more:
        raise CompanionError(
            f"{path} holds several recordings. Name one, such as {first.source or Path(path) / first.name}."
        )
    return first


def read_recordings(paths: Paths, options: ReadOptions | None = None) -> list[Recording]:
    """Read files, folders of them, and folders of the public sets. A copy or an import counts once."""
    given = _as_list(paths)
    imports = repeats.imports_among([path for path in given if not public_sets.sets_in(path)])
    found = with_people_spelled_alike(list(_Reader(options or ReadOptions(), imports).read_all(given)))
    return with_gestures_spelled_alike(repeats.once_each(found))


def iter_recordings(
    paths: Paths, options: ReadOptions | None = None, leave_out: Path | None = None
) -> Iterator[Recording]:
    """As `read_recordings`, one at a time and with any copies. A file in a folder is named by its path inside it."""
    return _Reader(options or ReadOptions(), leave_out=leave_out and leave_out.resolve()).read_all(_as_list(paths))


def _as_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def _read_file(files: Files, options: ReadOptions, label_file: Path, alone: bool) -> list[Recording]:
    """Open, find the table, find the columns, convert, check. `alone` says that the options can mean no other file."""
    path = files.motion
    table = open_table(path)
    partners = [_open_partner(each) for each in (files.gravity, files.gyro, files.metadata)]
    used = ReadOptions() if own.is_ours(table) else options
    columns = find_columns(table, used, *partners)
    readings = convert(table, columns, used)
    recordings = _labelled([reading.recording for reading in readings], label_file, columns.ours)
    # In a folder, --axes is for other devices' files, and for those of ours that cannot be right as they are.
    if columns.ours and options.axes and (alone or checks.looks_face_down(recordings[0])):
        turn(recordings[0], options.axes)
        used = ReadOptions(axes=options.axes)
    if used != options:
        _warn_unused(path)
    for reading in readings:
        # Moments from a watch are in its frame, and may all be looks in one odd pose that the wearer wants to teach.
        reading.recording.axes_given |= columns.ours and labels.is_journal(reading.recording)
        checks.check(path, reading, columns, used)
        reading.recording.axes_given |= bool(used.axes) and checks.looks_face_down(reading.recording)
    return recordings


def _open_partner(path: Path | None) -> Table | None:
    try:
        return open_table(path) if path else None
    except NotMotionError:  # an app leaves an empty file for a sensor that was off
        return None


def _read_public(path: Path, options: ReadOptions) -> Recording | None:
    layout = public_layouts.reader_for(path)
    # Anyone's file may have a Pebble's header, so any option makes it a plain table.
    if options.columns or (layout in (None, public_layouts.read_pebble) and options != ReadOptions()):
        return None
    recording = public_sets.read_in_set(path)
    if layout and not recording:
        recording = public_sets.read_layout(path, layout)
        if layout is public_layouts.read_pebble:
            warnings.warn(
                f"{path} is read as a Pebble's: 25 Hz, axes reversed. If it is not, give --rate.", stacklevel=2
            )
        recording.completeness_assumed = True
    if recording and options != ReadOptions():
        _warn_unused(path)
    return recording


def _warn_unused(path: Path) -> None:
    warnings.warn(f"{path} is in a known layout, so the options for reading it are not used.", stacklevel=2)


def _labelled(recordings: list[Recording], label_file: Path, ours: bool) -> list[Recording]:
    if opening.exists(label_file):
        if len(recordings) > 1:
            raise CompanionError(f"{label_file} cannot label {len(recordings)} people. Give each a file of their own.")
        labels.read_labels(recordings[0], label_file)
        public_layouts.renew_labels(recordings[0])
    elif ours:
        recordings[0].all_looks_labelled = False
        warnings.warn(
            f"{label_file.parent / recordings[0].name} has no labels: keep {label_file.name} beside it.", stacklevel=2
        )
    return recordings


@dataclass
class _Reader:
    """Walks down through folders and containers to their files."""

    options: ReadOptions
    imports: Mapping[str, Path] = field(default_factory=dict)  # by origin; each stands for the file that it came from
    leave_out: Path | None = None
    alone: bool = False
    skipped: int = 0  # files that were read as their imports

    def read_all(self, given: list[Path]) -> Iterator[Recording]:
        paths = [files.motion for files in folders.grouped(labels.without_label_files(given))]
        self.alone = len(paths) == 1 and not paths[0].is_dir()
        for path in paths:
            if labels.is_label_file(path):
                raise CompanionError(f"{path} is a label file. Name the recording beside it instead.")
            if path.is_dir() and (public := folders.public_sets_at(path)):
                yield from public_sets.load_public(*public)
            else:
                yield from self._read_named(path)

    def _read_named(self, path: Path) -> Iterator[Recording]:
        files = folders.export_around(path)
        if files.motion != path and not self.options.columns:
            raise CompanionError(
                f"{path} is not this export's acceleration with gravity. Name {files.motion}, beside it."
            )
        try:
            yield from self._read(files if files.motion == path else Files(path), [])
        except checks.NoGravityError:
            if (best := folders.export_around(path, prefer_it=False).motion) == path:
                raise
            raise CompanionError(f"{path} has had gravity removed. Name {best}, beside it.") from None

    def _read(self, files: Files, containers: list[Path]) -> Iterator[Recording]:
        path = files.motion
        may_be_imported = self.imports and opening.exists(path) and not own.peek(path)
        if may_be_imported and (copy := self.imports.get(repeats.origin_of(path))):
            warnings.warn(f"{path} is read as its import, {copy}, and counts once.", stacklevel=2)
            self.skipped += 1
        elif path.is_dir():
            yield from self._read_inside(path, [])
        elif opening.is_container(path):
            yield from self._read_container(path, containers)
        else:
            label_files = [labels.labels_path(each) for each in (path, *containers)]
            label_file = next(filter(opening.exists, label_files), label_files[0])
            if public := _read_public(path, self.options):
                recordings = _labelled([public], label_file, ours=False)
            else:
                recordings = _read_file(files, self.options, label_file, self.alone)
            for recording in recordings:
                recording.source = str(path)
                exports.add_edge_impulse_labels(path, recording)
            yield from recordings

    def _read_container(self, path: Path, outer: list[Path]) -> Iterator[Recording]:
        """One that holds a single file's motion stands for that file."""
        recordings = list(self._read_inside(path, [path, *outer]))
        single = len({recording.source for recording in recordings}) == 1
        if len(recordings) > 1 and opening.exists(label_file := labels.labels_path(path)):
            raise CompanionError(
                f"{label_file} cannot label {len(recordings)} recordings. Import them, and label each."
            )
        for recording in recordings:
            if single and not opening.exists(labels.labels_path(Path(recording.source))):
                name = path.name if len(recordings) == 1 else f"{path.name} ({recording.person})"
                recording = replace(recording, name=name, source=str(path))
                exports.add_edge_impulse_labels(path, recording)
            else:
                recording.name = f"{path.name}/{recording.name}"
            yield recording

    def _read_inside(self, holder: Path, containers: list[Path]) -> Iterator[Recording]:
        found, skipped_before = False, self.skipped
        passed: dict[Path, CompanionError] = {}
        for files in folders.find_files(holder, self.leave_out):
            try:
                for recording in self._read(files, containers):
                    recording.name = (files.motion.parent.relative_to(holder) / recording.name).as_posix()
                    found = True
                    yield recording
            except CompanionError as error:
                if not isinstance(error, NotMotionError) and not _is_notes(files.motion):
                    raise
                passed[files.motion] = error
        if not found and self.skipped == skipped_before:
            if len(passed) == 1:
                raise NotMotionError(str(*passed.values()))
            folders.name_unread(holder, passed, "they hold no x, y and z acceleration")
            raise NotMotionError(f"{holder} has no recordings. Make one with `companion record`, or check --columns.")
        folders.name_unread(holder, passed, "they hold no x, y and z acceleration")


def _is_notes(path: Path) -> bool:
    """Whether it is a .txt file that is no table of numbers."""
    try:
        return path.suffix.lower() == ".txt" and len(open_table(path).numeric_names) < 3
    except CompanionError:
        return True

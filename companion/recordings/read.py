"""Reads a recording from whatever file or folder a user names."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from companion.errors import CompanionError
from companion.recordings import labels, public_sets
from companion.recordings.formats import own, public_layouts
from companion.recordings.formats.checks import check
from companion.recordings.formats.columns import NotMotionError, find_columns
from companion.recordings.formats.converting import convert
from companion.recordings.formats.opening import plain_name
from companion.recordings.formats.tables import open_table
from companion.recordings.options import ReadOptions
from companion.recordings.recording import Recording

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".npy")


def read_recording(path: Path | str, options: ReadOptions | None = None) -> Recording:
    """Read one file, with the label file beside it if there is one. What had to be mended is told by `warnings`."""
    path = Path(path)
    if path.is_dir():
        raise CompanionError(f"{path} is a folder. Name one recording in it.")
    recordings = _read_file(path, options or ReadOptions())
    if len(recordings) > 1:
        raise CompanionError(f"{path} holds {len(recordings)} people. Split it with `companion import` first.")
    return recordings[0]


def read_recordings(paths: Iterable[Path | str] | Path | str, options: ReadOptions | None = None) -> list[Recording]:
    """Read files, folders of them, and folders of the public sets. An exact copy counts once."""
    recordings: dict[tuple[object, ...], Recording] = {}
    for each in iter_recordings(paths, options):
        first = recordings.setdefault(_identity(each), each)
        if first is not each:
            warnings.warn(f"{each.name} was already read as {first.name}, and counts once.", stacklevel=2)
    return list(recordings.values())


def _identity(recording: Recording) -> tuple[object, ...]:
    """A file that is named twice, or copied, would be both trained on and scored."""
    motion = recording.accel_mg
    digest = recording.name if recording.dataset in public_sets.SET_NAMES else hashlib.sha256(motion.data).digest()
    labelled = (*recording.looks, *recording.contexts, *recording.scenarios, recording.all_looks_labelled)
    return recording.dataset, recording.person, digest, labelled


def iter_recordings(
    paths: Iterable[Path | str] | Path | str, options: ReadOptions | None = None
) -> Iterator[Recording]:
    """As `read_recordings`, one at a time. A file in a folder is named by its path inside that folder."""
    options = options or ReadOptions()
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    for path in labels.without_label_files(given):
        if path.is_dir():
            yield from _read_folder(path, options)
        else:
            yield from _read_file(path, options)


def _read_folder(folder: Path, options: ReadOptions) -> Iterator[Recording]:
    if sets := public_sets.sets_in(folder):
        yield from public_sets.load_public(folder, sets)
        return
    if (name := folder.resolve().name) in public_sets.sets_in(folder.resolve().parent):
        yield from public_sets.load_public(folder.resolve().parent, [name])
        return
    found = False
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if _is_candidate(path) and not any(part.startswith((".", "~$")) for part in inside.parts):
            try:
                recordings = _read_file(path, options)
            except CompanionError as error:
                if not isinstance(error, NotMotionError) and (path.suffix.lower() != ".txt" or _is_table(path)):
                    raise
                warnings.warn(f"{path} has no x, y and z acceleration, and is left out.", stacklevel=2)
                continue
            for recording in recordings:
                recording.name = (inside.parent / recording.name).as_posix()
                found = True
                yield recording
    if not found:
        raise CompanionError(f"{folder} has no recordings. Make one with `companion record`, or check --columns.")


def _is_candidate(path: Path) -> bool:
    if not path.is_file() or plain_name(path).suffix.lower() not in _SUFFIXES:
        return False
    return not path.name.lower().endswith(labels.SUFFIX) and not public_layouts.is_gyro_partner(path)


def _is_table(path: Path) -> bool:
    try:
        return len(open_table(path).numeric_names) >= 3
    except CompanionError:
        return False


def _read_file(path: Path, options: ReadOptions) -> list[Recording]:
    """Open, find the table, find the columns, convert, check."""
    _refuse_other_kinds(path)
    if public := _read_public(path, options):
        return _with_label_file(path, [public], ours=False)
    table = open_table(path)
    if own.is_ours(table):
        options = _unused(path, options)
    columns = find_columns(table, options)
    readings = convert(table, columns, options)
    recordings = _with_label_file(path, [reading.recording for reading in readings], columns.ours)
    for reading in readings:
        check(path, reading, columns, options)
    return recordings


def _refuse_other_kinds(path: Path) -> None:
    if path.name.lower().endswith(labels.SUFFIX):
        raise CompanionError(f"{path} is a label file. Name the recording beside it instead.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise CompanionError(f'{path} is a workbook. Save its sheet as "CSV UTF-8" and name that.')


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
    if recording:
        _unused(path, options)
    return recording


def _unused(path: Path, options: ReadOptions) -> ReadOptions:
    if options != ReadOptions():
        warnings.warn(f"{path} is in a known layout, so the options for reading it are not used.", stacklevel=2)
    return ReadOptions()


def _with_label_file(path: Path, recordings: list[Recording], ours: bool) -> list[Recording]:
    labels_path = labels.labels_path(path)
    if labels_path.exists():
        if len(recordings) > 1:
            raise CompanionError(f"{labels_path} cannot label {len(recordings)} people. Give each a file of their own.")
        labels.read_labels(recordings[0], labels_path)
        public_layouts.renew_labels(recordings[0])
    elif ours:
        recordings[0].all_looks_labelled = False
        warnings.warn(f"{path} has no labels: keep {labels_path.name} beside it.", stacklevel=2)
    return recordings

"""Moves the diary from a watch into each wearer's table, every minute exactly once.

A wearer's files are added to the table in one step, and each row names its file. Then the originals are kept, and only
then do the files leave the watch. A file that the table names, or whose original is here, is never added again.
"""

import struct
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from companion.errors import CompanionError
from companion.field.archive import DIARY_TABLE, Archive
from companion.field.wearers import diary_turn
from companion.files import write_atomically
from companion.link import Refused, RemoteWatch
from shared_spec.diary_file import FOLDER


@dataclass(frozen=True)
class Filed:
    path: Path
    minutes: int


def collect_diary(
    watch: RemoteWatch,
    archive: Archive,
    owner: str,
    earlier: Sequence[str],
    download: Callable[[str, int], bytes],
    on_filed: Callable[[Filed], object] | None,
) -> bool:
    """`earlier` names the wearer of each earlier turn. Returns whether any of their files is still on the watch."""
    if f"{FOLDER}/" not in watch.list_files() and watch.settings().get("diary") != "on":
        return False
    left: dict[str, int] = {}
    for last_try in False, True:  # a full flash has room to seal and reopen once the sealed files have gone
        try:
            state = watch.act("diary seal")
        except Refused as error:
            state = {"unwritten_min": 0}
            if last_try:
                warnings.warn(f"The diary's latest minutes stay on the watch: {error.reason}.", stacklevel=2)
        sealed = {name: size for name, size in watch.list_files(FOLDER).items() if name[:6].isdecimal()}
        by_wearer: dict[str, dict[str, int]] = {}
        for name in sorted(sealed.keys() - left.keys()):
            turn = diary_turn(name)
            wearer = owner if turn is None else earlier[turn] if turn < len(earlier) else ""
            by_wearer.setdefault(wearer, {})[name] = sealed[name]
        for wearer, sizes in by_wearer.items():
            files = _download_all(archive, sizes, download)
            with watch.kept_listening():
                done = _file(archive, wearer, files, on_filed)
            for name in done:
                watch.delete_file(f"{FOLDER}/{name}", len(files[name]))
            left |= {name: size for name, size in sizes.items() if name not in done}
        if state.get("open") or ("open" in state and watch.settings()["diary"] != "on"):
            break
    _tell_losses(watch, state["unwritten_min"])
    return any(diary_turn(name) is not None for name in left)


def _download_all(
    archive: Archive, sizes: Mapping[str, int], download: Callable[[str, int], bytes]
) -> dict[str, bytes]:
    """If the link fails, those that came whole wait as unfinished downloads, and are not sent again."""
    files: dict[str, bytes] = {}
    try:
        for name, size in sizes.items():
            files[name] = download(f"{FOLDER}/{name}", size)
    except BaseException:
        for name, data in files.items():
            write_atomically(archive.partial_path(f"{FOLDER}/{name}"), data)
        raise
    return files


def _file(
    archive: Archive, wearer: str, files: Mapping[str, bytes], on_filed: Callable[[Filed], object] | None
) -> list[str]:
    """Returns the names of the files that the watch may now lose."""
    from companion.field.diary import decoding, rows, table  # slow, and most watches keep no diary

    runs, readable = [], []
    for name, data in files.items():
        try:
            found, damaged_bytes = decoding.read_runs(data)
        except ValueError as error:
            warnings.warn(f"{FOLDER}/{name} stays on the watch: {error}. Upgrade wristwake.", stacklevel=2)
            continue
        if damaged_bytes:
            warnings.warn(f"{FOLDER}/{name} has {damaged_bytes} damaged bytes, which leave a gap.", stacklevel=2)
        runs += found
        readable.append(name)
    new = [files[name] for name in readable if not archive.holds(files[name])]
    minutes = rows.as_rows(runs, set(map(decoding.source_of, new)))
    path = archive.wearer_folder(wearer) / DIARY_TABLE
    try:
        added = table.add_rows(path, minutes) if len(minutes) else 0
    except (CompanionError, PermissionError) as error:  # Windows does not replace a file that a spreadsheet has open
        warnings.warn(f"The diary stays on the watch. {error} Close or move {path}, and sync again.", stacklevel=2)
        return []
    sources = set(minutes["source"])
    for data in new:
        if decoding.source_of(data) in sources or decoding.read_runs(data)[1]:
            archive.keep_original(data, wearer)
    if added and on_filed:
        on_filed(Filed(path, added))
    return readable


def _tell_losses(watch: RemoteWatch, unwritten_min: int) -> None:
    noted = watch.download(f"{FOLDER}/lost") if "lost" in watch.list_files(FOLDER) else None
    losses = struct.unpack_from(f"<{len(noted) // 2}H", noted) if noted else ()
    if 0 in losses:
        warnings.warn(
            "The diary ran out of room, and dropped its oldest days before they were synced. Sync more often.",
            stacklevel=2,
        )
    if minutes := sum(losses) + unwritten_min:
        warnings.warn(f"The watch's flash was full, so {minutes:,} minutes of the diary were lost.", stacklevel=2)
    if noted is not None:
        watch.delete_file(f"{FOLDER}/lost", len(noted))

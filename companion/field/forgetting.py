"""Removes one person from a sync folder, and at its next sync from each watch that they wore."""

import shutil
from binascii import crc_hqx
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from companion.errors import CompanionError
from companion.field.archive import WATCH_ID, Archive, folder_name, is_folder_of
from companion.field.learnt import take_off_learnt
from companion.field.wearers import Wearers, diary_turn, turn_of
from companion.link import Refused, RemoteWatch
from companion.wording import counted
from shared_spec.diary_file import FOLDER as DIARY


@dataclass(frozen=True)
class Traces:
    """All that a sync folder holds, or may hold, of a person."""

    person: str
    archives: list[Archive]
    folders: list[Path]
    unclaimed: list[Path]  # originals and unfinished downloads that may be anyone's

    def question(self) -> str:
        files = sum(path.is_file() for folder in self.folders for path in folder.rglob("*"))
        listed = [f"{counted(files, 'file')} in {', '.join(map(str, self.folders))}"] * bool(self.folders)
        listed += [f"{counted(len(self.unclaimed), 'original')} of no recording"] * bool(self.unclaimed)
        return f"Delete {', and '.join(listed) or 'the name'}? This cannot be undone."

    def remove(self) -> None:
        for path in self.unclaimed:
            path.unlink()
        for folder in self.folders:
            shutil.rmtree(folder)
        for archive in self.archives:
            archive.trained_on = {key: each for key, each in archive.trained_on.items() if not _is_of(self.person, key)}
            archive.wearer = "" if _is_of(self.person, f"{archive.wearer}/") else archive.wearer
            archive.forgotten.append(_mark(self.person))
            archive.save_state()


def finish_forgetting(watch: RemoteWatch, archive: Archive, person: str, confirm: Callable[[str], bool]) -> None:
    """Takes forgotten wearers off the watch: their files, their names, and what it learnt from them.

    `person` has worn it since the last sync. A forgotten name that is given again keeps its files, which may be newer.
    """
    if not archive.forgotten:
        return
    wearers = Wearers.read(watch)
    gone = set(archive.forgotten) - ({_mark(person)} if person else set())
    turns: set[int | None] = {number for number, turn in enumerate(wearers.earlier) if _mark(turn.person) in gone}
    if _mark(wearers.person) in gone and (wearers.handed_to or not person):
        turns.add(None)
    if turns and _sealed_files(watch, wearers, turns):
        with watch.kept_listening():
            if not confirm("The watch still holds data of a wearer whom you have forgotten. Erase it?"):
                raise CompanionError(
                    "Nothing was fetched. Add --yes to erase that data, or to keep it, name its wearer with --person."
                )
    if None in turns:
        watch.act("cancel plan")
    for _ in range(2 * bool(turns)):  # the open journal is sealed only once there is no older one
        for name, size_bytes in _sealed_files(watch, wearers, turns).items():
            watch.delete_file(name, size_bytes)
    for turn in wearers.earlier:
        turn.person = "" if _mark(turn.person) in gone else turn.person
    if _mark(wearers.person) in archive.forgotten:
        take_off_learnt(watch)
    if _mark(wearers.person) in gone:
        wearers.person, wearers.handed_to = "", False
    wearers.save(watch)
    archive.forgotten = []
    archive.save_state()


def _sealed_files(watch: RemoteWatch, wearers: Wearers, turns: set[int | None]) -> dict[str, int]:
    """The sizes of those that were made in these turns, by path. The present wearer's turn is None."""
    watch.act("seal journal")
    with suppress(Refused):  # by a full flash, or a release that has no diary
        watch.act("diary seal")
    log_turns = {name: number for number, turn in enumerate(wearers.earlier) for name in turn.logs}
    whose: dict[str, Callable[[str], int | None]]
    whose = {"logs": log_turns.get, "handed": turn_of, "journal": lambda _: None, DIARY: diary_turn}
    return {
        f"{folder}/{name}": size_bytes
        for folder, turn_in in whose.items()
        for name, size_bytes in watch.list_files(folder).items()
        if name != "new" and not name.endswith("/") and turn_in(name) in turns
    }


def _mark(person: str) -> int:
    """Enough to tell a watch's few wearers apart, and too short to give a name away."""
    return crc_hqx(folder_name(person).casefold().encode(), 0)


def find_traces(folder: Path, person: str) -> Traces:
    """On each watch that the person has worn."""
    archives = [Archive(folder, path.name) for path in sorted(folder.glob("*/")) if WATCH_ID.fullmatch(path.name)]
    worn, unclaimed = [], []
    for archive in archives:
        named = {path: archive.folder_named_in(path) for path in archive.sort_originals()}
        theirs = [path for path, whose in named.items() if whose and is_folder_of(person, whose)]
        keys = [*archive.trained_on, *[f"{archive.wearer}/"] * bool(archive.wearer)]
        if archive.folders_of(person) or theirs or any(_is_of(person, key) for key in keys):
            worn.append(archive)
            unclaimed += theirs + [path for path, whose in named.items() if not whose]
            unclaimed += archive.folder.glob("originals/.*.partial")
    if not worn:
        names = sorted({path.name for each in archives for path in each.folder.glob("*/")} - {"originals"})
        stray = sorted({str(path.parent) for each in archives for path in each.folder.glob("originals/*.bin")})
        raise CompanionError(
            f"Nothing in {folder} names {person!r}. Name a folder that `sync` made, and one of its wearers: "
            f"{', '.join(names) or 'this has none'}."
            + f" Files that name nobody are in {', '.join(stray)}; delete them if they may be theirs."
            * bool(stray)
        )
    return Traces(person, worn, [own for each in worn for own in each.folders_of(person)], unclaimed)


def _is_of(person: str, key: str) -> bool:
    """`key` is WEARER/PART."""
    return is_folder_of(person, Path(folder_name(key.rpartition("/")[0])))
